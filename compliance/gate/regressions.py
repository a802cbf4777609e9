"""Everything that is worse than the baseline, or that differs and cannot be shown to be harmless."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Final

import numpy as np

from audit.read.wording import count_text
from buildings.files import collector_paused
from compliance.gate.baseline import Baseline
from compliance.gate.checks import NAMES_IN_A_LINE, GateCheck, listed
from compliance.gate.comparison import Comparison, Worse, compared, listing, not_compared
from compliance.gate.fabric import TOLERANCE_MM, LinkChanges, SpaceChanges
from compliance.gate.layout import EgressAnalysis
from compliance.gate.scenarios import Figures, same_layout
from compliance.gate.settings import detectors, policy_changes, sensor_changes, wide_zone, zone
from safecore import Building, InputError, Policy

Rerun = Callable[[Building, Policy], Figures]  # Simulates one scenario in another building.
_SAVE_AGAIN: Final = "A baseline of release 0.1.0 cannot show this to be harmless. If it is, save it again."


def regressions(
    before: Baseline, now: Baseline, analysis: EgressAnalysis, reruns: Mapping[str, Rerun]
) -> Iterator[GateCheck]:
    with collector_paused():
        before = before.in_the_names_of(now)
    both = Comparison(EgressAnalysis(before.building), analysis, before.format == 1)
    yield from _building(both)
    policy = [*policy_changes(before.policy, now.policy, both.label)]
    yield compared("Policy", "It is no less cautious.", "It is less cautious, or routes otherwise.", policy)
    if before.unmonitored is not None:
        yield _sensors(before, now, both)
    for name in before.figures:
        if (now_named := _now_named(name, before, now)) is None:
            yield not_compared(f"Scenario {name}", "The baseline has this scenario. Give it with --scenario")
        elif name in before.setups:
            yield _scenario(name, now_named, before, now, both, reruns[now_named])
        else:
            yield _scenario_of_first_format(name, now_named, before, now, both, reruns[now_named])


def _building(both: Comparison) -> Iterator[GateCheck]:
    old, new = both.old, both.new
    links, spaces = LinkChanges(both), SpaceChanges(both)
    narrowed = [*links.closed_or_narrowed()]
    worse = f"{count_text(len({line for _, line in narrowed}), 'link')} closed or narrowed."
    yield listing("Links", "None was closed or narrowed.", worse, narrowed)
    yield listing(
        "Load on the exits",
        "No space has changed its size or use, or holds more people.",
        "The same exits may have to take more people.",
        spaces.loaded(),
    )
    trapped = new.wholes(new.trapped - old.trapped)
    worse = f"{count_text(len(trapped), 'space')} can no longer be left."
    yield compared("Ways out", "No space has lost its way out.", worse, [*map(both.label, trapped)], trapped)
    yield _single_fires(both)
    longer = chain(_longer_ways(both), links.lengthened(), spaces.reshaped(), links.drawn_together())
    yield listing("Distance to outdoors", "No way out is longer.", "A way out may be longer.", longer)
    lost = new.wholes((new.steps_only & old.way_out_mm.keys()) - old.steps_only)
    steps = [(space, f"{both.label(space)} can now be left only by steps") for space in lost]
    yield listing("Step-free ways out", "None was lost.", "One was lost.", [*steps, *links.made_steeper()])
    yield listing("Spaces checked", "None was dropped.", "Some can no longer fail.", spaces.dropped())
    yield listing(
        "Protection",
        "No door, fire rating, refuge or sprinkler was lost.",
        "There is less against fire and smoke.",
        chain(links.less_protective(), links.opened_to_smoke(), spaces.less_protected(), spaces.joined()),
    )


def _single_fires(both: Comparison) -> GateCheck:
    """Each pair of a fire and a space that it cuts off. There can be millions, so numpy compares them."""
    old, new, label = both.old, both.new, both.label
    index = {position.space: number for number, position in enumerate(old.fires.order)}
    names = [position.space for position in new.fires.order]
    was_at = np.array([index.get(name, -1) for name in names], np.int32)
    had_a_way = np.array([name not in old.trapped for name in names], bool)
    wholes, whole_at = np.unique([new.site.place(name) for name in names], return_inverse=True)
    affected = np.zeros(len(names), bool)
    found = []
    for fire, spans in new.fires.spans.items():
        before = old.fires.spans.get(fire, ())
        at = np.concatenate([np.arange(span.start, span.stop, dtype=np.int32) for span in spans])
        edges = np.array([edge for span in before for edge in (span.start, span.stop)], np.int32)
        outside = np.searchsorted(edges, was_at[at], side="right") & 1 == 0
        if len(fresh := at[outside & had_a_way[at]]):
            affected[fresh] = True
            lost = np.unique(whole_at[fresh])
            shown = listed((label(str(wholes[number])) for number in lost[:NAMES_IN_A_LINE]), len(lost))
            found.append((-len(fresh), f"A fire in {label(fire)} would now also cut off {shown}"))
    spaces = set(wholes[whole_at[affected]].tolist())
    worse = f"One fire can cut off {count_text(len(spaces), 'space')} that the same fire could not before."
    details = [line for _, line in sorted(found)]
    if len(spaces) > NAMES_IN_A_LINE:
        details += [f"Affected: {label(space)}" for space in sorted(spaces)]
    return compared("Single fires", "No fire cuts off more than before.", worse, details, spaces)


def _longer_ways(both: Comparison) -> Iterator[Worse]:
    was, now = both.old.way_out_mm, both.new.way_out_mm
    longer = (space for space in was.keys() & now.keys() if now[space] > was[space] + TOLERANCE_MM)
    for space in sorted(longer, key=lambda space: (was[space] - now[space], space)):
        yield space, f"{both.label(space)}: {now[space] / 1000:,.1f} m, was {was[space] / 1000:,.1f} m"


def _sensors(before: Baseline, now: Baseline, both: Comparison) -> GateCheck:
    if now.sensors is None:
        return not_compared("Sensors", "The baseline has a sensor map. Give it with --map")
    label = both.label
    blind, was_blind = set(now.unmonitored or ()), set(before.unmonitored or ())
    lost = (blind & both.old.site.places.keys()) - was_blind
    joined = (blind & both.new.escape_routes) - both.old.escape_routes - lost
    changes = [
        (space, f"{label(space)} is now on an escape route, with no detector") for space in sorted(joined)
    ]
    same, worse = "No cover was lost.", "Less can be detected, or located."
    if before.sensors is not None:
        return listing("Sensors", same, worse, [*sensor_changes(before.sensors, now.sensors, both), *changes])

    # Format 1 says only which spaces had a sensor.
    changes += [(space, f"{label(space)} has lost its last detector") for space in sorted(lost)]
    for sensor in detectors(now.sensors):
        if len(covered := zone(sensor, both.new.site)) > 1:
            changes.append(("", wide_zone(sensor, covered, label)))
    same = "Every space that had a sensor has a detector of its own."
    return listing("Sensors", same, f"Less may be detected, or located. {_SAVE_AGAIN}", changes)


def _now_named(name: str, before: Baseline, now: Baseline) -> str | None:
    if name in now.figures:
        return name
    fresh = [other for other in now.figures if other not in before.figures]
    if name in before.setups:
        fresh = [other for other in fresh if now.setups[other].facts == before.setups[name].facts]
    return next(iter(fresh), None) if name in before.setups or len(before.figures) == 1 else None


def _scenario(
    name: str, now_named: str, before: Baseline, now: Baseline, both: Comparison, rerun: Rerun
) -> GateCheck:
    title, was, setup = f"Scenario {name}", before.setups[name], now.setups[now_named]
    changes = [f"Was {fact}" for fact in Counter(was.facts) - Counter(setup.facts)]
    changes += [f"Now {fact}" for fact in Counter(setup.facts) - Counter(was.facts)]
    changes += policy_changes(was.policy, setup.policy, both.label)
    changes += dict.fromkeys(line for _, line in sensor_changes(was.sensors, setup.sensors, both))
    if changes:
        return compared(title, "", "It is not the scenario that was accepted, so it shows nothing.", changes)
    if same_layout(before.building, now.building) and was.policy == setup.policy:
        return compared(title, "It is the accepted scenario, in the accepted building.", "", [])
    return _against_rerun(title, now.figures[now_named], rerun, before.building, was.policy)


def _against_rerun(title: str, now: Figures, rerun: Rerun, building: Building, policy: Policy) -> GateCheck:
    """Stored figures may be of an earlier method, so the accepted building is simulated afresh."""
    try:
        worse = [*now.worse_than(rerun(building, policy))]
    except InputError as error:
        return compared(title, "", "It cannot be run in the accepted building.", [str(error)])
    return compared(title, "It goes no worse than in the accepted building.", "It goes worse.", worse)


def _scenario_of_first_format(
    name: str, now_named: str, before: Baseline, now: Baseline, both: Comparison, rerun: Rerun
) -> GateCheck:
    """Only its figures were kept, so only the same figures show that it may be the same scenario."""
    title, stored, figures = f"Scenario {name}", before.figures[name], now.figures[now_named]
    policy = now.setups[now_named].policy
    if not same_layout(before.building, now.building):
        check = _against_rerun(title, figures, rerun, before.building, policy)
        if check.status == "fail":
            return check
        figures = rerun(before.building, policy)
    changes = [*policy_changes(before.policy, policy, both.label)]
    if _first_figures(figures) != _first_figures(stored):
        changes += [f"Was {_first_figures(stored)}", f"Now {_first_figures(figures)}"]
    worse = f"The scenario or the method differs. {_SAVE_AGAIN}"
    return compared(title, "Its figures are the baseline's.", worse, changes)


def _first_figures(figures: Figures) -> str:
    return (
        f"{figures.clearance_s:,.1f} s to get out, with {figures.left_inside:,} left inside and "
        f"{figures.exposed:,} exposed"
    )
