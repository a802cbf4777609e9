"""Which floor plans to show: a few moments of the run, each with its hazards and the routes that stood."""

from collections import Counter
from typing import Final

from audit import Record
from audit.read.playback import Playback
from audit.read.wording import count_text, names_text, time_text
from compliance.document import Block, Figure, Heading, Paragraph, Section
from compliance.layout import Layout, lay_out
from compliance.naming import floor_name
from compliance.report.parts import Part
from compliance.report.plan_figure import Snapshot, Step, draw_plan
from safecore import OUTDOORS
from safecore.hazards.sensing import MONITORS

_MOST_FLOORS: Final = (6, 3)  # For the first moment, and for each later one.


def plans_part(record: Record) -> Part:
    layout = lay_out(record.building)
    introduction = (
        "Each plan shows one moment: the hazards then known, and what was left of the routes then standing. "
        "An arrow that starts inside a hazard is the way out for someone caught there."
    )
    if layout.schematic:
        introduction += (
            " The building model has no geometry, so these are diagrams: only the connections are true."
        )
    elif layout.unplaced:
        introduction += " Spaces that have no outline in the model are drawn as boxes below the plan."
    blocks: list[Block] = [Paragraph(introduction)]
    for number, (title, snapshot) in enumerate(_snapshots(record)):
        floors = _floors_by_interest(record, layout, snapshot, only_hazards=number > 0)
        shown = sorted(floors[: _MOST_FLOORS[number > 0]], reverse=True)
        when = time_text(snapshot.time_s)
        blocks.append(Heading(f"{title}, at {when}"))
        for floor in shown:
            closed = sorted({o.place for o in layout.outlines if o.floor == floor} & snapshot.hazards.keys())
            caption = (
                f"Closed: {names_text(list(map(record.label, closed)))}." if closed else "No space is closed."
            )
            name = floor_name(record.building, floor)
            blocks.append(
                Figure(draw_plan(record.site, layout, floor, snapshot), f"{name} at {when}. {caption}")
            )
        if left := len(set(layout.floors.values())) - len(shown):
            blocks.append(
                Paragraph(
                    f"Not drawn: {count_text(left, 'other floor')}. “safecore view” shows all.", small=True
                )
            )
    return Part(Section("plans", "Floor plans", blocks))


def _key_cycles(record: Record) -> dict[int, str]:
    onsets = {hazard.cycle for hazard in record.hazards()}
    if not onsets:
        first = next(record.decisions(), None)
        return {first.cycle if first else record.run.last_cycle: "The first routes"}
    changed = Counter(d.cycle for d in record.decisions() if d.changed and d.cycle in onsets - {min(onsets)})
    busiest = {cycle: "The later hazard that changed the most advice" for cycle, _ in changed.most_common(1)}
    return {max(onsets): "The last new hazard"} | busiest | {min(onsets): "The first hazard"}


def _snapshots(record: Record) -> list[tuple[str, Snapshot]]:
    wanted, state, found = _key_cycles(record), Playback(record), []
    for cycle in state.cycles():
        state.apply(cycle)
        if cycle.cycle in wanted:
            found.append((wanted[cycle.cycle], _snapshot(record, state, cycle.time_s or 0)))
        if cycle.cycle >= max(wanted):
            break
    return found


def _snapshot(record: Record, state: Playback, time_s: float) -> Snapshot:
    sensed = (place for sensor in record.sensors if sensor.quantity in MONITORS for place in sensor.places)
    cautions: dict[str, str] = {
        c.space: c.kind
        for c in record.conditions()
        if c.kind in ("warning", "unknown") and c.holds_at(time_s)
    }
    hazards = {place: dict(kinds) for place, kinds in state.hazards.items()}
    snapshot = Snapshot(time_s, hazards, cautions, set(map(record.site.place, sensed)))
    ways_out: set[Step] = set()
    for name, decision in state.standing.items():
        seen, spaces = state.positions[name], state.walk(decision)
        passed = spaces.index(seen.space) if seen.space in spaces else 0
        steps = list(zip(spaces[passed:], decision.links[passed:], spaces[passed + 1 :], strict=False))
        snapshot.steps.update(steps)
        if decision.event == "no_route":
            snapshot.cut_off.add(seen.space)
            snapshot.to_refuge.update(steps)
        else:
            ways_out.update(steps)
        if seen.tracked and seen.space != OUTDOORS:
            snapshot.people[seen.space] += 1
    snapshot.to_refuge -= ways_out
    return snapshot


def _floors_by_interest(record: Record, layout: Layout, snapshot: Snapshot, only_hazards: bool) -> list[int]:
    """Those with the newest hazards first, then the busiest."""
    floors = {link.id: layout.floor_of(link) for link in record.building.links} | dict(layout.floors)
    newest = sorted(snapshot.hazards, key=lambda place: -max(snapshot.hazards[place].values()))
    traffic = Counter(floors[start] for start, _, _ in snapshot.steps.elements())
    rest = [] if only_hazards else sorted(set(floors.values()), key=lambda floor: (-traffic[floor], floor))
    return list(dict.fromkeys([*(floors[place] for place in newest), *rest]))
