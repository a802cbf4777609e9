"""A run's sensor logs: every file read and checked, and their readings in order on one clock."""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime, tzinfo
from itertools import chain, combinations, pairwise, repeat
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Final, Self

from buildings import limits
from buildings.files import AnyPath, collector_paused
from buildings.logs.log_file import LogFile, Source, no_column, open_form
from buildings.logs.panel import Reset, followed
from buildings.logs.sensor_map import MapEntry, read_map
from buildings.logs.spool import Row, Spool
from buildings.logs.units import CONTACTS
from buildings.logs.wide_log import WideLog
from buildings.names import quoted
from buildings.progress import Progress, quiet
from buildings.tables.clock import RunClock
from buildings.tables.timestamps import MILLISECOND
from safecore import MICRO, Action, Building, InputError, Reading, Sensor
from safecore.model.quantities import QUANTITIES

Paths = AnyPath | Sequence[AnyPath]

_LEAST_CO2_PPM: Final = 25  # Fresh air has over 400.


@dataclass(frozen=True, slots=True)
class SensorLog:
    sensors: tuple[Sensor, ...]  # By id.
    readings: tuple[Reading, ...]  # By time, then by sensor.
    origin: datetime | None  # When time 0 was, if the log has timestamps.
    actions: tuple[Action, ...] = ()  # A fire panel's resets.
    notes: tuple[str, ...] = ()  # What was not read. Show them to the user.
    clock: RunClock | None = None  # For `load_occupants`.

    def from_zero(self) -> Self:
        """For a scenario, which begins at 0: a log in times of day then begins with its first row."""
        if not self.clock or self.clock.leader.kind != "times of day":
            return self
        start_ms = self.clock.start_ms
        return replace(
            self,
            readings=tuple(replace(item, time_ms=item.time_ms - start_ms) for item in self.readings),
            actions=tuple(replace(item, time_ms=item.time_ms - start_ms) for item in self.actions),
            clock=None,
        )


@collector_paused()
def load_log(
    path: Paths, building: Building, map_path: AnyPath | None = None, zone: tzinfo | None = None
) -> SensorLog:
    """Read one log or several into memory. Whatever could silently disarm a sensor is an error."""
    log = LogStream(path, building, map_path, zone, most=limits.READINGS_HELD)
    readings = tuple(chain.from_iterable(log.batches()))
    return SensorLog(log.sensors, readings, log.clock.origin, log.actions, log.notes, log.clock)


class LogStream:
    """As `load_log`, but the readings wait on disk. `zone` is that of any local times."""

    @collector_paused()
    def __init__(
        self,
        path: Paths,
        building: Building,
        map_path: AnyPath | None = None,
        zone: tzinfo | None = None,
        progress: Progress = quiet,
        most: int = limits.READINGS,
    ) -> None:
        entries = {} if map_path is None else read_map(map_path, building)
        self._sources: list[Source] = []
        files = [
            LogFile(open_form(each, building, entries), entries, zone, self._sources)
            for each in _listed(path)
        ]
        _check_headers(files, entries, most)
        self._spool = Spool()
        for file in files:
            file.read(self._spool, most, progress)
        self.count = self._spool.count
        clocks = [(file.times.clock(), file.span[0], file.span[1]) for file in files]
        self.clock = RunClock.of(clocks, zone)
        self._shifts = [self.clock.shift(clock) for clock, _, _ in clocks]
        self.notes = tuple(note for file in files for note in file.notes())

        heard = _with_distinct_ids([source.series.sensor for source in self._sources])
        # A mapped sensor that never reports is still known, so that it counts as silent.
        silent = entries.keys() - {source.series.sensor.id for source in self._sources}
        self.sensors = tuple(
            sorted({*heard, *(entries[name].sensor for name in silent)}, key=attrgetter("id"))
        )
        numbers = {sensor: number for number, sensor in enumerate(self.sensors)}
        self._numbers = [numbers[sensor] for sensor in heard]
        self._resets = sorted(self._placed_resets(files, heard), key=attrgetter("time_ms"))
        self.actions = tuple(action for reset in self._resets for action in reset.actions())
        self._check(files)

    def batches(self) -> Iterator[list[Reading]]:
        """The readings by time and then by sensor, so that the order of the files' rows leaves no trace."""
        rows = self._spool.in_order(self._shifts, self._numbers)
        members = [source.series.member for source in self._sources]
        if not self._resets and not any(members):
            return (_readings(batch, self.sensors) for batch in rows if batch)
        batches = (
            zip(_readings(batch, self.sensors), (members[series] for *_, series in batch), strict=True)
            for batch in rows
        )
        return filter(None, followed(batches, self._resets))

    def _placed_resets(self, files: list[LogFile], heard: list[Sensor]) -> Iterator[Reset]:
        alarms: defaultdict[LogFile, set[Sensor]] = defaultdict(set)
        for sensor, source in zip(heard, self._sources, strict=True):
            if QUANTITIES[sensor.quantity].is_alarm:
                alarms[source.file].add(sensor)
        every = set().union(*alarms.values())
        for file, shift in zip(files, self._shifts, strict=True):
            for reset in file.resets:
                points = alarms[file].intersection(every if reset.points is None else reset.points)
                places = reset.places
                # Another file's alarms are not this panel's to reset. A file of resets alone is for them all.
                if not places and points != every:
                    places = tuple(sorted({place for sensor in points for place in sensor.places}))
                yield replace(reset, time_ms=reset.time_ms + shift, points=points, places=places)

    def _check(self, files: list[LogFile]) -> None:
        used = {source.file for source in self._sources}
        for file in files:
            if not file.resets and file not in used:
                named = f"; it has {file.unmapped.names()}" if file.unmapped else ""
                raise InputError(f"{file.table.sheet.source}: no row is of a sensor in the map{named}")
        if not self.count:
            raise InputError(f"{files[0].table.sheet.source}: the log has resets, but no readings")
        _check_co2(self._sources, self._numbers)
        _check_trends(files, self._shifts)
        is_doubtful = not all(source.series.is_named for source in self._sources)
        is_shared = len(set(self._numbers)) < len(self._numbers)
        if is_doubtful or is_shared or any(file.times.lacks_seconds for file in files):
            instant = itemgetter(0, 1)
            for rows in self._spool.in_order(self._shifts, self._numbers):
                if len(set(map(instant, rows))) < len(rows):
                    for one, other in pairwise(rows):
                        if instant(one) == instant(other):
                            self._check_twins(*sorted((one, other), key=itemgetter(3)))

    def _check_twins(self, first: Row, second: Row) -> None:
        """Two sensors read as one would let the cooler clear what the hotter had set."""
        (time_ms, number, (_, _, value, _), line, series), (_, _, (_, _, again, _), later, other) = (
            first,
            second,
        )
        source, twin, sensor = self._sources[series], self._sources[other], self.sensors[number]
        table = twin.file.table
        if series == other and source.file.times.lacks_seconds and self.clock.origin:
            when = f"{self.clock.origin + time_ms * MILLISECOND:%Y-%m-%d %H:%M}"
            raise table.error(
                later,
                f"the time {when} comes twice and has no seconds, which a spreadsheet drops when it saves "
                "CSV; use the logger's own file, or give the column a format that shows seconds",
            )
        could_be_two = not source.series.is_named or (series != other and sensor.quantity not in CONTACTS)
        if could_be_two and value != again:
            where = "" if source.file is twin.file else f" of {source.file.table.sheet.source}"
            raise table.error(
                later,
                f"this reading of {quoted(sensor.id)} conflicts with line {line}{where}, which has the same "
                f"time; if there are two sensors, {twin.file.form.naming_cure}",
            )


