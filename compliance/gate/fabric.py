"""What has changed in the links and spaces of a building, unless it is plainly for the better."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf
from statistics import mode
from typing import Final

from compliance.egress.storeys import reach_mm, widest_span
from compliance.egress.ways import open_zones
from compliance.gate.checks import listed
from compliance.gate.comparison import Comparison, Worse
from compliance.gate.layout import EgressAnalysis
from safecore import OUTDOORS, Link, Space

# Importing a model again may move a length or an area by rounding.
TOLERANCE_MM: Final = 100
TOLERANCE_CM2: Final = 1_000
USUAL_HEIGHT_MM: Final = 3_000  # Of a space that states none, as in a simulated fire.

Ends = tuple[str, str]


def metres(length_mm: int) -> str:
    return f"{length_mm / 1000:,.10g} m"


@dataclass(frozen=True)
class LinkChanges:
    """Each link that could be taken from one space to another, beside the one that stands for it now."""

    both: Comparison

    def _passages(self, side: EgressAnalysis) -> dict[Ends, list[Link]]:
        links = {link.id: link for link in side.building.links}
        found: dict[Ends, list[Link]] = {}
        for graph, usable in open_zones(side.site):
            for arc in filter(usable.__getitem__, range(len(usable))):
                here, there = (self.both.place(graph.ids[end[arc]]) for end in (graph.tail, graph.head))
                if here != there:
                    found.setdefault((here, there), []).append(links[graph.link_ids[arc]])
        return found

    @cached_property
    def _pairs(self) -> list[tuple[Ends, Link | None, Link | None]]:
        before, now = self._passages(self.both.old), self._passages(self.both.new)
        pairs: list[tuple[Ends, Link | None, Link | None]] = []
        for ends in sorted(before.keys() | now.keys()):
            free = {link.id: link for link in sorted(now.get(ends, ()), key=lambda link: link.width_mm)}
            kept = {link.id: free.pop(link.id) for link in before.get(ends, ()) if link.id in free}
            for link in sorted(before.get(ends, ()), key=lambda link: -link.width_mm):
                pairs.append((ends, link, kept.get(link.id) or (free.popitem()[1] if free else None)))
            pairs += [(ends, None, link) for link in free.values()]
        return pairs

    def _kept(self) -> Iterator[tuple[Ends, Link, Link]]:
        return ((ends, was, now) for ends, was, now in self._pairs if was and now)

    def _said(self, link: Link, change: str) -> str:
        label = self.both.label
        return f"{label(link.id)}, from {label(link.source)} to {label(link.target)}, {change}"

    def _inner(self, ends: Ends) -> str:
        """The end that is farther from outdoors."""
        return max(ends, key=lambda space: self.both.new.way_out_mm.get(space, -(space == OUTDOORS)))

    def closed_or_narrowed(self) -> Iterator[Worse]:
        links = {link.id: link for link in self.both.new.building.links}
        for ends, was, now in self._pairs:
            if was is None:
                continue
            if now is None and was.id not in links:
                change = f"is gone; it was {metres(was.width_mm)} wide"
            elif now is None:
                change = "is locked" if links[was.id].locked else "can no longer be taken that way"
            elif now.width_mm < was.width_mm:
                change = f"is narrowed from {metres(was.width_mm)} to {metres(now.width_mm)}"
            elif now.nominal and not was.nominal and not self.both.first_format:
                change = "now has a nominal width in place of a clear one"
            else:
                continue
            yield from ((end, self._said(was, change)) for end in ends if end != OUTDOORS)

    def lengthened(self) -> Iterator[Worse]:
        for ends, was, now in self._kept():
            if now.length_mm > was.length_mm + TOLERANCE_MM:
                change = f"is {metres(now.length_mm)} long, was {metres(was.length_mm)}"
                yield self._inner(ends), self._said(was, change)

    def drawn_together(self) -> Iterator[Worse]:
        """One fire can bar two ways out that are close together."""
        ways_out: dict[str, list[tuple[Link, Link]]] = {}
        fires, index = self.both.old.fires, {p.space: n for n, p in enumerate(self.both.old.fires.order)}
        for (here, there), was, now in self._kept():
            if here == OUTDOORS or not was.position_mm or (self.both.first_format and was.global_id):
                continue
            whole = self.both.old.site.place(here)
            if there not in index or not fires.cuts_off(whole, index[there]):
                ways_out.setdefault(whole, []).append((was, now))
        for whole, ways in ways_out.items():
            was_mm, now_mm = (
                widest_span([k.position_mm for k in side if k.position_mm])
                for side in zip(*ways, strict=True)
            )
            if now_mm < was_mm - TOLERANCE_MM:
                spans = f"{now_mm / 1000:,.1f} m apart, were {was_mm / 1000:,.1f} m"
                yield whole, f"The ways out of {self.both.label(whole)} are shown only {spans}"

    def made_steeper(self) -> Iterator[Worse]:
        for ends, was, now in self._kept():
            if now.kind != was.kind and (now.kind == "stair" or (now.kind == "ramp" and was.kind != "stair")):
                yield self._inner(ends), self._said(was, f"is now a {now.kind}")

    def less_protective(self) -> Iterator[Worse]:
        for ends, was, now in self._kept():
            for change in _link_losses(was, now):
                yield self._inner(ends), self._said(was, change)
            newly_read = self.both.first_format and was.global_id
            if _lost(was.accessible, now.accessible) and not newly_read:
                yield self._inner(ends), self._said(was, "is no longer marked `accessible`")

    def opened_to_smoke(self) -> Iterator[Worse]:
        known = {was.id for _, was, _ in self._pairs if was}
        old_spaces = self.both.spaces(self.both.old.building)
        for ends, was, now in self._pairs:
            if was or now is None or now.id in known or not all(end in old_spaces for end in ends):
                continue
            into_stair = any(space.kind == "stair" for end in ends for space in old_spaces[end])
            if now.kind != "door":
                yield self._inner(ends), self._said(now, "is a new way for smoke, with no door")
            elif into_stair and not (now.self_closing and now.fire_rating_min):
                yield self._inner(ends), self._said(now, "is a new way into a stair, and not a fire door")


def _link_losses(was: Link, now: Link) -> Iterator[str]:
    if was.kind == "door" and now.kind != "door":
        yield "is no longer a door"
    if was.fire_rating_min and (now.fire_rating_min or 0) < was.fire_rating_min:
        yield f"is no longer rated for {was.fire_rating_min} minutes"
    if now.fire_rating_min == 0 and was.fire_rating_min is None:
        yield "is now said to have no fire rating"
    if _lost(was.self_closing, now.self_closing):
        yield "is no longer self-closing"
    if _lost(was.fire_exit, now.fire_exit):
        yield "is no longer a fire exit"


def _lost(was: bool | None, now: bool | None) -> bool:
    """Yes is better than not stated, which is better than no."""
    order = (False, None, True)
    return order.index(now) < order.index(was)


@dataclass(frozen=True)
class SpaceChanges:
    both: Comparison

    @cached_property
    def _kept(self) -> list[tuple[str, list[Space], list[Space]]]:
        before, now = (self.both.spaces(side.building) for side in (self.both.old, self.both.new))
        return [(place, spaces, now[place]) for place, spaces in sorted(before.items()) if place in now]

    def _said(self, place: str, change: str) -> Worse:
        return place, f"{self.both.label(place)} {change}"

    def _used(self, side: EgressAnalysis) -> set[str]:
        return set(map(self.both.place, side.used))

    def _newly_read(self, was: list[Space]) -> bool:
        """The importer of release 0.1.0 read less of a model, such as no loads or uses."""
        return self.both.first_format and all(space.global_id for space in was)

    def dropped(self) -> Iterator[Worse]:
        still_there = {place for place, _, _ in self._kept}
        for place in sorted(self._used(self.both.old) - self._used(self.both.new)):
            yield self._said(place, "is now excluded or unoccupied" if place in still_there else "is gone")

    def loaded(self) -> Iterator[Worse]:
        """Whatever may put more people on the same exits."""
        for place in sorted(self._used(self.both.new) - self._used(self.both.old)):
            yield self._said(place, "is a new space for people")
        known = {place for place, _, _ in self._kept} | self._used(self.both.new)
        linked = {space.id for space in self.both.new.building.walkable_spaces()}
        for space in self.both.new.building.spaces:
            # A whole that only gives its parts a name changes nothing.
            tells = space.id in linked or space.load or space.capacity or space.use
            if tells and self.both.place(space.id) not in known:
                yield self._said(space.id, "is a new space, or newly described")
        parts = {
            space.id for side in (self.both.old, self.both.new) for space in side.building.walkable_spaces()
        }
        for place, was, now in self._kept:
            if len(was) != len(now):  # A whole that only describes its parts adds nothing to their area.
                was, now = ([s for s in side if s.part_of] or side for side in (was, now))
            newly_read = self._newly_read(was)
            before_cm2, now_cm2 = (sum(space.area_cm2 for space in side) for side in (was, now))
            if abs(now_cm2 - before_cm2) > TOLERANCE_CM2 and was[0].id in parts:
                yield self._said(place, f"has {now_cm2 / 10_000:,.1f} m², had {before_cm2 / 10_000:,.1f} m²")
            for key in ("load", "capacity"):
                before, people = (_total(side, key) for side in (was, now))
                if before is None and (people is None or newly_read):
                    continue
                if before is None or people is None or people > before:
                    yield self._said(
                        place, f"has changed its {key} from {_stated(before)} to {_stated(people)}"
                    )
            for key in ("use", "kind"):
                before_all, now_all = ({str(getattr(s, key)).casefold() for s in side} for side in (was, now))
                if before_all != now_all and not (newly_read and before_all == {""}):
                    had, has = (_stated(", ".join(sorted(each)) or None) for each in (before_all, now_all))
                    yield self._said(place, f"has changed its {key} from {had} to {has}")
        yield from self._moved("floor", 0, "is on another floor")

    def _moved(self, key: str, tolerance: int, change: str) -> Iterator[Worse]:
        """Numbering all the floors afresh, or measuring all levels from another datum, moves nothing."""
        shifts: dict[str, float] = {}
        for place, was, now in self._kept:
            before, after = ({getattr(space, key) for space in side} - {None} for side in (was, now))
            if before and after:
                shifts[place] = max(after) - max(before)
            elif before or (after and not self._newly_read(was)):
                shifts[place] = inf
        usual = mode([shift for shift in shifts.values() if shift != inf] or [0])
        for place, shift in shifts.items():
            if abs(shift - usual) > tolerance:
                yield self._said(place, change)

    def reshaped(self) -> Iterator[Worse]:
        yield from self._moved("elevation_mm", TOLERANCE_MM, "has another `elevation_m`")
        for place, was, now in self._kept:
            if len(was) == len(now) == 1 and not self._newly_read(was):
                before_mm, now_mm = reach_mm(was[0]), reach_mm(now[0])
                if now_mm > before_mm + TOLERANCE_MM:
                    change = f"has a corner {metres(now_mm)} from its middle, was {metres(before_mm)}"
                    yield self._said(place, change)

    def joined(self) -> Iterator[Worse]:
        """Spaces that become parts of one share their fire and their sensors."""
        was_in = {space.id: space.whole for space in self.both.old.building.spaces}
        members: dict[str, set[str]] = {}
        for space in self.both.new.building.spaces:
            if space.id in was_in:
                members.setdefault(space.whole, set()).add(was_in[space.id])
        for whole, were in members.items():
            if len(were) > 1:
                yield self._said(
                    whole, f"now joins {listed(map(self.both.label, were), len(were))} in one space"
                )

    def less_protected(self) -> Iterator[Worse]:
        if self.both.old.building.sprinklered and not self.both.new.building.sprinklered:
            yield "", "The building is no longer sprinklered"
        for place, was, now in self._kept:
            if any(space.refuge for space in was) and not any(space.refuge for space in now):
                yield self._said(place, "is no longer a refuge")
            newly_read = self._newly_read(was)
            for key in ("sprinklered", "accessible", "fire_exit"):
                if not newly_read and any(_lost(getattr(was[0], key), getattr(space, key)) for space in now):
                    yield self._said(place, f"is no longer marked `{key}`")
            before_mm, now_mm = (_lowest_ceiling_mm(side) for side in (was, now))
            first_read = newly_read and not any(space.height_mm for space in was)
            if now_mm < before_mm - TOLERANCE_MM and not first_read:
                yield self._said(place, f"is no longer {metres(before_mm)} high, and fills with smoke sooner")
        still_there = {place for place, _, _ in self._kept}
        for space in self.both.old.building.spaces:
            if space.refuge and self.both.place(space.id) not in still_there:
                yield self._said(space.id, "was a refuge, and is gone")


def _lowest_ceiling_mm(spaces: list[Space]) -> int:
    return min((space.height_mm for space in spaces if space.height_mm), default=USUAL_HEIGHT_MM)


def _total(spaces: list[Space], key: str) -> int | None:
    stated = [value for space in spaces if (value := getattr(space, key)) is not None]
    return sum(stated) if stated else None


def _stated(value: object) -> str:
    return "none stated" if value is None else str(value)
