"""What a run starts with: its building, its policy, and where they and the software came from."""

import getpass
import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import get_args

import orjson

import safecore
from audit.format.entry import Entry, Row, json_text
from audit.format.stored import RunKind as RunKind
from audit.format.stored import StoredDocument, StoredPlace, StoredRun, StoredThresholds
from buildings import building_from_document, building_to_document, policy_from_document, policy_to_document
from buildings.instructions import Words, load_words
from safecore import Building, InputError, Policy
from safecore.model import parameters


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


def _zone_of(origin: datetime | None) -> str | None:
    """The name of the zone that a run's local times are in. UTC tells nothing, so the machine's stands in."""
    if origin is None or origin.tzinfo is None:
        return None
    name: str = getattr(origin.tzinfo, "key", "")
    if origin.utcoffset() or "/" in name.removeprefix("Etc/"):
        return name or None
    own = os.environ.get("TZ") or str(Path("/etc/localtime").resolve())
    return own.removeprefix(":").rpartition("zoneinfo/")[2]


def opening_rows(
    building: Building, policy: Policy, about: About, words: Words, format_number: int
) -> dict[str, Sequence[Row]]:
    places = [
        *(
            StoredPlace(s.id, s.name, "space", s.kind, s.whole, s.floor, None, None, None, 0)
            for s in building.spaces
        ),
        *(
            StoredPlace(k.id, k.name, "link", k.kind, k.id, None, k.source, k.target, k.width_mm, +k.is_exit)
            for k in building.links
        ),
    ]
    for place in places:
        if "\0" in place.id:
            raise InputError(f"the id {place.id!r} holds a NUL character, which a database cannot store")
    run = StoredRun(
        kind=about.kind,
        drill=+about.drill,
        started=wall_time(),
        origin=about.origin.isoformat() if about.origin else None,
        building=building.name,
        policy=policy.name,
        software=software(),
        account=_account(),
        sources=json_text(dict(about.sources)),
        format=format_number,
        method=parameters.METHOD,
        zone=_zone_of(about.origin),
    )
    return {
        "sc_runs": [run],
        "sc_documents": [
            StoredDocument("building", json_text(building_to_document(building))),
            StoredDocument("policy", json_text(policy_to_document(policy))),
            StoredDocument("words", json_text(dict(words.templates))),
        ],
        "sc_places": places,
        "sc_thresholds": [
            StoredThresholds(place, t.fire_on, t.fire_off, t.smoke_on, t.smoke_off, +t.raised, t.reason)
            for place, t in ((None, policy.thresholds), *policy.place_thresholds)
        ],
    }


def opened_with(opening: Entry) -> tuple[Building, Policy, Words]:
    """The building, the policy and the templates of instructions in a run's cycle 0."""
    documents = {row.name: orjson.loads(row.document) for row in opening.of(StoredDocument)}
    words = Words({**load_words().templates, **documents.get("words", {})})
    return building_from_document(documents["building"]), policy_from_document(documents["policy"]), words
