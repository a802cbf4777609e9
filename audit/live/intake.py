"""Screening messages into the inbox. Whatever is wrong with one becomes a note, never an error."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Final, get_args

from audit.format.inputs import MAX_MESSAGE_CHARS, Note, NoteKind
from audit.live import limits
from audit.live.inbox import Inbox
from audit.live.messages import Fields, Message, UnusableError, gateway_time, text_of, value_of
from audit.live.roster import Roster, find
from audit.live.timing import Mark, Timing
from buildings.names import PlaceNames, fold, quoted, space_names
from buildings.tables.numbers import YES_NO
from safecore import OUTDOORS, Action, InputError, Occupant, Position, Reading, Sensor, State, would_trip
from safecore.model.observation import ActionKind
from safecore.model.outcome import HAZARD_KINDS

Doubt = tuple[NoteKind, str]
Item = Reading | Position | Action | None  # None only tells the time.

_ACTIONS: Final[dict[str, ActionKind]] = {kind: kind for kind in get_args(ActionKind)}
_MOST_AHEAD_MS: Final = 100
_DAY_S: Final = 86_400


def own_time(fields: Fields, message: Message) -> tuple[int | None, Doubt | None]:
    """The gateway's time, and any reason to doubt the message that needs no memory of others."""
    try:
        gateway_ms = gateway_time(fields)
    except InputError as error:
        return None, ("malformed", str(error))
    if message.retained:
        return gateway_ms, ("late", "the broker retained it from earlier")
    if gateway_ms is not None and gateway_ms / 1000 > max(time.time(), 2**31) + _DAY_S:
        return gateway_ms, ("future", "its time is years ahead; time_s is in seconds")
    return gateway_ms, None


