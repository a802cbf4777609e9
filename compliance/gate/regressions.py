"""Everything that is worse than in a baseline."""

from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np

from audit.read.wording import count_text
from compliance.egress.ways import open_zones
from compliance.gate.baseline import Baseline
from compliance.gate.checks import NAMES_IN_A_LINE, Check, Labels, listed
from compliance.gate.layout import Layout
from compliance.gate.scenarios import Figures
from safecore import MICRO, OUTDOORS, Building, Policy, Thresholds

GROUP: Final = "baseline"
TOLERANCE_MM: Final = 100  # Importing a model again may move a length by rounding.


def regressions(before: Baseline, now: Baseline, layout: Layout) -> Iterator[Check]:
    old = Layout(before.building)
    label = Labels(before.building, now.building)

    def spaces(name: str, same: str, worse: str, found: set[str]) -> Check:
        return _compared(
            name, same, f"{count_text(len(found), 'space')} {worse}", [*map(label, sorted(found))], found
        )

    yield _links(old, layout, label)
    yield spaces(
        "Ways out", "No space has lost its way out.", "can no longer be left.", layout.trapped - old.trapped
    )
    yield _single_fires(old, layout, label)
    yield _lengths(old, layout, label)
    lost = (layout.steps_only & old.way_out_mm.keys()) - old.steps_only
    yield spaces("Step-free ways out", "None was lost.", "can now be left only by steps.", lost)
    dropped = (set(old.used) - set(layout.used)) & {space.id for space in now.building.walkable_spaces()}
    yield spaces(
        "Spaces checked", "None was dropped.", "can no longer fail: now excluded or unoccupied.", dropped
    )
    yield _protection(before.building, now.building, label)
    yield _thresholds(before.policy, now.policy, label)
    if before.unmonitored is not None and now.unmonitored is None:
        yield _not_run("Sensors", "The baseline has a sensor map. Give it with --map")
    elif before.unmonitored is not None and now.unmonitored is not None:
        blind = set(now.unmonitored)
        lost = (blind & old.site.places.keys()) - set(before.unmonitored)
        lost |= (blind & layout.escape_routes) - (set(before.unmonitored) & old.escape_routes)
        yield spaces(
            "Sensors", "No cover was lost.", "lost a sensor or joined an escape route without one.", lost
        )
    for name, figures in before.scenarios.items():
        yield _scenario(f"Scenario {name}", figures, now.scenarios.get(name))


def _compared(
    name: str, same: str, worse: str, details: Sequence[str], spaces: set[str] | None = None
) -> Check:
    data = {} if spaces is None else {"spaces": sorted(spaces)}
    return Check(GROUP, name, "fail" if details else "pass", worse if details else same, details, data)


def _not_run(name: str, cure: str) -> Check:
    """Leaving out an option must not be a way past the baseline."""
    return Check(GROUP, name, "fail", f"Not compared. {cure}, or save the baseline again.")


def _passages(layout: Layout) -> dict[tuple[str, str], dict[str, int]]:
    """The open links from one space to another, with their widths. Renaming a link changes nothing."""
    found: dict[tuple[str, str], dict[str, int]] = {}
    for graph, usable in open_zones(layout.site):
        for arc in filter(usable.__getitem__, range(len(usable))):
            ends = graph.ids[graph.tail[arc]], graph.ids[graph.head[arc]]
            found.setdefault(ends, {})[graph.link_ids[arc]] = graph.width_mm[arc]
    return found


def _links(old: Layout, new: Layout, label: Labels) -> Check:
    passages = _passages(new)
    links = {link.id: link for link in new.building.links}
    spaces = {OUTDOORS, *(space.id for space in new.building.walkable_spaces())}
    lines: dict[str, str] = {}
    affected: set[str] = set()
    for ends, widths in _passages(old).items():
        left = passages.get(ends, {})
        if not spaces.issuperset(ends) or (
            len(left) >= len(widths) and sum(left.values()) >= sum(widths.values())
        ):
            continue
        affected.update(ends)
        for name, width_mm in widths.items():
            if name in left:
                change = f"is narrowed from {width_mm / 1000:g} m to {left[name] / 1000:g} m"
            elif name not in links:
                change = "is gone"
            else:
                change = "is locked" if links[name].locked else "can no longer be taken that way"
            if left.get(name, 0) < width_mm:
                lines.setdefault(name, f"{label(name)}, from {label(ends[0])} to {label(ends[1])}, {change}")
    worse = f"{count_text(len(lines), 'link')} closed or narrowed."
    return _compared(
        "Links", "None was closed or narrowed.", worse, sorted(lines.values()), affected - {OUTDOORS}
    )


