"""Where the places of an earlier building are in this one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from buildings.names import fold, key
from safecore import OUTDOORS, Building, Link, Sensor, Site, Space


def likeness(old: Building, new: Building, old_sensors: Iterable[str], new_sensors: Iterable[str]) -> float:
    """The share of their places' ids, or of their sensors', that two buildings have in common."""

    def share(one: Iterable[str], other: Iterable[str]) -> float:
        ours, theirs = set(map(key, one)), set(map(key, other))
        return len(ours & theirs) / max(len(ours), len(theirs), 1)

    return max(
        share((space.id for space in old.spaces), (space.id for space in new.spaces)),
        share((link.id for link in old.links), (link.id for link in new.links)),
        share(old_sensors, new_sensors),
    )


def _marks(place: Space | Link) -> Iterator[tuple[object, ...]]:
    """What may stay the same when an id changes."""
    yield "id", key(place.id)
    if place.name:
        yield "name", fold(place.name), place.floor if isinstance(place, Space) else None
    if place.global_id:
        yield "model", place.global_id


class Relocation:
    def __init__(
        self, old: Building, old_sensors: Mapping[str, Sensor], site: Site, sensors: Mapping[str, Sensor]
    ) -> None:
        self._site, self._sensors = site, sensors
        self._links = {link.id: link for link in site.building.links}
        self._whole = {space.id: space.whole for space in old.spaces}
        self._members: defaultdict[str, list[Space | Link]] = defaultdict(list)  # By old place, as are these.
        self._doors: defaultdict[str, list[Link]] = defaultdict(list)
        self._watching: defaultdict[str, list[Sensor]] = defaultdict(list)
        for space in old.spaces:
            self._members[space.whole].append(space)
        for link in old.links:
            self._members[link.id].append(link)
            for end in {self._old(link.source), self._old(link.target)}:
                self._doors[end].append(link)
        for sensor in old_sensors.values():
            for place in sensor.places if sensor.id in sensors else ():
                self._watching[self._old(place)].append(sensor)
        self._before = {*self._members, *self._whole}
        self._newcomers: defaultdict[tuple[object, ...], set[str]] = defaultdict(set)
        new: tuple[Space | Link, ...] = (*site.building.spaces, *site.building.links)
        for one in new:
            for mark in _marks(one) if one.id not in self._before and one.id in site.places else ():
                self._newcomers[mark].add(site.place(one.id))
        self.places = cache(self._places)

    def _old(self, name: str) -> str:
        return self._whole.get(name, name)

    def _places(self, name: str) -> tuple[str, ...]:
        """Every place that an old one may have become, the likeliest first."""
        site, place = self._site, self._old(name)
        members = self._members.get(place, [])
        same = {site.place(one) for one in (place, *(m.id for m in members)) if one in site.places}
        votes = Counter(sorted(same))
        # Where its id lives on, a place may still have been divided, or the ids dealt out afresh.
        votes.update(end for end in self._by_doors(place) if not same or end not in self._before)
        votes.update(self._by_sensors(place, same))
        if not same:
            marks = [("id", key(place)), *(mark for member in members for mark in _marks(member))]
            votes.update(one for mark in marks if len(found := self._newcomers[mark]) == 1 for one in found)
            votes.update(one for link in members if isinstance(link, Link) for one in self._by_ends(link))
        return tuple(found for found, _ in votes.most_common())

    def space(self, name: str) -> str | None:
        """Where someone who was in a space is now."""
        if name in self._site.spaces:
            return name
        return next((place for place in self.places(name) if place in self._site.spaces), None)

    def _by_doors(self, place: str) -> Iterator[str]:
        for old in self._doors.get(place, ()):
            if new := self._links.get(old.id):
                ends = (
                    [new.source, new.target] if self._old(old.source) == place else [new.target, new.source]
                )
                other = old.target if self._old(old.source) == place else old.source
                end = ends[1] if ends[0] == other else ends[0]
                if end != OUTDOORS and end in self._site.places:
                    yield self._site.place(end)

    def _by_sensors(self, place: str, same: set[str]) -> list[str]:
        found: list[str] = []
        for old in self._watching.get(place, ()):
            now = {self._site.place(name) for name in self._sensors[old.id].places}
            if now & same:
                return []
            found += sorted(now - {self._old(name) for name in old.places})
        return found

    def _by_ends(self, old: Link) -> Iterator[str]:
        ends = {OUTDOORS if end == OUTDOORS else self.space(end) for end in (old.source, old.target)}
        for link in self._links.values():
            if (
                link.id not in self._before
                and {link.source, link.target} == ends
                and link.id in self._site.places
            ):
                yield link.id
