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
from dataclasses import replace
from datetime import UTC, datetime
from typing import Final, Literal

from audit.format.opening import wall_time
from audit.live import bulletin, limits
from audit.live.clock import DrillClock, SteadyClock
from audit.live.intake import Doubt, Intake, as_doubt, own_time
from audit.live.keeper import Fate
from audit.live.ledger import Ledger
from audit.live.messages import Message, items_of
from audit.live.resume import hazards_of
from audit.live.spool import Spool
from audit.live.startup import Settings, begin
from audit.live.timing import Timing, load_marks, save_marks
from audit.stream import Event, seconds
from safecore import Action, InputError, Observation, Position, State, cycle_at, untracked_positions

Publish = Callable[[list[Event]], None]
Stop = Literal["its input ended", "its output was closed", "it was told to stop", "its broker refused it"]

_ON_TIME_MS: Final = 50  # A cycle this soon after a multiple of the period is dated on it.
_QUIET_S: Final = 0.05  # In a drill, how long a hazard waits for the other readings of its instant.
_BEATS_MISSED: Final = 3


class Service:
    """Making one opens the run and publishes the first guidance. Then call `run`, and `close`."""

    def __init__(
        self,
        settings: Settings,
        publish: Publish,
        tell: Callable[[str], None] = lambda news: None,
        monotonic: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings, self._publish, self._tell, self._monotonic = settings, publish, tell, monotonic
        self._cycling, self._arrival = threading.RLock(), threading.Condition()
        self._stop: Stop | BaseException | None = None
        self._closing = self._closed = False
        self._next_ms: int | None = None
        self._beat_s = self._heard_s = monotonic()
        self._said: object = None
        self._spool = Spool(settings.spool_folder())
        try:
            self._open()
        except BaseException:
            self._spool.close()
            raise

    def _open(self) -> None:
        settings, beginning = self._settings, begin(self._settings, self._spool)
        state, self.run_id = beginning.journal.state, beginning.journal.run_id
        self._clock: SteadyClock | DrillClock = DrillClock()
        if beginning.origin:
            elapsed_ms = round((datetime.now(UTC) - beginning.origin).total_seconds() * 1000)
            self._clock = SteadyClock(max(elapsed_ms, state.time_ms or 0), self._monotonic)
        listed = untracked_positions(settings.building) if settings.positions is None else settings.positions
        self._scheduled = deque(p for p in listed if state.time_ms is None or p.time_ms > state.time_ms)
        self._marks = load_marks(self._spool.folder / "gateways.json", self.run_id)
        self._intake = Intake(state, settings.sensors, listed, Timing(self._marks))
        self._ledger = Ledger(beginning.journal, settings.db, self._spool, self._tell)
        for news in beginning.news:
            self._ledger.report(news)
        self._ledger.open(beginning.resumed)
        if beginning.resumed:
            hazards = self._hazards()
            self._tell(f"resumed run {self.run_id}; hazards in force: {len(hazards)}")
            resumed = {"event": "resumed", "time_s": seconds(self._clock.now_ms()), "run": self.run_id}
            self._send([resumed | {"hazards": hazards}, *bulletin.known_conditions(state)])
        for action in beginning.carried:
            self._intake.inbox.add_action(replace(action, time_ms=self._clock.now_ms()))
        if settings.drill:
            self._send([self._status()])
        else:
            self._cycle(restate=beginning.resumed)

    @property
    def state(self) -> State:
        return self._ledger.journal.state

    def receive(self, messages: Iterable[Message], wait: bool = False) -> bool:
        """Take messages that came together, unless the service is closing.

        With `wait`, the sender is held back while a cycle runs, and so can never outrun them.
        """
        most = limits.WAITING if self._settings.drill else 2 * limits.BATCH if wait else None
        with self._cycling if wait or self._settings.drill else nullcontext():
            for message in messages:
                try:
                    items = items_of(message.body)
                except InputError as error:
                    self._note(message, as_doubt(error))
                    continue
                for fields in items:
                    # An action has a cycle of its own, so that it comes before the messages that follow it.
                    if self._screen(fields, message) or (most and self._intake.inbox.size >= most):
                        self._cycle()
            if wait and not self._settings.drill and self._pressed():
                self._cycle()
        with self._arrival:
            self._heard_s = self._monotonic()
            if self._pressed():
                self._arrival.notify()
            return not self._closing

    def _note(self, message: Message, doubt: Doubt) -> None:
        with self._arrival:
            self._intake.note(message, self._clock.now_ms(), doubt)

    def _screen(self, fields: object, message: Message) -> bool:
        """Screen one item, and tell whether it was an action that is to be taken."""
        with self._arrival:
            if self._closing:
                return False
            sent_ms, item = None, None
            try:
                if not isinstance(fields, dict):
                    raise InputError("a message must be a JSON object, or a list of them")
                sent_ms, doubt = own_time(fields, message)
                item = self._intake.parse(fields, message)
            except InputError as error:
                doubt = as_doubt(error)
            else:
                if isinstance(self._clock, DrillClock) and sent_ms is not None and not doubt:
                    doubt = self._advance(self._clock, sent_ms)
                doubt = self._intake.admit(item, self._clock.now_ms(), sent_ms, doubt)
            if doubt:
                self._intake.note(message, self._clock.now_ms(), doubt, sent_ms)
            return isinstance(item, Action) and bool(self._intake.inbox.actions)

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
            if self._monotonic() >= self._beat_s:
                self._ledger.tidy(quiet=False)
                self._send([self._status()])

    def run(self) -> Stop:
        """Run cycles until `stop` is called."""
        while True:
            with self._arrival:
                if isinstance(self._stop, BaseException):
                    raise self._stop
                if self._stop:
                    return self._stop
                self._arrival.wait(min(self._cycle_wait_s(), self._beat_s - self._monotonic()))
            self.tick()

    def stop(self, why: Stop | BaseException) -> None:
        """Make `run` return. A transport's own failure is raised there, so that it cannot go unseen."""
        with self._arrival:
            self._stop = self._stop or why
            self._arrival.notify()

    def report(self, news: str) -> None:
        with self._cycling:
            self._ledger.report(news)

    def restate(self, send: Publish) -> None:
        """Give all that is in force, with no cycle between that and what is published next."""
        with self._cycling:
            if not self._closed:
                guidance = bulletin.standing_guidance(self.state, self._ledger.unrecorded)
                known = self._marked([*bulletin.known_conditions(self.state), *guidance])
                send([*known, self._status(beat=False)])

    def _cycle(self, restate: bool = False, not_before_ms: int | None = None) -> None:
        with self._cycling:
            if self._closed:
                return
            with self._arrival:
                inbox = self._intake.take()
                time_ms = self._cycle_time(inbox.latest_ms, not_before_ms)
            readings, positions, notes = inbox.readings(), inbox.positions(), inbox.notes(time_ms)
            positions += [(position, None) for position in self._due_positions(time_ms)]
            observation = Observation(
                time_ms,
                tuple(reading for reading, _ in readings),
                tuple(position for position, _ in positions),
                tuple(inbox.actions),
                self._settings.sensors if self.state.time_ms is None else (),
            )
            sent_ms, seen_ms = [at for _, at in readings], [at for _, at in positions]
            outcome, fate = self._ledger.step(observation, notes, sent_ms, seen_ms)
            self._next_ms = outcome.next_ms
            events = bulletin.cycle_events(outcome)
            if restate:
                events += bulletin.standing_guidance(self.state, set(), besides=outcome)
            events = self._marked([*events, *bulletin.note_events(time_ms, notes)], fate)
            changed = self._said != (self.state.conditions, self.state.standby, self._ledger.fate)
            self._send([*events, self._status()] if changed else events)
            with self._arrival:
                self._intake.settle(self.state)
                marks = self._intake.marks_behind_hazards()
                self._arrival.notify()
            if marks != self._marks:
                self._marks = marks
                save_marks(self._spool.folder / "gateways.json", self.run_id, marks)
            self._ledger.tidy(quiet=not (outcome.decisions or self._intake.inbox.urgent))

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

    def _marked(self, events: list[Event], fate: Fate | None = None) -> list[Event]:
        marks = bulletin.MARKS[fate or self._ledger.fate] | ({"drill": True} if self._settings.drill else {})
        return [event | marks for event in events] if marks else events

    def _send(self, events: list[Event]) -> None:
        if events:
            self._publish(events)

    def _hazards(self) -> list[Event]:
        return [{"space": place, "kind": kind} for place, kind in sorted(hazards_of(self.state))]

    def _status(self, beat: bool = True) -> Event:
        period_ms, fate = self.state.policy.period_ms, self._ledger.fate
        if beat:
            self._beat_s = self._monotonic() + period_ms / 1000
            self._said = self.state.conditions, self.state.standby, fate
        return {
            "event": "status",
            "time_s": seconds(max(self._clock.now_ms(), self.state.time_ms or self._clock.now_ms())),
            "state": "stopped" if self._closed else "running",
            "run": self.run_id,
            "drill": self._settings.drill,
            "standby": self.state.standby,
            "hazards": self._hazards(),
            "record": "unrecorded" if fate in ("held", "lost") else fate,
            "faults": self._ledger.faults,
            "timestamp": wall_time(),
            "valid_for_s": seconds(_BEATS_MISSED * period_ms),
        }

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
            fate = self._ledger.close(f"the service stopped because {why}")
            if fate == "spooled":
                self._tell(f"the last cycles wait in {self._spool.folder}; the next start will store them")
            elif fate != "recorded":
                self._tell("the last cycles could not be recorded anywhere")
            elif drill:
                self._spool.clear()
            self._spool.close()
            self._send([self._status()])
