"""The views, in SQL that SQLite and PostgreSQL both accept. `verify` holds a database to this text.

A CROSS JOIN fixes the order of the tables in SQLite, where any other order would be quadratic.
"""

from typing import Final


def _scaled(column: str, by: int = 1_000) -> str:
    return f"CAST({column} AS DOUBLE PRECISION) / {by}"


def _value(row: str) -> str:
    return f"CASE WHEN {row}.is_number = 1 THEN CAST(REPLACE({row}.raw, ',', '.') AS DOUBLE PRECISION) END"


def _names(column: str) -> str:
    shared = f"SELECT l.names FROM sc_lists l WHERE l.run = d.run AND l.cycle = d.cycle AND l.seq = {column}"
    return f"COALESCE(({shared}), '[]')"


_HAZARD: Final = "c.kind IN ('fire', 'smoke', 'blocked', 'closed')"
_SAME_CONDITION: Final = "n.run = c.run AND n.place = c.place AND n.kind = c.kind AND n.time_ms > c.time_ms"
_EVIDENCE_OF: Final = "e.run = c.run AND e.place = c.place AND e.kind = c.kind AND e.time_ms = c.time_ms"
_EVIDENCE: Final = f"""e.sensor, e.quantity, {_scaled("e.reading_ms")} AS reading_time_s,
  {_value("e")} AS value, e.unit, CAST(e.threshold_in_unit AS DOUBLE PRECISION) AS threshold,
  {_scaled("e.risk", 10**6)} AS risk, {_scaled("e.threshold", 10**6)} AS risk_threshold"""


def _in_force(row: str) -> str:
    """Join a row to each hazard in force at its time, and to the readings that set it."""
    return f"""JOIN sc_changes c ON c.run = {row}.run AND c.time_ms <= {row}.time_ms
  AND c.active = 1 AND {_HAZARD}
  AND NOT EXISTS (SELECT 1 FROM sc_changes n WHERE {_SAME_CONDITION} AND n.time_ms <= {row}.time_ms)
LEFT JOIN sc_evidence e ON {_EVIDENCE_OF}"""


_SPELLS: Final = f"""
SELECT c.run, c.cycle, {_scaled("c.time_ms")} AS time_s, c.place AS space, c.kind,
  (SELECT {_scaled("MIN(n.time_ms)")} FROM sc_changes n WHERE {_SAME_CONDITION}) AS cleared_s,
  {_EVIDENCE}, c.seq
FROM sc_changes c
LEFT JOIN sc_evidence e ON {_EVIDENCE_OF} AND e.seq = (
  SELECT e.seq FROM sc_evidence e WHERE {_EVIDENCE_OF} ORDER BY e.reading_ms, e.seq LIMIT 1)
WHERE c.active = 1"""

