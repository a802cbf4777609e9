CREATE VIEW runs AS
SELECT r.run, r.kind, r.drill, r.started, r.origin, r.building, r.policy, r.software, r.account, r.sources,
  y.cycle AS last_cycle, CAST(y.time_ms AS DOUBLE PRECISION) / 1000 AS last_time_s,
  CASE WHEN y.kind = 'end' THEN 1 ELSE 0 END AS finished, y.hash
FROM sc_runs r
JOIN sc_cycles y ON y.run = r.run AND y.cycle = (SELECT MAX(n.cycle) FROM sc_cycles n WHERE n.run = r.run);
CREATE VIEW documents AS
SELECT run, name, document FROM sc_documents;
CREATE VIEW places AS
SELECT run, id, name, type, kind, whole, floor, source, target, CAST(width_mm AS DOUBLE PRECISION) / 1000 AS width_m, is_exit
FROM sc_places;
CREATE VIEW thresholds AS
SELECT run, place AS space, CAST(fire_on AS DOUBLE PRECISION) / 1000000 AS fire_on, CAST(fire_off AS DOUBLE PRECISION) / 1000000 AS fire_off,
  CAST(smoke_on AS DOUBLE PRECISION) / 1000000 AS smoke_on, CAST(smoke_off AS DOUBLE PRECISION) / 1000000 AS smoke_off, raised, reason
FROM sc_thresholds;
CREATE VIEW cycles AS
SELECT run, cycle, kind, CAST(time_ms AS DOUBLE PRECISION) / 1000 AS time_s, wall_time, hash FROM sc_cycles;
CREATE VIEW sensors AS
SELECT run, cycle, id AS sensor, whole AS space, quantity, unit, seq FROM sc_sensors;
CREATE VIEW readings AS
SELECT r.run, r.cycle, CAST(r.time_ms AS DOUBLE PRECISION) / 1000 AS time_s, s.id AS sensor, s.whole AS space, s.quantity,
  CASE WHEN r.is_number = 1 THEN CAST(REPLACE(r.raw, ',', '.') AS DOUBLE PRECISION) END AS value, s.unit, r.raw, CAST(r.value AS DOUBLE PRECISION) / 1000000 AS standard_value,
  CASE WHEN r.value IS NULL THEN 1 ELSE 0 END AS fault, r.late,
  CAST(r.gateway_ms AS DOUBLE PRECISION) / 1000 AS gateway_time_s, r.seq
FROM sc_readings r CROSS JOIN sc_sensors s
WHERE s.run = r.run AND s.number = r.sensor;
CREATE VIEW positions AS
SELECT run, cycle, CAST(time_ms AS DOUBLE PRECISION) / 1000 AS time_s, occupant, space, step_free, tracked,
  CAST(gateway_ms AS DOUBLE PRECISION) / 1000 AS gateway_time_s, seq
FROM sc_positions;
CREATE VIEW actions AS
SELECT run, cycle, CAST(time_ms AS DOUBLE PRECISION) / 1000 AS time_s, kind, target, operator, reason, refusal, seq
FROM sc_actions;
CREATE VIEW hazards AS
SELECT c.run, c.cycle, CAST(c.time_ms AS DOUBLE PRECISION) / 1000 AS time_s, c.place AS space, c.kind,
  (SELECT CAST(MIN(n.time_ms) AS DOUBLE PRECISION) / 1000 FROM sc_changes n WHERE n.run = c.run AND n.place = c.place AND n.kind = c.kind AND n.time_ms > c.time_ms) AS cleared_s,
  e.sensor, e.quantity, CAST(e.reading_ms AS DOUBLE PRECISION) / 1000 AS reading_time_s,
  CASE WHEN e.is_number = 1 THEN CAST(REPLACE(e.raw, ',', '.') AS DOUBLE PRECISION) END AS value, e.unit, CAST(e.threshold_in_unit AS DOUBLE PRECISION) AS threshold,
  CAST(e.risk AS DOUBLE PRECISION) / 1000000 AS risk, CAST(e.threshold AS DOUBLE PRECISION) / 1000000 AS risk_threshold, c.seq
FROM sc_changes c
LEFT JOIN sc_evidence e ON e.run = c.run AND e.place = c.place AND e.kind = c.kind AND e.time_ms = c.time_ms AND e.seq = (
  SELECT e.seq FROM sc_evidence e WHERE e.run = c.run AND e.place = c.place AND e.kind = c.kind AND e.time_ms = c.time_ms ORDER BY e.reading_ms, e.seq LIMIT 1)
