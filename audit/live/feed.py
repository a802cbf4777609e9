"""A recorded log as the messages that a gateway would have sent."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Final

import orjson

from audit.stream import Event, seconds
from buildings import SensorLog
from buildings.logs.sensors import interpret
from buildings.logs.states import NO_VALUES, Values
from buildings.tables.table import Table, open_records
from safecore import OUTDOORS, Action, Building, InputError, Position, Reading, Space

Burst = tuple[int, list[bytes]]  # The messages of one instant.

_TICK_MS: Final = 5_000
_MOST_TICKS: Final = 1_000_000


def building_named_in(*tables: Path) -> Building:
    """A stand-in with every place that a log, a map or an occupants table names. The service checks them."""
    names: set[str] = set()
    for path in tables:
        if path.is_fifo():
            raise InputError(f"{path} is a pipe, which can be read only once; give --building too")
        try:
            table, columns = open_records(path, ("space",), ())
            named = table.column(columns["space"])
        except InputError:  # A wide log names no place, and its reader tells of any other fault.
            continue
        names.update(table.convert(named, partial(_place_name, table)))
    return Building("the log", tuple(Space(name) for name in sorted(names - {"", OUTDOORS})), ())


def _place_name(table: Table, text: str) -> str:
    return text and table.new_name(text, "space")


def bursts(
    log: SensorLog, positions: Iterable[Position] = (), tables: Mapping[str, Values] | None = None
) -> Iterator[Burst]:
    """Each instant's messages. A quiet spell is filled with ticks, which keep a drill's clock going."""
    items: list[Reading | Position | Action] = [*positions, *log.readings, *log.actions]
    items.sort(key=attrgetter("time_ms"))
    if items and (items[-1].time_ms - items[0].time_ms) // _TICK_MS > _MOST_TICKS:
        days = (items[-1].time_ms - items[0].time_ms) // 86_400_000
        raise InputError(f"the log and the positions span {days:,} days, too long to play; check their times")
    last_ms = items[0].time_ms if items else 0
    for time_ms, group in groupby(items, attrgetter("time_ms")):
        for tick_ms in range(last_ms + _TICK_MS, time_ms, _TICK_MS):
            yield tick_ms, [orjson.dumps({"time_s": seconds(tick_ms)})]
        yield (
            time_ms,
            [orjson.dumps({"time_s": seconds(time_ms), **_fields(item, tables or {})}) for item in group],
        )
        last_ms = time_ms


def _fields(item: Reading | Position | Action, tables: Mapping[str, Values]) -> Event:
    if isinstance(item, Action):
        return {"action": item.kind, "target": item.target, "operator": item.operator, "reason": item.reason}
    if isinstance(item, Position):
        return {"occupant": item.occupant.id, "space": item.space, "step_free": item.occupant.step_free}
    sensor = item.sensor
    fields: Event = {"sensor": sensor.id}
    if len(sensor.places) == 1:  # One that covers several needs the service to have the map.
        fields |= {"space": sensor.places[0], "quantity": sensor.quantity}
    text = _spelling(item, tables.get(sensor.id, NO_VALUES))
    try:
        number = orjson.loads(text)
    except orjson.JSONDecodeError:
        number = None
    # What is not a JSON number goes as it was logged, so that nothing is rounded.
    value = orjson.Fragment(text) if isinstance(number, int | float) else text or None
    return fields | {"value": value} | ({"unit": sensor.unit} if sensor.unit else {})


def _spelling(reading: Reading, table: Values) -> str:
    """As it was logged, unless its meaning rests on a status column or on the map's table."""
    sensor, meant = reading.sensor, (reading.value, reading.state)
    with suppress(InputError):
        if all(interpret(sensor.quantity, sensor.unit, reading.raw, t) == meant for t in {NO_VALUES, table}):
            return reading.raw
    if reading.state or reading.value is None:
        return reading.state
    if not sensor.unit:
        return "alarm" if reading.value else "normal"
    if reading.value == 0 and sensor.unit == "visibility_m":  # A fire model's cap, which is clean air.
        return "1e9"
    return "alarm" if table.get(reading.raw) == "alarm" else reading.raw


def play(due: Iterable[Burst], send: Callable[[int, list[bytes]], None], speed: float) -> None:
    """Send each burst at its time, `speed` times as fast as it was logged; 0 is as fast as can be."""
    if not (speed >= 0 and math.isfinite(speed)):
        raise InputError("the speed must be a number, 0 or more")
    zero_s = None
    for time_ms, messages in due:
        if speed:
            zero_s = time.monotonic() - time_ms / 1000 / speed if zero_s is None else zero_s
            time.sleep(max(0, zero_s + time_ms / 1000 / speed - time.monotonic()))
        send(time_ms, messages)
