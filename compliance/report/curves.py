"""Small charts of sensors' readings against their thresholds."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Final

import numpy as np

from audit import Record
from audit.read.rows import HazardRow
from buildings.drawing.svg import GREY, element, path, picture, shortened, text
from compliance.document.blocks import FIGURE_WIDTH
from compliance.layout import Point
from compliance.naming import measure, quantity_name, unit_suffix
from compliance.series import Series

_COLUMNS: Final = 3
_CELL: Final = (FIGURE_WIDTH / _COLUMNS, 138)
_PLOT: Final = (178, 78)
_MARGIN: Final = (38, 30)
_LARGEST: Final = 1e9
_RED: Final = "#b01818"


def draw_curves(record: Record, all_series: Sequence[Series], flat: Collection[str]) -> str:
    end = record.run.last_time_s or 0
    start = min(float(series.times.min()) for series in all_series)
    span, hazards, silence_s = (start, max(end, start + 1)), record.hazards(), record.policy.silence_ms / 1000
    panels = []
    for number, series in enumerate(all_series):
        row, column = divmod(number, _COLUMNS)
        closed = [hazard for hazard in hazards if hazard.space in series.places]
        drawn = "".join(_panel(series, span, closed, silence_s, series.sensor.id in flat))
        corner = f"translate({column * _CELL[0] + _MARGIN[0]:.0f} {row * _CELL[1] + _MARGIN[1]})"
        panels.append(element("g", drawn, transform=corner))
    return picture((FIGURE_WIDTH, math.ceil(len(panels) / _COLUMNS) * _CELL[1]), panels)


def _panel(
    series: Series, span: Point, closed: Sequence[HazardRow], silence_s: float, flat: bool
) -> Iterator[str]:
    (width, height), sensor = _PLOT, series.sensor
    threshold = series.limit.on if series.limit else 0
    drawn = np.clip(series.values, -_LARGEST, _LARGEST)
    low = min(float(np.nanmin(drawn)), 250 if sensor.unit == "K" else 0)
    high = max(float(np.nanmax(drawn)), 1.3 * threshold)

    def x(time_s: float) -> float:
        return width * (min(max(time_s, span[0]), span[1]) - span[0]) / (span[1] - span[0])

    def y(value: float) -> float:
        return height * (high - min(max(value, low), high)) / (high - low)

    unit = unit_suffix(sensor.unit).strip() or "index"
    yield text((-30, -18), shortened(", ".join(series.places), 28), 9.5, bold=True)
    about = f"{quantity_name(sensor.quantity, sensor.unit)}, {unit}"
    yield text((-30, -7), f"{about} ({shortened(sensor.id, 40 - len(about))})", 8, fill=GREY)
    for hazard in closed:
        left, right = x(hazard.time_s), x(span[1] if hazard.cleared_s is None else hazard.cleared_s)
        yield element("rect", x=left, y=0, width=max(right - left, 1), height=height, fill="#e9ecf0")
    for tick in _ticks(low, high):
        yield path([[(0, y(tick)), (width, y(tick))]], stroke="#d5dae1", stroke_width=0.5)
        yield text((-4, y(tick) + 3), f"{tick:,g}" if abs(tick) < 1e5 else f"{tick:.0e}", 8, "end", GREY)
    per, clock = (3600, "h") if span[1] - span[0] > 4 * 3600 else (1, "s")
    for tick in _ticks(span[0] / per, span[1] / per):
        yield path([[(x(tick * per), height), (x(tick * per), height + 3)]], stroke=GREY, stroke_width=0.7)
        yield text((x(tick * per), height + 13), f"{tick:,.10g} {clock}", 8, "middle", GREY)
    yield path([[(0, 0), (0, height), (width, height)]], stroke=GREY, stroke_width=0.7)
    yield path([[(0, y(threshold)), (width, y(threshold))]], stroke=_RED, stroke_dasharray="4 3")
    lines = [[(x(time_s), y(value)) for time_s, value in line] for line in _lines(series, span, silence_s)]
    yield path(
        [[line[0], *line] for line in lines], stroke="#14509e", stroke_width=1.4, stroke_linecap="round"
    )
    yield text((3, y(threshold) - 3), measure(threshold, sensor.unit), 8, fill=_RED)
    if flat:
        yield text((width, 9), "▲ Flat beside a hazard", 8, "end", "#855200", bold=True)


def _lines(series: Series, span: Point, silence_s: float) -> Iterator[list[Point]]:
    """Unbroken runs of readings. Each column of the plot keeps its extremes, so no spike is lost."""
    good = np.isfinite(series.values)
    runs = np.cumsum(~good | (np.diff(series.times, prepend=series.times[0]) > silence_s))[good]
    times, values = series.times[good], series.values[good]
    columns = ((times - span[0]) / (span[1] - span[0]) * _PLOT[0] * 2).astype(int)
    order = np.lexsort((values, columns))
    edges = np.flatnonzero(np.diff(columns[order], prepend=-1))
    kept = np.unique([order[edges], order[np.append(edges[1:], len(order)) - 1]])
    for line in np.split(kept, np.flatnonzero(np.diff(runs[kept])) + 1):
        yield list(zip(times[line].tolist(), values[line].tolist(), strict=True))


def _ticks(low: float, high: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low) / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 4.5)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
