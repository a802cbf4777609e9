"""What the service tells the world: each cycle's events, and its status."""

from collections.abc import Callable, Iterable
from typing import Final, Protocol

from audit.format.inputs import Note
from audit.format.opening import wall_time
from audit.live import bulletin
from audit.live.clock import DrillClock, SteadyClock
from audit.live.health import Health
from audit.live.keeper import Fate
from audit.live.ledger import Ledger
from audit.live.leftovers import Leftovers
from audit.live.memory import hazards_of
from audit.live.startup import Beginning
from audit.read.rows import HazardRow
from audit.stream import Event, action_event, seconds
from safecore import Action, Outcome, State
from safecore.model.outcome import ActionResult

Publish = Callable[[list[Event]], None]

_BEATS_MISSED: Final = 3
_MOST_UNPLACED: Final = 1_000  # Listed in one event, which must fit a broker's packet. Hazards come first.


class Watcher(Protocol):
    """Follows the whole state. It is called between cycles, so it must neither wait nor raise."""

    def recall(self, hazards: Iterable[HazardRow], /) -> None: ...
    def cycle(self, state: State, outcome: Outcome, /) -> None: ...
    def status(self, event: Event, /) -> None: ...


class Publisher:
    """Not safe for two threads at once."""

    def __init__(
        self,
        ledger: Ledger,
        clock: SteadyClock | DrillClock,
        monotonic: Callable[[], float],
        publish: Publish,
        watcher: Watcher | None,
    ) -> None:
        self.health, self.leftovers = Health(), Leftovers()
        self.beat_s = monotonic()  # When the next status is due.
        self._ledger, self._clock, self._monotonic = ledger, clock, monotonic
        self._publish, self._watcher = publish, watcher
        self._drill, self._stopped = isinstance(clock, DrillClock), False
        self._said: object = None
        self._resumed: list[Event] = []  # It waits for a transport that connects later.

    @property
    def _state(self) -> State:
        return self._ledger.journal.state

    def resumed(self, beginning: Beginning) -> str:
        """Announce a restart before any route, and give the same in words."""
        run, last = self._ledger.journal.run_id, beginning.past.memories[-1].run
        carried = {(place, kind) for place, kinds in beginning.handover.closed.items() for kind in kinds}
        hazards = _listed(hazards_of(self._state) | carried)
        event: Event = {"event": "resumed", "time_s": seconds(self._clock.now_ms()), "run": run}
        event |= {"hazards": hazards, "unplaced": list(self.leftovers.unplaced[:_MOST_UNPLACED])}
        if beginning.stopped_ms is not None:
            event["down_s"] = seconds(self._clock.now_ms() - beginning.stopped_ms)
        self._resumed = [event if beginning.resumed else event | {"follows": last}]
        if self._watcher and beginning.resumed:
            self._watcher.recall(beginning.past.spells)
        self._publish([*self._resumed, *bulletin.known_conditions(self._state)])
        began = f"resumed run {run}" if beginning.resumed else f"run {run} takes over from {last}"
        return f"{began}; hazards in force: {len(hazards)}"

    def cycle(self, outcome: Outcome, notes: list[Note], fate: Fate, restate: bool) -> None:
        events = bulletin.cycle_events(outcome)
        if restate:
            events += bulletin.standing_guidance(self._ledger.journal, set(), besides=outcome)
        events = self._marked([*events, *bulletin.note_events(outcome.time_ms, notes)], fate)
        status = [self._beat()] if self._said != self._gist() else []
        if events or status:
            self._publish(events + status)
        if self._watcher:
            self._watcher.cycle(self._state, outcome)
            for event in status:
                self._watcher.status(event)

    def action(self, action: Action) -> None:
        self._publish([action_event(action.time_ms, ActionResult(action))])

    def status(self) -> None:
        event = self._beat()
        self._publish([event])
        if self._watcher:
            self._watcher.status(event)

    def stopped(self) -> None:
        self._stopped = True
        self.status()

    def in_force(self) -> list[Event]:
        guidance = bulletin.standing_guidance(self._ledger.journal, self._ledger.unrecorded)
        known = self._marked([*bulletin.known_conditions(self._state), *guidance], self._ledger.fate)
        resumed, self._resumed = self._resumed, []
        return [*resumed, *known]

    def _marked(self, events: list[Event], fate: Fate) -> list[Event]:
        marks = bulletin.MARKS[fate] | ({"drill": True} if self._drill else {})
        return [event | marks for event in events] if marks else events

    def _gist(self) -> object:
        return self._state.conditions, self._state.standby, self._ledger.fate, self.leftovers

    def _beat(self) -> Event:
        self.beat_s = self._monotonic() + self._state.policy.period_ms / 1000
        self._said = self._gist()
        state, fate, now_ms = self._state, self._ledger.fate, self._clock.now_ms()
        return {
            "event": "status",
            "time_s": seconds(max(now_ms, state.time_ms or now_ms)),
            "state": "stopped" if self._stopped else "deaf" if self.health.deaf else "running",
            "run": self._ledger.journal.run_id,
            "drill": self._drill,
            "standby": state.standby,
            "hazards": _listed(hazards_of(state)),
            "carried": list(self.leftovers.carried),
            "unplaced": list(self.leftovers.unplaced[:_MOST_UNPLACED]),
            "record": "unrecorded" if fate in ("held", "lost") else fate,
            "faults": [*self.health.faults.values(), *self._ledger.faults, *self.leftovers.warnings()],
            "timestamp": wall_time(),
            "valid_for_s": seconds(_BEATS_MISSED * state.policy.period_ms),
        }


def _listed(hazards: set[tuple[str, str]]) -> list[Event]:
    return [{"space": place, "kind": kind} for place, kind in sorted(hazards)]
