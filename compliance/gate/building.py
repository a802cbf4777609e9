"""Gating a building."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from buildings import load_building, load_occupants, load_policy, load_sensor_map
from buildings.files import collector_paused
from buildings.names import quoted
from buildings.progress import Progress, quiet
from buildings.summary import unmonitored_spaces
from compliance.gate.baseline import Baseline, load_baseline
from compliance.gate.checks import GateCheck, GateResult, Labels
from compliance.gate.layout import EgressAnalysis, layout_checks, occupant_checks, policy_check
from compliance.gate.rules import rule_checks
from compliance.gate.scenarios import GatedScenario, Limits
from compliance.gate.settings import detectors, sensors_as_read
from compliance.rules import assess, load_pack
from safecore import InputError

_FIRST_FORMAT: Final = (
    "The baseline is of release 0.1.0, so the kinds of sensors and the set-up of scenarios were not "
    "compared; save it again."
)


@dataclass(frozen=True, slots=True)
class Request:
    """The files to gate, and what to hold them to."""

    building: Path
    policy: str | None = None
    sensor_map: Path | None = None
    occupants: Path | None = None
    rules: Sequence[str] = ()
    use: str | None = None
    scenarios: Sequence[str] = ()
    limits: Limits = field(default_factory=Limits)
    baseline: Path | None = None
    strict: bool = False

    def __post_init__(self) -> None:
        if self.limits != Limits() and not self.scenarios:
            raise InputError("a limit on clearance, exposure or harm needs a --scenario")
        if self.use and not self.rules:
            raise InputError("--use is for rule packs; name one with --rules")


def gate_building(request: Request, progress: Progress = quiet) -> tuple[GateResult, Baseline]:
    """The result, and this state of the building as a baseline for later ones."""
    packs = [load_pack(source) for source in dict.fromkeys(request.rules)]
    before = load_baseline(request.baseline) if request.baseline else None
    building = load_building(request.building)
    policy = load_policy(request.policy, building, need_reasons=False)
    sensors = load_sensor_map(request.sensor_map, building) if request.sensor_map else None
    unmonitored = None if sensors is None else unmonitored_spaces(building, detectors(sensors))
    analysis, label = EgressAnalysis(building), Labels(building)
    reasons = policy_check(policy, label)
    way_out, *notes = layout_checks(analysis, unmonitored, request.strict)
    checks = [way_out, reasons, *notes]
    if request.occupants:
        checks += occupant_checks(analysis, load_occupants(request.occupants, building))
    assessed = [assess(analysis.site, pack, request.use) for pack in packs]
    with collector_paused():
        checks += (check for pack in assessed for check in rule_checks(pack, label))
    as_read = sensors_as_read(request.sensor_map, building) if request.sensor_map else None
    now = Baseline(building, policy, unmonitored, as_read, figures={}, setups={})
    reruns, caveats = {}, [pack.caveat for pack in assessed if pack.caveat]
    for done, source in enumerate(dict.fromkeys(request.scenarios)):
        progress(f"Simulating {source}", done, len(request.scenarios))
        if reasons.status == "fail":
            summary = "Not run: the policy raises a threshold without a reason."
            checks.append(GateCheck(f"scenario: {source}", "Simulation", "not assessable", summary))
            continue
        scenario = GatedScenario(source, sensors)
        simulated = scenario.run(building, request.policy, request.limits, progress)
        if simulated.name in reruns:
            raise InputError(f"{source}: two scenarios are named {quoted(simulated.name)}; rename one")
        now.figures[simulated.name], now.setups[simulated.name] = simulated.figures, simulated.setup
        reruns[simulated.name] = scenario.rerun
        checks += simulated.checks
        caveats += simulated.assumed
    if before:
        from compliance.gate.regressions import regressions

        checks += regressions(before, now, analysis, reruns)
        if before.format == 1 and (before.figures or before.unmonitored is not None):
            caveats.append(_FIRST_FORMAT)
    return GateResult(building.name, tuple(checks), request.strict, tuple(dict.fromkeys(caveats))), now
