"""Holding a building to a chance of harm, over many sampled fires."""

from math import ceil, log
from typing import TYPE_CHECKING, Final

from audit.read.wording import count_text, names_text
from buildings.progress import Progress
from compliance.gate.checks import GateCheck

if TYPE_CHECKING:
    from sim import Scenario

USUAL_FIRES: Final = 200


def chance_check(
    group: str, scenario: "Scenario", limit: float, fires: int | None, progress: Progress
) -> GateCheck:
    """It passes only if the whole confidence interval is within the limit."""
    from sim.risk import chance_of_harm
    from sim.risk.sampling import MAX_FIRES
    from sim.risk.summary import CONFIDENCE
    from sim.risk.wording import chance_text, percent

    # With fewer, the interval passes the limit even if no fire harms anyone.
    fewest = ceil(log((1 - CONFIDENCE) / 2) / log(1 - limit))
    risk = chance_of_harm(scenario, fires or min(max(USUAL_FIRES, fewest), MAX_FIRES), progress)
    met = risk.high <= limit and not risk.unsafe_routes
    summary = (
        f"{risk.harmful:,} of {count_text(risk.fires, 'fire')} harmed anyone: {chance_text(risk)} at "
        f"{CONFIDENCE:.0%} confidence; the limit is {percent(limit)}."
    )
    if risk.chance < limit < risk.high:
        summary += f" That is too few fires to show it; give --fires {max(fewest, 2 * risk.fires)} or more."
    details = [*risk.notes]
    if risk.worst_seeds:
        details.insert(0, f"The worst fires have the seeds {names_text([*map(str, risk.worst_seeds)])}")
    if risk.unsafe_routes:
        details.insert(0, f"{count_text(risk.unsafe_routes, 'decision')} led through a known hazard")
    data = {key: getattr(risk, key) for key in ("fires", "harmful", "chance", "low", "high", "worst_seeds")}
    return GateCheck(group, "Chance of harm", "pass" if met else "fail", summary, details, data)