WHERE c.active = 1 AND c.kind IN ('fire', 'smoke', 'blocked', 'closed');
CREATE VIEW conditions AS
SELECT c.run, c.cycle, CAST(c.time_ms AS DOUBLE PRECISION) / 1000 AS time_s, c.place AS space, c.kind,
  (SELECT CAST(MIN(n.time_ms) AS DOUBLE PRECISION) / 1000 FROM sc_changes n WHERE n.run = c.run AND n.place = c.place AND n.kind = c.kind AND n.time_ms > c.time_ms) AS cleared_s,
  e.sensor, e.quantity, CAST(e.reading_ms AS DOUBLE PRECISION) / 1000 AS reading_time_s,
  CASE WHEN e.is_number = 1 THEN CAST(REPLACE(e.raw, ',', '.') AS DOUBLE PRECISION) END AS value, e.unit, CAST(e.threshold_in_unit AS DOUBLE PRECISION) AS threshold,
  CAST(e.risk AS DOUBLE PRECISION) / 1000000 AS risk, CAST(e.threshold AS DOUBLE PRECISION) / 1000000 AS risk_threshold, c.seq
FROM sc_changes c
LEFT JOIN sc_evidence e ON e.run = c.run AND e.place = c.place AND e.kind = c.kind AND e.time_ms = c.time_ms AND e.seq = (
  SELECT e.seq FROM sc_evidence e WHERE e.run = c.run AND e.place = c.place AND e.kind = c.kind AND e.time_ms = c.time_ms ORDER BY e.reading_ms, e.seq LIMIT 1)
WHERE c.active = 1;
CREATE VIEW changes AS
SELECT c.run, c.cycle, CAST(c.time_ms AS DOUBLE PRECISION) / 1000 AS time_s, c.place AS space, c.kind, c.active,
  e.sensor, e.quantity, CAST(e.reading_ms AS DOUBLE PRECISION) / 1000 AS reading_time_s,
  CASE WHEN e.is_number = 1 THEN CAST(REPLACE(e.raw, ',', '.') AS DOUBLE PRECISION) END AS value, e.unit, CAST(e.threshold_in_unit AS DOUBLE PRECISION) AS threshold,
  CAST(e.risk AS DOUBLE PRECISION) / 1000000 AS risk, CAST(e.threshold AS DOUBLE PRECISION) / 1000000 AS risk_threshold, c.seq
FROM sc_changes c
LEFT JOIN sc_evidence e ON e.run = c.run AND e.place = c.place AND e.kind = c.kind AND e.time_ms = c.time_ms;
CREATE VIEW sensor_health AS
SELECT run, cycle, CAST(time_ms AS DOUBLE PRECISION) / 1000 AS time_s, sensor, health, seq FROM sc_health;
CREATE VIEW decisions AS
SELECT d.run, d.cycle, d.id, CAST(d.time_ms AS DOUBLE PRECISION) / 1000 AS time_s, d.occupant, d.position, d.event,
  CASE WHEN d.event = 'route' THEN d.spaces_head || t.spaces END AS route, d.exit,
  d.links_head || t.links AS links, d.refuge,
  CASE WHEN d.refuge IS NOT NULL THEN d.spaces_head || t.spaces END AS refuge_route,
  d.reason, d.standby, d.changed, d.step_free, d.tracked, d.warning, d.unknown, d.unmonitored, d.reopened,
  COALESCE((SELECT l.names FROM sc_lists l WHERE l.run = d.run AND l.cycle = d.cycle AND l.seq = d.in_the_way), '[]') AS in_the_way, d.fault, d.seq
FROM sc_decisions d CROSS JOIN sc_tails t
WHERE t.run = d.run AND t.cycle = d.cycle AND t.seq = d.tail;
CREATE VIEW certificates AS
SELECT d.run, d.cycle, d.id AS decision, COALESCE((SELECT l.names FROM sc_lists l WHERE l.run = d.run AND l.cycle = d.cycle AND l.seq = d.cut_off), '[]') AS cut_off
FROM sc_decisions d WHERE d.event = 'no_route';
CREATE VIEW candidates AS
SELECT d.run, d.cycle, d.id AS decision, CAST(d.time_ms AS DOUBLE PRECISION) / 1000 AS time_s, d.occupant,
  c.seq - d.first_candidate + 1 AS rank,
  CASE WHEN c.tail = d.tail AND c.links_head = d.links_head THEN 1 ELSE 0 END AS chosen,
  c.spaces_head || t.spaces AS route, c.exit, c.links_head || t.links AS links,
  CAST(c.risk AS DOUBLE PRECISION) / 1000 / c.divisor AS risk, CAST(c.cost AS DOUBLE PRECISION) / 1000 AS cost,
  CAST(c.queue_ms AS DOUBLE PRECISION) / 1000 AS queue_s, c.queue_link, c.seq