def _single_fires(old: Layout, new: Layout, label: Labels) -> Check:
    """Each pair of a fire and a space that it cuts off. There can be millions, so numpy compares them."""
    index = {position.space: number for number, position in enumerate(old.fires.order)}
    names = [position.space for position in new.fires.order]
    was_at = np.array([index.get(name, -1) for name in names], np.int32)
    had_a_way = np.array([name not in old.trapped for name in names], bool)
    affected = np.zeros(len(names), bool)
    found = []
    for fire, spans in new.fires.spans.items():
        before = old.fires.spans.get(fire, ())
        at = np.concatenate([np.arange(span.start, span.stop, dtype=np.int32) for span in spans])
        edges = np.array([edge for span in before for edge in (span.start, span.stop)], np.int32)
        outside = np.searchsorted(edges, was_at[at], side="right") & 1 == 0
        if len(fresh := at[outside & had_a_way[at]]):
            affected[fresh] = True
            shown = listed((label(names[number]) for number in fresh[:NAMES_IN_A_LINE]), len(fresh))
            found.append((-len(fresh), f"A fire in {label(fire)} would now also cut off {shown}"))
    spaces = {names[number] for number in np.flatnonzero(affected)}
    worse = f"One fire can cut off {count_text(len(spaces), 'space')} that the same fire could not before."
    details = [line for _, line in sorted(found)]
    if len(spaces) > NAMES_IN_A_LINE:
        details += [f"Affected: {label(space)}" for space in sorted(spaces)]
    return _compared("Single fires", "No fire cuts off more than before.", worse, details, spaces)


def _lengths(old: Layout, new: Layout, label: Labels) -> Check:
    was, now = old.way_out_mm, new.way_out_mm
    longer = {space for space in was.keys() & now.keys() if now[space] > was[space] + TOLERANCE_MM}
    details = [
        f"{label(space)}: {now[space] / 1000:,.1f} m, was {was[space] / 1000:,.1f} m"
        for space in sorted(longer, key=lambda space: (was[space] - now[space], space))
    ]
    worse = f"The shortest way out is longer from {count_text(len(longer), 'space')}."
    return _compared("Distance to outdoors", "No way out is longer.", worse, details, longer)


def _protection(before: Building, now: Building, label: Labels) -> Check:
    lost = {space.id for space in before.spaces if space.refuge} - {s.id for s in now.spaces if s.refuge}
    details = [f"{label(space)} is no longer a refuge" for space in sorted(lost)]
    if before.sprinklered and not now.sprinklered:
        details.append("The building is no longer sprinklered")
    return _compared("Refuges and sprinklers", "None was lost.", "Some were lost.", details, lost)


def _thresholds(before: Policy, now: Policy, label: Labels) -> Check:
    old, new = dict(before.place_thresholds), dict(now.place_thresholds)

    def higher(where: str, was: Thresholds, levels: Thresholds) -> Iterator[str]:
        for level in ("fire_on", "fire_off", "smoke_on", "smoke_off"):
            if (value := getattr(levels, level)) > getattr(was, level):
                yield f"{where}: {level} is {value / MICRO:g}, was {getattr(was, level) / MICRO:g}"

    details = [*higher("Everywhere", before.thresholds, now.thresholds)]
    for place in sorted(old.keys() | new.keys()):
        details += higher(label(place), old.get(place, before.thresholds), new.get(place, now.thresholds))
    if now.hold_ms < before.hold_ms:
        details.append(f"A hazard clears after {now.hold_ms / 1000:g} s, was {before.hold_ms / 1000:g} s")
    for what, was_ms, now_ms in (
        ("A cycle runs every", before.period_ms, now.period_ms),
        ("A sensor counts as silent after", before.silence_ms, now.silence_ms),
    ):
        if now_ms > was_ms:
            details.append(f"{what} {now_ms / 1000:g} s, was {was_ms / 1000:g} s")
    return _compared("Policy", "It is no less cautious.", "It is less cautious.", details)


def _scenario(name: str, was: Figures, now: Figures | None) -> Check:
    if now is None:
        return _not_run(name, "The baseline has this scenario. Give it with --scenario")
    details = []
    if now.left_inside > was.left_inside:
        details.append(f"{now.left_inside:,} left inside, was {was.left_inside:,}")
    if now.exposed > was.exposed:
        details.append(f"{now.exposed:,} exposed, was {was.exposed:,}")
    # Getting more people out may take longer, and is not worse.
    if now.clearance_s > was.clearance_s and now.left_inside >= was.left_inside:
        details.append(f"The last is out after {now.clearance_s:,.1f} s, was {was.clearance_s:,.1f} s")
    return _compared(name, "It goes no worse.", "It goes worse.", details)
