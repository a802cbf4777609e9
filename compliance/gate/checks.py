"""What the gate found."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Final, Literal

from safecore import Building

# A note is shown, but judges nothing.
Status = Literal["pass", "fail", "not assessable", "note"]
NAMES_IN_A_LINE: Final = 15


@dataclass(frozen=True, slots=True)
class GateCheck:
    group: str
    name: str
    status: Status
    summary: str
    details: Sequence[str] = ()
    data: Mapping[str, object] = field(default_factory=dict)  # The same facts, for programs.


@dataclass(frozen=True, slots=True)
class GateResult:
    subject: str
    checks: tuple[GateCheck, ...]
    strict: bool = False  # What is not assessable fails the gate.
    caveats: tuple[str, ...] = ()  # What the verdict does not cover, shown beside it.

    def fails(self, check: GateCheck) -> bool:
        return check.status == "fail" or (self.strict and check.status == "not assessable")

    @property
    def passed(self) -> bool:
        return any(check.status == "pass" for check in self.checks) and not any(map(self.fails, self.checks))

    @property
    def headline(self) -> str:
        counts = Counter(check.status for check in self.checks)
        words: dict[Status, str] = {"fail": "failed", "not assessable": "not assessable", "pass": "passed"}
        tally = ", ".join(f"{counts[status]:,} {word}" for status, word in words.items() if counts[status])
        verdict = f"Gate {'passed' if self.passed else 'failed'}. Checks: {tally or 'none'}."
        unsettled = dict.fromkeys(check.name for check in self.checks if check.status == "not assessable")
        doubts = [f"Not assessable: {'; '.join(unsettled)}."] if unsettled else []
        return " ".join([verdict, *doubts, *self.caveats])


class Labels:
    """Ids as people know them."""

    def __init__(self, *buildings: Building) -> None:
        spaces = [space for building in buildings for space in building.spaces]
        # A whole with no name of its own goes by that of a part.
        pairs = [(space.whole, space.name) for space in spaces] + [(space.id, space.name) for space in spaces]
        pairs += [(link.id, link.name) for building in buildings for link in building.links]
        self._names = {place: name for place, name in pairs if name not in ("", place)}

    def __call__(self, place: str) -> str:
        return f"{place} ({self._names[place]})" if place in self._names else place


def listed(names: Iterable[str], total: int) -> str:
    """The first of `total` names."""
    more = f" and {total - NAMES_IN_A_LINE:,} more" if total > NAMES_IN_A_LINE else ""
    return ", ".join(sorted(islice(names, NAMES_IN_A_LINE))) + more
