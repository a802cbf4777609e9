"""Which floor plans to show: a few moments of the run, each with its hazards and the routes that stood."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final

from audit import Record
from audit.read.playback import Playback
from audit.read.wording import count_text, names_text
from buildings.drawing import LOOKS, PlanLayout, Scene, Step, draw_floor, lay_out, worst_look
from compliance.document import Block, Figure, Heading, Paragraph, Section
from compliance.naming import floor_name
from compliance.report.coverage import first_heard
from compliance.report.parts import Part
from compliance.series import Series
from safecore import OUTDOORS

_LEGIBLE_SPACES: Final = 250  # A floor with more is cropped to the buildings that have a hazard.
_THREAT: Final = replace(LOOKS["threatened"], hatch="")  # Routes run through it, and must stay legible.
_MOST_FLOORS: Final = (6, 3)  # For the first moment, and for each later one.


@dataclass(frozen=True, slots=True)
class Snapshot:
    time_s: float
    closed_s: dict[str, float]  # By place: when its latest hazard began.
    scene: Scene


def plans_part(record: Record, series: Sequence[Series]) -> Part:
    layout = lay_out(record.building)
    introduction = (
        "Each plan shows one moment: the hazards then known, and what was left of the routes then standing. "
        "An arrow that starts inside a hazard is the way out for someone caught there. "
        "Threats are shown only in corridors, lobbies and stairs."
    )
    if layout.schematic:
        introduction += (
            " The building model has no geometry, so these are diagrams: only the connections are true."
        )
    elif layout.unplaced:
        introduction += " Spaces that have no outline in the model are drawn as boxes below the plan."
    blocks: list[Block] = [Paragraph(introduction)]
    for number, (title, snapshot) in enumerate(_snapshots(record, first_heard(series))):
        floors = _floors_by_interest(record, layout, snapshot, only_hazards=number > 0)
        shown = sorted(floors[: _MOST_FLOORS[number > 0]], reverse=True)
        when = record.clock.text(snapshot.time_s)
        blocks.append(Heading(f"{title}, at {when}"))
        for floor in shown:
            closed = sorted({o.place for o in layout.outlines if o.floor == floor} & snapshot.closed_s.keys())
            caption = (
                f"Closed: {names_text(list(map(record.label, closed)))}." if closed else "No space is closed."
            )
            name = floor_name(record.building, floor)
            blocks.append(Figure(_drawn(record, layout, floor, snapshot), f"{name} at {when}. {caption}"))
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


def _snapshots(record: Record, heard: dict[str, float]) -> list[tuple[str, Snapshot]]:
    wanted, state, found = _key_cycles(record), Playback(record), []
    for cycle in state.cycles():
        state.apply(cycle)
        if cycle.cycle in wanted:
            found.append(
                (wanted[cycle.cycle], _snapshot(record, state, cycle.cycle, cycle.time_s or 0, heard))
            )
        if cycle.cycle >= max(wanted):
            break
    return found


def _snapshot(
    record: Record, state: Playback, cycle: int, time_s: float, heard: dict[str, float]
) -> Snapshot:
    conditions: dict[str, set[str]] = {place: set(kinds) for place, kinds in state.hazards.items()}
    for spell in record.conditions():
        if spell.holds_at(time_s):
            conditions.setdefault(spell.space, set()).add(spell.kind)
    circulation = {space.whole for space in record.building.spaces if space.kind not in ("room", "lift")}
    for threat in (threat for threat in record.threats_at(time_s) if threat.space in circulation):
        conditions.setdefault(threat.space, set()).add("threatened")
    for place in (place for place, first in heard.items() if first > cycle):
        conditions.setdefault(place, set()).add("unknown")
    wholes = {space.whole for space in record.building.spaces if space.kind != "lift" and not space.excluded}
    looks = {
        place: worst_look(conditions.get(place, ()), "clear" if place in heard else "unmonitored")
        for place in sorted(wholes | conditions.keys())
    }
    looks = {place: _THREAT if look is LOOKS["threatened"] else look for place, look in looks.items()}
    texts = {
        place: record.clock.text(next(kinds[kind] for kind in LOOKS if kind in kinds))
        for place, kinds in state.hazards.items()
    }

    routes: Counter[Step] = Counter()
    ways_out: set[Step] = set()
    people: Counter[str] = Counter()
    cut_off: set[str] = set()
    for name, decision in state.standing.items():
        seen, spaces = state.positions[name], state.walk(decision)
        passed = spaces.index(seen.space) if seen.space in spaces else 0
        steps = list(zip(spaces[passed:], decision.links[passed:], spaces[passed + 1 :], strict=False))
        routes.update(steps)
        if decision.event == "no_route":
            cut_off.add(seen.space)
        else:
            ways_out.update(steps)
        if seen.tracked and seen.space != OUTDOORS:
            people[seen.space] += 1
    scene = Scene(looks, texts, routes, routes.keys() - ways_out, people, cut_off)
    return Snapshot(time_s, {place: max(kinds.values()) for place, kinds in state.hazards.items()}, scene)


def _drawn(record: Record, layout: PlanLayout, floor: int, snapshot: Snapshot) -> str:
    places = {outline.place for outline in layout.outlines if outline.floor == floor}
    zones = set(map(record.site.zone_of, snapshot.closed_s))
    near = {place for place in places if record.site.zone_of(place) in zones}
    return draw_floor(
        layout, floor, snapshot.scene, only=near if near and len(places) > _LEGIBLE_SPACES else None
    )


def _floors_by_interest(
    record: Record, layout: PlanLayout, snapshot: Snapshot, only_hazards: bool
) -> list[int]:
    """Those with the newest hazards first, then the busiest."""
    floors = {link.id: layout.floor_of(link) for link in record.building.links} | dict(layout.floors)
    newest = sorted(snapshot.closed_s, key=lambda place: -snapshot.closed_s[place])
    traffic: Counter[int] = Counter()
    for (start, _, _), count in snapshot.scene.routes.items():
        traffic[floors[start]] += count
    rest = [] if only_hazards else sorted(set(floors.values()), key=lambda floor: (-traffic[floor], floor))
    return list(dict.fromkeys([*(floors[place] for place in newest), *rest]))
