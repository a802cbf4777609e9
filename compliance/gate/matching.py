"""Which space or link of an earlier building is which of a later one, whatever they are now called.

A wrong pair can only make the gate find a difference: every pair is compared in full afterwards.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from safecore import OUTDOORS, Building

Node = str | int  # The id of a space or a link, or the number of a mention.
Mention = tuple[Hashable, Sequence[str]]  # What a sensor, a policy or a scenario says, and of which places.
Colours = Mapping[Node, Hashable]


class Shape:
    """A building as a graph whose nodes are its spaces, its links and what is said of them."""

    def __init__(self, building: Building, mentions: Iterable[Mention]) -> None:
        self.roughly: dict[Node, Hashable] = {OUTDOORS: OUTDOORS}
        self.roughly |= {space.whole: "whole" for space in building.spaces}
        self.exactly = dict(self.roughly)
        self.around: dict[Node, dict[Node, str]] = {node: {} for node in self.roughly}
        self.global_ids = {space.global_id: space.id for space in building.spaces}
        self.global_ids |= {link.global_id: link.id for link in building.links}
        self.global_ids.pop("", None)
        self.links = {link.id for link in building.links}
        for space in building.spaces:
            unnamed = replace(space, id="", name="", building="", wing="", part_of=None, global_id="")
            self._add(space.id, unnamed, (space.kind, space.floor))
        for space in building.spaces:
            if space.part_of:
                self._join(space.id, space.part_of, "part")
        for link in building.links:
            plain = replace(link, id="", source="", target="", name="", global_id="", evidence="")
            self._add(link.id, plain, "link")
            self._join(link.id, link.source, "from" if link.one_way else "end")
            self._join(link.id, link.target, "end")
        for number, (said, places) in enumerate(mentions):
            self._add(number, said, said)
            for place in filter(self.around.__contains__, places):
                self._join(number, place, "of")

    def _add(self, node: Node, exactly: Hashable, roughly: Hashable) -> None:
        self.exactly[node], self.roughly[node], self.around[node] = hash(exactly), roughly, {}

    def _join(self, one: Node, other: Node, relation: str) -> None:
        self.around[one][other], self.around[other][one] = relation, f"{relation}, reversed"

    def _blended(self, colours: Colours, nodes: Iterable[Node]) -> dict[Node, Hashable]:
        return {
            node: hash(
                (colours[node], *sorted(hash((colours[n], how)) for n, how in self.around[node].items()))
            )
            for node in nodes
        }

    def locally(self) -> Colours:
        """Equal for nodes that are alike to two steps away."""
        return self._blended(self._blended(self.exactly, self.around), self.around)

    def deeply(self) -> Colours:
        """Equal for nodes that are alike all the way. Sweeping by layers takes linear time."""
        seen: set[Node] = {OUTDOORS}
        layers = [set(seen)]
        while layer := {other for node in layers[-1] for other in self.around[node]} - seen:
            layers.append(layer)
            seen |= layer
        layers.append(self.around.keys() - seen)
        colours = dict(self.exactly)
        for layer in (*reversed(layers), *layers, *reversed(layers)):
            colours |= self._blended(colours, layer)
        return colours


def new_names(old: Shape, new: Shape) -> dict[str, str]:
    """For each id of the old building, its id in the new one, or else one that the new does not use."""
    names = [node for node in old.around if isinstance(node, str)]
    if (old.exactly, old.around) == (new.exactly, new.around):
        return {name: name for name in names}
    deep = old.deeply(), new.deeply()
    pairing = _Pairing(old, new)
    if Counter(deep[0].values()) == Counter(deep[1].values()):
        pairing.extend([deep])  # Only names differ, and they may even have been swapped.
    else:
        known = [(name, new.global_ids.get(global_id)) for global_id, name in old.global_ids.items()]
        for was, now in (*known, *zip(names, names, strict=True)):
            if now in new.around and (was in old.links) == (now in new.links):
                pairing.add(was, now)
        alike = [(old.locally(), new.locally()), (old.exactly, new.exactly), (old.roughly, new.roughly)]
        pairing.extend(alike)
    gone = {name: f"{name} (before)" if name in new.around else name for name in names}
    return {name: str(pairing.forward.get(name, gone[name])) for name in names}


class _Pairing:
    def __init__(self, old: Shape, new: Shape) -> None:
        self.old, self.new = old, new
        self.forward: dict[Node, Node] = {OUTDOORS: OUTDOORS}
        self.taken: set[Node] = {OUTDOORS}

    def add(self, was: Node, now: Node) -> None:
        if was not in self.forward and now not in self.taken:
            self.forward[was] = now
            self.taken.add(now)

    def extend(self, likenesses: Sequence[tuple[Colours, Colours]]) -> None:
        """Depth first, so that a choice between twins is followed through before the next is made."""

        def beside(was: Node, now: Node) -> Iterator[tuple[Node, Node]]:
            return self._pairs(self.old.around[was], self.new.around[now], likenesses)

        anywhere = dict.fromkeys(self.old.around, ""), dict.fromkeys(self.new.around, "")
        pending = [self._pairs(*anywhere, likenesses[:1]), *(beside(*pair) for pair in self.forward.items())]
        while pending:
            if pair := next(pending[-1], None):
                self.add(*pair)
                pending.append(beside(*pair))
            else:
                pending.pop()

    def _pairs(
        self,
        olds: Mapping[Node, str],
        news: Mapping[Node, str],
        likenesses: Sequence[tuple[Colours, Colours]],
    ) -> Iterator[tuple[Node, Node]]:
        for old_colours, new_colours in likenesses:
            free: dict[Hashable, list[Node]] = {}
            for now, relation in reversed(list(news.items())):
                if now not in self.taken:
                    free.setdefault((relation, new_colours[now]), []).append(now)
            for was, relation in olds.items():
                alike = free.get((relation, old_colours[was]), [])
                while alike and alike[-1] in self.taken:
                    alike.pop()
                if alike and was not in self.forward and (twin := self._twin(was, alike)) is not None:
                    yield was, twin

    def _twin(self, was: Node, alike: list[Node]) -> Node | None:
        """The first that has the same neighbours, among those that are paired so far."""
        wanted = {self.forward[other] for other in self.old.around[was] if other in self.forward}
        for now in reversed(alike):
            if now not in self.taken and self.taken.intersection(self.new.around[now]) == wanted:
                return now
        return None
