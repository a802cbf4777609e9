// The record, and what it says of any instant.

for (const place of data.places)
  Object.assign(place, { conditions: [], sensors: [], detections: [], signs: [] });
for (const place of data.monitored) data.places[place].monitored = true;
for (const condition of data.conditions) data.places[condition.place].conditions.push(condition);
for (const sensor of data.sensors) for (const place of sensor.places) data.places[place].sensors.push(sensor);
for (const detection of data.detections)
  for (const place of detection.places) data.places[place].detections.push(detection);
for (const [space, changes] of data.signs) placeOf(space).signs.push(changes);

const noticesOf = Map.groupBy(data.notices, (notice) => notice.occupant);
data.people.forEach((person, number) => {
  person.number = number + 1;
  person.stops = person.stops.map(([space, time, link]) => ({ space, time, link }));
  person.seen = person.stops.filter((stop) => stop.time !== null);
  person.moments = person.decisions.filter((decision, n) => n === 0 || decision.changed);
  person.notices = noticesOf.get(person.id) ?? [];
});

const byTime = (event) => event.time;
const latest = (events, time) => events[lastBy(events, time, byTime)];
const sortedTimes = (times) => [...new Set(times)].sort((a, b) => a - b);
const holds = (condition, time) => condition.from <= time && (condition.to === null || time < condition.to);
const isHazard = (condition) => isHazardKind(condition.kind);
const soonestFirst = (conditions) => conditions.toSorted((a, b) => (a.lost ?? a.from) - (b.lost ?? b.from));
const conditionsAt = (place, time) => place.conditions.filter((condition) => holds(condition, time));
const healthAt = (sensor, time) => sensor.health[lastBy(sensor.health, time, ([at]) => at)]?.[1] ?? "ok";
const decisionAt = (person, time) => latest(person.decisions, time);
const stopAt = (person, time) => latest(person.seen, time);
const hazards = data.conditions.filter(isHazard);
const isBurning = ({ kind }) => kind === "fire" || kind === "smoke";
const firstHazard = hazards.find(isBurning);

// The building's picture changes only at the first of these, and who is where only at the second.
const changeTimes = sortedTimes([
  ...data.sensors.flatMap((sensor) => sensor.shading?.times ?? []),
  ...data.conditions.flatMap(({ from, to }) => [from, to ?? from]),
]);
const moveTimes = sortedTimes(
  data.people.flatMap((person) => [...person.seen, ...person.decisions].map(byTime)),
);

/** A sensor's last reading by a time, with the time at which it was read. */
function readingAt(sensor, time) {
  const expanded = ([items, counts]) => items.flatMap((item, n) => Array(counts[n]).fill(item));
  let ms = 0;
  sensor.log ??= {
    times: expanded(sensor.gaps).map((gap) => (ms += gap) / 1000),
    values: expanded(sensor.values),
  };
  const n = lastBy(sensor.log.times, time);
  return n < 0 ? null : { time: sensor.log.times[n], value: sensor.log.values[n] };
}

/** What `paintSpace` needs to know of a place. */
function lookAt(place, time) {
  const shade = (quantity) => {
    const shadings = place.sensors
      .map((sensor) => sensor.shading)
      .filter((shading) => shading?.of === quantity);
    return Math.max(0, ...shadings.map(({ times, shades }) => shades[lastBy(times, time)] ?? 0));
  };
  const kinds = conditionsAt(place, time).map((condition) => condition.kind);
  return { kinds, heat: shade("temperature"), smoke: shade("smoke"), monitored: Boolean(place.monitored) };
}

/** A route from a space: its first step, and each of its links and spaces. */
function wayOf({ space, route }) {
  const way = { spaces: [space], links: [], steps: [route] };
  for (let step = route; step >= 0; step = data.steps.next[step]) {
    const [one, other] = data.links[data.steps.link[step]].ends;
    way.links.push(data.steps.link[step]);
    way.spaces.push(way.spaces.at(-1) === other ? one : other);
    way.steps.push(data.steps.next[step]);
  }
  return way;
}

/** What is left of a decision's route for someone in a space; all of it if they are not on it. */
function routeLeft(decision, space) {
  const { spaces, steps } = wayOf(decision);
  const done = Math.max(spaces.indexOf(space), 0);
  return { space: spaces[done], route: steps[done] };
}

/** The route that a decision replaced. */
function withdrawnBy(person, decision) {
  const before = person.decisions[person.decisions.indexOf(decision) - 1];
  return before && decision.changed && before.route >= 0
    ? { ...routeLeft(before, decision.space), decision: before }
    : null;
}

function stateAt(person, time) {
  const stop = stopAt(person, time);
  if (!stop) return "unseen";
  if (stop.space === OUTDOORS) return "out";
  return decisionAt(person, time)?.cutOff ? "cutOff" : "inside";
}

let lastCensus = null;

/** Who was last seen where. `cutOff` also holds the untracked, who stand for anyone in their space. */
function censusAt(time) {
  const key = lastBy(moveTimes, time);
  if (lastCensus?.key === key) return lastCensus;
  const states = Map.groupBy(data.people, (person) => stateAt(person, time));
  const [inside, cutOff, out] = ["inside", "cutOff", "out"].map((state) => states.get(state) ?? []);
  const byPlace = (people) => Map.groupBy(people, (person) => placeOf(stopAt(person, time).space));
  const indoors = [...inside, ...cutOff].filter((person) => person.tracked);
  lastCensus = { key, indoors, out, cutOff, present: byPlace(indoors), trapped: byPlace(cutOff) };
  return lastCensus;
}

const counters = data.sensors.filter((sensor) => sensor.quantity === "headcount");

/** By place: the people tracked there, or what a sensor counted if that is more. */
function headcountsAt(time) {
  const counts = new Map([...censusAt(time).present].map(([place, people]) => [place, people.length]));
  for (const sensor of counters) {
    const each = Math.ceil(readingAt(sensor, time)?.value / sensor.places.length) || 0;
    for (const place of sensor.places.map((n) => data.places[n]))
      counts.set(place, Math.max(counts.get(place) ?? 0, each));
  }
  return counts;
}
