"""How runs, floors and values are written on pages. The phrases of sentences are in `audit.read.wording`."""

from typing import Final

from audit.read.rows import RunRow
from audit.read.wording import unit_text
from safecore import Building

_QUANTITIES: Final = {"co2": "CO₂", "co": "CO", "o2": "O₂", "hcn": "HCN", "co_alarm": "CO alarm"}
_RUNS: Final = {
    "log": "Run on a sensor log",
    "live": "Live run",
    "simulated": "Simulation, not a real incident",
}


def run_kind(run: RunRow) -> str:
    return "Drill" if run.drill else _RUNS[run.kind]


def floor_name(building: Building, floor: int) -> str:
    return dict(building.floor_names).get(floor) or f"Floor {floor}"


def quantity_name(quantity: str, unit: str) -> str:
    return "visibility" if unit == "visibility_m" else _QUANTITIES.get(quantity, quantity.replace("_", " "))


def unit_suffix(unit: str) -> str:
    return " m" if unit == "visibility_m" else unit_text(unit)  # `quantity_name` says of what.


def measure(value: float, unit: str) -> str:
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}") + unit_suffix(unit)
