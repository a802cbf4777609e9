"""The files of a run on a log, all read and checked before anything is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from audit.database import Db
from audit.format.opening import describe_file
from audit.write.recorder import Recorder
from audit.write.schedule import Schedule
from buildings import LogStream, load_building, load_occupants, load_policy
from buildings.instructions import Words, load_words
from buildings.loading import IFC_SUFFIXES
from buildings.progress import Progress, quiet
from safecore import Building, Policy, untracked_positions


@dataclass(frozen=True, slots=True)
class LogRun:
    building: Building
    policy: Policy
    words: Words
    schedule: Schedule
    origin: datetime | None
    sources: dict[str, str]
    notes: tuple[str, ...]  # What the logs hold that was not read.

    def recorder(self, db: Db, sign: bool = True) -> Recorder:
        return Recorder(
            db,
            self.building,
            self.policy,
            origin=self.origin,
            sources=self.sources,
            sign=sign,
            words=self.words,
        )


def load_run(
    building_path: Path,
    log_paths: Sequence[Path],
    map_path: Path | None = None,
    occupants_path: Path | None = None,
    policy_name: str | None = None,
    *,
    words_path: Path | None = None,
    zone: tzinfo | None = None,
    progress: Progress = quiet,
) -> LogRun:
    """Without occupants, each space that people use is planned for from the first reading on."""
    building = load_building(building_path)
    policy = load_policy(policy_name, building)
    words = load_words(words_path)
    log = LogStream(log_paths, building, map_path, zone, progress)
    if occupants_path:
        positions = load_occupants(occupants_path, building, log.clock)
    else:
        positions = untracked_positions(building, log.clock.start_ms)
    files = {
        "building": building_path,
        **{
            f"sensors {number}" if number > 1 else "sensors": path for number, path in enumerate(log_paths, 1)
        },
        "map": map_path,
        "occupants": occupants_path,
        "words": words_path,
    }
    if policy_name not in (None, "default", "paper"):
        files["policy"] = Path(policy_name or "")
    if building_path.suffix.lower() in IFC_SUFFIXES:
        from buildings.ifc.overrides import find_beside  # Slow to import, and loaded already if needed.

        files["overrides"] = find_beside(building_path)
    sources = {role: describe_file(path) for role, path in files.items() if path}
    if log.notes:
        sources["not read"] = "; ".join(log.notes)
    origin = log.clock.origin
    if origin and origin.tzinfo and zone:
        origin = origin.astimezone(zone)  # The record keeps the zone's name.
    schedule = Schedule.of_stream(policy, log, positions)
    return LogRun(building, policy, words, schedule, origin, sources, log.notes)
