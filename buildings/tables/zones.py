"""Time zones, and the hours that a change of the clocks repeats."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import Final
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from buildings.names import quoted
from safecore import InputError

ZONE_CURE: Final = "name the time zone of the local times, as in --timezone Europe/Berlin"

_OFFSET: Final = re.compile(r"(?:utc|gmt|z)? ?(?:([-+])([01]?[0-9]|2[0-3]):?([0-5][0-9])?)?", re.IGNORECASE)
# Only those that mean one thing. CST, IST, BST and PST each name several zones.
_ABBREVIATIONS: Final = {
    **{"est": -5, "edt": -4, "mst": -7, "mdt": -6, "pdt": -7, "akst": -9, "akdt": -8, "hst": -10},
    **{"wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3, "sast": 2},
    **{"jst": 9, "kst": 9, "sgt": 8, "hkt": 8, "awst": 8, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
}
# One zone for each rule by which clocks go back.
_CHANGING: Final = (
    *("Atlantic/Azores", "Europe/London", "Europe/Berlin", "Europe/Athens", "America/New_York"),
    *("America/Havana", "America/Santiago", "America/Asuncion", "America/Mexico_City", "America/Nuuk"),
    *("Africa/Cairo", "Africa/Casablanca", "Asia/Jerusalem", "Australia/Sydney"),
)
_NIGHT_HOURS: Final = (23, 0, 1, 2, 3)  # Clocks change in no others.


@lru_cache(maxsize=256)
def fixed_zone(text: str) -> tzinfo | None:
    """The zone that `UTC`, `GMT-07:00`, `+0100` or `EDT` stands for."""
    if text.lower() in _ABBREVIATIONS:
        return timezone(timedelta(hours=_ABBREVIATIONS[text.lower()]))
    found = _OFFSET.fullmatch(text)
    if not text or not found:
        return None
    offset = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
    return timezone(-offset if found[1] == "-" else offset)


def parse_zone(text: str) -> tzinfo:
    try:
        return ZoneInfo(text)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        if zone := fixed_zone(text):
            return zone
    raise InputError(f"{quoted(text)} is not a time zone; give one such as Europe/Berlin or UTC+01:00")


def with_offset(stamp: datetime, zone: tzinfo) -> datetime:
    """The local time with the zone's offset then, so that subtracting two gives the time between them."""
    return stamp.replace(tzinfo=timezone(zone.utcoffset(stamp) or timedelta()), fold=0)


def is_repeated(stamp: datetime, zone: tzinfo | None) -> bool:
    """Whether a change of the clocks repeats this local time in the zone or, with none, somewhere."""
    if stamp.hour not in _NIGHT_HOURS:
        return False
    return _is_repeated(datetime(stamp.year, stamp.month, stamp.day, stamp.hour, 45), zone)


@cache
def _is_repeated(stamp: datetime, zone: tzinfo | None) -> bool:
    return any(
        (candidate.utcoffset(stamp) or timedelta())
        > (candidate.utcoffset(stamp.replace(fold=1)) or timedelta())
        for candidate in ([zone] if zone else map(ZoneInfo, _CHANGING))
    )
