"""The files of a run on a log, all read and checked before anything is written."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from audit.database import Db
from audit.format.opening import describe_file
from audit.write.recorder import Recorder
from audit.write.schedule import Schedule
from buildings import load_building, load_log, load_occupants, load_policy
from buildings.loading import IFC_SUFFIXES
from safecore import Building, Policy, untracked_positions


@dataclass(frozen=True, slots=True)
class LogRun:
    building: Building
    policy: Policy
    schedule: Schedule
    origin: datetime | None
    sources: dict[str, str]

    def recorder(self, db: Db, sign: bool = True) -> Recorder:
        return Recorder(db, self.building, self.policy, origin=self.origin, sources=self.sources, sign=sign)


def load_run(
    building_path: Path,
    log_path: Path,
    map_path: Path | None = None,
    occupants_path: Path | None = None,
    policy_name: str | None = None,
) -> LogRun:
    """Without occupants, each space that people use is planned for from the first reading on."""
    building = load_building(building_path)
    policy = load_policy(policy_name, building)
    log = load_log(log_path, building, map_path)
    first_ms = log.readings[0].time_ms
    if occupants_path:
        positions = load_occupants(occupants_path, building)
        # A log may begin before its 0 s. People listed with no time are there from its start.
        if first_ms < 0 and not any(position.time_ms for position in positions):
            positions = tuple(replace(position, time_ms=first_ms) for position in positions)
    else:
        positions = untracked_positions(building, first_ms)
    files = {"building": building_path, "sensors": log_path, "map": map_path, "occupants": occupants_path}
    if policy_name not in (None, "default", "paper"):
        files["policy"] = Path(policy_name or "")
    if building_path.suffix.lower() in IFC_SUFFIXES:
        from buildings.ifc.overrides import find_beside  # Slow to import, and loaded already if needed.

        files["overrides"] = find_beside(building_path)
    sources = {role: describe_file(path) for role, path in files.items() if path}
    return LogRun(
        building, policy, Schedule(policy, log.readings, positions, log.sensors), log.origin, sources
    )
