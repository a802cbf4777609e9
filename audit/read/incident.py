"""One incident across restarts: a live run, and those that it took over from."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Self, TypeVar

from audit.database import Db
from audit.read.record import Record, open_record
from audit.read.runs import FOLLOWS, runs_in
from audit.read.times import shifted

T = TypeVar("T")


class Incident:
    """Runs that follow one another, oldest first. Its answers are on the clock of the latest."""

    def __init__(self, records: list[Record]) -> None:
        self.records = records
        self.latest = records[-1]
        first_s = records[0].clock.first_s + self.shift_s(records[0])
        self.clock = replace(self.latest.clock, first_s=first_s)
        for record in records:  # So that every run gives its dates if the incident has several.
            shift_s = self.shift_s(record)
            record.clock = replace(
                record.clock, first_s=first_s - shift_s, last_s=self.clock.last_s - shift_s
            )

    def shift_s(self, record: Record) -> float:
        """What to add to a run's times."""
        own, latest = record.clock.origin, self.latest.clock.origin
        return round(own.timestamp() - latest.timestamp(), 3) if own and latest else 0

    def began_s(self, record: Record) -> float:
        return record.first_s + self.shift_s(record)

    def record_at(self, time_s: float | None) -> tuple[Record, float | None]:
        """The run that was guiding at a time, and that time on its own clock."""
        if time_s is None:
            return self.latest, None
        record = next((r for r in reversed(self.records) if self.began_s(r) <= time_s), self.records[0])
        return record, round(time_s - self.shift_s(record), 3)

    def record_of(self, occupant: str, time_s: float | None) -> tuple[Record, float | None]:
        """As `record_at`, but an earlier run if only that had guided the occupant."""
        query = "SELECT 1 FROM sc_decisions WHERE occupant = ? AND run = ? AND cycle <= ? LIMIT 1"
        then, own_s = self.record_at(time_s)
        for record in reversed(self.records[: self.records.index(then) + 1]):
            last_cycle = record.cycle_at(own_s if record is then else None)
            if record.source.rows(query, occupant, record.run.run, last_cycle):
                return record, None if time_s is None else round(time_s - self.shift_s(record), 3)
        then.decision_at(occupant)  # It refuses a name that it does not know.
        return then, own_s

    def gather(self, question: Callable[[Record], Iterable[T]]) -> Iterator[tuple[Record, T]]:
        """Each run's answer in turn."""
        for record in self.records:
            for row in question(record):
                yield record, shifted(row, self.shift_s(record))

    def spells(
        self,
        question: Callable[[Record], Iterable[T]],
        subject: Callable[[T], Hashable],
        end: str = "until_s",
        join: Callable[[T, T], T] | None = None,
    ) -> list[tuple[Record, T]]:
        """Answers with a `time_s` and an `end`. A spell that the next run begins with is one spell.

        `join` makes that one; by default it is the earlier, with the later's end.
        """
        found: list[tuple[Record, Any]] = []
        lasting: dict[Hashable, int] = {}
        for record in self.records:
            before, lasting, began_s = lasting, {}, self.began_s(record)
            for row in question(record):
                spell: Any = shifted(row, self.shift_s(record))
                at = before.pop(subject(spell), None) if spell.time_s <= began_s else None
                if at is None:
                    at = len(found)
                    found.append((record, spell))
                elif join:
                    found[at] = record, join(found[at][1], spell)
                else:
                    found[at] = found[at][0], replace(found[at][1], **{end: getattr(spell, end)})
                if getattr(spell, end) is None:
                    lasting[subject(spell)] = at
            for at in before.values():
                found[at] = found[at][0], replace(found[at][1], **{end: began_s})
        return found

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.latest.close()


def open_incident(db: Db, run: str | int | None = None, zone: str | None = None) -> Incident:
    """A run, as `open_record` finds it. With no `run`, also every run that the latest took over from."""
    records = [open_record(db, run, zone)]
    source = records[0].source
    try:
        others = {other.run: other for other in runs_in(source)} if run is None else {}
        others.pop(records[0].run.run, None)
        while earlier := others.pop(records[0].run.sources.get(FOLLOWS, ""), None):
            records.insert(0, Record(source, earlier, zone))
        return Incident(records)
    except BaseException:
        source.close()
        raise
