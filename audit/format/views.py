"""The views, in SQL that SQLite and PostgreSQL both accept. `verify` holds a database to this text.

A CROSS JOIN fixes the order of the tables in SQLite, where any other order would be quadratic.
Every table has an alias, so that a reader can put a query in the place of one that an earlier format lacks.
New columns go at the end.
"""

from typing import Final

from audit.format.stored import CYCLE_SPAN


def _scaled(column: str, by: int = 1_000) -> str:
    return f"CAST({column} AS DOUBLE PRECISION) / {by}"


def _value(row: str, prefix: str = "") -> str:
    number = f"CAST(REPLACE({row}.{prefix}raw, ',', '.') AS DOUBLE PRECISION)"
    return f"CASE WHEN {row}.{prefix}is_number = 1 THEN {number} END"


def _address(offset: str) -> str:
    """Of the shared row that a column such as `d.tail` points to."""
    return f"({offset.partition('.')[0]}.cycle * {CYCLE_SPAN} + {offset})"


def _is_at(row: str, address: str) -> str:
    cycle, seq = f"{address} / {CYCLE_SPAN}", f"{address} % {CYCLE_SPAN}"
    return f"{row}.run = d.run AND {row}.cycle = {cycle} AND {row}.seq = {seq}"


def _shared(table: str, column: str, offset: str) -> str:
    return f"(SELECT l.{column} FROM {table} l WHERE {_is_at('l', _address(offset))})"


def _joined(table: str, column: str, head: str, rest: str) -> str:
    """An array from its head and its pieces. Each piece points to an earlier row, so no edit makes a loop."""
    return f"""CASE WHEN {rest} IS NULL THEN {head} ELSE (
    WITH RECURSIVE w(so_far, address) AS (SELECT {head}, {_address(rest)} UNION ALL
      SELECT w.so_far || p.{column}, {_address("p.rest")} FROM w CROSS JOIN {table} p
      WHERE {_is_at("p", "w.address")} AND COALESCE(p.rest, -1) < p.seq)
    SELECT so_far FROM w WHERE address IS NULL) END"""


def _way(row: str, column: str) -> str:
    return _joined("sc_tails", column, f"{row}.{column}_head || t.{column}", "t.rest")


def _along(mark: str) -> str:
    return _joined("sc_lists", "names", f"d.{mark}", f"d.{mark}_rest")


def _names(offset: str) -> str:
    return f"COALESCE({_shared('sc_lists', 'names', offset)}, '[]')"


_FIRST: Final = _address("d.first_candidate")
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
  {_EVIDENCE}, c.seq, e.part
FROM sc_changes c
LEFT JOIN sc_evidence e ON {_EVIDENCE_OF} AND e.seq = (
  SELECT e.seq FROM sc_evidence e WHERE {_EVIDENCE_OF} ORDER BY e.reading_ms, e.seq LIMIT 1)
WHERE c.active = 1"""

VIEWS: Final = {
    "runs": """
SELECT r.run, r.kind, r.drill, r.started, r.origin, r.building, r.policy, r.software, r.account, r.sources,
  y.cycle AS last_cycle, CAST(y.time_ms AS DOUBLE PRECISION) / 1000 AS last_time_s,
  CASE WHEN y.kind = 'end' THEN 1 ELSE 0 END AS finished, y.hash,
  COALESCE(r.format, 1) AS format, COALESCE(r.method, 1) AS method, r.zone
FROM sc_runs r
JOIN sc_cycles y ON y.run = r.run AND y.cycle = (SELECT MAX(n.cycle) FROM sc_cycles n WHERE n.run = r.run)""",
    "documents": """
SELECT run, name, document FROM sc_documents t""",
    "places": f"""
SELECT run, id, name, type, kind, whole, floor, source, target, {_scaled("width_mm")} AS width_m, is_exit
FROM sc_places t""",
    "thresholds": f"""
SELECT run, place AS space, {_scaled("fire_on", 10**6)} AS fire_on, {_scaled("fire_off", 10**6)} AS fire_off,
  {_scaled("smoke_on", 10**6)} AS smoke_on, {_scaled("smoke_off", 10**6)} AS smoke_off, raised, reason
FROM sc_thresholds t""",
    "cycles": f"""
SELECT run, cycle, kind, {_scaled("time_ms")} AS time_s, wall_time, hash FROM sc_cycles t""",
    "sensors": f"""
SELECT run, cycle, id AS sensor, whole AS space, quantity, unit, seq, NULLIF(place, whole) AS part,
  {_scaled("heartbeat_ms")} AS heartbeat_s, {_scaled("height_mm")} AS height_m
FROM sc_sensors t""",
    "readings": f"""
SELECT r.run, r.cycle, {_scaled("r.time_ms")} AS time_s, s.id AS sensor, s.whole AS space, s.quantity,
  {_value("r")} AS value, s.unit, r.raw, {_scaled("r.value", 10**6)} AS standard_value,
  CASE WHEN r.value IS NULL THEN 1 ELSE 0 END AS fault, r.late,
  {_scaled("r.gateway_ms")} AS gateway_time_s, r.seq,
  NULLIF(s.place, s.whole) AS part, COALESCE(r.state, '') AS state
FROM sc_readings r CROSS JOIN sc_sensors s
WHERE s.run = r.run AND s.number = r.sensor""",
    "positions": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, occupant, space, step_free, tracked,
  {_scaled("gateway_ms")} AS gateway_time_s, seq
FROM sc_positions t""",
    "actions": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, kind, target, operator, reason, refusal, seq
FROM sc_actions t""",
    "hazards": f"{_SPELLS} AND {_HAZARD}",
    "conditions": _SPELLS,
    "changes": f"""
