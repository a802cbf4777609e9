"""Any number of readings put in order of time, in a temporary file and a fixed amount of memory."""

import pickle
import tempfile
import weakref
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import add, itemgetter
from typing import Any, Final, NamedTuple

from buildings.logs.cells import Cell

Row = tuple[int, int, Cell, int, int]  # Its time, its sensor's number, its cell, its line and its series.

_RUN_ROWS: Final = 50_000  # Sorted together.
_BLOCK_ROWS: Final = 1_000  # Read back together. One block of each overlapping run is in memory at a time.
_BATCH_ROWS: Final = 1_000
_IN_MEMORY_BYTES: Final = 4_000_000


class _Block(NamedTuple):
    first_ms: int
    file: int
    offset: int
    size: int


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._blocks: list[_Block] = []
        self._columns: tuple[list[Any], ...] = ([], [], [], [])  # Those of `add`.
        self._files = 0
        self.count = 0

    def add(self, times: list[int], series: list[int], cells: list[Cell], lines: list[int]) -> None:
        added: tuple[list[Any], ...] = (times, series, cells, lines)
        for column, more in zip(self._columns, added, strict=True):
            column.extend(more)
        self.count += len(cells)

    def end_batch(self) -> None:
        if len(self._columns[0]) >= _RUN_ROWS:
            self._write_run()

    def end_file(self) -> None:
        self._write_run()
        self._files += 1

    def _write_run(self) -> None:
        columns, times = self._columns, self._columns[0]
        if times != sorted(times):
            order = sorted(range(len(times)), key=times.__getitem__)
            columns = tuple(list(map(column.__getitem__, order)) for column in columns)
        for start in range(0, len(times), _BLOCK_ROWS):
            data = pickle.dumps([column[start : start + _BLOCK_ROWS] for column in columns])
            self._blocks.append(_Block(columns[0][start], self._files, self._file.tell(), len(data)))
            self._file.write(data)
        self._columns = ([], [], [], [])

    def in_order(self, shifts: Sequence[int], numbers: Sequence[int]) -> Iterator[list[Row]]:
        """Batches that never part an instant, given each file's shift in time and each series' sensor."""
        pool: list[Row] = []
        enough = _BATCH_ROWS
        for block in sorted(self._blocks, key=lambda block: block.first_ms + shifts[block.file]):
            shift = shifts[block.file]
            if len(pool) >= enough:
                pool.sort()
                settled = bisect_left(pool, block.first_ms + shift, key=itemgetter(0))
                if settled:
                    yield pool[:settled]
                    del pool[:settled]
                enough = 2 * len(pool) + _BATCH_ROWS
            self._file.seek(block.offset)
            times, series, cells, lines = pickle.loads(self._file.read(block.size))
            times = map(add, times, repeat(shift)) if shift else times
            pool += zip(times, map(numbers.__getitem__, series), cells, lines, series, strict=True)
        pool.sort()
        yield pool
