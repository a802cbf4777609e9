"""What the results rest on: the model and its corrections, and each assumption with its source."""

from collections import Counter
from collections.abc import Iterator
from typing import Final

from audit import describe_file
from audit.read.wording import count_text, names_text
from buildings import load_document
from buildings.ifc.overrides import Overrides
from compliance.document import Block, Box, Facts, Heading, Paragraph, Table
from compliance.study.conducting import Case, DesignStudy, Model
from sim import DesignFire, Scenario
from sim.fire import design_fire, enclosure
from sim.fire.detectors import sensors_of
from sim.risk.sampling import fire_spaces, growth_shares

Assumption = tuple[str, str, str]  # What, its value and its source.

STATED: Final = "The scenario file"
OURS: Final = "Default‡"
_MOST_FINDINGS: Final = 40
_CORRECTED: Final = {
    "name": "Name of the building",
    "ground_storeys": "Storeys taken to be at ground level",
    "add_links": "Ways added",
    "add_doors": "Doors of the model that were restored",
    "remove_links": "Ways removed",
    "exits": "Doors confirmed as exits",
    "lock": "Doors taken to be locked",
    "widths_m": "Clear widths, in metres",
    "exclude": "Spaces kept out of routes",
    "refuges": "Refuges",
    "unoccupied": "Spaces taken to be empty",
    "kinds": "Kinds of space",
    "uses": "Uses",
    "loads": "Occupant loads",
}


def describe_model(model: Model) -> Iterator[Block]:
    building = model.building
    exits = [link for link in building.links if link.is_exit and not link.locked]
    nominal = sum(link.nominal for link in building.links)
    facts = [
        ("Building", building.name),
        ("Read from", describe_file(model.path)),
        ("Spaces", f"{len({space.whole for space in building.spaces}):,}"),
        ("Floors", f"{len({space.floor for space in building.spaces}):,}"),
        ("Exits", f"{len(exits):,}, {sum(link.width_mm for link in exits) / 1000:,.1f} m wide in all"),
    ]
    if nominal:
        facts.append(
            (
                "Door widths",
                f"The model gives no clear width for {count_text(nominal, 'door')}. Their nominal width is "
                "used, which is too generous: they pass people faster than they will when built.",
            )
        )
    yield Facts(facts)
    if not model.imported:
        yield Paragraph(
            "This is a building file, used as it stands. If it was imported, the corrections made then are "
            "not listed: a scenario that names the IFC model itself has them here."
        )
        return
    yield Heading("Corrections")
    if model.corrections is None:
        yield Paragraph("No correction was made to the model.")
    else:
        stated = load_document(model.corrections, Overrides).model_dump(exclude_defaults=True, by_alias=True)
        rows = [(_CORRECTED.get(key, key.capitalize()), _plain(value)) for key, value in stated.items()]
        yield Table(("Correction", "Applied to"), rows, (1, 2))
        yield Paragraph(f"From {describe_file(model.corrections)}.", small=True)
    open_findings = [finding for finding in model.findings if finding.severity != "note"]
    if not open_findings:
        yield Paragraph("The import left nothing to review.")
        return
    listed = open_findings[:_MOST_FINDINGS]
    more = f"The first {len(listed)} follow. " if len(listed) < len(open_findings) else ""
    title = f"The import has {count_text(len(open_findings), 'finding')} that nobody has settled"
    yield Box("caution", title, f"{more}Each may change who can get out.")
    yield Table(("Severity", "Finding"), [(each.severity, each.message) for each in listed], (1, 6))


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_plain(each)}" for key, each in value.items())
    return "; ".join(map(_plain, value)) if isinstance(value, tuple | list) else str(value)


def list_assumptions(study: DesignStudy) -> Iterator[Block]:
    """Those that every scenario shares come once, and then each scenario's own."""
    found = [list(_assumptions(case)) for case in study.cases]
    shared = [row for row in found[0] if all(row in own for own in found)]
    columns, widths = ("Assumption", "Value", "Source"), (2, 5, 3)
    yield Table(columns, shared, widths)
    for case, own in zip(study.cases, found, strict=True):
        if rows := [row for row in own if row not in shared]:
            yield Heading(case.scenario.name)
            yield Table(columns, rows, widths)
    yield Paragraph(
        "† Taken from public accounts of the source, whose own text was not consulted. The engineer who "
        "signs confirms it against the edition that applies. ‡ safecore's own choice, from no standard.",
        small=True,
    )


