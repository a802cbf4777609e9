"""Each scenario as it is stated: its fire, and ASET against RSET in a table and on the plans."""

from collections.abc import Iterator
from typing import Final

import numpy as np
from matplotlib.axes import Axes

from audit.read.wording import count_text
from buildings.drawing import Look, Scene, draw_floor, lay_out
from buildings.drawing import Mark as PlanMark
from buildings.drawing.looks import RED
from compliance.document import Block, Bullets, Figure, Heading, Mark, Paragraph, Table
from compliance.naming import floor_name
from compliance.study.conducting import Case
from compliance.study.figures import figure_of
from sim import DesignFire
from sim.doubts import THIN_S
from sim.fire.air import HEAT, Air
from sim.fire.design_fire import GROWTH_KW_PER_S2, SUPPRESSION_S
from sim.result import Margin
from sim.risk import charts

_MOST_ROWS: Final = 25
_MOST_FLOORS: Final = 8
_CURVES: Final = 4
_DEFICIT: Final = Look("Untenable before the last person left", "#f7b3a9", RED, "M0 0L8 8")
_THIN: Final = Look(f"Margin under {THIN_S} s", "#fff0c7", "#855200", "M3 4H5")
_AMPLE: Final = Look(f"Margin of {THIN_S} s or more", "#d3f2dc")
_UNUSED: Final = Look("Untenable, but nobody was there", "#c9ced6", "#3d4653", "M0 8L8 0")
_TENABLE: Final = Look("Tenable throughout", "#ffffff")
_UNMEASURED: Final = Look("Air not known, and taken to be clear", "#ffffff", dashed=True)


def seconds(value: float | None, otherwise: str = "never") -> str:
    return otherwise if value is None else f"{value:,.0f} s"


def margin_text(margin: Margin) -> str:
    if margin.margin_s is None:
        return ""
    # Rounded down, so that a deficit never reads as nothing.
    return f"{np.floor(margin.margin_s):+,.0f} s".replace("-", "−") + (" or less" if margin.remaining else "")


def ranked(case: Case) -> list[Margin]:
    """The spaces that people used and that became untenable, or in which someone was left; worst first."""
    used = (margin for margin in case.result.margins if margin.margin_s is not None or margin.remaining)
    return sorted(used, key=lambda margin: (not margin.remaining, margin.margin_s or 0))


def margin_mark(margin: Margin) -> Mark:
    if margin.remaining or margin.margin_s is None or margin.margin_s < 0:
        return Mark("fail", margin_text(margin) or "not left")
    return Mark("caution" if margin.margin_s < THIN_S else "pass", margin_text(margin))


def describe_fire(case: Case) -> Iterator[Block]:
    fire, air = case.scenario.fire, case.scenario.fire.air()
    yield Heading(case.scenario.name)
    if case.file.description:
        yield Paragraph(case.file.description)
    if isinstance(fire.model, DesignFire) and air:
        wholes = {space.id: space.whole for space in case.scenario.building.spaces}
        rows = [
            (
                each.space,
                f"{each.growth}, α = {GROWTH_KW_PER_S2[each.growth]:g} kW/s²",
                seconds(each.start_s),
                f"{each.peak_kw:,.0f} kW at {each.peak_s:,.0f} s",
                seconds(air.sprinkled_s.get(wholes.get(each.space, each.space)), "none"),
            )
            for each in fire.model.ignitions
        ]
        yield Table(
            ("Space", "Growth", "Ignition", "Peak, if unchecked", "Sprinkler opens"),
            rows,
            (2, 4, 1.5, 3, 2.3),
        )
    given = [
        *(
            [f"The air is read from CFAST's output, {case.file.cfast_output}."]
            if case.file.cfast_output
            else ()
        ),
        *([f"The air is read from the log {case.file.sensors}."] if case.file.sensors else ()),
        *(f"From {each.time_s:g} s, {each.space}: {each.kind}." for each in case.file.hazards),
    ]
    if given or not air:
        yield Bullets(given or ["The scenario states no fire. As stated, it is a drill."])
    if air:
        yield figure_of(
            "The hot layer in the spaces that become untenable first. The grey line is head height."
            + (" Less heat is released than is shown once oxygen runs short." if case.file.fire else ""),
            *_fire_panels(case, air),
        )


