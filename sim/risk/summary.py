"""What many fires say together. Every chance is conditional on a fire that grows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt
from statistics import fmean, stdev
from typing import Final

import numpy as np
from scipy.special import betaincinv, stdtrit

from sim.studies.runs import Row

CONFIDENCE: Final = 0.95
PERCENTILES: Final = (5, 50, 95, 99)
LAST_OUT_PERCENTILES: Final = (50, 95)
MARGIN_PERCENTILES: Final = (1, 5, 50, 95)
_WORST_NAMED: Final = 5


@dataclass(frozen=True, slots=True)
class Risk:
    name: str
    fires: int
    harmful: int  # The fires in which anyone was harmed.
    chance: float
    low: float  # The ends of its confidence interval.
    high: float
    mean_harmed: float
    mean_incapacitated: float
    rset_s: dict[int, float | None]  # By percentile. None: not everyone got out.
    last_out_s: dict[int, float | None]  # The same, of those who did get out.
    margin_s: dict[int, float | None]  # The least of any space. None: no space in use became untenable.
    f_n: tuple[tuple[int, float], ...]  # The chance that N or more are harmed, at each N that occurred.
    f_n_incapacitated: tuple[tuple[int, float], ...]
    worst_seeds: tuple[int, ...]
    unsafe_routes: int
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Difference:
    """The mean of paired differences, and its confidence interval."""

    mean: float
    low: float | None
    high: float | None


def interval(events: int, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's exact interval.

    >>> [round(end, 4) for end in interval(0, 100)]
    [0.0, 0.0362]
    """
    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(events, trials - events + 1, tail) if events else 0
    high = betaincinv(events + 1, trials - events, 1 - tail) if events < trials else 1
    return float(low), float(high)


def _percentiles(values: Sequence[float | None], wanted: Sequence[int]) -> dict[int, float | None]:
    """None ranks above any number. Each percentile is a value that occurred."""
    found = np.percentile([inf if each is None else each for each in values], wanted, method="inverted_cdf")
    return {
        rank: None if at == inf else round(at, 1) for rank, at in zip(wanted, found.tolist(), strict=True)
    }


def _f_n(counts: Sequence[int]) -> tuple[tuple[int, float], ...]:
    ordered = np.sort(counts)
    sizes = np.unique(ordered[ordered > 0])
    chances = (len(ordered) - ordered.searchsorted(sizes)) / len(ordered)
    return tuple(zip(sizes.tolist(), chances.tolist(), strict=True))


def summarise(name: str, rows: Sequence[Row]) -> Risk:
    harmed, down = [row["harmed"] for row in rows], [row["incapacitated"] for row in rows]
    harmful = sorted((row for row in rows if row["harmed"]), key=lambda row: -row["harmed"])
    low, high = interval(len(harmful), len(rows))
    notes = Counter(note for row in rows for note in row["notes"])
    return Risk(
        name=name,
        fires=len(rows),
        harmful=len(harmful),
        chance=len(harmful) / len(rows),
        low=low,
        high=high,
        mean_harmed=fmean(harmed),
        mean_incapacitated=fmean(down),
        rset_s=_percentiles([row["rset_s"] for row in rows], PERCENTILES),
        last_out_s=_percentiles([row["last_out_s"] for row in rows], LAST_OUT_PERCENTILES),
        margin_s=_percentiles([row["margin_s"] for row in rows], MARGIN_PERCENTILES),
        f_n=_f_n(harmed),
        f_n_incapacitated=_f_n(down),
        worst_seeds=tuple(row["seed"] for row in harmful[:_WORST_NAMED]),
        unsafe_routes=sum(row["unsafe_routes"] for row in rows),
        notes=tuple(
            note if times == len(rows) else f"In {times:,} of {len(rows):,} fires: {note}"
            for note, times in notes.most_common()
        ),
    )


def change_in_harm(before: Sequence[Row], after: Sequence[Row]) -> Difference:
    """How many more are harmed in a fire, on the same fires, with Student's interval."""
    changes = [new["harmed"] - old["harmed"] for old, new in zip(before, after, strict=True)]
    mean = fmean(changes)
    if len(changes) < 2:
        return Difference(mean, None, None)
    reach = float(stdtrit(len(changes) - 1, (1 + CONFIDENCE) / 2)) * stdev(changes) / sqrt(len(changes))
    return Difference(mean, mean - reach, mean + reach)
