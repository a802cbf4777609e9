"""The thresholds in plain units, tied to the other units in which a run's sensors report."""

from typing import Final

from audit import Record
from audit.read.wording import names_text
from buildings import make_sensor
from buildings.logs.units import UNITS, parse_unit
from compliance.naming import measure, quantity_name
from compliance.series import Limit, limit_of
from safecore import Sensor, Thresholds
from safecore.model.quantities import QUANTITIES

PLAIN_UNITS: Final = {"temperature": "C", "smoke": "%/m", "co2": "ppm", "co": "ppm", "hcn": "ppm", "o2": "%"}


def closing_value(thresholds: Thresholds, quantity: str, unit: str = "") -> str:
    sensor = make_sensor("any", quantity, unit or PLAIN_UNITS[quantity])
    return measure(limit_of(sensor, [thresholds]).on, sensor.unit)


def in_plain_unit(sensor: Sensor, limit: Limit) -> str:
    """Such as ` = 16.5 %/m`; empty if the sensor's own unit is the plain one."""
    plain = PLAIN_UNITS.get(sensor.quantity, sensor.unit)
    if parse_unit(sensor.quantity, sensor.unit) == plain:
        return ""
    return f" = {measure(UNITS[sensor.quantity][plain].from_base(limit.standard_on), plain)}"


def other_units(record: Record, quantity: str) -> list[str]:
    """The same limit in each other unit that this run's sensors use."""
    units = {parse_unit(quantity, sensor.unit) for sensor in record.sensors if sensor.quantity == quantity}
    names = {"index": "a smoke index of ", "visibility_m": "a visibility of "}
    return [
        names.get(unit, "") + closing_value(record.policy.thresholds, quantity, unit)
        for unit in sorted(units - {PLAIN_UNITS[quantity]})
    ]


def plain_limits(record: Record) -> str:
    """For page one."""
    thresholds = record.policy.thresholds
    heat, smoke = (
        f", which is {names_text(others)}" if (others := other_units(record, quantity)) else ""
        for quantity in ("temperature", "smoke")
    )
    light = closing_value(thresholds, "smoke").removesuffix("/m")
    varies = "; some spaces have their own" * bool(record.policy.place_thresholds)
    return (
        f"{closing_value(thresholds, 'temperature')}{heat}, "
        f"or smoke that takes {light} of the light in a metre{smoke}{varies}"
    )


def equivalents(record: Record) -> list[tuple[str, str]]:
    """Each quantity that this run measured, with its one limit in every unit that the report shows."""
    measured = {sensor.quantity for sensor in record.sensors if QUANTITIES[sensor.quantity].watches}
    return [
        (
            f"Limit for {quantity_name(quantity, '')}",
            " = ".join([closing_value(record.policy.thresholds, quantity), *other_units(record, quantity)]),
        )
        for quantity in PLAIN_UNITS
        if quantity in measured
    ]
