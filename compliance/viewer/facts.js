// Facts in words, as several parts of the side panel give them.

const FIRST_PAGE = 40;
const DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 7 });
const spaceLabel = (space) => (space === OUTDOORS ? "outdoors" : labelOf(placeOf(space)));
const placesOf = (numbers = []) => numbers.map((n) => data.places[n]);
const idsOf = (places) =>
  listed(
    [...new Set(places)].map((place) => place.id),
    12,
  );
const paragraph = (...children) => element("p", {}, ...children);
const heading = (text) => element("h3", {}, text);
const link = (text, onclick) => element("button", { className: "link", onclick }, text);
const placeLink = (place) => link(labelOf(place), () => openPlace(place));
const personLink = (person) =>
  link(person.tracked ? person.id : `Anyone in ${person.id}`, () => choose(person));
const commas = (nodes) => nodes.flatMap((node, n) => (n ? [", ", node] : [node]));

/** The first of many rows, and a button for more. `name` tells this list from the others. */
function paged(name, rows, show, wrap = item, first = FIRST_PAGE) {
  const count = view.pages.get(name) ?? first;
  const more = () => update({ pages: new Map(view.pages).set(name, Math.max(5 * count, FIRST_PAGE)) });
  return [
    ...rows.slice(0, count).map(show),
    rows.length > count && wrap(link(`Show more (${rows.length - count} left)`, more)),
  ];
}

function conditionTag(kind) {
  return data.looks[kind] ? tag(kind) : tag("unknown", kind.toUpperCase());
}

function conditionCause({ kind, causes, lost, rule, source, carried }) {
  if (carried) return ["Carried over from the run before", ...causes].join("; ");
  if (kind === "threatened")
    return [`Expected lost at ${moment(Math.round(lost))}: ${threatCause(rule, source)}`, ...causes].join(
      "; ",
    );
  return causes.join("; ");
}

function conditionParts(condition, withPlace = true) {
  const note = condition.carried
    ? " since before this run"
    : ` since ${moment(condition.from)}${condition === firstHazard ? ", the first" : ""}`;
  return [
    conditionTag(condition.kind),
    withPlace && placeLink(data.places[condition.place]),
    note,
    quiet(conditionCause(condition)),
  ];
}

const conditionLine = (condition) => paragraph(...conditionParts(condition));

function sensorRow(place, sensor, time) {
  const [reading, health] = [readingAt(sensor, time), healthAt(sensor, time)];
  const value = !reading
    ? "none yet"
    : typeof reading.value === "number"
      ? DIGITS.format(reading.value) + sensor.unit
      : reading.value;
  const readAt =
    reading &&
    [`at ${seconds(reading.time)}`, data.clock && dateAndTime(reading.time).slice(11)].filter(Boolean);
  const thresholds = sensor.thresholds[placesOf(sensor.places).indexOf(place)];
  const cells = [
    [sensor.id, quiet(`${sensor.quantity} in ${place.id}`)],
    [
      health !== "ok" && tag("unknown", health.toUpperCase()),
      strong(value),
      ...(readAt || []).map((text) => quiet(text)),
    ],
    ...thresholds.map((threshold) => [threshold]),
  ];
  return element("tr", {}, ...cells.map((parts) => element("td", {}, ...parts)));
}

function sensorTable(name, places, time) {
  const pairs = [...new Set(places)].flatMap((place) => place.sensors.map((sensor) => [place, sensor]));
  if (!pairs.length) return [];
  const columns = element(
    "tr",
    {},
    ...["Sensor", "Last reading", "Warning at", "Closes at"].map((text) => element("th", {}, text)),
  );
  const wide = (child) => element("tr", {}, element("td", { colSpan: 4 }, child));
  const rows = paged(name, pairs, ([place, sensor]) => sensorRow(place, sensor, time), wide);
  const thinned = pairs.some(([, sensor]) => sensor.thinned);
  const note =
    thinned &&
    quiet(
      "This run has too many readings for one page, so a later one may be left out. The record has them all.",
    );
  return [heading(`Sensors at ${moment(time)}`), element("table", {}, columns, ...rows), note];
}

function advice(decision) {
  const { spaces, links } = wayOf(decision);
  if (!decision.cutOff) return `leave by ${linkPlace(links.at(-1)).id}`;
  if (!decision.shelter) return "no route is confirmed clear";
  return `no safe route; ${links.length ? `shelter in ${spaceLabel(spaces.at(-1))}` : "stay and wait"}`;
}

/** What leaves someone with no route. */
function obstacle(person, decision) {
  const kindOf = (place) => worstKind(conditionsAt(place, decision.time).map((condition) => condition.kind));
  const inTheWay = placesOf(decision.inTheWay).map(
    (place) => `${kindOf(place) ?? "a hazard"} in ${labelOf(place)}`,
  );
  if (data.noWayOut[+person.stepFree].includes(decision.space)) {
    return `${person.stepFree ? "They cannot use steps, and the building has no step-free" : "The building has no"} way out from there, even with no fire.`;
  }
  return `Stopped by ${listed(inTheWay) || "the hazards"}.${person.stepFree ? " They need a step-free way." : ""}`;
}

function noticeText(notice) {
  const past = notice.between.length ? `, past ${idsOf(placesOf(notice.between))}` : "";
  const facts = [
    notice.access === null
      ? "no exit connects to it"
      : `way in by ${labelOf(data.places[notice.access])}${past}`,
    notice.people !== null && `${headcount(notice.people)} there`,
    notice.stepFree && `${notice.stepFree} cannot use steps`,
    notice.lost !== null &&
      `${notice.lost > notice.time ? "expected lost" : "lost"} at ${moment(Math.round(notice.lost))}`,
    notice.standby && "on standby",
  ];
  return facts.filter(Boolean).join("; ");
}

/** The latest rescue notice of the spell without a route that someone is in. */
function noticeAt(person, time) {
  const notice = latest(person.notices, time);
  const routed = person.decisions.findLast((decision) => decision.time <= time && !decision.cutOff);
  return notice && !(routed?.time >= notice.time) ? notice : null;
}