def _source(case: Case, key: str, otherwise: str = OURS) -> str:
    """Whether the scenario file states a key, such as `tenability.dose`."""
    section, _, inner = key.partition(".")
    stated = getattr(case.file, section).model_fields_set if inner else case.file.model_fields_set
    return STATED if (inner or section) in stated else otherwise


def _assumptions(case: Case) -> Iterator[Assumption]:
    yield from _people(case)
    yield from _limits(case)
    yield from _systems(case)
    design = (case.sampled or case.scenario).fire.model
    if isinstance(design, DesignFire):
        yield from _fire(case, design)
    if case.sampled:
        yield from _sampling(case, case.sampled)


def _people(case: Case) -> Iterator[Assumption]:
    scenario, delay = case.scenario, case.scenario.pre_movement
    flat = sum(position.occupant.step_free for position in scenario.positions)
    yield "Occupants", f"{len(scenario.positions):,}, of whom {flat:,} can take no stairs", STATED
    spread = "1st and 99th percentiles, log-normal" if delay.distribution == "lognormal" else "uniform"
    waits = f"{delay.low_s:g} to {delay.high_s:g} s after the alarm ({spread})"
    none = "None: everyone sets off at the alarm, which no real population does"
    yield "Pre-movement", waits if delay.high_s else none, _source(case, "pre_movement")
    reaction = "Nobody sets off sooner for seeing smoke, as if asleep"
    if delay.awake:
        reaction = "People set off at once when smoke shows in their own space"
        reaction += f", but for {len(scenario.asleep):,} who are asleep" if scenario.asleep else ""
    yield "Reaction to smoke", reaction, _source(case, "pre_movement.awake")
    if scenario.movement == "paper":
        yield "Movement", "One link every 5 s, with no queues. Its times are not estimates", STATED
        return
    yield (
        "Movement",
        "1.19 m/s on the level and 0.92 on stairs, less in a crowd; 1.3 and 1.01 people a second for each "
        f"metre of width less 0.3 m; speeds vary by ±{scenario.jitter:.0%}",
        "SFPE hydraulic model†",
    )
    yield "Speed in smoke", "Falls by 8.1% for each 1/m of extinction, to a tenth", "Frantzich and Nilsson†"


def _limits(case: Case) -> Iterator[Assumption]:
    limits, usual = case.scenario.tenability, "Usual design value†"
    yield "Head height", f"{limits.head_height_m:g} m", _source(case, "tenability.head_height_m", usual)
    visible = f"At least {limits.visibility_m:g} m, as 3 over the extinction"
    yield "Visibility", visible, _source(case, "tenability.visibility_m", usual)
    yield "Heat", f"At most {limits.temperature_c:g} °C", _source(case, "tenability.temperature_c", usual)
    dose = f"Under {limits.dose:g}, for toxic gas and for heat; 1 incapacitates"
    yield "Dose", dose, _source(case, "tenability.dose", "ISO 13571†")
    yield "Toxic dose", "From CO, HCN, CO₂ and want of O₂", "Purser's equations, as FDS computes them"


