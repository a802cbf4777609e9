"""What a rule pack found. A value that the building file leaves open is a range, not a guess."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, inf
from typing import Final, Literal

Verdict = Literal["pass", "fail", "not assessable", "not applicable"]
WORST_FIRST: Final[tuple[Verdict, ...]] = ("fail", "not assessable", "pass")


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Where nothing was judged, nothing has passed."""
    return min(filter(WORST_FIRST.__contains__, verdicts), key=WORST_FIRST.index, default="not assessable")


@dataclass(frozen=True, slots=True)
class Range:
    low: float
    high: float  # Infinite where nothing bounds it.

    def __add__(self, other: "Range") -> "Range":
        return Range(self.low + other.low, self.high + other.high)

    def whole(self) -> "Range":
        """Rounded up, as people are."""
        return Range(*(end if end == inf else ceil(round(end, 6)) for end in (self.low, self.high)))

    def text(self, unit: tuple[str, str]) -> str:
        """With its unit, given as singular and plural."""
        low, high = (f"{round(value, 3):,.10g}" for value in (self.low, self.high))
        if self.high == inf:
            return f"{low} or more {unit[1]}" if self.low else "unknown"
        return f"{low if low == high else f'{low} to {high}'} {unit[high != '1']}"


UNKNOWN: Final = Range(0, inf)


def exactly(value: float) -> Range:
    return Range(value, value)


def spanning(values: Iterable[float]) -> Range:
    listed = list(values)
    return Range(min(listed), max(listed))


@dataclass(frozen=True, slots=True)
class Measurement:
    """One rule applied to one space, storey or link."""

    subject: str
    verdict: Verdict
    value: Range | None  # None where there is nothing to measure, such as travel with no way out.
    bound: Range | None  # None where the pack has no limit for the case.
    unit: tuple[str, str]
    at_most: bool
    note: str = ""  # The occupant load, or why it is not assessable.

    @property
    def measured(self) -> str:
        return self.value.text(self.unit) if self.value else "no way out"

    @property
    def limit(self) -> str:
        if self.bound is None or (self.bound.high == inf and not self.bound.low):
            return "unknown"
        bound = exactly(self.bound.low) if self.bound.high == inf else self.bound
        return f"{'at most' if self.at_most else 'at least'} {bound.text(self.unit)}"

    @property
    def margin(self) -> float:
        """How far it is on the safe side of the limit, at the least."""
        if self.value is None or self.bound is None:
            return inf if self.value else -inf
        return self.bound.low - self.value.high if self.at_most else self.value.low - self.bound.high


@dataclass(frozen=True, slots=True)
class RuleResult:
    id: str
    title: str
    clause: str
    source: str  # Where the pack's author got the limit.
    confirmed: bool  # Someone compared the limit with the regulation's own text.
    method: str  # How the value is measured.
    measurements: tuple[Measurement, ...]  # The worst first. It is empty if the rule applies to nothing.
    conditional: bool = False  # A sound building may have nothing that it applies to, such as a stair.

    @property
    def verdict(self) -> Verdict:
        if self.conditional and not self.measurements:
            return "not applicable"
        return worst(measurement.verdict for measurement in self.measurements)

    @property
    def governing(self) -> Measurement | None:
        """The one to show when there is room for only one."""
        return self.measurements[0] if self.measurements else None

    @property
    def tally(self) -> str:
        """Such as `2 fail, 40 pass`."""
        verdicts = [measurement.verdict for measurement in self.measurements]
        counts = (f"{verdicts.count(verdict):,} {verdict}" for verdict in WORST_FIRST if verdict in verdicts)
        return ", ".join(counts) or (
            "nothing that it applies to" if self.conditional else "nothing to measure"
        )


@dataclass(frozen=True, slots=True)
class PackResult:
    name: str
    title: str
    scope: str  # What the pack covers, and what was assumed of the building.
    rules: tuple[RuleResult, ...]
    left_out: tuple[str, ...] = ()  # Rules of the regulation that the pack does not check.

    @property
    def caveat(self) -> str:
        """What belongs beside its verdict."""
        said = [f"The pack {self.name} leaves out: {'; '.join(self.left_out)}."] if self.left_out else []
        if not all(rule.confirmed for rule in self.rules):
            said.append(f"Limits of the pack {self.name} are unconfirmed.")
        return " ".join(said)

    @property
    def verdict(self) -> Verdict:
        return worst(rule.verdict for rule in self.rules)
