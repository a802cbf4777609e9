"""Storing once what many decisions have in common, within a cycle and from one cycle to the next."""

from collections.abc import Callable, Hashable, Iterator
from typing import Final

from audit.format.entry import Row, json_text
from audit.format.stored import CYCLE_SPAN, Offset, StoredList, StoredTail
from safecore.model.graph import Graph

Address = int  # A row's cycle times `CYCLE_SPAN`, plus its `seq`.
StoredWay = tuple[str, str, Address]  # The heads of its spaces and links, and its tail.

_PIECE: Final = 8
_MOST_REMEMBERED: Final = 200_000


def pieces(length: int) -> Iterator[tuple[int, int]]:
    """The bounds of the pieces that a sequence is cut into, from its end to its start.

    Their sizes are falling powers of two. So sequences that end alike are cut alike, and have few pieces.

    >>> list(pieces(43))
    [(11, 43), (3, 11), (0, 3)]
    """
    while length:
        size = length if length < _PIECE else 1 << (length.bit_length() - 1)
        yield length - size, length
        length -= size


class SharedRows:
    """The shared rows of one cycle at a time, and where those of earlier cycles are."""

    def __init__(self) -> None:
        self.rows: dict[str, list[Row]] = {}
        self._base = 0
        self._known: dict[Hashable, Address] = {}
        self._texts: dict[str, Address] = {}  # Apart, because a replay has no words.
        self._quoted: dict[int, tuple[list[str], list[str]]] = {}

    def forget(self) -> None:
        self._known, self._texts = {}, {}

    def trim(self) -> None:
        """Keep the memory bounded. A replay forgets only where the record says that the writer did."""
        if len(self._known) + len(self._texts) > _MOST_REMEMBERED:
            self.forget()

    def begin(self, cycle: int) -> bool:
        """Turn to a new cycle, and tell whether it starts with nothing remembered."""
        self._base = cycle * CYCLE_SPAN
        self.rows = {"sc_tails": [], "sc_lists": [], "sc_candidates": [], "sc_texts": []}
        return not self._known

    def offset(self, address: Address) -> Offset:
        return address - self._base

    def _add(self, table: str, *rows: Row) -> Address:
        held = self.rows[table]
        address = self._base + len(held)
        held += rows
        return address

    def once(self, table: str, key: Hashable, make: Callable[[], list[Row]]) -> Offset:
        """Where the first of some consecutive rows is. They are made only if `key` is new."""
        if (address := self._known.get(key)) is None:
            address = self._known[key] = self._add(table, *make())
        return address - self._base

    def text(self, text: str) -> Offset:
        if (address := self._texts.get(text)) is None:
            address = self._texts[text] = self._add("sc_texts", (text,))
        return address - self._base

    def whole_list(self, names: tuple[str, ...]) -> Offset:
        text = json_text(names)
        return self.once("sc_lists", text, lambda: [StoredList(text)])

    def list_along(self, names: tuple[str, ...]) -> tuple[str, Offset | None]:
        """The beginning and the rest of an array of places on a way. A short one has no rest."""
        if len(names) <= 2:
            return json_text(names), None
        rest = offset = None
        for start, end in pieces(len(names)):
            key = (rest, names[start:end])
            if (address := self._known.get(key)) is None:
                text = json_text(names[start:end])[1:-1] + ("]" if rest is None else ",")
                address = self._known[key] = self._add("sc_lists", StoredList(text, offset))
            rest, offset = address, address - self._base
        return "[", offset

    def way(self, graph: Graph, position: int, arcs: tuple[int, ...], start: int) -> StoredWay:
        """A way from `position`, whose spaces leave out the first `start`."""
        if graph.zone not in self._quoted:
            self._quoted[graph.zone] = list(map(json_text, graph.ids)), list(map(json_text, graph.link_ids))
        spaces, links = self._quoted[graph.zone]
        if not arcs:
            return "[", "[", self._tail(graph, position, ())
        own = start or 1
        tail = self._tail(graph, graph.head[arcs[-1]], arcs[own:])
        if start == 0:
            return f"[{spaces[position]},", f"[{links[arcs[0]]}", tail
        return "[", "[" + ",".join([links[arc] for arc in arcs[:own]]), tail

    def no_way(self) -> StoredWay:
        return "[", "[", self._base + self.once("sc_tails", None, lambda: [StoredTail("]", "]")])

    def _tail(self, graph: Graph, goal: int, arcs: tuple[int, ...]) -> Address:
        """The first of the rows that end both arrays: the space before each arc, and then the goal."""
        known, zone = self._known, graph.zone
        after = -1 - goal  # The rest or, where there is none, the goal.
        for start, end in pieces(len(arcs)) if arcs else ((0, 0),):
            key = (zone, after, arcs[start:end])
            if (address := known.get(key)) is None:
                address = known[key] = self._add("sc_tails", self._piece(graph, after, arcs[start:end]))
            after = address
        return after

    def _piece(self, graph: Graph, after: int, arcs: tuple[int, ...]) -> StoredTail:
        spaces, links = self._quoted[graph.zone]
        tail = graph.tail
        own_spaces = ",".join([*[spaces[tail[arc]] for arc in arcs], ""])
        own_links = ",".join(["", *[links[arc] for arc in arcs]])
        if after < 0:
            return StoredTail(f"{own_spaces}{spaces[-1 - after]}]", f"{own_links}]")
        return StoredTail(own_spaces, own_links, after - self._base)
