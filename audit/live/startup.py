"""Beginning a run, or going on with the last, so that no hazard is forgotten."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import orjson

from audit.database import Db, locate
from audit.format.entry import sha256_of
from audit.format.opening import About, software
from audit.integrity.keys import home
from audit.live.resume import FOLLOWS, Past, find_past, hazards_of
from audit.live.spool import Spool
from audit.write.journal import Journal
from buildings import building_to_document, policy_to_document
from safecore import DEFAULT_POLICY, Action, Building, Policy, Position, Sensor


@dataclass(frozen=True, slots=True)
class Settings:
    building: Building
    db: Db
    policy: Policy = DEFAULT_POLICY
    sensors: tuple[Sensor, ...] = ()  # The map.
    positions: tuple[Position, ...] | None = None  # By time. With None, each space is planned for.
    sources: Mapping[str, str] = field(default_factory=dict)
    spool: Path | None = None
    drill: bool = False
    new_run: bool = False

    def spool_folder(self) -> Path:
        """One for each record and building, and another for their drills."""
        owner = f"{locate(self.db).address}\0{self.building.name}".encode(errors="backslashreplace")
        name = hashlib.sha256(owner).hexdigest()[:16] + ("-drill" if self.drill else "")
        return (self.spool or home() / "spool") / name

    def digest(self) -> str:
        """Of all that must stay the same for a run to go on and still replay."""
        documents = (building_to_document(self.building), policy_to_document(self.policy))
        return sha256_of([software(), *documents, self.sensors, self.positions])


@dataclass(frozen=True, slots=True)
class Beginning:
    journal: Journal
    origin: datetime | None
    resumed: bool
    follows: str | None = None
    carried: tuple[Action, ...] = ()  # They keep out of use the places whose hazards cannot be restored.
    news: tuple[str, ...] = ()


def begin(settings: Settings, spool: Spool) -> Beginning:
    past = find_past(settings.db, spool, None if settings.drill else settings.building.name)
    about = {**settings.sources, "settings": settings.digest()}
    if settings.drill:
        journal = Journal(settings.building, settings.policy, About("live", None, about, drill=True))
        return Beginning(journal, None, resumed=False)
    if past.journal and not settings.new_run:
        ((_, _, _, origin, *_, sources),) = past.journal.opening.rows["sc_runs"]
        if orjson.loads(sources).get("settings") == about["settings"]:
            carried = _carry(past, past.journal)
            return Beginning(
                past.journal, datetime.fromisoformat(origin), True, None, carried, tuple(past.news)
            )
        past.news.append(
            f"the building, policy, map, occupants or software have changed since run {past.run}"
        )
    origin = datetime.now(UTC)
    about |= {FOLLOWS: past.run} if past.run else {}
    journal = Journal(settings.building, settings.policy, About("live", origin, about))
    return Beginning(journal, origin, False, past.run, _carry(past, journal), tuple(past.news))


def _carry(past: Past, journal: Journal) -> tuple[Action, ...]:
    lost = sorted(past.hazards - hazards_of(journal.state))
    reasons = {place: f"it had the hazard {kind!r} when the service last ran" for place, kind in lost}
    actions = [
        Action(0, "close", place, "safecore", reason)
        for place, reason in reasons.items()
        if place in journal.state.site.places
    ]
    if actions and any(kind in ("fire", "smoke") for _, kind in lost):
        actions.append(
            Action(0, "start", "", "safecore", "there was fire or smoke when the service last ran")
        )
    return tuple(actions)