VIEWS: Final = {
    "runs": """
SELECT r.run, r.kind, r.drill, r.started, r.origin, r.building, r.policy, r.software, r.account, r.sources,
  y.cycle AS last_cycle, CAST(y.time_ms AS DOUBLE PRECISION) / 1000 AS last_time_s,
  CASE WHEN y.kind = 'end' THEN 1 ELSE 0 END AS finished, y.hash
FROM sc_runs r
JOIN sc_cycles y ON y.run = r.run AND y.cycle = (SELECT MAX(n.cycle) FROM sc_cycles n WHERE n.run = r.run)""",
    "documents": """
SELECT run, name, document FROM sc_documents""",
    "places": f"""
SELECT run, id, name, type, kind, whole, floor, source, target, {_scaled("width_mm")} AS width_m, is_exit
FROM sc_places""",
    "thresholds": f"""
SELECT run, place AS space, {_scaled("fire_on", 10**6)} AS fire_on, {_scaled("fire_off", 10**6)} AS fire_off,
  {_scaled("smoke_on", 10**6)} AS smoke_on, {_scaled("smoke_off", 10**6)} AS smoke_off, raised, reason
FROM sc_thresholds""",
    "cycles": f"""
SELECT run, cycle, kind, {_scaled("time_ms")} AS time_s, wall_time, hash FROM sc_cycles""",
    "sensors": """
SELECT run, cycle, id AS sensor, whole AS space, quantity, unit, seq FROM sc_sensors""",
    "readings": f"""
SELECT r.run, r.cycle, {_scaled("r.time_ms")} AS time_s, s.id AS sensor, s.whole AS space, s.quantity,
  {_value("r")} AS value, s.unit, r.raw, {_scaled("r.value", 10**6)} AS standard_value,
  CASE WHEN r.value IS NULL THEN 1 ELSE 0 END AS fault, r.late,
  {_scaled("r.gateway_ms")} AS gateway_time_s, r.seq
FROM sc_readings r CROSS JOIN sc_sensors s
WHERE s.run = r.run AND s.number = r.sensor""",
    "positions": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, occupant, space, step_free, tracked,
  {_scaled("gateway_ms")} AS gateway_time_s, seq
FROM sc_positions""",
    "actions": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, kind, target, operator, reason, refusal, seq
FROM sc_actions""",
    "hazards": f"{_SPELLS} AND {_HAZARD}",
    "conditions": _SPELLS,
    "changes": f"""
SELECT c.run, c.cycle, {_scaled("c.time_ms")} AS time_s, c.place AS space, c.kind, c.active,
  {_EVIDENCE}, c.seq
FROM sc_changes c
LEFT JOIN sc_evidence e ON {_EVIDENCE_OF}""",
    "sensor_health": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, sensor, health, seq FROM sc_health""",
    "decisions": f"""
SELECT d.run, d.cycle, d.id, {_scaled("d.time_ms")} AS time_s, d.occupant, d.position, d.event,
  CASE WHEN d.event = 'route' THEN d.spaces_head || t.spaces END AS route, d.exit,
  d.links_head || t.links AS links, d.refuge,
  CASE WHEN d.refuge IS NOT NULL THEN d.spaces_head || t.spaces END AS refuge_route,
  d.reason, d.standby, d.changed, d.step_free, d.tracked, d.warning, d.unknown, d.unmonitored, d.reopened,
  {_names("d.in_the_way")} AS in_the_way, d.fault, d.seq
FROM sc_decisions d CROSS JOIN sc_tails t
WHERE t.run = d.run AND t.cycle = d.cycle AND t.seq = d.tail""",
    "certificates": f"""
SELECT d.run, d.cycle, d.id AS decision, {_names("d.cut_off")} AS cut_off
FROM sc_decisions d WHERE d.event = 'no_route'""",
    "candidates": f"""
SELECT d.run, d.cycle, d.id AS decision, {_scaled("d.time_ms")} AS time_s, d.occupant,
  c.seq - d.first_candidate + 1 AS rank,
  CASE WHEN c.tail = d.tail AND c.links_head = d.links_head THEN 1 ELSE 0 END AS chosen,
  c.spaces_head || t.spaces AS route, c.exit, c.links_head || t.links AS links,
  {_scaled("c.risk")} / c.divisor AS risk, {_scaled("c.cost")} AS cost,
  {_scaled("c.queue_ms")} AS queue_s, c.queue_link, c.seq
FROM sc_decisions d CROSS JOIN sc_candidates c CROSS JOIN sc_tails t
WHERE c.run = d.run AND c.cycle = d.cycle AND c.decision = d.id
  AND c.seq >= d.first_candidate AND c.seq < d.first_candidate + d.candidates
  AND t.run = c.run AND t.cycle = c.cycle AND t.seq = c.tail""",
    "evidence": f"""
SELECT d.run, d.cycle, d.id AS decision, {_scaled("d.time_ms")} AS time_s, d.occupant,
  c.place AS space, c.kind, {_scaled("c.time_ms")} AS since_s,
  {_EVIDENCE}
FROM sc_decisions d
{_in_force("d")}""",
    "signs": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, space, link, toward, seq FROM sc_signs""",
    "sign_evidence": f"""
SELECT g.run, g.cycle, {_scaled("g.time_ms")} AS time_s, g.space AS sign, g.link,
  c.place AS space, c.kind, {_scaled("c.time_ms")} AS since_s,
  {_EVIDENCE}
FROM sc_signs g
{_in_force("g")}""",
    "rescues": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, decision, occupant, tracked, position,
  {_scaled("position_age_ms")} AS position_age_s, {_scaled("duration_ms")} AS duration_s,
  refuge, access_point, hazards_between, standby, seq
FROM sc_rescues""",
    "gate_faults": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, id AS decision, fault, seq
FROM sc_decisions WHERE fault IS NOT NULL
UNION ALL
SELECT run, cycle, {_scaled("time_ms")}, NULL, fault, seq FROM sc_faults""",
    "notes": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, kind, detail, message, count,
  {_scaled("gateway_ms")} AS gateway_time_s, seq
FROM sc_notes""",
}
