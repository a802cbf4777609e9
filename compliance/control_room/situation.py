"""The present state of a building, as `/state.json` gives it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Final

from audit.stream import Event, seconds
from buildings.instructions.places import Places, indoor_end
from buildings.instructions.words import english
from compliance.control_room.course import Course, Spell
from safecore import Building, Plan, Position, RescueNotice, State, start, urgency
from safecore.model.outcome import HAZARD_KINDS

_MOST_NAMED: Final = 20
_CLOCK_STEP: Final = timedelta(seconds=1)
_FROM_STATUS: Final = ("run", "drill", "timestamp", "record", "faults", "valid_for_s")


def _seconds(time_ms: int | None) -> float | None:
    return None if time_ms is None else seconds(time_ms)


class Describer:
    def __init__(self, building: Building) -> None:
        self._building = building
        self._exits = [link for link in building.links if link.is_exit and not link.locked]
        self._wholes = {space.id: space.whole for space in building.spaces}
        self._stairs: defaultdict[str, list[str]] = defaultdict(list)  # Landings and flights.
        places = Places(building, english())
        for place in (*places.stair_of, *places.links):
            if stair := places.stair_at(place):
                self._stairs[stair].append(place)
        self._origin: datetime | None = None

    def describe(self, state: State | None, status: Event, course: Course) -> Event:
        state = state or start(self._building)  # A drill has no cycle until its first message.
        conditions, problem = state.conditions, _problem(status)
        plans = {name: decision.plan for name, decision in state.standing().items()}
        hazards = _hazards(state, course, status.get("carried", ()))
        burning = {h["place"] for h in hazards if h["kind"] in ("fire", "smoke") and h["cleared_s"] is None}
        # The course begins with this process, but the core knows which sensors were detecting before it.
        detecting_ms = {name: reading.time_ms for name, reading in state.fusion.detecting.items()}
        heeded_ms = {name: ms for name, ms in detecting_ms.items() if name not in state.fusion.isolated}
        detected_ms, ignored_ms = heeded_ms | course.detected_ms, detecting_ms | course.ignored_ms
        return {
            "live": problem is None,
            "problem": problem,
            "building": self._building.name,
            **{key: status[key] for key in _FROM_STATUS},
            "time_s": max(status["time_s"], _seconds(state.time_ms) or status["time_s"]),
            "origin": None if status["drill"] else self._clock_origin(status),
            "standby": state.standby,
            "hazards": hazards,
            "unplaced": status.get("unplaced", ()),
            "detections": [
                {"sensor": name, "time_s": seconds(time_ms), "places": state.fusion.covers[name]}
                for name, time_ms in sorted(detected_ms.items(), key=lambda pair: pair[1])
                if name in state.fusion.covers
            ],
            "threats": [
                {"place": threat.place, "lost_s": _seconds(threat.lost_ms)}
                | {"rule": threat.rule, "source": threat.source}
                for threat in sorted(state.threats.values(), key=lambda t: (t.lost_ms or 0, t.place))
                if threat.place not in burning
            ],
            **{
                kind: sorted(getattr(conditions, kind))
                for kind in ("warning", "unknown", "reopened", "monitored")
            },
            "rescues": _rescues(state, plans, burning),
            **self._ways_out(state, plans.values()),
            "sensor_count": len(state.fusion.sensors),
            "sensors": [
                {"sensor": name, "health": health, "places": state.fusion.covers[name]}
                | {"detected_s": _seconds(ignored_ms.get(name)) if health == "isolated" else None}
                for name in sorted(state.fusion.sensors)
                if (health := state.fusion.health(name)) != "ok"
            ],
            "tracked": sum(position.occupant.tracked for position in state.positions.values()),
            "people": self._people(state),
            "actions": [
                {"time_s": seconds(taken.action.time_ms), "action": taken.action.kind}
                | {"target": taken.action.target, "operator": taken.action.operator}
                | {"reason": taken.action.reason, "refusal": taken.refusal}
                for taken in course.actions
            ],
        }

    def _clock_origin(self, status: Event) -> str:
        """The wall time of 0 on the run's clock. It moves only if the wall clock has been set."""
        origin = datetime.fromisoformat(status["timestamp"]) - timedelta(seconds=status["time_s"])
        if self._origin is None or abs(origin - self._origin) > _CLOCK_STEP:
            self._origin = origin
        return self._origin.isoformat(timespec="milliseconds")

    def _people(self, state: State) -> dict[str, int]:
        """By place: those tracked there, or a sensor's headcount if that is more."""
        seen = (position.space for position in state.positions.values() if position.occupant.tracked)
        people = Counter(self._wholes.get(space, space) for space in seen)
        for name, sensor in state.fusion.sensors.items():
            for place in state.fusion.covers[name] if sensor.quantity == "headcount" else ():
                people[place] = max(people[place], state.fusion.headcount(place))
        return dict(+people)

    def _ways_out(self, state: State, plans: Iterable[Plan]) -> Event:
        sent = Counter(plan.exit for plan in plans if plan.occupant.tracked)
        return {
            "stairs": [
                {"stair": stair} | _worst(places, state) for stair, places in sorted(self._stairs.items())
            ],
            "exits": [
                {"exit": link.id, "people": sent[link.id]}
                | _worst([link.id, self._wholes[indoor_end(link)]], state)
                for link in self._exits
            ],
        }


