import decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from buildings import make_reading, make_sensor, threshold_in_unit
from buildings.logs.units import UNITS
from buildings.tables.numbers import Notation
from safecore import InputError
from safecore.model.quantities import QUANTITIES
from tests.buildings.samples import refusal

MEASURED = [
    (quantity, unit) for quantity in ("temperature", "smoke", "co2", "co") for unit in UNITS[quantity]
]


def value(quantity, unit, raw):
    return make_reading(make_sensor("hall", quantity, unit), 0, raw).value


@pytest.mark.parametrize(
    ("quantity", "unit", "raw", "expected"),
    [
        ("temperature", None, 58.9, 58_900_000),
        ("Temperature", "°F", 212, 100_000_000),
        ("temperature", "deg K", "373.15", 100_000_000),
        ("smoke", "index", 0.07, 70_000),
        ("smoke", "% / m", 20, 200_000),
        ("smoke", "%/ft", 8, 239_335),
        ("smoke", "%/ft", 100, 1_000_000),
        ("smoke", "OD/m", 0.08, 168_237),
        ("smoke", "1/m", 0.08, 168_237),
        ("smoke", "k/m", 1, 632_121),
        ("smoke", "visibility_m", 3, 632_121),
        ("smoke", "visibility_m", 0, 1_000_000),
        ("smoke", "mg/m³", 264.69, 900_022),
        ("CO₂", "%", 1.05, 10_500_000_000),
        ("co2", "mol_frac", "3.65E-06", 3_650_000),
        ("headcount", None, 3, 3_000_000),
        ("blocked", None, True, 1_000_000),
        ("fire alarm", None, "No", 0),
    ],
)
def test_unit_is_converted(quantity, unit, raw, expected):
    assert value(quantity, unit, raw) == expected


@pytest.mark.parametrize("raw", [None, "", float("nan"), "NaN", "NA", "#DIV/0!", "---", float("-inf")])
def test_dead_sensor_is_a_fault_and_not_zero(raw):
    assert value("temperature", None, raw) is None


@pytest.mark.parametrize("raw", [float("inf"), "+OVER", 1e300, "1e9999", 10**5000], ids=range(5))
def test_value_off_the_scale_is_high_and_storable(raw):
    assert QUANTITIES["co2"].full_scale < value("co2", "mol/mol", raw) < 2**63


@pytest.mark.parametrize(("quantity", "unit"), MEASURED)
def test_loggers_error_code_never_reads_as_clean_air(quantity, unit):
    assert value(quantity, unit, -9999) < QUANTITIES[quantity].lowest


@given(st.decimals(-500, 5_000, places=9))
def test_rounding_is_toward_the_hazard_under_any_decimal_context(fahrenheit):
    exact = (Fraction(fahrenheit) - 32) * 5 / 9 * 10**6
    with decimal.localcontext(prec=2):
        assert exact <= value("temperature", "F", fahrenheit) < exact + 1


@pytest.mark.parametrize(("quantity", "unit"), MEASURED)
def test_threshold_in_the_sensors_unit_is_where_it_trips(quantity, unit):
    kind = "fire" if quantity == "temperature" else "smoke"
    raw = threshold_in_unit(make_sensor("hall", quantity, unit), kind, 140_000)
    risk = (
        value(quantity, unit, raw)
        * dict(QUANTITIES[quantity].weights)[kind]
        / QUANTITIES[quantity].full_scale
    )
    assert risk == pytest.approx(140_000, abs=1)


def test_wrong_quantity_unit_or_value_is_refused():
    assert "did you mean 'temperature'?" in refusal(make_sensor, "hall", "temprature")
    assert "use C, F, K" in refusal(make_sensor, "hall", "temperature", "ppm")
    assert "per metre or per foot" in refusal(make_sensor, "hall", "smoke", "%")
    assert "'open' is not 0 or 1" in refusal(value, "blocked", None, "open")
    assert "is not a number" in refusal(value, "smoke", None, "1_0")


@given(
    st.lists(st.decimals(-(10**7), 10**7, places=3).map(lambda d: d.normalize()), min_size=1, max_size=4),
    st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ","), ("'", ".")]),
)
def test_number_in_any_convention_is_read_rightly_or_called_ambiguous(numbers, marks):
    cells = [f"{number:,f}".translate({ord(","): marks[0], ord("."): marks[1]}) for number in numbers]
    notation = Notation(lambda: cells, semicolons=marks[1] == ",")
    for number, cell in zip(numbers, cells, strict=True):
        try:
            assert decimal.Decimal(notation.plain(cell)) == number
        except InputError as error:
            assert "ambiguous" in str(error)
            assert cell[-4] in ".,"
