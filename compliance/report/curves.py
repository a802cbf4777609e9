"""Small charts of sensors' readings against their thresholds."""

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from audit import Record
from audit.questions import Outage
from audit.read.rows import HazardRow
from audit.read.wording import time_text
from buildings.drawing.looks import BLUE, RED
from buildings.drawing.svg import GREY, shortened
from compliance.document.charts import chart, to_svg
from compliance.document.render import printable
from compliance.naming import measure, quantity_name, unit_suffix
from compliance.report.limits import in_plain_unit
from compliance.series import Floats, Limit, Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Span = tuple[float, float]
_COLUMNS: Final = 3
_ROW_HEIGHT: Final = 150
_BUCKETS: Final = 350
_HEADROOM: Final = 3  # The scale ends at this many times the threshold, so that the crossing can be seen.
_LEAD_IN_S: Final = 600


def draw_curves(
    record: Record, all_series: Sequence[Series], flat: Collection[str], outages: Sequence[Outage]
) -> str:
    hazards, rows = record.hazards(), math.ceil(len(all_series) / _COLUMNS)
    span = _time_span(record, all_series, hazards)
    with chart(rows * _ROW_HEIGHT) as figure:
        margins = {"left": 0.05, "right": 0.98, "top": 1 - 0.27 / rows, "bottom": 0.13 / rows}
        grid = figure.add_gridspec(rows, _COLUMNS, wspace=0.22, hspace=0.72, **margins)
        for number, series in enumerate(all_series):
            axes = figure.add_subplot(grid[number])
            for hazard in (hazard for hazard in hazards if hazard.space in series.places):
                until_s = span[1] if hazard.cleared_s is None else hazard.cleared_s
                axes.axvspan(hazard.time_s, until_s, color="#e9ecf0", linewidth=0)
            out_s = [outage.time_s for outage in outages if outage.sensor == series.sensor.id]
            if series.limit:
                _panel(axes, series, series.limit, span, out_s)
            if series.sensor.id in flat:
                _corner(axes, "▲ Flat beside a hazard", "#855200")
        return to_svg(figure)


def _time_span(record: Record, all_series: Sequence[Series], hazards: Sequence[HazardRow]) -> Span:
    """Days of standby must not squeeze the incident into the last pixel."""
    start, end = min(float(series.times.min()) for series in all_series), record.run.last_time_s or 0
    if hazards:
        start = max(start, hazards[0].time_s - max(_LEAD_IN_S, end - hazards[0].time_s))
    return start, max(end, start + 1)


def _panel(axes: "Axes", series: Series, limit: Limit, span: Span, out_s: Sequence[float]) -> None:
    sensor = series.sensor
    low, high = value_span(series, limit)
    times, values = thinned(series, span, out_s)
    axes.plot(times, np.clip(values, 2 * low - high, 2 * high - low), color=BLUE, linewidth=1.3)
    lone = np.isfinite(values) & ~np.isfinite(np.roll(values, 1)) & ~np.isfinite(np.roll(values, -1))
    axes.plot(times[lone], values[lone], ".", color=BLUE, markersize=3)
    axes.axhline(limit.on, color=RED, linestyle=(0, (4, 3)), linewidth=1)
    threshold = f"threshold {measure(limit.on, sensor.unit)}{in_plain_unit(sensor, limit)}"
    if (at := series.first_at_limit()) is not None:
        axes.plot([series.times[at]], [limit.on], "o", color=RED, markersize=4)
        threshold += f", at {time_text(round(series.times[at], 1))}"
    if (peak := float(np.nanmax(series.values))) > high:
        _corner(axes, f"rises to {measure(min(peak, 1e9), sensor.unit)}", GREY)

    about = f"{quantity_name(sensor.quantity, sensor.unit)}, {unit_suffix(sensor.unit).strip() or 'index'}"
    lines: tuple[tuple[str, dict[str, Any]], ...] = (
        (shortened(", ".join(series.places), 28), {"fontsize": 9.5, "fontweight": "bold"}),
        (f"{about} ({shortened(sensor.id, 40 - len(about))})", {"color": GREY}),
        (threshold, {"color": RED}),
    )
    for row, (words, style) in enumerate(lines):
        axes.text(-0.12, 1.32 - 0.125 * row, printable(words), style, transform=axes.transAxes)
    axes.set(xlim=span, ylim=(low, high))
    axes.locator_params(nbins=4)
    axes.grid(axis="y")
    per, clock = (3600, "h") if span[1] - span[0] > 4 * 3600 else (1, "s")
    axes.xaxis.set_major_formatter(lambda time_s, _: f"{round(time_s / per, 1):,.10g} {clock}")
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:,.6g}")


def _corner(axes: "Axes", words: str, ink: str) -> None:
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.text(0.99, 0.97, words, color=ink, ha="right", va="top", transform=axes.transAxes, bbox=backing)


def value_span(series: Series, limit: Limit) -> Span:
    """The threshold is never nearer to an edge than a fifth of the height."""
    zero = 273 if series.sensor.unit == "K" else 0
    size = abs(limit.on - zero) or 1
    low = max(min(float(np.nanmin(series.values)), zero), zero - size / 4)
    high = min(max(float(np.nanmax(series.values)), zero + 1.4 * size), zero + _HEADROOM * size)
    return low, high


def thinned(series: Series, span: Span, out_s: Sequence[float]) -> tuple[Floats, Floats]:
    """The points to draw, with a NaN wherever the sensor failed. Each bucket keeps its extremes.

    A sensor that reports only changes is not broken between them: only the record's word breaks the line.
    """
    good = np.isfinite(series.values)
    runs = (np.cumsum(~good) + np.searchsorted(out_s, series.times, side="left"))[good]
    times, values = series.times[good], series.values[good]
    buckets = np.clip((times - span[0]) / (span[1] - span[0]) * _BUCKETS, -1, _BUCKETS).astype(int)
    order = np.lexsort((values, buckets))
    edges = np.flatnonzero(np.diff(buckets[order], prepend=-2))
    kept = np.unique([order[edges], order[np.append(edges[1:], len(order)) - 1]])
    breaks = np.flatnonzero(np.diff(runs[kept])) + 1
    line = np.insert(times[kept], breaks, np.nan), np.insert(values[kept], breaks, np.nan)
    if good[-1] and max(out_s, default=-np.inf) < times[-1]:  # Its last reading stood to the end.
        return np.append(line[0], span[1]), np.append(line[1], values[-1])
    return line
