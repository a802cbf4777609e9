"""The record beside a fire panel's own log: what each has that the other lacks, and their clocks' offset."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING, Final, Literal

from audit.read.incident import Incident
from audit.read.record import Record
from safecore import MICRO, InputError, Site
from safecore.model.quantities import QUANTITIES

if TYPE_CHECKING:
    from buildings import SensorLog

PointEvent = Literal["alarm", "pre-alarm", "fault", "disabled", "normal", "reset"]
Presence = Literal["both", "panel only", "record only"]

DEFAULT_WITHIN_S: Final = 10.0
_MARGIN_S: Final = 3_600
_MOST_PAIRS: Final = 200_000  # That vote for an offset.
_PER_SIDE: Final = 20


@dataclass(frozen=True, slots=True)
class PanelLine:
    time_s: float  # On the run's clock. A time that only the panel has is corrected by the offset.
    found_in: Presence
    event: PointEvent
    sensor: str
    space: str
    panel_time: str | None  # As the panel's clock had it.
    difference_s: float | None  # How much later the panel had it, beyond the offset.
    remark: str = ""


@dataclass(frozen=True, slots=True)
class PanelComparison:
    offset_s: float | None  # How far the panel's clock was ahead. None if no event is in both.
    within_s: float  # Two events this close, after the offset, are one.
    dated: bool  # Both have dates. If not, the offset is between their elapsed seconds.
    lines: tuple[PanelLine, ...]
    outside: int  # The panel's events from over an hour before or after the record, which are not listed.

    def count(self, found_in: Presence) -> int:
        return sum(line.found_in == found_in for line in self.lines)


@dataclass(frozen=True, slots=True)
class _Event:
    time_s: float
    event: PointEvent
    sensor: str
    space: str


_Sides = tuple[list[_Event], list[_Event]]  # The record's, and the panel's.


def compare_panel(
    incident: Incident, log: "SensorLog", within_s: float | None = None, offset_s: float | None = None
) -> PanelComparison:
    """A point is matched by its id or, if the other side has no such id, by its space.

    The offset is the one under which the most events match, unless it is given.
    """
    if within_s is not None and not 0 < within_s < 1e9:
        raise InputError("--within must be a number of seconds above 0")
    if offset_s is not None and not abs(offset_s) < 1e11:
        raise InputError("--offset must be a number of seconds")
    within_s = within_s or DEFAULT_WITHIN_S + 60 * _lacks_seconds(log)
    zero_s = _zero_of(incident, log)
    shared = {sensor.id for record in incident.records for sensor in record.sensors}
    shared = shared & {sensor.id for sensor in log.sensors} | {""}  # A reset is of no one sensor.
    sides = _alike(_own_events(incident), _panel_events(log, incident.latest.site, zero_s or 0), shared)
    if offset_s is None:
        offset_s = _offset(sides, within_s)
    teller = _LineTeller(incident, shared, offset_s or 0, dated=zero_s is not None)
    lines = []
    for ours, theirs in sides:
        for own, other in _paired(ours, theirs, offset_s or 0, within_s):
            if other:
                lines.append(teller.matched(own, other) if own else teller.panel_only(other))
            elif own:
                lines.append(
                    PanelLine(own.time_s, "record only", own.event, own.sensor, own.space, None, None)
                )
    # With no offset, the panel's events cannot be placed, and so none is left out.
    first_s, last_s = incident.clock.first_s - _MARGIN_S, incident.clock.last_s + _MARGIN_S
    listed = [line for line in lines if offset_s is None or first_s <= line.time_s <= last_s]
    listed.sort(key=lambda line: (line.time_s, line.sensor))
    return PanelComparison(offset_s, within_s, zero_s is not None, tuple(listed), len(lines) - len(listed))


class _LineTeller:
    def __init__(self, incident: Incident, shared: set[str], offset_s: float, dated: bool) -> None:
        self._clock, self._shared, self._offset_s, self._dated = incident.clock, shared, offset_s, dated
        self._outages = [outage for _, outage in incident.gather(Record.outages)]

    def _shown(self, other: _Event) -> str | None:
        return self._clock.iso(other.time_s) if self._dated else f"{other.time_s:.12g} s"

    def matched(self, own: _Event, other: _Event) -> PanelLine:
        late_s = round(other.time_s - self._offset_s - own.time_s, 3)
        remark = "" if own.sensor == other.sensor else f"the panel's {other.sensor}"
        return PanelLine(
            own.time_s, "both", own.event, own.sensor, own.space, self._shown(other), late_s, remark
        )

    def panel_only(self, other: _Event) -> PanelLine:
        time_s = round(other.time_s - self._offset_s, 3)
        is_deaf = any((outage.time_s or 0) <= time_s <= (outage.until_s or 0) for outage in self._outages)
        remarks = {
            "before the record began": time_s < self._clock.first_s,
            "after the record ended": time_s > self._clock.last_s,
            "during an outage": is_deaf,
            "no such sensor in the run": other.sensor not in self._shared,
        }
        remark = "; ".join(text for text, holds in remarks.items() if holds)
        return PanelLine(
            time_s, "panel only", other.event, other.sensor, other.space, self._shown(other), None, remark
        )


def _lacks_seconds(log: "SensorLog") -> bool:
    on_the_minute = all(reading.time_ms % 60_000 == 0 for reading in log.readings)
    return log.origin is not None and log.origin.second == 0 and on_the_minute


def _own_events(incident: Incident) -> Iterator[_Event]:
    resets = [(a.time_s, a.target) for _, a in incident.gather(Record.actions) if a.kind == "reset"]
    samples = (sample for record in incident.records for sample in _recorded(incident, record))
    return _events(samples, resets, incident.latest.site)


def _panel_events(log: "SensorLog", site: Site, zero_s: float) -> Iterator[_Event]:
    resets = [(action.time_ms / 1000 + zero_s, action.target) for action in log.actions]
    return _events(_logged(log, site, zero_s), resets, site)


def _alike(ours: Iterable[_Event], theirs: Iterable[_Event], shared: set[str]) -> list[_Sides]:
    """The events of the two sides, in groups within which any two could be one."""
    groups: defaultdict[tuple[bool, str, str], _Sides] = defaultdict(lambda: ([], []))
    for side, events in enumerate((ours, theirs)):
        for event in events:
            by_id = event.sensor in shared
            groups[by_id, event.sensor if by_id else event.space, event.event][side].append(event)
    return list(groups.values())


def _zero_of(incident: Incident, log: "SensorLog") -> float | None:
    """The log's time 0 on the run's clock, if both have dates. A log with no zone is in local time."""
    origin, own = log.origin, incident.clock.origin
    if origin is None or own is None:
        return None
    if own.tzinfo is None:
        return (origin.replace(tzinfo=None) - own).total_seconds()
    return (
        origin if origin.tzinfo else origin.replace(tzinfo=incident.clock.zone)
    ).timestamp() - own.timestamp()


def _state(quantity: str, value: int | None, state: str) -> PointEvent:
    meaning = QUANTITIES[quantity]
    if state or value is None:
        return "pre-alarm" if state == "pre_alarm" else "disabled" if state else "fault"
    return (
        "alarm" if meaning.detects_at is not None and meaning.level(value) >= meaning.detects_at else "normal"
    )


_Sample = tuple[float, str, str, PointEvent]


def _logged(log: "SensorLog", site: Site, zero_s: float) -> Iterator[_Sample]:
    for reading in log.readings:
        sensor = reading.sensor
        state = _state(sensor.quantity, reading.value, reading.state)
        yield reading.time_ms / 1000 + zero_s, sensor.id, site.place(sensor.places[0]), state


def _recorded(incident: Incident, record: Record) -> Iterator[_Sample]:
    shift_s = incident.shift_s(record)
    spaces = {sensor.id: record.site.place(sensor.places[0]) for sensor in record.sensors}
    for row in record.readings():
        value = None if row.standard_value is None else round(row.standard_value * MICRO)
        yield row.time_s + shift_s, row.sensor, spaces[row.sensor], _state(row.quantity, value, row.state)


def _events(samples: Iterable[_Sample], resets: list[tuple[float, str]], site: Site) -> Iterator[_Event]:
    """Each reset, and each change of a point's state. A reset ends an alarm, so the next one is new."""
    resets_s: defaultdict[str, list[float]] = defaultdict(list)  # By place; the whole panel's under "".
    for time_s, target in sorted(resets):
        resets_s[site.place(target) if target in site.places else target].append(round(time_s, 3))
    yield from (_Event(time_s, "reset", "", "") for time_s in set().union(*resets_s.values()))
    latest: dict[str, tuple[PointEvent, int]] = {}  # With how many resets had come before it.
    for time_s, sensor, space, state in samples:
        time_s = round(time_s, 3)
        was, resets_then = latest.get(sensor, ("normal", 0))
        if state == was == "normal":
            continue
        resets_now = bisect_right(resets_s[""], time_s) + bisect_right(resets_s[space], time_s)
        if was in ("alarm", "pre-alarm") and resets_now > resets_then:
            was = "normal"
        latest[sensor] = state, resets_now
        if state != was:
            yield _Event(time_s, state, sensor, space)


