"""Admitting what messages say into the inbox, as far as it is safe to use. The rest becomes notes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Final

from audit.format.inputs import MAX_MESSAGE_CHARS, Note
from audit.live import limits
from audit.live.handover import Handover
from audit.live.inbox import Inbox
from audit.live.meaning import Interpreter
from audit.live.messages import RETAINED, Doubt, Heartbeat, Message, Said, UnusableError
from audit.live.timing import Mark, Timing
from buildings.logs.sensor_map import MapEntry
from buildings.logs.units import CONTACTS
from buildings.names import quoted
from safecore import OUTDOORS, Action, Occupant, Position, Reading, Sensor, State, would_trip
from safecore.model.outcome import HAZARD_KINDS

_MOST_AHEAD_MS: Final = 100
_REPEATS_A_HEARTBEAT: Final = 10


class Intake:
    """Not safe for two threads at once. Its owner replaces `state` and `inbox` at each cycle."""

    def __init__(
        self,
        state: State,
        sensor_map: Mapping[str, MapEntry],
        heard: Iterable[Sensor],
        positions: Iterable[Position],
        timing: Timing,
    ) -> None:
        self.state, self.inbox, self.timing = state, Inbox(), timing
        self.interpreter = Interpreter(state.site.building, sensor_map, heard, self._occupant_named)
        self._listed = {position.occupant.id: position.occupant for position in positions}
        self._arriving: dict[str, Occupant] = {}  # Seen, but perhaps not yet in the state.
        self._contacts = {n: r for n, r in state.fusion.latest.items() if r.sensor.quantity in CONTACTS}
        self._stamps: dict[str, int] = {}

    def inherit(self, handover: Handover, now_ms: int) -> None:
        for reading in handover.readings:
            self.admit(Said(reading), now_ms)
        for position in handover.positions:
            self.inbox.add_position(replace(position, time_ms=min(position.time_ms, now_ms)), None)
        for action in handover.actions(now_ms):
            self.inbox.add_action(action)

    def take(self) -> Inbox:
        taken, self.inbox = self.inbox, Inbox()
        return taken

    def settle(self, state: State) -> None:
        """Take in the state after a cycle, and look again at what arrived while it ran."""
        before, inbox = self.state, self.inbox
        self.state = state
        alike = (state.conditions, state.standby) == (before.conditions, before.standby)
        if not alike or state.fusion.isolated != before.fusion.isolated:
            inbox.urgent = bool(inbox.actions) or any(would_trip(state, r) for r, _ in inbox.readings())
        self._arriving = {position.occupant.id: position.occupant for position, _ in inbox.positions()}
        self._stamps = {source: at for source, at in self._stamps.items() if at >= (state.time_ms or 0)}

    def note(self, message: Message, now_ms: int, doubt: Doubt, gateway_ms: int | None = None) -> None:
        shown = message.body[:MAX_MESSAGE_CHARS].decode(errors="backslashreplace").strip()
        shown = f"{message.topic} {shown}" if message.topic else shown
        self.inbox.add_note(Note(now_ms, *doubt, shown, gateway_ms=gateway_ms))

    def _indoors(self, name: str) -> Occupant | None:
        standing = self.state.positions.get(name)
        return self._arriving.get(name) or (standing.occupant if standing else None)

    def _occupant_named(self, name: str) -> Occupant:
        indoors = self._indoors(name)
        occupant = indoors or self._listed.get(name) or Occupant(name)
        if not occupant.tracked:
            raise UnusableError(
                "refused", f"{quoted(name)} stands for whoever is in that space; use another id"
            )
        if not indoors and len(self.state.positions) + len(self._arriving) >= limits.OCCUPANTS:
            raise UnusableError("flood", f"there are more than {limits.OCCUPANTS:,} occupants")
        return occupant

    def admit(self, said: Said, now_ms: int) -> Doubt | None:
        """Put in the inbox as much as is safe to use, and give any doubt about it."""
        item = said.item
        if isinstance(item, Reading):
            return self._admit_reading(item, said, now_ms)
        if isinstance(item, Position):
            return self._admit_position(item, now_ms, said.sent_ms, said.doubt)
        if isinstance(item, Action):
            return self._admit_action(item, now_ms, said.sent_ms, said.doubt)
        if isinstance(item, Heartbeat):
            self._repeat(item.sensor, now_ms)
        return said.doubt

    def _stamp(self, source: str, now_ms: int) -> int:
        """The arrival time, moved on a little if need be, so that a burst keeps its order."""
        after_ms = self._stamps.get(source, now_ms - 1) + 1
        at = self._stamps[source] = min(max(now_ms, after_ms), now_ms + _MOST_AHEAD_MS)
        return at

    def _admit_reading(self, reading: Reading, said: Said, now_ms: int) -> Doubt | None:
        sensor, source, doubt = reading.sensor, sensor_source(reading.sensor.id), said.doubt
        is_contact = sensor.quantity in CONTACTS
        if doubt == RETAINED and is_contact and sensor.id not in self._contacts:
            doubt = None  # It is how the contact stands, and there is nothing yet that it could clear.
        elif said.sent_ms is not None and not doubt:
            doubt = self.timing.judge(
                source,
                said.sent_ms,
                now_ms,
                reading.raw,
                ordered=False,
                alone=said.own_clock,
                may_shift=lambda: not self._covers_hazard(sensor),
            )
        trips = would_trip(self.state, reading)
        if trips or not doubt or doubt[0] != "duplicate":
            late = reading.late or bool(doubt and not self._only_worsens(reading))
            at = now_ms if late else self._stamp(source, now_ms)
            reading = Reading(at, sensor, reading.value, reading.raw, late, reading.state)
            self.inbox.add_reading(reading, said.sent_ms)
            self.inbox.urgent |= trips
            if is_contact and (not late or (reading.value or 0) > 0):
                self._contacts[sensor.id] = reading
        return doubt

    def _only_worsens(self, reading: Reading) -> bool:
        """A fault, or the pre-alarm of a point that was normal, clears nothing and so counts at any time."""
        if reading.value is None:
            return True
        last = self._contacts.get(reading.sensor.id)
        return reading.state == "pre_alarm" and (last is None or last.value == 0)

    def _repeat(self, sensor: Sensor, now_ms: int) -> None:
        """A contact reports only changes, so while its gateway is alive it stands as it last said."""
        last = self._contacts.get(sensor.id)
        if last and now_ms - last.time_ms >= (sensor.heartbeat_ms or 0) // _REPEATS_A_HEARTBEAT:
            at = self._stamp(sensor_source(sensor.id), now_ms)
            self._contacts[sensor.id] = replace(last, time_ms=at, late=False)
            self.inbox.add_reading(self._contacts[sensor.id], None)

    def _covers_hazard(self, sensor: Sensor) -> bool:
        places = {self.state.site.place(name) for name in sensor.places}
        return any(not places.isdisjoint(self.state.conditions.of(kind)) for kind in HAZARD_KINDS)

    def _admit_position(
        self, position: Position, now_ms: int, sent_ms: int | None, doubt: Doubt | None
    ) -> Doubt | None:
        occupant, space = position.occupant, position.space
        source = f"occupant {occupant.id}"
        if sent_ms is not None and not doubt:
            doubt = self.timing.judge(source, sent_ms, now_ms, f"{space} {occupant.step_free}")
        # A doubtful position is better than none, but never replaces one.
        if not doubt or not (self._indoors(occupant.id) or source in self.timing.marks or space == OUTDOORS):
            self._arriving[occupant.id] = occupant
            self.inbox.add_position(Position(occupant, space, self._stamp(source, now_ms)), sent_ms)
        return doubt

    def _admit_action(
        self, action: Action, now_ms: int, sent_ms: int | None, doubt: Doubt | None
    ) -> Doubt | None:
        if sent_ms is not None and not doubt:
            source = f"action {action.target}"
            doubt = self.timing.judge(source, sent_ms, now_ms, action.kind, may_shift=lambda: False)
        if doubt and (doubt[0] == "duplicate" or action.kind not in ("start", "close")):
            return doubt[0], f"{doubt[1]}; the action was not taken"
        if action.kind == "restore":
            self.timing.forget(sensor_source(action.target))
        self.inbox.add_action(replace(action, time_ms=now_ms))
        return doubt

    def marks_behind_hazards(self) -> dict[str, Mark]:
        """What a restart must know, lest a late reading pass as fresh and clear a hazard."""
        sources = (sensor_source(name) for held in self.state.fusion.latches.values() for name in held)
        return {source: self.timing.marks[source] for source in sources if source in self.timing.marks}


def sensor_source(name: str) -> str:
    return f"sensor {name}"
