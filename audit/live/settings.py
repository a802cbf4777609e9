"""What a live service is given."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from audit.database import Db, locate
from audit.format.entry import sha256_of
from audit.format.opening import software
from audit.integrity.keys import home
from buildings import building_to_document, policy_to_document
from buildings.instructions import Words
from buildings.logs.sensor_map import MapEntry
from safecore import DEFAULT_POLICY, Building, Policy, Position, Sensor


@dataclass(frozen=True, slots=True)
class Settings:
    building: Building
    db: Db
    policy: Policy = DEFAULT_POLICY
    sensor_map: Mapping[str, MapEntry] = field(default_factory=dict)
    positions: tuple[Position, ...] | None = None  # By time. With None, each space is planned for.
    sources: Mapping[str, str] = field(default_factory=dict)
    spool: Path | None = None
    drill: bool = False
    new_run: bool = False
    words: Words | None = None

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        return tuple(self.sensor_map[name].sensor for name in sorted(self.sensor_map))

    def described(self) -> dict[str, str]:
        """A run's sources. A map that came from no file still tells whether it has changed."""
        own_map = {"map": f"sha256:{sha256_of(self.sensors)}"} if self.sensor_map else {}
        return {**own_map, **self.sources}

    def spool_folder(self, building: str | None = None) -> Path:
        """One for each record and building's name, and another for their drills."""
        owner = f"{locate(self.db).address}\0{self.building.name if building is None else building}"
        name = hashlib.sha256(owner.encode(errors="backslashreplace")).hexdigest()[:16]
        return Path(self.spool or home() / "spool") / (name + ("-drill" if self.drill else ""))

    def digest(self) -> str:
        """Of all that must stay the same for a run to go on and still replay."""
        documents = (building_to_document(self.building), policy_to_document(self.policy))
        return sha256_of(
            [software(), *documents, self.sensors, self.positions, self.words and dict(self.words.templates)]
        )
