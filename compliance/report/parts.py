"""What each part of a report hands in: its section, and its answers for page one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Final

from audit import Record
from compliance.document import Block, Cell, Paragraph, Section, Status, Table

MOST_ROWS: Final = 60


@dataclass(frozen=True, slots=True)
class Answer:
    """One line of page one. It gives counts and no names, so that the page cannot overflow."""

    question: str
    status: Status
    word: str
    detail: str
    concern: str = ""  # For the verdict, unless it passed: a few words on what is the matter.


@dataclass(frozen=True, slots=True)
class Part:
    section: Section
    answers: Sequence[Answer] = ()


def table(
    columns: dict[str, float],
    rows: Iterable[Sequence[Cell]],
    rest: str,
    numeric: Sequence[int] = (),
    most: int = MOST_ROWS,
) -> list[Block]:
    """A table with its columns' widths. A long one is cut, and says so; `rest` is where to get it all."""
    rows = iter(rows)
    shown = list(islice(rows, most))
    blocks: list[Block] = [Table(list(columns), shown, list(columns.values()), numeric)] if shown else []
    if left := sum(1 for _ in rows):
        blocks.append(Paragraph(f"The first {most} of {most + left:,} are shown. {rest}", small=True))
    return blocks


def span_text(record: Record, from_s: float, until_s: float | None) -> str:
    when = record.clock.text
    return f"{when(from_s)} to {'the end' if until_s is None else when(until_s)}"
