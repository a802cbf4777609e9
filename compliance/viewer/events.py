"""What befell the building, for the viewer: conditions, threats, detections, actions and rescue notices."""

from collections import defaultdict

from audit import Record
from audit.read.rows import DetectionRow, ThreatRow
from audit.read.wording import reading_text, time_text, unit_text
from compliance.screen.plan import DrawnPlan, Json


def read_conditions(record: Record, plan: DrawnPlan) -> list[Json]:
    """Each spell in a condition or under a threat, in order of time, and within a cycle, of its reading."""
    causes = defaultdict(list)
    for change in record.changes():
        if text := reading_text(change):
            causes[change.cycle, change.space, change.kind].append(text)
    spells = sorted(record.conditions(), key=lambda row: (row.time_s, row.reading_time_s or row.time_s))
    conditions: list[Json] = [
        {"place": plan.place(row.space), "kind": row.kind, "from": row.time_s, "to": row.cleared_s}
        | {"causes": causes[row.cycle, row.space, row.kind]}
        for row in spells
    ]
    conditions += (
        {"place": plan.place(row.space), "kind": "threatened", "from": row.time_s, "to": row.until_s}
        | {"causes": _threat_readings(row), "lost": row.lost_s, "rule": row.rule, "source": row.source}
        for row in record.threats()
        if row.active
    )
    return sorted(conditions, key=lambda condition: condition["from"])


def _reading(row: DetectionRow | ThreatRow) -> str:
    value = (
        "signalled" if row.value is None or not row.unit else f"read {row.value:.12g}{unit_text(row.unit)}"
    )
    return f"{row.sensor} {value} at {time_text(row.reading_time_s or 0)}"


def _threat_readings(row: ThreatRow) -> list[str]:
    if row.sensor is None:
        return []
    if row.earlier_value is None or row.earlier_time_s is None:
        return [_reading(row)]
    return [f"{_reading(row)}, and {row.earlier_value:.12g} at {time_text(row.earlier_time_s)}"]


def read_events(record: Record, plan: DrawnPlan) -> Json:
    def place(name: str | None) -> int | None:
        return None if name is None else plan.place(name)

    return {
        "detections": [
            {"time": row.time_s, "places": list(map(place, row.spaces))}
            | {"cause": _reading(row), "isolated": row.isolated}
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
            {"time": row.time_s, "text": row.detail}
            for kind in ("gap", "outage", "resumed")
            for row in record.notes(kind)
            if row.time_s is not None
        ],
    }