def _systems(case: Case) -> Iterator[Assumption]:
    scenario, guidance, call_s = case.scenario, case.scenario.guidance, case.scenario.pre_movement.call_s
    fire = (case.sampled or scenario).fire
    sensors = {*sensors_of(fire, scenario.building), *(reading.sensor for reading in fire.logged)}
    kinds = Counter(sensor.quantity.replace("_", " ") for sensor in sensors)
    placed = ", ".join(f"{count:,} {kind}" for kind, count in sorted(kinds.items())) or "None"
    assumed = fire.model is not None and fire.sensors is None
    yield "Sensors", placed, "Assumed in every space: the scenario places none" if assumed else STATED
    alarm = "Sounds everywhere at time 0"
    if scenario.alarm_follows_detection:
        alarm = "Sounds everywhere at the first detection: 4 %/m of smoke, 54 °C or 50 ppm of CO"
    yield "Alarm", alarm, _source(case, "pre_movement.after")
    if call_s is not None:
        yield "Alarm by hand", f"{call_s:g} s after someone sees smoke, if no sensor is sooner", STATED
    if (sensing := scenario.sensing).delay_s or sensing.noise or sensing.failure_share or sensing.failed:
        faults = (
            f"{sensing.delay_s:g} s late, with {sensing.noise:.0%} noise; {sensing.failure_share:.0%} fail"
        )
        yield "Sensing", faults + (f", and {names_text(sensing.failed)}" if sensing.failed else ""), STATED
    where = "every space" if guidance.signs is None else count_text(len(guidance.signs), "space")
    guided = {
        "personal": f"Each person is tracked and told their own route; {guidance.followed:.0%} follow it",
        "signs": f"Changing signs in {where}; {guidance.followed:.0%} follow them",
        "none": "Fixed signs alone",
    }
    yield (
        "Guidance",
        f"{guided[guidance.by]}. The policy is '{scenario.policy.name}'",
        _source(case, "guidance"),
    )


def _fire(case: Case, design: DesignFire) -> Iterator[Assumption]:
    fuel, gap = design.fuel, design_fire.DOOR_SHARES["leaking"]
    model = "NIST's CFAST" if design.model == "cfast" else "safecore's two-layer zone model"
    yield "Fire model", f"{model}, for {design.burn_s:,} s", _source(case, "fire_model")
    yield "Growth", "Q = αt² to its peak, which then holds while there is oxygen", "The usual t² classes†"
    yields = f"Soot {fuel.soot_yield:g}, CO {fuel.co_yield:g} and HCN {fuel.hcn_yield:g} kg/kg"
    yield "Fuel", f"{yields}, at {fuel.kj_per_kg / 1000:g} MJ/kg", _source(case, "fuel")
    doors = f"{design.doors_open:.0%} open; self-closing, locked and lift doors {gap:.0%}"
    own = ", ".join(f"{name} {share:.0%} open" for name, share in design.doors)
    yield "Doors", doors + (f"; {own}" if own else ""), _source(case, "doors_open", _source(case, "doors"))
    leak = f"{enclosure.LEAK_M2_PER_M2 * 10_000:g} cm² to the outside for each m² of floor"
    yield "Fabric", f"Gypsum linings; {leak}; no window breaks", OURS
    sprinklers = "None"
    if any(each.sprinklered for each in enclosure.enclose(design).compartments):
        sprinklers = (
            f"{design_fire.SPRINKLER_C:g} °C, RTI {design_fire.SPRINKLER_RTI:g}, "
            f"{design_fire.SPRINKLER_RADIUS_M:g} m from the fire; the heat release then falls by 1/e in "
            f"{design_fire.SUPPRESSION_S:.0f} s, as in CFAST"
        )
    yield "Sprinklers", sprinklers, _source(case, "sprinklers", "The building")


def _sampling(case: Case, scenario: Scenario) -> Iterator[Assumption]:
    vary, (fewest, most), (quick, slow) = scenario.vary, scenario.vary.occupancy, scenario.vary.pre_movement
    growth = ", ".join(f"{share:.0%} {name}" for name, share in growth_shares(scenario).items())
    sampled = {
        "fire_in": ("place", f"Any of {count_text(len(fire_spaces(scenario)), 'space')}, by area"),
        "growth": ("growth", growth),
        "doors_open": ("doors", f"Each stands open with a chance of {vary.doors_open:.0%}, or else leaks"),
        "closers_fail": (
            "closers",
            f"A self-closing door stands open with a chance of {vary.closers_fail:.0%}",
        ),
        "sprinklers_fail": ("sprinklers", f"Where fitted, they fail in {vary.sprinklers_fail:.0%} of fires"),
        "sensors_fail": ("sensors", f"Each has failed with a chance of {vary.sensors_fail:.0%}"),
        "occupancy": ("occupancy", f"{fewest:.0%} to {most:.0%} of the occupants, uniform"),
        "pre_movement": ("delay", f"{quick:g} to {slow:g} times the pre-movement, uniform"),
    }
    for key, (what, value) in sampled.items():
        otherwise = _source(case, key) if key == "doors_open" else OURS
        yield f"Sampled {what}", value, _source(case, f"vary.{key}", otherwise)
