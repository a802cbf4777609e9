"""The charts of a design study, for its folder and for its report."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from textwrap import shorten
from typing import Any, Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from sim.risk.study import Outcome, Proposal
from sim.studies.plots import saved_figure

Panel = Callable[[Axes], None]

_COLOURS: Final = ("#14509e", "#b01818", "#17663a", "#855200", "#6f42c1", "#3d4653")
_DASHES: Final = ("-", "--", "-.", ":")


def pens() -> Iterator[dict[str, Any]]:
    """Each line differs in more than its colour."""
    return ({"color": colour, "linestyle": dash} for colour, dash in zip(cycle(_COLOURS), cycle(_DASHES)))


def label(name: str) -> str:
    # A legend leaves out a label that begins with an underscore.
    return " " + shorten(name, 60, placeholder="…")


def arrange(figure: Figure, panels: Sequence[Panel]) -> None:
    """Draw panels side by side, with the first one's key under them."""
    figure.set_layout_engine("constrained")
    for number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(1, len(panels), number)
        axes.grid(color="#e3e6ea")
        axes.spines[["top", "right"]].set_visible(False)
        panel(axes)
    lines, names = figure.axes[0].get_legend_handles_labels()
    if names:
        figure.set_figheight(figure.get_figheight() + 0.17 * ((len(names) + 1) // 2))
        figure.legend(lines, names, loc="outside lower center", ncols=2, frameon=False)


def write_png(path: Path, title: str, *panels: Panel) -> Path:
    with saved_figure(path, title, 2.5, 1.3) as figure:
        arrange(figure, panels)
    return path


def f_n(outcomes: Sequence[Outcome], incapacitated: bool = False) -> Panel:
    def draw(axes: Axes) -> None:
        curves = [each.risk.f_n_incapacitated if incapacitated else each.risk.f_n for each in outcomes]
        for each, curve, pen in zip(outcomes, curves, pens(), strict=False):
            people, chances = [1, *(n for n, _ in curve)], [chance for _, chance in (*curve[:1], *curve)]
            axes.step(people[: len(chances)], chances, where="pre", label=label(each.risk.name), **pen)
            axes.plot(people[-1:] if curve else [], chances[-1:], ".", color=pen["color"])
        most = max((curve[-1][0] for curve in curves if curve), default=0)
        axes.set(xlim=(0.9, max(1.3 * most, 10)), ylim=(0.5 / outcomes[0].risk.fires, 1.2))
        axes.set(xscale="log", yscale="log", xlabel="N, people", ylabel="Chance of N or more, in a fire")
        axes.set_title("Incapacitated" if incapacitated else "Harmed")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:g}%"))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_minor_formatter(NullFormatter())
        if not most:
            axes.text(0.5, 0.5, "Nobody, in any fire", ha="center", transform=axes.transAxes)

    return draw


def cumulative(outcomes: Sequence[Outcome], key: str) -> Panel:
    """A curve stops short of 100% by the fires that have no such time."""

    def draw(axes: Axes) -> None:
        for each, pen in zip(outcomes, pens(), strict=False):
            values = sorted(row[key] for row in each.rows if row[key] is not None)
            shares = np.arange(len(values) + bool(values)) / len(each.rows)
            axes.step(values[:1] + values, shares, where="post", label=label(each.risk.name), **pen)
        if all(row[key] is None for each in outcomes for row in each.rows):
            text = "No limit, in any fire" if key == "margin_s" else "Never, in any fire"
            axes.text(0.5, 0.5, text, ha="center", transform=axes.transAxes)
            axes.set_xticks([])
        elif key == "margin_s":
            axes.axvline(0, color="black", linewidth=0.7)
        name = "Least margin of any space, s" if key == "margin_s" else "RSET: the last person is out, s"
        axes.set(xlabel=name, ylabel="Fires at or under this", ylim=(0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))

    return draw


def harm_against_detectors(proposal: Proposal) -> tuple[Panel, Panel]:
    counts, outcomes = list(proposal.curve), list(proposal.curve.values())

    def chance(axes: Axes) -> None:
        low, middle, high = (
            np.array([getattr(o.risk, key) for o in outcomes]) for key in ("low", "chance", "high")
        )
        axes.errorbar(counts, middle, [middle - low, high - middle], marker="o", capsize=3, color=_COLOURS[0])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        finish(axes, "Chance of harm")

    def people(axes: Axes) -> None:
        reach = [
            o.change.high - o.change.mean if o.change and o.change.high is not None else 0 for o in outcomes
        ]
        axes.errorbar(
            counts, [o.risk.mean_harmed for o in outcomes], reach, marker="o", capsize=3, color=_COLOURS[0]
        )
        finish(axes, "People harmed in a fire, on average")

    def finish(axes: Axes, what: str) -> None:
        axes.set(xlabel="Detectors added", ylabel=what, ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))

    return chance, people
