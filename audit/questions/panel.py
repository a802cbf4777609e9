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
    outside: int  # The panel's events from before the record began or after it ended, which are not listed.

    def count(self, found_in: Presence) -> int:
        return sum(line.found_in == found_in for line in self.lines)


@dataclass(frozen=True, slots=True)
class _Event:
    time_s: float
    event: PointEvent
    sensor: str
    space: str


def compare_panel(
    incident: Incident, log: "SensorLog", within_s: float | None = None, offset_s: float | None = None
) -> PanelComparison:
    """A point is matched by its id or, if the other side has no such id, by its space.

    The offset is the one under which the most events match, unless it is given.
    """
    if within_s is not None and not 0 < within_s < 1e9:
        raise InputError("--within must be a number of seconds above 0")
    clock, site = incident.clock, incident.latest.site
    zero_s = _zero_of(incident, log)
    their_resets = (action.time_ms / 1000 + (zero_s or 0) for action in log.actions)
    theirs = list(_events(_logged(log, site, zero_s or 0), their_resets))
    own_resets = (action.time_s for _, action in incident.gather(Record.actions) if action.kind == "reset")
    samples = (sample for record in incident.records for sample in _recorded(incident, record))
    ours = list(_events(samples, own_resets))
    if within_s is None:
        by_minute = (
            log.origin and not log.origin.second and all(r.time_ms % 60_000 == 0 for r in log.readings)
        )
        within_s = 60 + DEFAULT_WITHIN_S if by_minute else DEFAULT_WITHIN_S
    shared = {sensor.id for record in incident.records for sensor in record.sensors}
    shared = shared & {sensor.id for sensor in log.sensors} | {""}  # A reset is of no one sensor.
    groups: defaultdict[tuple[bool, str, str], tuple[list[_Event], list[_Event]]] = defaultdict(
        lambda: ([], [])
    )
    for side, events in enumerate((ours, theirs)):
        for event in events:
            by_id = event.sensor in shared
            groups[by_id, event.sensor if by_id else event.space, event.event][side].append(event)
    sides = list(groups.values())
    if offset_s is None:
        offset_s = _offset(sides, within_s)
    ahead_s = offset_s or 0
    outages = [outage for _, outage in incident.gather(Record.outages)]

    def line(own: _Event | None, other: _Event) -> PanelLine:
        shown = f"{other.time_s:.12g} s" if zero_s is None else clock.iso(other.time_s)
        time_s = round(other.time_s - ahead_s, 3)
        if own:
            remark = "" if own.sensor == other.sensor else f"the panel's {other.sensor}"
            late_s = round(time_s - own.time_s, 3)
            return PanelLine(own.time_s, "both", own.event, own.sensor, own.space, shown, late_s, remark)
        is_deaf = any((o.time_s or 0) <= time_s <= (o.until_s or 0) for o in outages)
        remark = (
            "during an outage" if is_deaf else "" if other.sensor in shared else "no such sensor in the run"
        )
        return PanelLine(time_s, "panel only", other.event, other.sensor, other.space, shown, None, remark)

    pairs = [pair for own, other in sides for pair in _paired(own, other, ahead_s, within_s)]
    lines = [line(own, other) for own, other in pairs if other]
    alone = (own for own, other in pairs if own and not other)
    lines += [
        PanelLine(own.time_s, "record only", own.event, own.sensor, own.space, None, None) for own in alone
    ]
    # With no offset, the panel's events cannot be placed, and so none is left out.
    span = (clock.first_s - within_s, clock.last_s + within_s)
    listed = [
        n for n in lines if n.found_in != "panel only" or offset_s is None or span[0] <= n.time_s <= span[1]
    ]
    listed.sort(key=lambda found: (found.time_s, found.sensor))
    return PanelComparison(offset_s, within_s, zero_s is not None, tuple(listed), len(lines) - len(listed))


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


def _events(samples: Iterable[_Sample], resets_s: Iterable[float]) -> Iterator[_Event]:
    """Each reset, and each change of a point's state but the return to normal that a reset brings."""
    resets = sorted({round(time_s, 3) for time_s in resets_s})
    yield from (_Event(time_s, "reset", "", "") for time_s in resets)
    latest: dict[str, tuple[PointEvent, int]] = {}  # With how many resets had come before it.
    for time_s, sensor, space, state in samples:
        time_s = round(time_s, 3)
        was, resets_then = latest.get(sensor, ("normal", 0))
        if state != was:
            resets_now = bisect_right(resets, time_s)
            latest[sensor] = state, resets_now
            if state != "normal" or was not in ("alarm", "pre-alarm") or resets_now == resets_then:
                yield _Event(time_s, state, sensor, space)


def _offset(sides: list[tuple[list[_Event], list[_Event]]], within_s: float) -> float | None:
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
