"""One file of a log, checked and converted a batch of rows at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from itertools import repeat
from operator import getitem
from pathlib import Path
from typing import Final

from buildings import limits
from buildings.files import AnyPath
from buildings.logs import headings
from buildings.logs.cells import Cell, Cells, flagged, flagged_state
from buildings.logs.exports import Export, point_columns
from buildings.logs.forms import Label, LogForm, Series
from buildings.logs.headings import columns_named
from buildings.logs.long_log import LongLog
from buildings.logs.panel import Reset, is_of_the_panel, panel_events, shared_words
from buildings.logs.sensor_map import MapEntry
from buildings.logs.spool import Spool
from buildings.logs.states import State, could_be_alarm, event_of
from buildings.logs.units import CONTACTS
from buildings.logs.unmapped import Unmapped, spare_columns
from buildings.logs.wide_log import WideLog, mapped_columns
from buildings.names import quoted, suggest
from buildings.progress import Progress
from buildings.tables.table import Table, heading_key, open_table
from buildings.tables.times import TIME_HEADINGS, Times
from safecore import Building, InputError
from safecore.model.quantities import QUANTITIES

_UNMAPPED: Final = -1
_MOST_UNREADABLE: Final = 8
_EXPECTED: Final = (
    "the columns time_s, space, quantity and value, or a time column and one for each mapped sensor"
)


@dataclass(slots=True)
class Source:
    """A series, and where it was first met."""

    series: Series
    file: "LogFile"
    line: int
    peak: int = 0  # Kept only for a gas with no unit.


def open_form(path: AnyPath, building: Building, entries: dict[str, MapEntry]) -> LogForm:
    fields = (name.rpartition("/")[2] for name in entries)
    table = open_table(
        path,
        [TIME_HEADINGS.keys() - map(heading_key, entries), ("value", *entries)],
        (*headings.OWN_LABELS, "entityid", "point", "device"),
        _EXPECTED,
        or_else=(*headings.VALUES, *fields),
        most_bytes=limits.LOG_BYTES,
        most_lines=limits.READINGS,
    )
    columns = mapped_columns(table, Path(path), entries)
    keys = {name for index, name in enumerate(table.keys) if index not in columns}
    own = keys & {"sensor", "space", "quantity"}
    if len(own) > 1 or (own and "value" in keys):
        return LongLog(table, building, entries)
    if not entries:
        raise table.error(
            table.header_line,
            "a log with a column for each sensor, or another program's, needs a sensor map (--map); "
            "any other log needs the columns time_s, space, quantity and value",
        )
    if columns:
        return WideLog(table, columns, building)
    if points := point_columns(table, entries):
        return Export(table, points, entries)
    raise no_column([table], next(iter(entries.values())), entries)


def no_column(tables: Sequence[Table], entry: MapEntry, entries: dict[str, MapEntry]) -> InputError:
    name, files = entry.sensor.id, " or ".join(table.sheet.source for table in tables)
    unmapped = (heading for table in tables for heading in table.header if heading and heading not in entries)
    cause = f"{files} has no column {quoted(name)}{suggest(name, unmapped)}"
    return InputError(f"{entry.where}: {cause}{tables[0].encoding_hint(cause)}")


class LogFile:
    """Adds a file's readings to a spool, and its series to the `sources` that all the files share."""

    def __init__(
        self, form: LogForm, entries: dict[str, MapEntry], zone: tzinfo | None, sources: list[Source]
    ) -> None:
        self.form, self.table, self._sources = form, form.table, sources
        self._notation = self.table.notation(form.time.index, *form.values)
        self.times = Times(self.table, form.time, self._notation, zone, form.units.get(form.time.index, ""))
        self.span: list[int] = []  # The first time and the last.
        self.resets: list[Reset] = []
        self.unmapped = Unmapped()
        self._entries, self._gaps = entries, form.gaps()
        self._unreadable: dict[str, str] = {}  # The first few such cells, and where each was.
        self._words = shared_words(entries.values())
        self._numbers: defaultdict[int, dict[Label, int]] = defaultdict(dict)  # Of series, by column.
        self._cells: dict[tuple[object, ...], Cells] = {}
        self._cells_of: dict[int, Cells] = {}
        self._unitless: set[int] = set()
        self._spare = {} if form.labels else spare_columns(form)
        self._operator = next(iter(columns_named(self.table, headings.OPERATORS)), None)
        # A panel may give the kind of an event in one column, and whether it began or ended in another.
        is_events = form.labels and self.table.keys[form.values[0]].startswith("event")
        self._phase = columns_named(self.table, ("state", "status"))[:1] if is_events else []

    def read(self, spool: Spool, most: int, progress: Progress) -> None:
        form, table = self.form, self.table
        statuses = (index for indexes in form.statuses.values() for index in indexes)
        optional = [*form.labels, self._operator, *self._phase, *self._spare, *statuses]
        for _ in table.batches(form.required, [index for index in optional if index is not None]):
            progress(
                f"Reading {Path(table.sheet.source).name}",
                table.lines[0],
                max(table.sheet.lines, table.lines[-1]),
            )
            labels = list(zip(*map(table.column, form.labels), strict=True))
            times = self.times.read(labels or repeat(None))
            ends = (*set(times), *self.span)
            self.span = [min(ends), max(ends)]
            for column in form.values:
                self._read_column(column, labels, times, spool)
            for column, unit in self._spare.items():
                self.unmapped.see(table.header[column], unit, table.column(column))
            if spool.count > most:
                raise table.error(table.lines[-1], f"over the limit of {most:,} readings; split the log")
            spool.end_batch()
        spool.end_file()
        for cells in self._cells.values():
            cells.clear()
        if not self.span:
            raise table.error(table.header_line, "the log is empty: there are no readings under the header")

    def notes(self) -> Iterator[str]:
        name = Path(self.table.sheet.source).name
        if self.unmapped:
            yield f"{name}: not in the map, so not read: {self.unmapped.names()}"
        if self._unreadable:
            found = ", ".join(f"{quoted(text)} ({where})" for text, where in self._unreadable.items())
            found += ", and perhaps more" * (len(self._unreadable) == _MOST_UNREADABLE)
            yield f"{name}: unreadable, so taken as faults: {found}; the map's 'values' can explain them"

    def _read_column(self, column: int, labels: list[Label], times: list[int], spool: Spool) -> None:
        table = self.table
        texts = table.column(column)
        if not labels:
            numbers = [self._number((), column, table.lines[0])] * len(times)
        else:
            for phase in self._phase:
                texts = list(map(event_of, texts, table.column(phase)))
            events = panel_events(texts, self._words)
            numbers = list(map(self._numbers[column].get, labels, repeat(_UNMAPPED)))
            if events or _UNMAPPED in numbers:
                numbers = self._sort_out(column, labels, times, texts, events)
        if _UNMAPPED in numbers or (self._gaps and not self._gaps.isdisjoint(texts)):
            kept = [
                row for row, text in enumerate(texts) if numbers[row] != _UNMAPPED and text not in self._gaps
            ]
            table, texts = table.only(kept), [texts[row] for row in kept]
            numbers, times = [numbers[row] for row in kept], [times[row] for row in kept]
        cells = self._convert(table, numbers, texts)
        for status in self.form.statuses[column]:
            if status not in self._phase:
                self._flag(table, table.column(status), numbers, cells)
        if self._unitless:
            for number, (_, _, value, _) in zip(numbers, cells, strict=True):
                self._sources[number].peak = max(self._sources[number].peak, value or 0)
        spool.add(times, numbers, cells, table.lines)

    def _sort_out(
        self, column: int, labels: list[Label], times: list[int], texts: list[str], events: dict[str, State]
    ) -> list[int]:
        """Each row's series. The panel's own rows and those of unmapped points are dealt with here."""
        numbers, lines = [], self.table.lines
        operators = self.table.column(self._operator)
        strays: defaultdict[Label, dict[str, int]] = defaultdict(dict)
        for row, (label, text) in enumerate(zip(labels, texts, strict=True)):
            event = events.get(text)
            if event == "ignore" or (
                event and self._reset(label, column, row, times[row], text, operators[row])
            ):
                numbers.append(_UNMAPPED)
            else:
                numbers.append(self._number(label, column, lines[row]))
                if numbers[-1] == _UNMAPPED:
                    strays[label].setdefault(text, lines[row])
        for label, found in strays.items():
            self._stray(label, column, found)
        return numbers

    def _number(self, label: Label, column: int, line: int) -> int:
        known = self._numbers[column]
        if label in known:
            return known[label]
        with self.table.at(line):
            if max(len(self._sources), len(known) * len(self._numbers)) >= limits.SENSORS:
                raise InputError(f"more sensors than the limit of {limits.SENSORS:,}")
            series = self.form.series(label, column)
        known[label] = len(self._sources) if series else _UNMAPPED
        if series:
            is_mapped = series.sensor.id in self._entries
            kind = (series.sensor.quantity, series.sensor.unit, series.values, series.clear_from, is_mapped)
            self._cells_of[known[label]] = self._cells.setdefault(
                kind, Cells(series, is_mapped, self._notation)
            )
            self._sources.append(Source(series, self, line))
            if series.sensor.quantity == "co2" and not series.has_unit:
                self._unitless.add(known[label])
        return known[label]

    def _reset(self, label: Label, column: int, row: int, time_ms: int, text: str, operator: str) -> bool:
        """Take the row as a reset, if it is of the panel or of an alarm. Other devices are reset too."""
        series = None
        with suppress(InputError):
            series = self.form.series(label, column)
        reason = f"{Path(self.table.sheet.source).name}: {text}, line {self.table.lines[row]}"
        if series and QUANTITIES[series.sensor.quantity].is_alarm:
            # The reset of one device in a zone is also read as that device's return to normal.
            points = [] if series.member else [series.sensor]
            self.resets.append(Reset(time_ms, points, series.sensor.places, operator, reason))
            return not series.member
        if not series and is_of_the_panel(label, text):
            self.resets.append(Reset(time_ms, None, (), operator, reason))
            return True
        return False

    def _stray(self, label: Label, column: int, lines: dict[str, int]) -> None:
        name = self.form.name(label, column)
        # Home Assistant's thermostats are in the state `heat`.
        is_harmless = name.startswith("climate.") or self._words.get(name) == "ignore"
        for text, line in () if is_harmless else lines.items():
            if text[:1].isalpha() and could_be_alarm(text, self._words):
                if not name:
                    cause = f"a point with no name is in alarm ({quoted(text)})"
                    raise self.table.error(line, f"{cause}; name it in this row, or delete the row")
                cause = f"{quoted(name)} is in alarm ({quoted(text)}) and is not in the sensor map"
                cure = f"add it, or put {quoted(f'{name}=ignore')} in the map's 'values' column"
                raise self.table.error(line, f"{cause}; {cure}")
        if name:
            self.unmapped.see(name, "", lines)

    def _convert(self, table: Table, numbers: list[int], texts: list[str]) -> list[Cell]:
        cells: list[Cell] = []
        try:
            cells.extend(map(getitem, map(self._cells_of.__getitem__, numbers), texts))
        except InputError as error:
            sensor = self._sources[numbers[len(cells)]].series.sensor
            raise table.error(table.lines[len(cells)], f"{quoted(sensor.id)}: {error}") from None
        for kind in self._cells.values():
            if kind.unreadable:
                self._note_unreadable(kind, table.lines, numbers, texts)
        return cells

    def _note_unreadable(self, kind: Cells, lines: list[int], numbers: list[int], texts: list[str]) -> None:
        for line, number, text in zip(lines, numbers, texts, strict=True):
            is_unreadable = text in kind.unreadable and self._cells_of[number] is kind
            if is_unreadable and len(self._unreadable) < _MOST_UNREADABLE:
                sensor = self._sources[number].series.sensor
                self._unreadable.setdefault(text, f"{quoted(sensor.id)}, line {line}")
        kind.unreadable.clear()

    def _flag(self, table: Table, statuses: list[str], numbers: list[int], cells: list[Cell]) -> None:
        states = table.convert(statuses, lambda status: flagged_state(status, self._words))
        for row, state in enumerate(states):
            if state is not None:
                is_contact = self._sources[numbers[row]].series.sensor.quantity in CONTACTS
                cells[row] = flagged(cells[row], statuses[row], state, is_contact)
