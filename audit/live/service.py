"""The live loop: when a cycle runs, and what is published after it.

Transports call `receive` from their own threads. It screens each message at once, so a flood is cut down
here, where hazards can be told apart, and not in a broker's queue. One lock guards the intake and another
a whole cycle; the second is always taken first.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import Final, Literal

from audit.format.inputs import Note
from audit.live import limits
from audit.live.clock import DrillClock, SteadyClock
from audit.live.health import outage
from audit.live.intake import Intake
from audit.live.ledger import Ledger
from audit.live.messages import Doubt, Message, Said
from audit.live.publisher import Publish, Publisher, Watcher
from audit.live.settings import Settings
from audit.live.spool import Spool
from audit.live.startup import Beginning, begin
from audit.live.timing import Mark, Timing
from safecore import Action, Observation, Position, State, cycle_at, untracked_positions

Stop = Literal[
    "its input ended",
    "its output was closed",
    "it was told to stop",
    "its broker refused it",
    "it has a rival",
]

_ON_TIME_MS: Final = 50  # A cycle this soon after a multiple of the period is dated on it.
_HELD_UP_MS: Final = 10_000  # Past its period, as when it is suspended or its reader stalls.
_QUIET_S: Final = 0.05  # In a drill, how long a hazard waits for the other readings of its instant.


class Service:
    """Making one opens the run and publishes the first guidance. Then call `run`, and `close`."""

    def __init__(
        self,
        settings: Settings,
        publish: Publish,
        tell: Callable[[str], None] = lambda news: None,
        monotonic: Callable[[], float] = time.monotonic,
        watcher: Watcher | None = None,
    ) -> None:
        self._settings, self._tell, self._monotonic = settings, tell, monotonic
        self._cycling, self._arrival = threading.RLock(), threading.Condition()
        self._stop: Stop | BaseException | None = None
        self._closing = self._closed = False
        self._next_ms: int | None = None
        self._heard_s = monotonic()
        self._spool = Spool(settings.spool_folder())
        try:
            self._open(begin(settings, self._spool), publish, watcher)
        except BaseException:
            self._spool.close()
            raise

    def _open(self, beginning: Beginning, publish: Publish, watcher: Watcher | None) -> None:
        settings, handover, stopped_ms = self._settings, beginning.handover, beginning.stopped_ms
        state, self.run_id = beginning.journal.state, beginning.journal.run_id
        self.former_names = beginning.former_names
        self._clock: SteadyClock | DrillClock = DrillClock()
        if not settings.drill:
            elapsed_ms = round((datetime.now(UTC) - handover.origin).total_seconds() * 1000)
            self._clock = SteadyClock(max(elapsed_ms, stopped_ms or 0), self._monotonic)
        now_ms = self._clock.now_ms()
        listed = untracked_positions(settings.building) if settings.positions is None else settings.positions
        self._scheduled = deque(p for p in listed if state.time_ms is None or p.time_ms > state.time_ms)
        saved = self._spool.read_aside("gateways", beginning.same_clock_as or "") or {}
        self._marks = {source: Mark(*mark) for source, mark in saved.items()}
        heard = (*state.fusion.sensors.values(), *handover.heard)
        self._intake = Intake(state, settings.sensor_map, heard, listed, Timing(self._marks))
        self._intake.inherit(handover, now_ms)
        self._ledger = Ledger(beginning.journal, settings.db, self._spool, self._tell)
        self._publisher = Publisher(self._ledger, self._clock, self._monotonic, publish, watcher)
        self._publisher.leftovers = beginning.leftovers
        self._ledger.open(beginning.resumed, now_ms)
        for warning in beginning.leftovers.warnings():
            self._ledger.report(Note(now_ms, "unplaced", warning))
        for news in (*beginning.past.news, *handover.news):
            self._ledger.report(news)
        if stopped_ms is not None:
            self._ledger.report(outage("was down", stopped_ms, now_ms))
        if beginning.past.memories:
            self._tell(self._publisher.resumed(beginning))
        if settings.drill:
            self._publisher.status()
        else:
            self._cycle(restate=beginning.resumed)

    @property
    def state(self) -> State:
        return self._ledger.journal.state

    @property
    def topics(self) -> frozenset[str]:
        """The devices' own topics that the map names. A drill does not listen to real devices."""
        return frozenset() if self._settings.drill else self._intake.interpreter.topics.names

    def receive(self, messages: Iterable[Message], wait: bool = False) -> bool:
        """Take messages that came together, unless the service is closing. Call it from one thread.

        With `wait`, the sender is held back while a cycle runs, and so can never outrun them.
        """
        most = limits.WAITING if self._settings.drill else 2 * limits.BATCH if wait else None
        with self._cycling if wait or self._settings.drill else nullcontext():
            for message in messages:
                for quoted, sayings in self._intake.interpreter.read(message):
                    # An action has a cycle of its own, so that it comes before the messages that follow it.
                    if self._screen(sayings, quoted) or (most and self._intake.inbox.size >= most):
                        self._cycle()
            if wait and not self._settings.drill and self._pressed():
                self._cycle()
        with self._arrival:
            self._heard_s = self._monotonic()
            if self._pressed():
                self._arrival.notify()
            return not self._closing

    def _screen(self, sayings: list[Said], message: Message) -> bool:
        """Screen what one object says, and tell whether there is an action to take."""
        with self._arrival:
            if self._closing:
                return False
            doubts: dict[Doubt, int | None] = {}
            for said in sayings:
                ahead = None
                if isinstance(self._clock, DrillClock) and said.sent_ms is not None and not said.doubt:
                    ahead = self._advance(self._clock, said.sent_ms)
                if doubt := self._intake.admit(
                    said._replace(doubt=ahead) if ahead else said, self._clock.now_ms()
                ):
                    doubts[doubt] = said.sent_ms
            for doubt, sent_ms in doubts.items():
                self._intake.note(message, self._clock.now_ms(), doubt, sent_ms)
            return bool(self._intake.inbox.actions) and any(isinstance(s.item, Action) for s in sayings)

    def _advance(self, clock: DrillClock, sent_ms: int) -> Doubt | None:
        """Move a drill's clock, running each cycle that falls due on the way."""
        if clock.time_ms is not None:
            if sent_ms - clock.time_ms > limits.FUTURE_MS:
                return "future", f"its time is {(sent_ms - clock.time_ms) // 1000:,} s ahead"
            while (due_ms := self._drill_due()) is not None and due_ms < sent_ms:
                clock.time_ms = due_ms
                self._cycle()
        clock.time_ms = sent_ms if clock.time_ms is None else max(clock.time_ms, sent_ms)
        return None

    def _drill_due(self) -> int | None:
        """A drill's next cycle. As in a log's run, those in which nothing can happen are skipped."""
        now_ms, last_ms, inbox = self._clock.now_ms(), self.state.time_ms, self._intake.inbox
        soonest_ms = now_ms if last_ms is None else max(now_ms, last_ms + 1)
        times = [self._next_ms, self.state.rescues.due_ms, soonest_ms if inbox.urgent else None]
        if last_ms is None or not inbox.empty:
            times.append(cycle_at(soonest_ms, self.state.policy))
        if self._scheduled:
            times.append(cycle_at(max(soonest_ms, self._scheduled[0].time_ms), self.state.policy))
        return min((at for at in times if at is not None), default=None)

    def _pressed(self) -> bool:
        inbox = self._intake.inbox
        return inbox.urgent or (inbox.size >= limits.BATCH and not self._settings.drill)

    def _cycle_wait_s(self) -> float:
        if self._settings.drill:
            return self._heard_s + _QUIET_S - self._monotonic() if self._pressed() else float("inf")
        state = self._intake.state
        due_ms = cycle_at((state.time_ms or 0) + 1, state.policy)
        due_ms = min(due_ms, state.rescues.due_ms or due_ms)
        return 0 if self._pressed() else (due_ms - self._clock.now_ms()) / 1000

    def tick(self) -> None:
        """Do whatever is due now."""
        with self._cycling:
            with self._arrival:
                due = self._cycle_wait_s() <= 0
            if due:
                self._cycle()
            if self._monotonic() >= self._publisher.beat_s:
                self._ledger.tidy(quiet=False)
                self._publisher.status()

    def run(self) -> Stop:
        """Run cycles until `stop` is called."""
        awake_ms = self._clock.now_ms()
        while True:
            now_ms = self._clock.now_ms()
            if now_ms - awake_ms > self.state.policy.period_ms + _HELD_UP_MS and not self._settings.drill:
                self.report(outage("was held up", awake_ms, now_ms))
            awake_ms = now_ms
            with self._arrival:
                if isinstance(self._stop, BaseException):
                    raise self._stop
                if self._stop:
                    return self._stop
                self._arrival.wait(min(self._cycle_wait_s(), self._publisher.beat_s - self._monotonic()))
            self.tick()

    def stop(self, why: Stop | BaseException) -> None:
        """Make `run` return. A transport's own failure is raised there, so that it cannot go unseen."""
        with self._arrival:
            self._stop = self._stop or why
            self._arrival.notify()

    def report(self, news: str | Note, quietly: bool = False) -> None:
        with self._cycling:
            self._ledger.report(news, quietly)

    def set_fault(self, part: str, fault: str | None, deaf_for_s: float | None = None) -> None:
        """Say what is wrong with a transport, or None. With `deaf_for_s`, it has not heard for that long."""
        with self._cycling:
            health, now_ms = self._publisher.health, self._clock.now_ms()
            if self._closed or health.says(part, fault, deaf=deaf_for_s is not None):
                return
            deaf_ms = None if deaf_for_s is None else now_ms - round(deaf_for_s * 1000)
            if fault and fault != health.faults.get(part):
                self._ledger.report(fault)
            if ended := health.update(part, fault, deaf_ms, now_ms):
                self._ledger.report(ended)
                if not self._settings.drill:
                    self._cycle()  # So that a crash cannot lose the note.
            self._publisher.status()

    def restate(self, send: Publish) -> None:
        """Give all that is in force, and then publish the status, with no cycle in between."""
        with self._cycling:
            if self._pressed() and not self._settings.drill:
                self._cycle()
            if not self._closed:
                send(self._publisher.in_force())
                self._publisher.status()

    def _cycle(self, restate: bool = False, not_before_ms: int | None = None) -> None:
        with self._cycling:
            if self._closed:
                return
            with self._arrival:
                inbox = self._intake.take()
                time_ms = self._cycle_time(inbox.latest_ms, not_before_ms)
            readings, positions, notes = inbox.readings(), inbox.positions(), inbox.notes(time_ms)
            sightings, leftovers = [position for position, _ in positions], self._publisher.leftovers
            positions += [(position, None) for position in self._due_positions(time_ms)]
            observation = Observation(
                time_ms,
                tuple(reading for reading, _ in readings),
                tuple(position for position, _ in positions),
                tuple(action for action in inbox.actions if not self._dismisses(action)),
                self._settings.sensors if self.state.time_ms is None else (),
            )
            sent_ms, seen_ms = [at for _, at in readings], [at for _, at in positions]
            outcome, fate = self._ledger.step(observation, notes, sent_ms, seen_ms)
            self._next_ms = outcome.next_ms
            self._publisher.leftovers = self._publisher.leftovers.after(self.state, outcome, sightings)
            self._publisher.cycle(outcome, notes, fate, restate)
            with self._arrival:
                self._intake.settle(self.state)
                marks = self._intake.marks_behind_hazards()
                self._arrival.notify()
            if marks != self._marks:
                self._marks = marks
                self._spool.write_aside("gateways", self.run_id, marks)
            if leftovers != self._publisher.leftovers:
                self._spool.write_aside("leftovers", self.run_id, self._publisher.leftovers.to_sources())
            self._ledger.tidy(quiet=not (outcome.decisions or self._intake.inbox.urgent))

    def _dismisses(self, action: Action) -> bool:
        """The core knows nothing of a place that the building has lost, so its `reopen` ends here."""
        before = self._publisher.leftovers
        if action.kind != "reopen" or (after := before.without_hazards_in(action.target)) == before:
            return False
        self._publisher.leftovers = after
        detail = f"{action.operator} dismissed the unplaced hazard of {action.target!r}: {action.reason}"
        self._ledger.report(Note(action.time_ms, "service", detail))
        self._publisher.action(action)
        return True

    def _cycle_time(self, *floors_ms: int | None) -> int:
        now_ms, last_ms = self._clock.now_ms(), self.state.time_ms
        past_ms = now_ms % self.state.policy.period_ms
        if (
            past_ms < _ON_TIME_MS
            and not self._settings.drill
            and (last_ms is None or last_ms < now_ms - past_ms)
        ):
            now_ms -= past_ms
        return max(
            at for at in (now_ms, *floors_ms, None if last_ms is None else last_ms + 1) if at is not None
        )

    def _due_positions(self, time_ms: int) -> list[Position]:
        if self._settings.positions is None and self._scheduled:  # A drill may begin before 0.
            self._scheduled = deque(untracked_positions(self._settings.building, time_ms))
        due = []
        while self._scheduled and self._scheduled[0].time_ms <= time_ms:
            due.append(self._scheduled.popleft())
        return due

    def close(self, why: Stop) -> None:
        """Run a last cycle, and finish the run. At the end of input, wait for a pending rescue notice."""
        with self._cycling:
            with self._arrival:
                self._closing = True
            drill = self._clock if isinstance(self._clock, DrillClock) else None
            if drill and not self._intake.inbox.empty:
                drill.time_ms = self._drill_due()
            self._cycle()
            if why == "its input ended" and (due_ms := self.state.rescues.due_ms) is not None:
                if drill:
                    drill.time_ms = due_ms
                time.sleep(max(0, due_ms - self._clock.now_ms()) / 1000)
                self._cycle(not_before_ms=due_ms)
            self._closed = True
            if self._publisher.health.deaf:
                self._ledger.report(self._publisher.health.outage(self._clock.now_ms()))
            fate = self._ledger.close(f"the service stopped because {why}")
            if fate == "spooled":
                self._tell(f"the last cycles wait in {self._spool.folder}; the next start will store them")
            elif fate != "recorded":
                self._tell("the last cycles could not be recorded anywhere")
            elif drill:
                self._spool.clear()
            self._spool.close()
            self._publisher.stopped()
