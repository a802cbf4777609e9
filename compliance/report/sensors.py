"""The section on sensors: coverage of the routes, failures, flat sensors and curves."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Final

import numpy as np

from audit import Record
from audit.questions import Outage, sensor_outages
from audit.read.wording import count_text, names_text
from compliance.document import Block, Box, Figure, Heading, Paragraph, Section
from compliance.naming import quantity_name
from compliance.report.coverage import (
    FLAT_FOR_S,
    FLAT_SHARE,
    Coverage,
    Flat,
    first_cycle,
    flat_sensors,
    route_coverage,
)
from compliance.report.curves import draw_curves
from compliance.report.parts import Answer, Part, span_text, table
from compliance.series import Series

_MOST_CURVES: Final = 18
_MOST_FLAT_CURVES: Final = 6
_CURVES_A_FIGURE: Final = 6
_ASSUMED: Final = "The scenario gives no sensor map, so nothing here shows the cover of the real building."


def sensors_part(record: Record, series: Sequence[Series]) -> Part:
    coverage = route_coverage(record, series)
    flat, outages = flat_sensors(record, series), sensor_outages(record)
    smoke_sensed = {p for s in series if s.sensor.quantity in ("smoke", "smoke_alarm") for p in s.places}
    smoke_blind = {place: n for place, n in coverage.watched.items() if place not in smoke_sensed}
    watched = _watched(coverage, len(smoke_blind))
    never = [one for one in series if first_cycle(one) == np.inf]
    failed = {outage.sensor for outage in outages if outage.health != "unheard"}
    isolated = {row.sensor for row in record.detections() if row.isolated}
    believable = _believable(
        series, flat, failed - {one.sensor.id for one in never}, len(never), len(isolated)
    )
    if record.run.kind == "simulated":
        watched, believable = _as_simulated(record, watched, believable)

    counted = "prepared on standby" if coverage.standby else "given from the alarm on"
    blocks: list[Block] = [
        Heading("How much of the routes was watched"),
        Paragraph(
            f"Each space of each route {counted} is counted once, in the state that it had when the route "
            f"was given. A space without a working sensor can fill with smoke and stay open."
            + f" {coverage.percent} % had one."
            * bool(coverage.routes and not _assumed(record))
        ),
    ]
    if _assumed(record):
        blocks.insert(0, Box("open", "The simulator assumed these sensors.", _ASSUMED))
    gaps = (
        ("No sensor", coverage.unmonitored),
        ("Sensors failed", coverage.failed),
        ("Sensors not yet heard", coverage.unheard),
        ("No smoke sensor", smoke_blind),
    )
    weak = sorted((-routes, place, state) for state, counts in gaps for place, routes in counts.items())
    rows = ((record.label(place), state, f"{-routes:,}") for routes, place, state in weak)
    columns = {"Space on a route": 4.0, "State": 2, "Routes through it": 2}
    blocks += table(columns, rows, "The view “decisions” lists them for each route.", (2,), most=20)

    if never:
        silent = (
            (one.sensor.id, quantity_name(one.sensor.quantity, ""), names_text(one.places, 4))
            for one in never
        )
        blocks += [
            Heading("Sensors that were never heard"),
            Paragraph("Nothing in this run shows that these work. Some alarms report only when they sound."),
            *table(
                {"Sensor": 2, "Kind": 1.5, "Where": 4}, silent, "“safecore audit sensors” lists all.", most=30
            ),
        ]
    if spells := [outage for outage in outages if outage.health != "unheard"]:
        failures = ((o.sensor, o.health, span_text(record, o.time_s, o.until_s), o.assumed) for o in spells)
        columns = {"Sensor": 2, "State": 1, "When": 1.8, "Consequence": 5}
        blocks += [
            Heading("Sensors that failed"),
            *table(columns, failures, "“safecore audit sensors” lists all.", most=30),
        ]
    if flat:
        blocks += _flat_blocks(record, flat, coverage)
    blocks += _curve_blocks(record, series, flat, outages)
    return Part(Section("sensors", "Sensors", blocks), [watched, believable])


def _watched(coverage: Coverage, smoke_blind: int) -> Answer:
    question = "How much of the routes had working sensors?"
    if not coverage.routes:
        return Answer(question, "open", "No routes", "No route through a space was given.")
    share = f"{coverage.percent} %"
    routes = count_text(coverage.routes, "route")
    detail = f"Counted space by space. Watched throughout: {coverage.fully_watched:,} of {routes}."
    lacks = (
        (len(coverage.unmonitored), "no sensor"),
        (len(coverage.failed), "failed sensors"),
        (len(coverage.unheard), "sensors not yet heard"),
        (smoke_blind, "no smoke sensor"),
    )
    if not any(count for count, _ in lacks):
        return Answer(question, "pass", share, detail)
    said = names_text([f"{count_text(n, 'space')} had {lack}" for n, lack in lacks if n])
    detail += f" On the routes, {said}."
    concern = f"{100 - coverage.percent} % of the spaces along the routes had no working sensor"
    return Answer(
        question,
        "caution",
        share,
        detail,
        concern if coverage.percent < 100 else "smoke could go unseen on some routes",
    )


def _believable(
    series: Sequence[Series], flat: Sequence[Flat], failed: Collection[str], never: int, isolated: int
) -> Answer:
    question = "Did the sensors work throughout?"
    if not series:
        return Answer(question, "open", "No sensors", "The run had no sensor.", "there were no sensors")
    faults = [
        (count, word, f"{count_text(count, 'sensor')} {fault}")
        for count, word, fault in (
            (isolated, "No", "went into alarm while isolated"),
            (len(failed), "No", "failed or went out of service"),
            (never, "Not shown", "never reported"),
            (len(flat), "In doubt", "stayed flat beside a hazard"),
        )
        if count
    ]
    if not faults:
        detail = (
            f"Of {count_text(len(series), 'sensor')}, all were heard and none stayed flat beside a hazard."
        )
        return Answer(question, "pass", "None failed", detail)
    said = names_text([words for _, _, words in faults])
    return Answer(question, "caution", faults[0][1], f"Of {len(series):,}, {said}.", said)


def _assumed(record: Record) -> bool:
    if record.run.format == 1:  # It always invented a design fire's sensors, and only their ids say so.
        return record.run.kind == "simulated" and any(":modelled " in sensor.id for sensor in record.sensors)
    return record.run.sources.get("modelled sensors") == "assumed"


def _as_simulated(record: Record, watched: Answer, believable: Answer) -> tuple[Answer, Answer]:
    """A simulated sensor works because the scenario says so, which is no finding about a real one."""
    if _assumed(record):
        concern = "the simulator assumed the sensors"
        watched = Answer(watched.question, "open", "Assumed", _ASSUMED, concern)
    if believable.status == "pass":
        detail = "They were simulated, and the scenario failed none."
        believable = replace(believable, status="open", word="Simulated", detail=detail)
    return watched, believable


def _flat_blocks(record: Record, flat: Sequence[Flat], coverage: Coverage) -> list[Block]:
    rows = (
        (
            one.series.sensor.id,
            names_text(one.series.places, 3),
            f"{one.beside.kind} in {one.beside.space} from {record.clock.text(one.beside.time_s)}",
            f"{max(coverage.watched[place] for place in one.series.places):,}",
        )
        for one in flat
    )
    return [
        Heading("Sensors that stayed flat beside a hazard"),
        Paragraph(
            f"These moved by less than {FLAT_SHARE * 100:g} % of their threshold while their own space, or "
            f"one that opens into it, was a hazard for {FLAT_FOR_S} s or more. A shut door can explain that. "
            "So can a sensor that is stuck, covered or mapped to the wrong space, and the software would "
            "take that for clean air. Have them inspected."
        ),
        *table(
            {"Sensor": 2.4, "Where": 3, "Beside": 3.4, "Routes through it": 1.9},
            rows,
            "The view “readings” has every sensor's values.",
            (3,),
            most=30,
        ),
    ]


def _curve_blocks(
    record: Record, series: Sequence[Series], flat: Sequence[Flat], outages: Sequence[Outage]
) -> list[Block]:
    def urgency(one: Series) -> tuple[float, float]:
        """Those that reached their threshold, earliest first; then those that came nearest."""
        share = one.shares()
        return float(one.times[share >= 1].min(initial=np.inf)), -float(share.max())

    drawable = sorted((one for one in series if one.limit and np.isfinite(one.values).any()), key=urgency)
    if not drawable:
        return []
    flagged = {one.series.sensor.id for one in flat}
    suspect = [one for one in drawable if one.sensor.id in flagged]
    others = [one for one in drawable if one.sensor.id not in flagged]
    shown = others[: _MOST_CURVES - min(len(suspect), _MOST_FLAT_CURVES)]
    shown += suspect[: _MOST_CURVES - len(shown)]
    introduction = (
        "Sensors come in the order in which they reached their threshold, then by how near they came."
    )
    introduction += " The flat ones come last." * bool(suspect)
    if len(shown) < len(drawable):
        introduction += f" {len(shown)} of {len(drawable):,} are drawn; the view “readings” has them all."
    caption = (
        "Solid: the reading, broken where the sensor failed. Dashed: the threshold, with a dot where it was "
        "reached. Shaded: the space was closed. The scale stops at three times the threshold."
    )
    figures = [
        Figure(draw_curves(record, shown[first : first + _CURVES_A_FIGURE], flagged, outages), caption)
        for first in range(0, len(shown), _CURVES_A_FIGURE)
    ]
    return [Heading("Readings against their thresholds"), Paragraph(introduction), *figures]
