"""Whether a message is fresh, judged by its sender's own time.

A gateway's clock may count from any instant, so its times are never compared with ours. What is compared
is how far each clock has moved since the last fresh message from the same source.
"""

from collections.abc import Callable, Mapping
from typing import Final, Literal, NamedTuple

from audit.live import limits

Verdict = tuple[Literal["duplicate", "late", "future"], str]

_DRIFT: Final = 1_000  # A gateway's clock may lose one part in this many.
_MOST_SOURCES: Final = 4 * limits.OCCUPANTS


class Mark(NamedTuple):
    """A source's last fresh message."""

    gateway_ms: int
    arrival_ms: int
    lag_ms: int = 0  # How much longer it was on its way than the quickest before it.
    content: str = ""

    def lag_of(self, gateway_ms: int, arrival_ms: int) -> int:
        waited_ms = arrival_ms - self.arrival_ms
        return self.lag_ms + waited_ms - waited_ms // _DRIFT - (gateway_ms - self.gateway_ms)


class Timing:
    """A source is a sensor, an occupant or the target of an action."""

    def __init__(self, marks: Mapping[str, Mark] | None = None) -> None:
        self.marks = dict(marks or {})
        self._latest: Mark | None = None  # Of any source. A new one is held against it.
        self._shifted: dict[str, Mark] = {}  # Where each clock that is out of line began to keep pace.

    def judge(
        self,
        source: str,
        gateway_ms: int,
        arrival_ms: int,
        content: str,
        ordered: bool = True,
        alone: bool = False,
        may_shift: Callable[[], bool] = lambda: True,
    ) -> Verdict | None:
        """None if it is fresh.

        With `ordered`, messages of one instant count in the order they came. A clock that is `alone` is
        never held against another source's. If `may_shift`, a clock that was reset is believed again once
        it has kept pace with ours for a while.
        """
        own = self.marks.get(source)
        mark = own or (None if alone else self._latest)
        lag_ms = mark.lag_of(gateway_ms, arrival_ms) if mark else 0
        verdict: Verdict | None = None
        if own and gateway_ms == own.gateway_ms and content == own.content:
            return "duplicate", "it repeats the message before it"
        if own and gateway_ms < own.gateway_ms + (not ordered):
            verdict = "late", "its time is not after that of the last from its source"
        elif lag_ms > limits.LATE_MS:
            verdict = "late", f"by its own time it is {lag_ms // 1000:,} s old"
        elif lag_ms < -limits.FUTURE_MS:
            verdict = "future", f"its time is {-lag_ms // 1000:,} s ahead"
        if verdict:
            if not (self._keeps_pace(source, gateway_ms, arrival_ms) and may_shift()):
                return verdict
            lag_ms = 0
        self._shifted.pop(source, None)
        fresh = Mark(gateway_ms, arrival_ms, max(lag_ms, 0), content)
        _remember(self.marks, source, fresh)
        if not alone:
            self._latest = fresh
        return None

    def _keeps_pace(self, source: str, gateway_ms: int, arrival_ms: int) -> bool:
        first = self._shifted.get(source)
        if first is None or abs(first.lag_of(gateway_ms, arrival_ms)) > limits.LATE_MS // 3:
            _remember(self._shifted, source, Mark(gateway_ms, arrival_ms))
            return False
        return arrival_ms - first.arrival_ms >= limits.LATE_MS

    def forget(self, source: str) -> None:
        """Believe this source's next time, whatever it is."""
        self.marks.pop(source, None)
        self._latest = None


def _remember(marks: dict[str, Mark], source: str, mark: Mark) -> None:
    marks[source] = mark
    if len(marks) > _MOST_SOURCES:
        newer = list(marks.items())[_MOST_SOURCES // 2 :]
        marks.clear()
        marks.update(newer)
