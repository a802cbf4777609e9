"""A study's plots: one file for each metric, with a panel for each scenario."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from statistics import fmean
from textwrap import shorten
from typing import Final

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sim.studies.designs import BASE_CASE
from sim.studies.runs import Row
from sim.studies.statistics import grouped, sample

LABELS: Final = {
    "evacuated": "Evacuated",
    "mean_time_s": "Mean time (s)",
    "max_time_s": "Maximum time (s)",
    "exits_used": "Exits used",
    "gini": "Gini",
    "exposed": "Exposed",
}
PLOTTED: Final = ("mean_time_s", "max_time_s", "gini", "exposed")
MOST_PANELS: Final = 40
_COLUMNS: Final = 4


@contextmanager
def saved_figure(path: Path, title: str, columns: float, rows: float) -> Iterator[Figure]:
    # Names are text, never formulas.
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9, "axes.formatter.useoffset": False}):
        figure = Figure(figsize=(max(3.3 * columns + 1, 6.5), 2.1 * rows + 1.2), layout="constrained")
        figure.suptitle(title, fontsize=12)
        yield figure
        figure.savefig(path, dpi=100)


def plot_metric(
    path: Path, title: str, runs: Sequence[Row], metric: str, axis: Mapping[str, float] | None
) -> None:
    """Box plots of the variants or, given each one's place on an axis, their mean and range along it."""
    groups = list(grouped(runs).items())[:MOST_PANELS]
    columns = min(_COLUMNS, len(groups))
    rows = ceil(len(groups) / columns)
    with saved_figure(
        path, f"{title}: {LABELS[metric].lower().replace('gini', 'Gini')}", columns, rows
    ) as figure:
        for number, (scenario, variants) in enumerate(groups):
            axes = figure.add_subplot(rows, columns, number + 1)
            axes.set_title(shorten(scenario, 36), fontsize=9)
            axes.spines[["top", "right"]].set_visible(False)
            samples = {variant: sample(own, metric) for variant, own in variants.items()}
            if BASE_CASE in samples:
                _weights(axes, samples)
                if not number:
                    figure.legend(loc="outside right center", title="Weight", frameon=False)
            elif axis:
                _sweep(axes, sorted((axis[variant], found) for variant, found in samples.items() if found))
            else:
                _boxes(axes, samples, labelled=number % columns == 0)
        if BASE_CASE in groups[0][1]:
            figure.supxlabel("Factor on the weight", fontsize=10)
        else:
            figure.supxlabel(f"{title} (mean and range)" if axis else LABELS[metric], fontsize=10)


def _boxes(axes: Axes, samples: dict[str, list[float]], labelled: bool) -> None:
    axes.boxplot(
        list(samples.values()),
        orientation="horizontal",
        widths=0.6,
        medianprops={"color": "C0", "linewidth": 2},
        flierprops={"markersize": 3},
    )
    axes.set_yticklabels(list(samples) if labelled else [])
    axes.invert_yaxis()


def _sweep(axes: Axes, points: list[tuple[float, list[float]]]) -> None:
    along = [value for value, _ in points]
    axes.plot(along, [fmean(found) for _, found in points], marker="o", markersize=4)
    axes.fill_between(along, [min(f) for _, f in points], [max(f) for _, f in points], alpha=0.2)


def _weights(axes: Axes, samples: dict[str, list[float]]) -> None:
    lines: dict[str, dict[float, list[float]]] = {}
    for variant, found in samples.items():
        if variant != BASE_CASE:
            weight, factor = variant.split(" ×")
            lines.setdefault(weight, {1: samples[BASE_CASE]})[float(factor)] = found
    for (weight, points), marker in zip(lines.items(), "os^vD<>x", strict=False):
        means = [fmean(found) if found else np.nan for _, found in sorted(points.items())]
        axes.plot(sorted(points), means, marker=marker, markersize=4, linewidth=1, label=weight)


def plot_loss(path: Path, losses: Sequence[float]) -> None:
    with saved_figure(path, "Calibration", 1, 1) as figure:
        axes = figure.add_subplot(
            xscale="log", xlabel="Step of gradient descent", ylabel="Mean squared error"
        )
        axes.plot(range(1, len(losses) + 1), losses)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
