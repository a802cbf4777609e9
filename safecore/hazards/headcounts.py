"""Headcounts. One that swings up and down stands at its peak, so that it cannot turn advice to and fro."""

from safecore.hazards.fusion import Fusion, Setting, Swing


class Headcounts:
    """One cycle's working copy."""

    def __init__(self, before: Fusion, setting: Setting) -> None:
        self._before, self._setting = before, setting
        self.counts = dict(before.headcounts)
        self.swings = dict(before.swings)

    def take(self, name: str, count: int, time_ms: int) -> None:
        until_ms = time_ms + self._setting.policy.hold_ms
        before, swing = self.counts.get(name, count), self.swings.get(name)
        if swing and swing.peak is not None and count < swing.peak:
            self.swings[name] = Swing(swing.until_ms, swing.peak, max(swing.since_peak, count))
            return
        self.counts[name] = count
        if count < before and self._setting.policy.steady:
            self.swings[name] = Swing(until_ms)
        elif swing and (swing.peak is not None or (count > before and time_ms <= swing.until_ms)):
            self.swings[name] = Swing(until_ms, count)

    def let_peaks_lapse(self, latest: dict[str, int]) -> list[int]:
        """A peak that is a hold old gives way to the most counted since. Gives when the others will."""
        now, timers = self._setting.time_ms, []
        for name, swing in list(self.swings.items()):
            if swing.peak is not None and swing.until_ms <= now:
                last = latest.get(name, swing.peak)
                self.counts[name] = count = max(swing.since_peak, last)
                swing = Swing(now + self._setting.policy.hold_ms, count if count > last else None)
                self.swings[name] = swing
            timers += [] if swing.peak is None else [swing.until_ms]
        return timers

    def changed(self) -> list[str]:
        return [name for name, count in self.counts.items() if count != self._before.headcounts.get(name)]
