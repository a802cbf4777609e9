"""What the search needs to know of a zone. Each is worked out on first use, and none is trusted."""

from collections.abc import Mapping
from functools import cached_property

from safecore.model.building import Link, Space
from safecore.model.observation import MILLI
from safecore.model.parameters import PEOPLE_PER_M2
from safecore.model.skeleton import Skeleton, reduce_to_skeleton
from safecore.proved.promise import Stated


class Measures:
    """`Graph` supplies these fields."""

    spaces: tuple[Space, ...]
    wholes: tuple[Space, ...]
    links: tuple[Link, ...]
    tail: tuple[int, ...]
    head: tuple[int, ...]
    stated: Stated

    # By space.

    @cached_property
    def whole(self) -> tuple[int, ...]:
        """The first part of the whole."""
        return self.stated.whole

    @cached_property
    def capacity(self) -> tuple[int, ...]:
        """Of the whole, in thousandths of a person."""
        by_whole = {
            whole: _capacity([self.spaces[part - 1] for part in parts], self.wholes[parts[0] - 1])
            for whole, parts in self.parts.items()
        }
        return (1, *[by_whole[space.whole] for space in self.spaces])

    @cached_property
    def excluded(self) -> tuple[bool, ...]:
        return tuple([out or lift for out, lift in zip(self.stated.excluded, self.stated.shaft, strict=True)])

    @cached_property
    def refuge(self) -> tuple[bool, ...]:
        return (
            False,
            *[space.refuge or whole.refuge for space, whole in zip(self.spaces, self.wholes, strict=True)],
        )

    @cached_property
    def leaving(self) -> tuple[tuple[int, ...], ...]:
        leaving: list[list[int]] = [[] for _ in self.whole]
        for arc, here in enumerate(self.tail):
            leaving[here].append(arc)
        return tuple(map(tuple, leaving))

    @cached_property
    def exit_distance(self) -> tuple[int, ...]:
        """Links to the nearest exit, in thousandths of the most."""
        head, barred, leaving = self.head, self.barred, self.leaving
        hops, found = {0: 0}, [0]
        for space in found:
            for arc in leaving[space]:
                if head[arc] not in hops and not barred[arc ^ 1]:
                    hops[head[arc]] = hops[space] + 1
                    found.append(head[arc])
        most = max(hops[found[-1]], 1)
        return tuple([hops.get(space, most) * MILLI // most for space in range(len(leaving))])

    @cached_property
    def pull(self) -> tuple[int, ...]:
        """Weight in Equation 4's average: up to double, nearer an exit."""
        return tuple([2 * MILLI - distance for distance in self.exit_distance])

    @cached_property
    def pull_around(self) -> tuple[int, ...]:
        """The neighbours' total."""
        pull_of_head = list(map(self.pull.__getitem__, self.head))
        return tuple([sum(map(pull_of_head.__getitem__, arcs)) or 1 for arcs in self.leaving])

    # By arc.

    @cached_property
    def _arc_links(self) -> list[Link]:
        return [link for link in self.links for _ in range(2)]

    @cached_property
    def _rise(self) -> list[int]:
        floor, ends = self.stated.floor, zip(self.tail, self.head, strict=True)
        return [floor[there] - floor[here] if here and there else 0 for here, there in ends]

    @cached_property
    def length_mm(self) -> tuple[int, ...]:
        return tuple([link.length_mm for link in self._arc_links])

    @cached_property
    def width_mm(self) -> tuple[int, ...]:
        return tuple([link.width_mm for link in self._arc_links])

    @cached_property
    def storeys_up(self) -> tuple[int, ...]:
        return tuple([max(storeys, 0) for storeys in self._rise])

    @cached_property
    def steps(self) -> tuple[bool, ...]:
        """Only a ramp changes floor without steps, whatever the link is called."""
        rises = zip(self._arc_links, self._rise, strict=True)
        return tuple([link.kind == "stair" or (rise != 0 and link.kind != "ramp") for link, rise in rises])

    @cached_property
    def locked(self) -> tuple[bool, ...]:
        return tuple([link.locked for link in self._arc_links])

    @cached_property
    def barred(self) -> tuple[bool, ...]:
        """Locked, a lift, or the wrong way. Someone in a lift steps out where it stands."""
        shaft, tail, rise = self.stated.shaft, self.tail, self._rise
        return tuple(
            link.locked
            or link.kind == "lift"
            or tail[arc] == 0
            or (link.one_way and arc % 2 == 1)
            or (shaft[tail[arc]] and rise[arc] != 0)
            for arc, link in enumerate(self._arc_links)
        )

    # By place.

    @cached_property
    def parts(self) -> Mapping[str, tuple[int, ...]]:
        parts: dict[str, list[int]] = {}
        for number, space in enumerate(self.spaces, 1):
            parts.setdefault(space.whole, []).append(number)
        return {whole: tuple(members) for whole, members in parts.items()}

    @cached_property
    def arcs_at(self) -> Mapping[str, tuple[int, ...]]:
        """A link's two arcs, or every arc that touches a space."""
        leaving = self.leaving
        return {link.id: (2 * index, 2 * index + 1) for index, link in enumerate(self.links)} | {
            whole: tuple([arc ^ back for part in parts for arc in leaving[part] for back in (0, 1)])
            for whole, parts in self.parts.items()
        }

    @cached_property
    def skeleton(self) -> Skeleton:
        return reduce_to_skeleton(self.leaving, self.head)


def _capacity(parts: list[Space], whole: Space) -> int:
    only_describes_them = all(part is not whole for part in parts)
    if only_describes_them and whole.capacity:
        return whole.capacity * MILLI
    people = sum(
        part.capacity * MILLI if part.capacity else part.area_cm2 * PEOPLE_PER_M2[part.kind] // 10_000
        for part in parts
    )
    return max(people, MILLI)