class Intake:
    """Not safe for two threads at once. Its owner replaces `state` and `inbox` at each cycle."""

    def __init__(
        self, state: State, sensors: Iterable[Sensor], positions: Iterable[Position], timing: Timing
    ) -> None:
        building = state.site.building
        self.state, self.inbox, self.timing = state, Inbox(), timing
        self._roster = Roster(building, sensors, state.fusion.sensors.values())
        self._spaces, self._places = space_names(building), PlaceNames(building)
        self._listed = {position.occupant.id: position.occupant for position in positions}
        self._arriving: dict[str, Occupant] = {}  # Seen, but perhaps not yet in the state.
        self._stamps: dict[str, int] = {}

    def take(self) -> Inbox:
        taken, self.inbox = self.inbox, Inbox()
        return taken

    def settle(self, state: State) -> None:
        """Take in the state after a cycle, and look again at what arrived while it ran."""
        changed = (
            state.conditions != self.state.conditions or state.fusion.isolated != self.state.fusion.isolated
        )
        self.state, inbox = state, self.inbox
        if changed:
            inbox.urgent = bool(inbox.actions) or any(would_trip(state, r) for r, _ in inbox.readings())
        self._arriving = {position.occupant.id: position.occupant for position, _ in inbox.positions()}
        self._stamps = {source: at for source, at in self._stamps.items() if at >= (state.time_ms or 0)}

    def note(self, message: Message, now_ms: int, doubt: Doubt, gateway_ms: int | None = None) -> None:
        shown = message.body[:MAX_MESSAGE_CHARS].decode(errors="backslashreplace").strip()
        self.inbox.add_note(Note(now_ms, *doubt, shown, gateway_ms=gateway_ms))

    def parse(self, fields: Fields, message: Message) -> Item:
        """What a message says, still without its time. It raises if the message cannot be used."""
        if "action" in fields:
            if message.no_actions or message.retained:
                raise UnusableError("refused", message.no_actions or "a retained action is never taken")
            return self._parse_action(fields)
        if "occupant" in fields:
            return self._parse_position(fields)
        if len(fields) == 1 and ("time_s" in fields or "timestamp" in fields):
            return None
        label = (
            text_of(fields, "sensor"),
            text_of(fields, "space") or text_of(fields, "link"),
            text_of(fields, "quantity"),
            text_of(fields, "unit"),
        )
        return self._roster.reading(label, value_of(fields))

    def _indoors(self, name: str) -> Occupant | None:
        standing = self.state.positions.get(name)
        return self._arriving.get(name) or (standing.occupant if standing else None)

    def _parse_position(self, fields: Fields) -> Position:
        name, space = text_of(fields, "occupant"), text_of(fields, "space") or text_of(fields, "position")
        if not name or not space:
            raise InputError("a position needs an 'occupant' and a 'space'")
        space = find(self._spaces, space, "a space of the building")
        indoors = self._indoors(name)
        occupant = indoors or self._listed.get(name) or Occupant(name)
        if not occupant.tracked:
            raise UnusableError(
                "refused", f"{quoted(name)} stands for whoever is in that space; use another id"
            )
        if not indoors and len(self.state.positions) + len(self._arriving) >= limits.OCCUPANTS:
            raise UnusableError("flood", f"there are more than {limits.OCCUPANTS:,} occupants")
        if fields.get("step_free") is not None:
            if (said := fold(str(fields["step_free"]))) not in YES_NO:
                raise InputError(f"step_free is {quoted(said)}; send true or false")
            occupant = replace(occupant, step_free=YES_NO[said])
        return Position(occupant, space)

    def _parse_action(self, fields: Fields) -> Action:
        kind = _ACTIONS.get(fold(text_of(fields, "action")))
        if kind is None:
            raise UnusableError("unknown", f"there is no such action; choose from {', '.join(_ACTIONS)}")
        if kind == "start":
            target = ""
        elif kind in ("isolate", "restore"):
            target = text_of(fields, "target") or text_of(fields, "sensor")
        else:
            target = text_of(fields, "target") or text_of(fields, "space") or text_of(fields, "link")
            target = found[0] if len(found := self._places.matches(target)) == 1 else target
        if kind != "start" and not target:
            raise InputError(f"the action {kind!r} needs a 'target'")
        return Action(
            0, kind, target, text_of(fields, "operator"), text_of(fields, "reason", limits.REASON_CHARS)
        )

    def admit(self, item: Item, now_ms: int, sent_ms: int | None, doubt: Doubt | None) -> Doubt | None:
        """Put in the inbox as much of an item as is safe to use, and give any doubt about it."""
        if isinstance(item, Reading):
            return self._admit_reading(item, now_ms, sent_ms, doubt)
        if isinstance(item, Position):
            return self._admit_position(item, now_ms, sent_ms, doubt)
        return self._admit_action(item, now_ms, sent_ms, doubt) if item else doubt

    def _stamp(self, source: str, now_ms: int) -> int:
        """The arrival time, moved on a little if need be, so that a burst keeps its order."""
        after_ms = self._stamps.get(source, now_ms - 1) + 1
        at = self._stamps[source] = min(max(now_ms, after_ms), now_ms + _MOST_AHEAD_MS)
        return at

    def _admit_reading(
        self, reading: Reading, now_ms: int, sent_ms: int | None, doubt: Doubt | None
    ) -> Doubt | None:
        sensor, source = reading.sensor, sensor_source(reading.sensor.id)
        if reading.late:
            doubt = "flood", f"there are more than {limits.NEW_SENSORS:,} sensors that no map lists"
        if sent_ms is not None and not doubt:
            doubt = self.timing.judge(
                source,
                sent_ms,
                now_ms,
                reading.raw,
                ordered=False,
                may_shift=lambda: not self._covers_hazard(sensor),
            )
        trips = would_trip(self.state, reading)
        if trips or not doubt or doubt[0] != "duplicate":
            at = now_ms if doubt else self._stamp(source, now_ms)
            self.inbox.add_reading(Reading(at, sensor, reading.value, reading.raw, bool(doubt)), sent_ms)
            self.inbox.urgent |= trips
        return doubt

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


def as_doubt(error: InputError) -> Doubt:
    return error.kind if isinstance(error, UnusableError) else "malformed", str(error)
