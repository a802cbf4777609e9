"""What a run starts with: its building, its policy, and where they and the software came from."""

import getpass
import hashlib
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Literal, get_args

import orjson

import safecore
from audit.format.entry import Row, Rows
from audit.format.outputs import json_text
from buildings import building_from_document, building_to_document, policy_from_document, policy_to_document
from safecore import Building, InputError, Policy

RunKind = Literal["log", "live", "simulated"]


@dataclass(frozen=True, slots=True)
class About:
    """What the record says of a run, besides its building and policy."""

    kind: RunKind = "log"
    origin: datetime | None = None  # The wall time of 0 on the run's clock.
    sources: Mapping[str, str] = field(default_factory=dict)  # Such as each input file, or a seed.
    drill: bool = False

    def __post_init__(self) -> None:
        if self.kind not in get_args(RunKind):
            raise InputError(f"a run's kind is one of {', '.join(get_args(RunKind))}, not {self.kind!r}")


def wall_time() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def describe_file(path: Path) -> str:
    """A file's name and SHA-256, for `About.sources`."""
    name = path.name.encode(errors="backslashreplace").decode()
    if not path.is_file():  # A pipe cannot be read twice.
        return name
    with path.open("rb") as file:
        return f"{name} sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


@cache
def software() -> str:
    """The release, and a digest of the source of the core that decides."""
    folder = Path(safecore.__file__).parent
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*.py")):
        digest.update(path.relative_to(folder).as_posix().encode() + b"\0" + path.read_bytes() + b"\0")
    return f"safecore {metadata.version('safecore')} (core {digest.hexdigest()[:16]})"


def _account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under an id that has no name.
        return ""


def opening_rows(building: Building, policy: Policy, about: About) -> dict[str, list[Row]]:
    places: list[Row] = [
        *((s.id, s.name, "space", s.kind, s.whole, s.floor, None, None, None, 0) for s in building.spaces),
        *(
            (k.id, k.name, "link", k.kind, k.id, None, k.source, k.target, k.width_mm, +k.is_exit)
            for k in building.links
        ),
    ]
    for name, *_ in places:
        if "\0" in name:
            raise InputError(f"the id {name!r} holds a NUL character, which a database cannot store")
    origin = about.origin.isoformat() if about.origin else None
    run = (about.kind, +about.drill, wall_time(), origin, building.name, policy.name, software(), _account())
    return {
        "sc_runs": [(*run, json_text(dict(about.sources)))],
        "sc_documents": [
            ("building", json_text(building_to_document(building))),
            ("policy", json_text(policy_to_document(policy))),
        ],
        "sc_places": places,
        "sc_thresholds": [
            (place, *astuple(thresholds)[:4], +thresholds.raised, thresholds.reason)
            for place, thresholds in ((None, policy.thresholds), *policy.place_thresholds)
        ],
    }


def opened_with(rows: Rows) -> tuple[Building, Policy]:
    """The building and policy in the rows of a cycle 0."""
    documents = {name: orjson.loads(text) for name, text in rows["sc_documents"]}
    return building_from_document(documents["building"]), policy_from_document(documents["policy"])