FROM sc_decisions d CROSS JOIN sc_candidates c CROSS JOIN sc_tails t
WHERE c.run = d.run AND c.cycle = d.cycle AND c.decision = d.id
  AND c.seq >= d.first_candidate AND c.seq < d.first_candidate + d.candidates
  AND t.run = c.run AND t.cycle = c.cycle AND t.seq = c.tail;
CREATE VIEW evidence AS
SELECT d.run, d.cycle, d.id AS decision, CAST(d.time_ms AS DOUBLE PRECISION) / 1000 AS time_s, d.occupant,
  c.place AS space, c.kind, CAST(c.time_ms AS DOUBLE PRECISION) / 1000 AS since_s,
  e.sensor, e.quantity, CAST(e.reading_ms AS DOUBLE PRECISION) / 1000 AS reading_time_s,
  CASE WHEN e.is_number = 1 THEN CAST(REPLACE(e.raw, ',', '.') AS DOUBLE PRECISION) END AS value, e.unit, CAST(e.threshold_in_unit AS DOUBLE PRECISION) AS threshold,
  CAST(e.risk AS DOUBLE PRECISION) / 1000000 AS risk, CAST(e.threshold AS DOUBLE PRECISION) / 1000000 AS risk_threshold
FROM sc_decisions d
JOIN sc_changes c ON c.run = d.run AND c.time_ms <= d.time_ms
  AND c.active = 1 AND c.kind IN ('fire', 'smoke', 'blocked', 'closed')
  AND NOT EXISTS (SELECT 1 FROM sc_changes n WHERE n.run = c.run AND n.place = c.place AND n.kind = c.kind AND n.time_ms > c.time_ms AND n.time_ms <= d.time_ms)
LEFT JOIN sc_evidence e ON e.run = c.run AND e.place = c.place AND e.kind = c.kind AND e.time_ms = c.time_ms;
CREATE VIEW signs AS
SELECT run, cycle, CAST(time_ms AS DOUBLE PRECISION) / 1000 AS time_s, space, link, toward, seq FROM sc_signs;
CREATE VIEW sign_evidence AS
SELECT g.run, g.cycle, CAST(g.time_ms AS DOUBLE PRECISION) / 1000 AS time_s, g.space AS sign, g.link,
  c.place AS space, c.kind, CAST(c.time_ms AS DOUBLE PRECISION) / 1000 AS since_s,
  e.sensor, e.quantity, CAST(e.reading_ms AS DOUBLE PRECISION) / 1000 AS reading_time_s,
  CASE WHEN e.is_number = 1 THEN CAST(REPLACE(e.raw, ',', '.') AS DOUBLE PRECISION) END AS value, e.unit, CAST(e.threshold_in_unit AS DOUBLE PRECISION) AS threshold,
  CAST(e.risk AS DOUBLE PRECISION) / 1000000 AS risk, CAST(e.threshold AS DOUBLE PRECISION) / 1000000 AS risk_threshold
FROM sc_signs g
JOIN sc_changes c ON c.run = g.run AND c.time_ms <= g.time_ms
  AND c.active = 1 AND c.kind IN ('fire', 'smoke', 'blocked', 'closed')
  AND NOT EXISTS (SELECT 1 FROM sc_changes n WHERE n.run = c.run AND n.place = c.place AND n.kind = c.kind AND n.time_ms > c.time_ms AND n.time_ms <= g.time_ms)
LEFT JOIN sc_evidence e ON e.run = c.run AND e.place = c.place AND e.kind = c.kind AND e.time_ms = c.time_ms;
CREATE VIEW rescues AS
SELECT run, cycle, CAST(time_ms AS DOUBLE PRECISION) / 1000 AS time_s, decision, occupant, tracked, position,
  CAST(position_age_ms AS DOUBLE PRECISION) / 1000 AS position_age_s, CAST(duration_ms AS DOUBLE PRECISION) / 1000 AS duration_s,
  refuge, access_point, hazards_between, standby, seq
FROM sc_rescues;
CREATE VIEW gate_faults AS
SELECT run, cycle, CAST(time_ms AS DOUBLE PRECISION) / 1000 AS time_s, id AS decision, fault, seq
FROM sc_decisions WHERE fault IS NOT NULL
UNION ALL
SELECT run, cycle, CAST(time_ms AS DOUBLE PRECISION) / 1000, NULL, fault, seq FROM sc_faults;
CREATE VIEW notes AS
SELECT run, cycle, CAST(time_ms AS DOUBLE PRECISION) / 1000 AS time_s, kind, detail, message, count,
  CAST(gateway_ms AS DOUBLE PRECISION) / 1000 AS gateway_time_s, seq
FROM sc_notes;
