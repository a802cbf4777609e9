"""What was noticed before places closed: detections, and the threats that were forecast."""

from audit import Record
from audit.read.rows import ThreatRow
from audit.read.wording import names_text, reading_text, threat_text
from compliance.document import Block, Heading, Mark, Paragraph, Section
from compliance.report.parts import Part, table


def foresight_part(record: Record) -> Part:
    when, detections = record.clock.text, record.detections()
    blocks: list[Block] = [
        Paragraph(
            "A detection is a sensor reaching a detector's own, low threshold. It raises the alarm and "
            "closes nothing. A threat is an open place that is expected to close. It changes only the "
            "choice among safe routes, and the forecast is not proved."
        )
    ]
    if detections:
        rows = (
            (
                when(row.time_s),
                names_text([*map(record.label, row.spaces)], 3),
                reading_text(row, when),
                Mark("caution", "No: isolated") if row.isolated else "Yes",
            )
            for row in sorted(detections, key=lambda row: not row.isolated)
        )
        columns = {"Time": 1.1, "Where": 2.6, "Reading": 5, "Acted on": 1.7}
        blocks += [
            Heading("Detections"),
            *table(columns, rows, "The view “detections” has them all.", most=20),
        ]
    first: dict[str, ThreatRow] = {}
    hazards = record.hazards()
    # A threat spreads to every room nearby, which would bury the ones that mattered.
    closed_places = {hazard.space for hazard in hazards}
    for threat in record.threats():
        if threat.sensor or threat.space in closed_places:
            first.setdefault(threat.space, threat)
    if first:

        def closed(threat: ThreatRow) -> str:
            later = (h.time_s for h in hazards if h.space == threat.space and h.time_s >= threat.time_s)
            return next(map(when, later), "Never")

        forecasts = ((when(t.time_s), threat_text(t, record.label, when), closed(t)) for t in first.values())
        columns = {"Time": 1.1, "First forecast": 8, "Closed at": 1.3}
        blocks += [
            Heading("Threats"),
            Paragraph("These rested on a reading in the place itself, or were to places that closed."),
            *table(columns, forecasts, "The view “threats” has them all.", most=20),
        ]
    if not detections and not first:
        looked = record.run.format > 1 and record.policy.foresight
        blocks.append(
            Paragraph("There were none." if looked else "This run's method or policy records neither.")
        )
    return Part(Section("foresight", "Detections and threats", blocks))
