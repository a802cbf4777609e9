"""What befell the building, for the viewer: conditions, threats, detections, actions and rescue notices."""

from collections import defaultdict

import orjson

from audit import Record
from audit.read.rows import ThreatRow
from audit.read.wording import When, reading_text, unit_text
from compliance.screen.plan import DrawnPlan, Json


def naming_threshold(sentence: str, kind: str) -> str:
    """A reading's sentence, which then says whether its threshold warns or closes."""
    return sentence.replace(
        "against a threshold", f"against the {'warning' if kind == 'warning' else 'closing'} threshold"
    )


def read_conditions(record: Record, plan: DrawnPlan) -> list[Json]:
    """Each spell in a condition or under a threat, in order of time, and within a cycle, of its reading."""
    causes, when = defaultdict(list), record.clock.text
    for change in record.changes():
        if text := reading_text(change, when):
            causes[change.cycle, change.space, change.kind].append(naming_threshold(text, change.kind))
    for action in record.actions():
        if action.kind == "close" and not action.refusal:
            causes[action.cycle, action.target, "closed"].append(f"By {action.operator}: {action.reason}")
    spells = sorted(record.conditions(), key=lambda row: (row.time_s, row.reading_time_s or row.time_s))
    conditions: list[Json] = [
        {"place": plan.place(row.space), "kind": row.kind, "from": row.time_s, "to": row.cleared_s}
        | {"causes": causes[row.cycle, row.space, row.kind]}
        for row in spells
    ]
    conditions = _with_carried(conditions, record, plan)
    conditions += (
        {"place": plan.place(row.space), "kind": "threatened", "from": row.time_s, "to": row.until_s}
        | {"causes": _threat_readings(row, when), "lost": row.lost_s, "rule": row.rule, "source": row.source}
        for row in record.threats()
        if row.active
    )
    return sorted(conditions, key=lambda condition: condition["from"])


def _with_carried(conditions: list[Json], record: Record, plan: DrawnPlan) -> list[Json]:
    """A place that starts closed for a hazard of the run before has that hazard until it is reopened."""
    first = {(c["place"], c["kind"]): c for c in reversed(conditions)}
    added: list[Json] = []
    carried, _unplaced = orjson.loads(record.run.sources.get("carried", "[[], []]"))
    for hazard in carried:
        place, kind = plan.place(hazard["space"]), hazard["kind"]
        if closed := first.get((place, "closed")):
            sensed = first.get((place, kind))
            if sensed and sensed["from"] <= closed["from"]:
                sensed["carried"] = True
            else:
                added.append(closed | {"kind": kind, "carried": True, "causes": []})
    return added + conditions


def _threat_readings(row: ThreatRow, when: When) -> list[str]:
    if row.sensor is None or row.reading_time_s is None:
        return []
    readings = ((row.earlier_value, row.earlier_time_s), (row.value, row.reading_time_s))
    unit = unit_text(row.unit or "")
    values = [f"{value:.12g}{unit} at {when(time_s or 0)}" for value, time_s in readings if value is not None]
    return [f"{row.sensor} read {', then '.join(values)}" if values and row.unit else row.sensor]


def read_events(record: Record, plan: DrawnPlan) -> Json:
    def place(name: str | None) -> int | None:
        return None if name is None else plan.place(name)

    return {
        "detections": [
            {"time": row.time_s, "places": list(map(place, row.spaces))}
            | {"cause": reading_text(row, record.clock.text), "isolated": row.isolated}
            for row in record.detections()
        ],
        "actions": [
            {"time": row.time_s, "kind": row.kind, "target": row.target}
            | {"operator": row.operator, "reason": row.reason, "refusal": row.refusal}
            for row in record.actions()
        ],
        "notices": [
            {"time": row.time_s, "occupant": row.occupant, "place": place(row.position)}
            | {"access": place(row.access_point), "between": list(map(place, row.hazards_between))}
            | {"people": row.people, "stepFree": row.step_free, "lost": row.lost_s, "standby": row.standby}
            for row in record.rescues()
        ],
        "outages": [
            {"time": row.time_s, "until": row.until_s, "text": row.detail}
            for row in (*record.notes("gap"), *record.outages())
            if row.time_s is not None
        ],
    }
