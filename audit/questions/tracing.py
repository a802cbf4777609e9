"""A threat at any time, and the reading that it goes back to."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter

from audit.read.record import Record, select
from audit.read.rows import ThreatRow
from buildings import threshold_in_unit
from safecore import Sensor, Thresholds
from safecore.hazards.coverage import thresholds_by_place
from safecore.hazards.sensing import on_and_off
from safecore.model.quantities import QUANTITIES


class ThreatHistory:
    """Reads only the places that it is asked about, since a large fire threatens thousands."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._rows: dict[str, list[ThreatRow]] = {}

    @cached_property
    def _places(self) -> set[str]:
        query = "SELECT DISTINCT place FROM sc_threats WHERE run = ?"
        run = self._record.run
        return {place for (place,) in self._record.source.rows(query, run.run)} if run.format > 1 else set()

    @cached_property
    def _sensors(self) -> dict[str | None, Sensor]:
        return {sensor.id: sensor for sensor in self._record.sensors}

    @cached_property
    def _thresholds(self) -> dict[str, Thresholds]:
        return thresholds_by_place(self._record.site, self._record.policy)

    def at(self, places: Iterable[str], time_s: float) -> dict[str, ThreatRow]:
        """The latest row by then of each place that has one. It may be a withdrawal."""
        found = {}
        for place in self._places.intersection(places):
            if place not in self._rows:
                rest = "threats WHERE run = ? AND space = ? ORDER BY time_s"
                self._rows[place] = select(self._record.source, ThreatRow, rest, self._record.run.run, place)
            if count := bisect_right(self._rows[place], time_s, key=attrgetter("time_s")):
                found[place] = self._rows[place][count - 1]
        return found

    def upstream(self, threat: ThreatRow, time_s: float) -> Iterator[ThreatRow]:
        """The threat, and then that of each place that its smoke was expected from, the nearest first."""
        passed: set[str] = set()
        row: ThreatRow | None = threat
        while row and row.active and row.space not in passed:
            yield row
            passed.add(row.space)
            row = self.at([row.source], time_s).get(row.source) if row.source else None

    def closing_value(self, threat: ThreatRow) -> float | None:
        """What the threat's own sensor would have had to read to close the place, under the run's policy."""
        sensor = self._sensors.get(threat.sensor)
        if sensor is None or threat.value is None or QUANTITIES[sensor.quantity].is_contact:
            return None
        levels = self._thresholds.get(threat.space, self._record.policy.thresholds)
        kinds = (kind for kind, _ in QUANTITIES[sensor.quantity].weights)
        values = (threshold_in_unit(sensor, kind, on_and_off(levels, kind)[0]) for kind in kinds)
        read = threat.value
        return min(values, key=lambda value: abs(value - read), default=None)
