"""A recorded log as the messages that a gateway would have sent."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Final

import orjson

from audit.stream import Event, seconds
from buildings.tables.table import Table, open_records
from safecore import OUTDOORS, Building, InputError, Position, Reading, Space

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


def bursts(readings: Iterable[Reading], positions: Iterable[Position] = ()) -> Iterator[Burst]:
    """Each instant's messages. A quiet spell is filled with ticks, which keep a drill's clock going."""
    items: list[Reading | Position] = [*positions, *readings]
    items.sort(key=attrgetter("time_ms"))
    if items and (items[-1].time_ms - items[0].time_ms) // _TICK_MS > _MOST_TICKS:
        days = (items[-1].time_ms - items[0].time_ms) // 86_400_000
        raise InputError(f"the log and the positions span {days:,} days, too long to play; check their times")
    last_ms = items[0].time_ms if items else 0
    for time_ms, group in groupby(items, attrgetter("time_ms")):
        for tick_ms in range(last_ms + _TICK_MS, time_ms, _TICK_MS):
            yield tick_ms, [orjson.dumps({"time_s": seconds(tick_ms)})]
        yield time_ms, [orjson.dumps({"time_s": seconds(time_ms), **_fields(item)}) for item in group]
        last_ms = time_ms


def _fields(item: Reading | Position) -> Event:
    if isinstance(item, Position):
        return {"occupant": item.occupant.id, "space": item.space, "step_free": item.occupant.step_free}
    sensor = item.sensor
    fields: Event = {"sensor": sensor.id}
    if len(sensor.places) == 1:  # One that covers several needs the service to have the map.
        fields |= {"space": sensor.places[0], "quantity": sensor.quantity}
    try:
        number = orjson.loads(item.raw)
    except orjson.JSONDecodeError:
        number = None
    # What is not a JSON number goes as it was logged, so that nothing is rounded.
    value = orjson.Fragment(item.raw) if isinstance(number, int | float) else item.raw or None
    return fields | {"value": value} | ({"unit": sensor.unit} if sensor.unit else {})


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
