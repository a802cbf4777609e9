"""CFAST's `_compartments.csv`, read as the air of a building."""

import csv
import gzip
import re
import zlib
from collections.abc import Mapping
from math import log
from pathlib import Path
from typing import Final

import numpy as np

from buildings.files import AnyPath
from buildings.names import quoted, space_names
from safecore import Building, InputError
from sim.fire import air
from sim.fire.air import CLEAN, MAX_VALUES, OXYGEN_PERCENT, Air
from sim.fire.cfast_input import safe_id
from sim.topology import Floats

_COLUMN: Final = re.compile(r"(HGT|[UL]L(?:T|OD|CO|CO2|HCN|O2))_(\d+)")
_PPM: Final = {"mol_frac": 1e6, "mol %": 1e4, "%": 1e4, "ppm": 1.0}
# For each quantity, its place in `Air` and the factor of each unit that a version of CFAST writes.
_QUANTITIES: Final[dict[str, tuple[int, dict[str, float]]]] = {
    "T": (air.HEAT, {"C": 1.0}),
    "OD": (air.SMOKE, {"1/m": log(10), "mg/m^3": air.EXTINCTION_M2_PER_KG / 1e6}),
    "CO": (air.CO, _PPM),
    "CO2": (air.CO2, _PPM),
    "HCN": (air.HCN, _PPM),
    "O2": (air.O2_LACK, {unit: factor / 1e4 for unit, factor in _PPM.items()}),
}
_HEADER_ROWS: Final = 4  # Short names, long names, compartments and units.
_MOST_CHARACTERS: Final = 500_000_000


def read_cfast(path: AnyPath, building: Building, spaces: Mapping[str, str] | None = None) -> Air:
    """Each compartment is the space of its own name, or the one that `spaces` gives for it."""
    (names, _, owners, units), table = _table(Path(path))
    columns: dict[str, dict[str, int]] = {}
    for index, name in enumerate(names):
        if found := _COLUMN.fullmatch(name):
            columns.setdefault(owners[index], {})[found[1]] = index
    if not columns:
        raise InputError(f"{path}: no column is named ULT_1 or the like; give CFAST's _compartments.csv")
    places = _places(path, list(columns), building, spaces or {})
    if not 1 <= table[-1, 0] <= MAX_VALUES / 13 / len(columns):
        raise InputError(f"{path}: a fire of {table[-1, 0]:g} s is too short or too long to read")
    seconds = np.arange(int(table[-1, 0]) + 1)

    def series(index: int, factors: dict[str, float]) -> Floats:
        if units[index] not in factors:
            raise InputError(
                f"{path}: {names[index]} is in {quoted(units[index])}, not {' or '.join(factors)}"
            )
        return np.interp(seconds, table[:, 0], table[:, index]) * factors[units[index]]

    layer_m = np.zeros((len(seconds), len(columns)), np.float32)  # A shaft has only its upper layer.
    upper, lower = (np.tile(CLEAN, (*layer_m.shape, 1)) for _ in range(2))
    for number, (owner, own) in enumerate(columns.items()):
        two_layers = not own.keys().isdisjoint(("HGT", "LLT"))
        for needed in ("ULT", "ULOD", *(("HGT", "LLT", "LLOD") if two_layers else ())):
            if needed not in own:
                raise InputError(f"{path}: compartment {quoted(owner)} has no {needed} column")
        for name, index in own.items():
            if name == "HGT":
                layer_m[:, number] = series(index, {"m": 1.0})
                continue
            quantity, factors = _QUANTITIES[name[2:]]
            values = series(index, factors)
            values = OXYGEN_PERCENT - values if quantity == air.O2_LACK else values
            (upper if name[0] == "U" else lower)[:, number, quantity] = np.maximum(values, 0)
    notes = []
    if any("ULCO" not in own for own in columns.values()):
        notes.append("CFAST's output has no carbon monoxide, so the toxic dose is too low.")
    return Air(places, 1.0, layer_m, upper, lower, tuple(notes))


def _places(
    path: AnyPath, owners: list[str], building: Building, given: Mapping[str, str]
) -> tuple[str, ...]:
    names, wholes = space_names(building), {space.id: space.whole for space in building.spaces}
    if unknown := sorted(given.keys() - set(owners)):
        raise InputError(f"{path} has no compartment {quoted(unknown[0])}; it has {', '.join(owners)}")
    # The ids under which `cfast_input` writes spaces whose own names CFAST cannot take.
    written = {safe_id(whole): whole for whole in wholes.values()}
    places = []
    for owner in owners:
        try:
            space = names.find(given.get(owner) or written.get(owner.partition("@")[0], owner))
        except InputError as error:
            raise InputError(
                f"{path}: {error}; name each such compartment's space in 'compartments'"
            ) from None
        places.append(wholes.get(space, space))
    return tuple(places)


def _table(path: Path) -> tuple[list[list[str]], Floats]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(_MOST_CHARACTERS + 1)
        if len(text) > _MOST_CHARACTERS:
            raise InputError(f"{path}: larger than the limit of {_MOST_CHARACTERS:,} characters")
        reader = csv.reader(text.splitlines())
        rows = [(reader.line_num, row) for row in reader if any(map(str.strip, row))]
    except (OSError, EOFError, zlib.error, UnicodeError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read as CFAST wrote it: {cause}") from None
    if len(rows) < _HEADER_ROWS + 2 or rows[0][1][0].strip() != "Time":
        raise InputError(
            f"{path}: expected four header rows from 'Time', then numbers, all parted by commas; "
            "give the file as CFAST wrote it, not as a spreadsheet saved it"
        )
    width = len([cell for cell in rows[0][1] if cell.strip()])
    table = np.empty((len(rows) - _HEADER_ROWS, width))
    for number, (line, row) in enumerate(rows, -_HEADER_ROWS):
        if len(row) < width:
            raise InputError(f"{path}, line {line}: the row is cut short; did CFAST finish?")
        if number < 0:
            continue
        try:
            table[number] = row[:width]
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        if not np.isfinite(table[number]).all() or (number and table[number, 0] < table[number - 1, 0]):
            raise InputError(f"{path}, line {line}: a value is not a number, or time runs backwards")
    return [[cell.strip() for cell in row[:width]] for _, row in rows[:_HEADER_ROWS]], table