def _fire_panels(case: Case, air: Air) -> Iterator[charts.Panel]:
    design, compartments = case.scenario.fire.model, air.compartments()
    lost = dict.fromkeys(span.place for span in case.result.trace.spans if span.place in compartments)
    times_s = np.arange(len(air.layer_m)) * air.step_s
    shown = {place: compartments[place][0] for place in list(lost or compartments)[:_CURVES]}

    def layers(axes: Axes) -> None:
        for (place, number), pen in zip(shown.items(), charts.pens(), strict=False):
            axes.plot(times_s, air.layer_m[:, number], label=charts.label(place), **pen)
        axes.axhline(case.scenario.tenability.head_height_m, color="grey", linewidth=0.8)
        axes.set(xlabel="Time, s", ylabel="Height of the layer, m", ylim=(0, None))

    def heat(axes: Axes) -> None:
        for number, pen in zip(shown.values(), charts.pens(), strict=False):
            axes.plot(times_s, air.upper[:, number, HEAT], **pen)
        axes.set(xlabel="Time, s", ylabel="Temperature of the layer, °C", ylim=(0, None))

    def release(axes: Axes) -> None:
        wholes, total_kw = {space.id: space.whole for space in case.scenario.building.spaces}, 0 * times_s
        for each in design.ignitions if isinstance(design, DesignFire) else ():
            wet_s = np.minimum(times_s, air.sprinkled_s.get(wholes.get(each.space, each.space), np.inf))
            total_kw += np.array(list(map(each.heat_release_kw, wet_s))) * np.exp(
                (wet_s - times_s) / SUPPRESSION_S
            )
        axes.plot(times_s, total_kw, color="black")
        axes.set(xlabel="Time, s", ylabel="Heat release, kW", ylim=(0, None))

    yield from (layers, heat, *([release] if isinstance(design, DesignFire) else ()))


def describe_margins(case: Case) -> Iterator[Block]:
    result, worst = case.result, ranked(case)
    alarm = "No alarm sounds" if result.alarm_s is None else f"The alarm sounds at {seconds(result.alarm_s)}"
    yield Heading(case.scenario.name)
    yield Paragraph(
        f"{alarm}. "
        f"{result.evacuated:,} of {result.occupants:,} get out"
        + (f", the last at {seconds(result.max_time_s)}. " if result.evacuated else ". ")
        + f"The highest dose is {result.max_fed:.2f}."
    )
    if not worst:
        yield Paragraph("No space that people used became untenable.")
        return
    building = case.scenario.building
    floors = {space.whole: space.floor for space in reversed(building.spaces)}
    names = {space.whole: space.name for space in reversed(building.spaces)}
    rows = [
        (
            each.space + (f" ({names[each.space]})" if names[each.space] not in ("", each.space) else ""),
            floor_name(building, floors[each.space]),
            seconds(each.aset_s),
            f"{each.remaining:,} never left" if each.remaining else seconds(each.rset_s),
            margin_mark(each),
        )
        for each in worst[:_MOST_ROWS]
    ]
    yield Table(("Space", "Floor", "ASET", "RSET", "Margin"), rows, (4, 2.5, 1.3, 2, 2.4))
    if len(worst) > _MOST_ROWS:
        yield Paragraph(f"These are the {_MOST_ROWS} least of {len(worst):,} margins.", small=True)
    yield from _plans(case, list(dict.fromkeys(floors[each.space] for each in worst)))


def _look(margin: Margin) -> Look:
    if margin.margin_s is None and not margin.remaining:
        return _TENABLE if margin.aset_s is None else _UNUSED
    if margin.aset_s is None:
        return Look("Tenable, but someone never left", "#ffe3df", RED, "M4 0V8")
    return {"fail": _DEFICIT, "caution": _THIN, "pass": _AMPLE}[margin_mark(margin).status]


def _plans(case: Case, floors: list[int]) -> Iterator[Block]:
    building, design, margins = case.scenario.building, case.scenario.fire.model, case.result.margins
    layout = lay_out(building)
    looks = {margin.space: _look(margin) for margin in margins}
    unmeasured = case.scenario.fire.unmeasured(building)
    looks |= {name: _UNMEASURED for name in unmeasured if looks.get(name) is _TENABLE}
    texts = {margin.space: margin_text(margin).removesuffix(" or less") for margin in margins}
    ignitions = design.ignitions if isinstance(design, DesignFire) else ()
    for floor in sorted(floors[:_MOST_FLOORS]):
        here = [each.space for each in ignitions if layout.floors[each.space] == floor]
        marks = [PlanMark("F", f"The fire starts in {space}.", space, colour=RED) for space in here]
        caption = f"{case.scenario.name}. {floor_name(building, floor)}: ASET less RSET in each space."
        plan = draw_floor(layout, floor, Scene(looks=looks, texts=texts, marks=marks))
        yield Figure(plan, caption + (" The plan is a diagram, not to scale." if layout.schematic else ""))
    if len(floors) > _MOST_FLOORS:
        more = count_text(len(floors) - _MOST_FLOORS, "floor")
        yield Paragraph(f"{more} with larger margins are not drawn.", small=True)
