"""What the viewer's script is given: the plan, and the whole of a run."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC

from audit import Record
from audit.read.times import RunClock
from compliance.screen import packed
from compliance.screen.plan import DrawnPlan, Json
from compliance.viewer.decisions import DecisionTable
from compliance.viewer.events import read_conditions, read_events
from compliance.viewer.readings import read_sensors
from compliance.viewer.walks import read_walks
from safecore.model.quantities import QUANTITIES


def viewer_data(record: Record) -> Json:
    plan = DrawnPlan(record.site)
    times = [row.time_s for row in record.cycles() if row.time_s is not None]
    decisions = DecisionTable(record, plan)
    people = list(_people(record, plan, decisions))
    conditions, events = read_conditions(record, plan), read_events(record, plan)
    signs: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)
    for sign in record.signs():
        if sign.instruction:
            signs[sign.space].append((sign.time_s, decisions.phrase(sign.instruction)))
    eventful = {condition[end] for condition in conditions for end in ("from", "to")} - {None}
    eventful.update(detection["time"] for detection in events["detections"])
    watching = (sensor for sensor in record.sensors if QUANTITIES[sensor.quantity].watches)
    return {
        **plan.data(),
        **decisions.shared(),
        **events,
        "start": min(times, default=0),
        "end": max(times, default=0),
        "period": record.policy.period_ms / 1000,
        "clock": _clock(record.clock, times),
        "monitored": sorted({plan.place(place) for sensor in watching for place in sensor.places}),
        "people": people,
        "conditions": conditions,
        "signs": [(plan.spaces[space], changes) for space, changes in signs.items()],
        "sensors": read_sensors(record, plan, eventful),
    }


def _people(record: Record, plan: DrawnPlan, decisions: DecisionTable) -> Iterator[Json]:
    for name, walk in read_walks(record, decisions.add).items():
        stops = [
            (plan.spaces[stop.space], stop.time_s, plan.links.get(stop.link or "")) for stop in walk.stops
        ]
        yield {
            "id": name,
            "tracked": walk.last_seen.tracked,
            "stepFree": walk.last_seen.step_free,
            "lastSeen": walk.last_seen.time_s,
            "stops": packed(stops),
            "decisions": decisions.by_occupant[name],
        }


def _clock(clock: RunClock, times_s: list[float]) -> Json | None:
    """What turns the run's clock into the site's time of day, if the run has one."""
    shifts: list[tuple[float, float]] = []  # From each time on, since the clocks may change during a run.
    for time_s in times_s:
        if moment := clock.moment(time_s):
            shift = round(moment.replace(tzinfo=UTC).timestamp() - time_s, 3)
            if not shifts or abs(shifts[-1][1] - shift) > 1:
                shifts.append((time_s, shift))
    return (
        {"shifts": shifts, "legend": clock.legend(), "countsSeconds": clock.counts_seconds}
        if shifts
        else None
    )
