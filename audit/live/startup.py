"""Beginning a run, or going on with the last, so that no hazard and no person is forgotten."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from audit.format.opening import About
from audit.live.handover import Handover
from audit.live.leftovers import Leftovers
from audit.live.memory import hazards_of
from audit.live.resume import FOLLOWS_CYCLE, Past, find_past
from audit.live.settings import Settings
from audit.live.spool import Spool
from audit.read.runs import FOLLOWS
from audit.write.journal import Journal
from safecore import InputError, compile_site


@dataclass(frozen=True, slots=True)
class Beginning:
    journal: Journal
    handover: Handover
    past: Past
    leftovers: Leftovers
    resumed: bool = False

    @property
    def same_clock_as(self) -> str | None:
        """The last run, if its times are still good."""
        last = self.past.memories[-1] if self.past.memories else None
        return last.run if last and last.origin == self.handover.origin else None

    @property
    def former_names(self) -> frozenset[str]:
        """Each person and space that the service may have given guidance for before it started."""
        memories = () if self.resumed else self.past.memories
        return frozenset(
            name for m in memories for name in (*m.people, *(space.id for space in m.building.spaces))
        )

    @property
    def stopped_ms(self) -> int | None:
        """When the service last ran, on this run's clock."""
        origin, millisecond = self.handover.origin, timedelta(milliseconds=1)
        ends = (
            m.time_ms + (m.origin - origin) // millisecond
            for m in self.past.memories
            if m.time_ms is not None
        )
        return max(ends, default=None)


def begin(settings: Settings, spool: Spool) -> Beginning:
    past, site, now = find_past(settings, spool), compile_site(settings.building), datetime.now(UTC)
    sources = {**settings.described(), "settings": settings.digest()}
    if settings.drill:
        journal = Journal(site, settings.policy, About("live", None, sources, drill=True), settings.words)
        return Beginning(journal, Handover(settings, site, now), Past(), Leftovers())
    last = past.memories[-1] if past.memories else None
    # One clock serves through every change, so that an incident reads as one.
    handover = Handover(settings, site, last.origin if last and not settings.new_run else now)
    if last and not settings.new_run:
        if last.sources.get("settings") != sources["settings"]:
            past.news.append(
                f"the building, policy, map, occupants, words or software have changed since run {last.run}"
            )
        elif restored := _restore(past):
            for fuller in past.memories[:-1]:
                if fuller.last_cycle > last.last_cycle:
                    handover.take(fuller, besides=hazards_of(restored.state))
            past.news += [
                f"the {part} is now {source}"
                for part, source in settings.sources.items()
                if source != last.sources.get(part)
            ]
            carried = last.leftovers.carried + handover.leftovers().carried
            return Beginning(restored, handover, past, replace(last.leftovers, carried=carried), resumed=True)
    for memory in past.memories:
        handover.take(memory)
    if last:
        sources |= {
            FOLLOWS: last.run,
            FOLLOWS_CYCLE: str(last.last_cycle),
        } | handover.leftovers().to_sources()
    journal = Journal(site, settings.policy, About("live", handover.origin, sources), settings.words)
    return Beginning(journal, handover, past, handover.leftovers())


def _restore(past: Past) -> Journal | None:
    last = past.memories[-1]
    if not past.entries or last.time_ms is None or any(memory.run != last.run for memory in past.memories):
        return None
    try:
        return Journal.restore(past.entries)
    except InputError as error:
        past.news.append(f"the last run cannot be restored: {error}")
        return None