SELECT c.run, c.cycle, {_scaled("c.time_ms")} AS time_s, c.place AS space, c.kind, c.active,
  {_EVIDENCE}, c.seq, e.part
FROM sc_changes c
LEFT JOIN sc_evidence e ON {_EVIDENCE_OF}""",
    "sensor_health": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, sensor, health, seq FROM sc_health t""",
    "detections": f"""
SELECT t.run, t.cycle, {_scaled("t.time_ms")} AS time_s, t.place AS space, t.places AS spaces, t.part,
  t.sensor, t.quantity, {_scaled("t.reading_ms")} AS reading_time_s, {_value("t")} AS value, t.unit, t.raw,
  CAST(t.threshold_in_unit AS DOUBLE PRECISION) AS threshold, t.isolated, t.seq
FROM sc_detections t""",
    "threats": f"""
SELECT t.run, t.cycle, {_scaled("t.time_ms")} AS time_s,
  (SELECT {_scaled("MIN(n.time_ms)")} FROM sc_threats n
    WHERE n.run = t.run AND n.place = t.place AND n.time_ms > t.time_ms) AS until_s,
  t.place AS space, CASE WHEN t.lost_ms IS NULL THEN 0 ELSE 1 END AS active, {_scaled("t.lost_ms")} AS lost_s,
  t.rule, t.source, t.link, t.part, t.sensor, t.quantity, {_scaled("t.reading_ms")} AS reading_time_s,
  {_value("t")} AS value, t.unit, t.raw,
  {_scaled("t.earlier_ms")} AS earlier_time_s, {_value("t", "earlier_")} AS earlier_value, t.seq
FROM sc_threats t""",
    "decisions": f"""
SELECT d.run, d.cycle, d.id, {_scaled("d.time_ms")} AS time_s, d.occupant, d.position, d.event,
  CASE WHEN d.event = 'route' THEN {_way("d", "spaces")} END AS route, d.exit,
  {_way("d", "links")} AS links, d.refuge,
  CASE WHEN d.refuge IS NOT NULL THEN {_way("d", "spaces")} END AS refuge_route,
  d.reason, d.standby, d.changed, d.step_free, d.tracked,
  {_along("warning")} AS warning,
  {_along("unknown")} AS unknown,
  {_along("unmonitored")} AS unmonitored, d.reopened,
  {_names("d.in_the_way")} AS in_the_way, d.fault, d.seq,
  CASE WHEN d.event = 'route' THEN 0 ELSE COALESCE(d.shelter, 1) END AS shelter,
  COALESCE(d.crossed, '[]') AS crossed,
  COALESCE({_along("threatened")}, '[]') AS threatened,
  {_shared("sc_texts", "text", "d.instruction")} AS instruction
FROM sc_decisions d CROSS JOIN sc_tails t
WHERE {_is_at("t", _address("d.tail"))}""",
    "certificates": f"""
SELECT d.run, d.cycle, d.id AS decision, {_names("d.cut_off")} AS cut_off
FROM sc_decisions d WHERE d.event = 'no_route'""",
    "candidates": f"""
SELECT d.run, d.cycle, d.id AS decision, {_scaled("d.time_ms")} AS time_s, d.occupant,
  c.seq - {_FIRST} % {CYCLE_SPAN} + 1 AS rank,
  CASE WHEN {_address("c.tail")} = {_address("d.tail")} AND c.links_head = d.links_head
    THEN 1 ELSE 0 END AS chosen,
  {_way("c", "spaces")} AS route, c.exit,
  {_way("c", "links")} AS links,
  {_scaled("c.risk")} / c.divisor AS risk, {_scaled("c.cost")} AS cost,
  {_scaled("c.queue_ms")} AS queue_s, c.queue_link, c.seq
FROM sc_decisions d CROSS JOIN sc_candidates c CROSS JOIN sc_tails t
WHERE c.run = d.run AND c.cycle = {_FIRST} / {CYCLE_SPAN}
  AND c.seq >= {_FIRST} % {CYCLE_SPAN} AND c.seq < {_FIRST} % {CYCLE_SPAN} + d.candidates
  AND {_is_at("t", _address("c.tail"))}""",
    "evidence": f"""
SELECT d.run, d.cycle, d.id AS decision, {_scaled("d.time_ms")} AS time_s, d.occupant,
  c.place AS space, c.kind, {_scaled("c.time_ms")} AS since_s,
  {_EVIDENCE}, e.part
FROM sc_decisions d
{_in_force("d")}""",
    "signs": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, space, link, toward, seq,
  instruction, direction_deg, vertical
FROM sc_signs t""",
    "sign_evidence": f"""
SELECT g.run, g.cycle, {_scaled("g.time_ms")} AS time_s, g.space AS sign, g.link,
  c.place AS space, c.kind, {_scaled("c.time_ms")} AS since_s,
  {_EVIDENCE}, e.part
FROM sc_signs g
{_in_force("g")}""",
    "rescues": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, decision, occupant, tracked, position,
  {_scaled("position_age_ms")} AS position_age_s, {_scaled("duration_ms")} AS duration_s,
  refuge, access_point, hazards_between, standby, seq, people, step_free, {_scaled("lost_ms")} AS lost_s
FROM sc_rescues t""",
    "gate_faults": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, id AS decision, fault, seq
FROM sc_decisions t WHERE fault IS NOT NULL
UNION ALL
SELECT run, cycle, {_scaled("time_ms")}, NULL, fault, seq FROM sc_faults t""",
    "notes": f"""
SELECT run, cycle, {_scaled("time_ms")} AS time_s, kind, detail, message, count,
  {_scaled("gateway_ms")} AS gateway_time_s, seq, {_scaled("until_ms")} AS until_s
FROM sc_notes t""",
}