def _problem(status: Event) -> str | None:
    if status["state"] == "running":
        return None
    if status["state"] == "deaf":
        return "; ".join(["the service cannot hear its sensors", *status["faults"]])
    return "the service has stopped"


def _hazards(state: State, course: Course, carried: Iterable[Event]) -> list[Event]:
    """In the order in which they came. Those whose beginning was not seen are first, with no time."""
    in_force = {(place, kind) for kind in HAZARD_KINDS for place in state.conditions.of(kind)}
    # A place that is closed for a hazard of the run before is shown with that hazard.
    earlier = {(hazard["space"], hazard["kind"]) for hazard in carried}
    stand_ins = {(place, "closed") for place, _ in earlier} - earlier
    in_force = (in_force - stand_ins) | earlier
    spells = dict.fromkeys(in_force, Spell(None)) | course.hazards

    def order(key: tuple[str, str]) -> tuple[float, int, str, str]:
        spell, (place, kind) = spells[key], key
        return -math.inf if spell.since_ms is None else spell.since_ms, spell.sensed_ms or 0, kind, place

    def cleared_s(key: tuple[str, str]) -> float | None:
        return None if key in in_force else _seconds(spells[key].cleared_ms or state.time_ms)

    return [
        {
            "place": key[0],
            "kind": key[1],
            "since_s": _seconds(spells[key].since_ms),
            "cleared_s": cleared_s(key),
        }
        for key in sorted(spells.keys() - stand_ins, key=order)
        if key[0] in state.site.places
    ]


def _worst(places: list[str], state: State) -> Event:
    """The state of a stair or an exit, and the places of it that are in that state."""
    conditions = state.conditions
    lost = [place for place in places if any(place in conditions.of(kind) for kind in HAZARD_KINDS)]
    for name, found in (
        ("lost", lost),
        ("threatened", [place for place in places if place in state.threats]),
        ("unknown", [place for place in places if place in conditions.unknown]),
        ("warning", [place for place in places if place in conditions.warning]),
    ):
        if found:
            return {"state": name, "at": found}
    return {"state": "unmonitored" if conditions.monitored.isdisjoint(places) else "clear", "at": []}


def _rescues(state: State, plans: dict[str, Plan], burning: set[str]) -> list[Event]:
    """Each space that holds someone with no route, from the decision on: a notice comes a period later."""
    by_place: defaultdict[str, list[Position]] = defaultdict(list)
    for name, plan in plans.items():
        if plan.cut_off:
            by_place[state.site.place(state.positions[name].space)].append(state.positions[name])
    notices = [_notice(state, place, there, plans[there[0].occupant.id]) for place, there in by_place.items()]
    carried = burning - state.conditions.fire - state.conditions.smoke  # Lost before this run began.

    def order(notice: RescueNotice) -> tuple[object, ...]:
        return notice.position not in burning, notice.position not in carried, urgency(notice)

    return [
        {
            "space": notice.position,
            "people": notice.people,
            "occupants": _tracked(by_place[notice.position])[:_MOST_NAMED],
            "step_free": notice.step_free,
            "since_s": seconds((state.time_ms or 0) - notice.duration_ms),
            "seen_s": seconds((state.time_ms or 0) - notice.position_age_ms),
            "in_hazard": notice.position in burning,
            "lost_s": None if notice.position in carried else _seconds(notice.lost_ms),
            "refuges": _refuges(state, by_place[notice.position], plans),
            "access_point": notice.access_point,
            "hazards_between": notice.hazards_between,
        }
        for notice in sorted(notices, key=order)
    ]


def _tracked(positions: list[Position]) -> list[str]:
    return [position.occupant.id for position in positions if position.occupant.tracked]


def _known(positions: list[Position]) -> list[Position]:
    """Those who were seen or, if nobody was, the plans for anyone there."""
    return [position for position in positions if position.occupant.tracked] or positions


def _refuges(state: State, positions: list[Position], plans: dict[str, Plan]) -> list[str | None]:
    """Where they were told to wait, which may differ between them. None is for those who were not."""
    told = (plans[position.occupant.id] for position in _known(positions))
    refuges = (state.site.place(plan.refuge) if plan.shelter and plan.refuge else None for plan in told)
    return list(dict.fromkeys(refuges))


def _notice(state: State, place: str, positions: list[Position], plan: Plan) -> RescueNotice:
    """One for everyone in a whole space, as things stand now."""
    now_ms = state.time_ms or 0
    return RescueNotice(
        plan.occupant,
        decision_id=0,
        position=place,
        position_age_ms=now_ms - max(position.time_ms for position in _known(positions)),
        duration_ms=now_ms - min(state.rescues.since_ms.get(p.occupant.id, now_ms) for p in positions),
        refuge=plan.refuge,
        access_point=plan.cut_off.access_point if plan.cut_off else None,
        hazards_between=plan.cut_off.hazards_between if plan.cut_off else (),
        standby=state.standby,
        people=max(len(_tracked(positions)), state.fusion.headcount(place)) or None,
        step_free=sum(position.occupant.step_free for position in positions),
        lost_ms=state.guidance.forecast.lost_ms(place),
    )
