"""What a live service could not hear or could not use."""

from collections import Counter
from typing import Final

from audit import Record
from audit.read.rows import NoteRow
from audit.read.wording import count_text, names_text, time_text
from buildings.drawing.svg import shortened
from compliance.document import Block, Box, Heading, Paragraph, Section
from compliance.report.parts import Answer, Part, span_text, table

QUESTION: Final = "Was every message heard and used?"
_NOT_AS_SENT: Final = {
    "malformed": "Could not be read",
    "unknown": "Named nothing known",
    "oversized": "Too large",
    "flood": "Too many at once",
    "refused": "Refused",
    "future": "Dated in the future",
    "late": "Late",
    "duplicate": "Repeated",
}
_OF_THE_SERVICE: Final = ("outage", "unplaced", "gap", "resumed", "service")


def messages_part(record: Record) -> Part:
    outages, notes = record.outages(), list(record.notes())
    unplaced = [note for note in notes if note.kind == "unplaced"]
    rejected = [note for note in notes if note.kind not in _OF_THE_SERVICE]
    # A repeated message was used the first time.
    lost = sum(note.count for note in rejected if note.kind != "duplicate")
    down_s = sum(_length_s(outage) for outage in outages)
    troubles = [
        words
        for words, holds in (
            (f"{count_text(len(outages), 'outage')} lasted {time_text(down_s)}", outages),
            (f"{count_text(lost, 'message was', 'messages were')} not used as sent", lost),
            (f"{count_text(len(unplaced), 'hazard or person', 'hazards or people')} had no place", unplaced),
        )
        if holds
    ]
    answer = Answer(QUESTION, "pass", "Yes", "No outage or rejected message was recorded.")
    if troubles:
        answer = Answer(QUESTION, "caution", "No", f"{names_text(troubles)}.", names_text(troubles))
    blocks: list[Block] = [
        Paragraph(
            f"{answer.detail} A message that never reached the service leaves no trace, unless it was down."
        )
    ]
    if unplaced:
        title = "The building was changed, and has no place for all that the previous run knew."
        blocks.append(Box("caution", title, "\n".join(note.detail for note in unplaced[:20])))
    if outages:
        rows = (
            (span_text(record, o.time_s or 0, o.until_s), time_text(_length_s(o)), o.detail) for o in outages
        )
        blocks += [
            Heading("Outages"),
            Paragraph(
                "No reading was heard and no advice was issued. A fire may have begun at any time in one."
            ),
            *table(
                {"When": 2.6, "Length": 1.2, "Cause": 5}, rows, "The view “notes” has them all.", (1,), 30
            ),
        ]
    if rejected:
        blocks += _rejections(record, rejected)
    return Part(Section("messages", "Outages and rejected messages", blocks), [answer])


def _length_s(outage: NoteRow) -> float:
    return (outage.until_s or 0) - (outage.time_s or 0)


def _rejections(record: Record, notes: list[NoteRow]) -> list[Block]:
    counts: Counter[str] = Counter()
    for note in notes:
        counts[_NOT_AS_SENT.get(note.kind, note.kind)] += note.count
    rows = (
        (
            "" if note.time_s is None else record.clock.text(note.time_s),
            _NOT_AS_SENT.get(note.kind, note.kind),
            f"{note.count:,}",
            shortened(note.detail, 240),
            shortened(note.message, 120),
        )
        for note in sorted(notes, key=lambda note: note.kind == "duplicate")
    )
    columns = {"Time": 1.2, "Why": 1.7, "Count": 0.8, "What was done": 4, "Message": 3}
    return [
        Heading("Messages that were not used as sent"),
        Paragraph(" ".join(f"{why}: {count:,}." for why, count in counts.most_common())),
        *table(columns, rows, "The view “notes” has them all.", (2,), 30),
    ]