def _offset(sides: list[_Sides], within_s: float) -> float | None:
    """Each pair of like events votes for its difference. Of the best supported, the least is taken."""
    differences: list[float] = []
    for ours, theirs in sides:
        if len(differences) < _MOST_PAIRS:
            sample = ours[:: len(ours) // _PER_SIDE + 1]
            differences += [other.time_s - own.time_s for own in sample for other in theirs]
    votes = Counter(round(difference / within_s) for difference in differences)
    best = sorted(votes, key=lambda step: (-votes[step - 1] - votes[step] - votes[step + 1], abs(step)))[:9]
    tried = [median(d for d in differences if round(d / within_s) == step) for step in best]

    def matched(offset_s: float) -> list[float]:
        pairs = (pair for ours, theirs in sides for pair in _paired(ours, theirs, offset_s, within_s))
        return [other.time_s - own.time_s for own, other in pairs if own and other]

    chosen = max(tried, key=lambda offset_s: (len(matched(offset_s)), -abs(offset_s)), default=None)
    return None if chosen is None else round(median(matched(chosen)), 3)


def _paired(
    ours: list[_Event], theirs: list[_Event], offset_s: float, within_s: float
) -> Iterator[tuple[_Event | None, _Event | None]]:
    """Each of the record's events with the nearest of the panel's that is left, and then the rest."""
    left = sorted(theirs, key=lambda event: event.time_s)
    for own in sorted(ours, key=lambda event: event.time_s):
        due_s = own.time_s + offset_s
        at = bisect_left(left, due_s, key=lambda event: event.time_s)
        near = [(abs(left[n].time_s - due_s), n) for n in (at - 1, at) if 0 <= n < len(left)]
        yield own, left.pop(min(near)[1]) if near and min(near)[0] <= within_s else None
    yield from ((None, other) for other in left)