def _readings(rows: list[Row], sensors: tuple[Sensor, ...]) -> list[Reading]:
    """A field at a time, which takes half as long as calling a frozen class for each."""
    times, numbers, cells = (list(map(itemgetter(index), rows)) for index in range(3))
    raws, values, states = (map(itemgetter(index), cells) for index in (1, 2, 3))
    columns = (times, map(sensors.__getitem__, numbers), values, raws, repeat(False), states)
    readings = list(map(object.__new__, repeat(Reading, len(rows))))
    for field, column in zip(fields(Reading), columns, strict=True):
        deque(map(getattr(Reading, field.name).__set__, readings, column), maxlen=0)
    return readings


def _listed(path: Paths) -> list[AnyPath]:
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    if not paths:
        raise InputError("name a sensor log")
    for same, times in Counter(Path(each).resolve() for each in paths).items():
        if times > 1:
            raise InputError(f"{same.name} is named twice as a sensor log; name each once")
    return paths


def _check_headers(files: list[LogFile], entries: dict[str, MapEntry], most: int) -> None:
    """What can be refused before any row is read."""
    wide = [file.form for file in files if isinstance(file.form, WideLog)]
    found = {entry.sensor.id for form in wide for entry in form.columns.values()}
    for name, entry in entries.items() if len(wide) == len(files) else ():
        if name not in found:
            raise no_column([form.table for form in wide], entry, entries)
    for form in wide:
        if (form.table.sheet.lines - form.table.header_line) * len(form.values) > most:
            raise InputError(f"{form.table.sheet.source}: over the limit of {most:,} readings; split the log")


def _with_distinct_ids(sensors: list[Sensor]) -> list[Sensor]:
    """One name may serve for each channel of a detector, or for a sensor in each room."""
    details = [(sensor.quantity, sensor.places[0], sensor.unit) for sensor in sensors]
    for level in zip(*details, strict=True):
        pairs = list(zip(sensors, level, strict=True))
        counts = Counter(name for name, _ in {(sensor.id, detail) for sensor, detail in pairs})
        sensors = [replace(s, id=f"{s.id}/{detail}") if counts[s.id] > 1 else s for s, detail in pairs]
    return sensors


def _check_co2(sources: list[Source], numbers: list[int]) -> None:
    """Percentages read as ppm would never trip."""
    pairs = list(zip(sources, numbers, strict=True))
    in_ppm = {n for source, n in pairs if source.series.has_unit or source.peak >= _LEAST_CO2_PPM * MICRO}
    for source, number in pairs:
        if source.series.sensor.quantity == "co2" and source.peak and number not in in_ppm:
            name = quoted(source.series.sensor.id)
            cause = f"{name} never reaches {_LEAST_CO2_PPM}, so it can hardly be in ppm"
            raise source.file.table.error(
                source.line, f"{cause}; add a 'unit' column that says ppm, % or mol/mol"
            )


def _check_trends(files: list[LogFile], shifts: list[int]) -> None:
    """A BMS exports each point to a file of its own, and heads them all `Value`."""
    trends = [
        (entry, file.span[0] + shift, file.span[1] + shift, file.table.sheet.source)
        for file, shift in zip(files, shifts, strict=True)
        if isinstance(file.form, WideLog)
        for entry in file.form.columns.values()
        if entry.sensor.id.lower() == "value"
    ]
    for (entry, start, end, one), (_, other_start, other_end, other) in combinations(trends, 2):
        if start < other_end and other_start < end:
            raise InputError(
                f"{entry.where}: {one} and {other} both have a column 'Value' for the same time; "
                f"map each by the name of its file, as {quoted(Path(one).stem)}"
            )
