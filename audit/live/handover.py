"""Handing what an earlier run knew to one that cannot simply go on from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Final

from audit.live.leftovers import Leftovers
from audit.live.memory import Hazards, Memory
from audit.live.relocation import Relocation
from audit.live.settings import Settings
from audit.stream import Event
from buildings.names import quoted
from safecore import OUTDOORS, Action, Occupant, Position, Reading, Sensor, Site

OPERATOR: Final = "safecore"


@dataclass(slots=True)
class Handover:
    """The inputs of the first cycle. Only the positions have their times."""

    settings: Settings
    site: Site
    origin: datetime
    closed: dict[str, list[str]] = field(default_factory=dict)  # The kinds of hazard that each place had.
    alarm: bool = False
    positions: list[Position] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    heard: list[Sensor] = field(default_factory=list)  # Those that no map lists.
    unplaced: list[Event] = field(default_factory=list)
    news: list[str] = field(default_factory=list)

    def take(self, memory: Memory, besides: Hazards | None = None) -> None:
        """With `besides`, the memory is a fuller one of the run that goes on, which has those hazards."""
        mapped = {sensor.id: sensor for sensor in self.settings.sensors}
        relocation = Relocation(memory.building, memory.sensors, self.site, mapped)
        goes_on, afresh = besides is not None, self.settings.new_run
        earlier = () if goes_on or afresh else memory.leftovers.unplaced
        hazards = memory.hazards | {(lost["space"], lost["kind"]) for lost in earlier if "kind" in lost}
        self._take_hazards(memory, hazards - (besides or set()), relocation)
        self.alarm |= memory.burning or (memory.alarm and not afresh)
        if memory.hazards or not afresh:
            lost_people = [
                Position(Occupant(lost["occupant"], lost["step_free"]), lost["space"], 1)
                for lost in earlier
                if "occupant" in lost
            ]
            self._take_people(memory, lost_people, relocation)
        elif seen := sum(position.time_ms > 0 for position in memory.people.values()):
            self.news.append(f"--new-run has left out those who were last seen indoors: {seen:,}")
        if not (goes_on or afresh):
            self._take_sensors(memory, mapped, relocation)
        if memory.isolated and not goes_on:
            names = ", ".join(map(quoted, sorted(memory.isolated)))
            self.news.append(f"these sensors are no longer isolated: {names}")

    def _take_hazards(self, memory: Memory, hazards: Hazards, relocation: Relocation) -> None:
        causes: dict[str, list[str]] = {}
        for hazard in memory.leftovers.carried:
            causes.setdefault(hazard["space"], []).append(hazard["kind"])
        for place, shown in sorted(hazards):
            for kind in causes.get(place, [shown]) if shown == "closed" else [shown]:
                places = relocation.places(place)
                for found in places:
                    if kind not in self.closed.setdefault(found, []):
                        self.closed[found].append(kind)
                        was = "it" if found == place else f"as {quoted(place)} it"
                        self.news.append(f"{quoted(found)} starts closed: {was} had the hazard {kind!r}")
                if not places and (lost := {"space": place, "kind": kind}) not in self.unplaced:
                    self.unplaced.append(lost)

    def _take_people(self, memory: Memory, lost: list[Position], relocation: Relocation) -> None:
        listed = {position.occupant.id: position for position in reversed(self.settings.positions or ())}
        shift_ms = (memory.origin - self.origin) // timedelta(milliseconds=1)
        for position in (*lost, *memory.people.values()):
            occupant = position.occupant
            if position.time_ms <= 0 and (occupant.id in listed or not memory.alarm):
                continue  # Only the occupants file put them there, and today's has the say.
            if occupant.id in listed:
                step_free = occupant.step_free or listed[occupant.id].occupant.step_free
                occupant = replace(listed[occupant.id].occupant, step_free=step_free)
            space = relocation.space(position.space)
            if space is None or (self.settings.positions is None and occupant.id in self.site.spaces):
                about = {"occupant": occupant.id, "space": position.space, "step_free": occupant.step_free}
                self.unplaced.append(about)
            else:
                self.positions.append(Position(occupant, space, max(1, position.time_ms + shift_ms)))
        same_file = self.settings.sources.get("occupants", "") == memory.sources.get("occupants")
        if same_file and memory.whole and memory.time_ms and not self.settings.new_run:
            self.positions += [
                Position(first.occupant, OUTDOORS, memory.time_ms + shift_ms)
                for name, first in listed.items()
                if first.occupant.tracked and first.time_ms <= memory.time_ms and name not in memory.people
            ]

    def _take_sensors(self, memory: Memory, mapped: dict[str, Sensor], relocation: Relocation) -> None:
        sensors = dict(mapped)
        if self.settings.described().get("map") == memory.sources.get("map"):  # So none was taken off it.
            for name in sorted(memory.sensors.keys() - mapped.keys()):
                found = [relocation.places(place)[:1] for place in memory.sensors[name].places]
                if all(found) and memory.sensors[name].quantity != "headcount":
                    sensors[name] = replace(memory.sensors[name], places=tuple(one for (one,) in found))
                    self.heard.append(sensors[name])
        # A contact will not say again that it is in alarm, or at fault.
        for name, last in memory.contacts.items():
            alike = name in sensors and sensors[name].quantity == last.sensor.quantity
            if alike and name not in memory.isolated and (last.value != 0 or last.state):
                self.readings.append(replace(last, sensor=sensors[name], late=False))

    def leftovers(self) -> Leftovers:
        carried = ({"space": place, "kind": kind} for place, kinds in self.closed.items() for kind in kinds)
        return Leftovers(
            tuple(hazard for hazard in carried if hazard["kind"] != "closed"), tuple(self.unplaced)
        )

    def actions(self, time_ms: int) -> Iterator[Action]:
        for place, kinds in self.closed.items():
            reason = f"it had the hazard {' and '.join(map(repr, kinds))} when the service last ran"
            yield Action(time_ms, "close", place, OPERATOR, reason)
        if self.alarm:
            yield Action(time_ms, "start", "", OPERATOR, "the alarm stood when the service last ran")
