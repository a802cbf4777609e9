// The state in words. A page that is not live says what was last known to be wrong, and never that anything is well.

const HEALTH = {
  faulty: "FAULT",
  silent: "SILENT",
  isolated: "ISOLATED",
  disabled: "DISABLED",
  unheard: "NEVER HEARD",
};
const WAY_STATES = ["lost", "threatened", "unknown", "warning"];
const RECORD = {
  recorded: "✓ The record is being kept",
  spooled: "The database cannot be written: the record waits in the spool",
  unrecorded: "✗ THE RECORD IS NOT BEING KEPT",
};

const places = new Map(data.places.map((place) => [place.id, place]));
const namesakes = Map.groupBy(
  data.places.filter((place) => !place.link),
  (place) => `${place.floor} ${place.name}`,
);
const isBurning = (hazard) => hazard.kind === "fire" || hazard.kind === "smoke";
const inForce = (state) => state.hazards.filter((hazard) => hazard.cleared_s === null);
const clockTime = (date) => date.toLocaleTimeString("en-GB");

/** Its name, with its id where another place on its floor has the same name. */
function nameOf(place) {
  if (!place.name || place.link) return place.name || place.id;
  return namesakes.get(`${place.floor} ${place.name}`).length > 1 ? `${place.name} ${place.id}` : place.name;
}

const named = (id) => nameOf(places.get(id));
const located = (id) => (data.floors.length > 1 ? `${named(id)}, ${floorOf(places.get(id))}` : named(id));

/** The time of day or, in a drill, the time on its own clock. */
function when(state, time) {
  if (!state.origin) return seconds(Math.round(time));
  const date = new Date(Date.parse(state.origin) + 1000 * time);
  const day =
    date.toDateString() === new Date().toDateString()
      ? ""
      : `${date.toLocaleDateString("en-GB", { dateStyle: "medium" })} `;
  return day + clockTime(date);
}

/** The first sign, and the first fire if that was elsewhere. */
function beginning(state) {
  const burning = state.hazards.filter(isBurning);
  if (burning[0]?.since_s === null)
    return "Where it began is not known: it was burning before the service started.";
  const detected = state.detections
    .slice(0, 1)
    .map(({ places, time_s }) => ({ place: places[0], kind: "detected", since_s: time_s }));
  const [first] = [...burning.slice(0, 1), ...detected].sort((a, b) => a.since_s - b.since_s);
  const fire = burning.find((hazard) => hazard.kind === "fire");
  const text = (sign) => `${located(sign.place)}, at ${when(state, sign.since_s)}`;
  if (!first) return "";
  if (!fire) return `First sensed in ${text(first)}.`;
  return fire.place === first.place
    ? `Began in ${text(first)}.`
    : `First fire in ${text(fire)}. First sensed in ${text(first)}.`;
}

function rescueItem(state, rescue, rank) {
  const { space, people, occupants, step_free, lost_s, refuges, access_point, hazards_between } = rescue;
  const who = people === null ? "Number unknown" : headcount(people);
  const danger = rescue.in_hazard
    ? tag(
        "fire",
        state.hazards.some((h) => h.place === space && h.kind === "fire" && h.cleared_s === null)
          ? "IN FIRE"
          : "IN SMOKE",
      )
    : lost_s !== null &&
      tag("threatened", lost_s > state.time_s ? `LOST BY ${when(state, lost_s)}` : "LOST ANY MOMENT");
  const fromThere = (id) => (places.get(id).floor === places.get(space).floor ? named(id) : located(id));
  const past = hazards_between.filter((id) => id !== access_point).map(fromThere);
  const wayIn = access_point && [
    named(access_point),
    hazards_between.includes(access_point) && "which is lost",
    past.length && `past ${listed(past, 3)}`,
  ];
  const told = refuges.map((refuge) => {
    if (!refuge) return "not told to wait, and may have moved";
    return refuge === space ? "told to wait there" : `sent to ${fromThere(refuge)}`;
  });
  const facts = [
    occupants.length && `${listed(occupants, 4, people)}, seen at ${when(state, rescue.seen_s)}`,
    step_free && `${step_free} cannot use steps`,
    told.length > 1 ? `some ${told.join("; some ")}` : told[0],
    `no route since ${when(state, rescue.since_s)}`,
  ];
  return item(
    danger,
    strong(`#${rank + 1} ${located(space)}: ${who}`),
    element("div", {}, wayIn ? `Way in: ${wayIn.filter(Boolean).join(", ")}` : "No exit connects to it"),
    quiet(facts.filter(Boolean).join(" · ")),
  );
}

function rescueList(state) {
  const known = state.rescues.reduce((sum, rescue) => sum + (rescue.people ?? 0), 0);
  const unknown = state.rescues.filter((rescue) => rescue.people === null).length;
  const total = [known && headcount(known), unknown && `${counted(unknown, "space")} unchecked`]
    .filter(Boolean)
    .join(", ");
  return {
    title: state.standby ? "Would need rescue" : "Rescue",
    total,
    rows: state.rescues,
    show: (rescue, rank) => rescueItem(state, rescue, rank),
    brief: (rescue) =>
      `#${state.rescues.indexOf(rescue) + 1} ${located(rescue.space)} (${rescue.people ?? "?"})`,
    none: "Everyone known to be inside has a route.",
  };
}

/** One row for each place, under its gravest hazard, in the order in which they came. */
function hazardList(state) {
  const byPlace = [...Map.groupBy(state.hazards, (hazard) => hazard.place)];
  const origin = state.hazards.find(isBurning);
  const show = ([place, spells]) => {
    const kind = worstKind(spells.filter((spell) => spell.cleared_s === null).map((spell) => spell.kind));
    const since = spells[0].since_s === null ? "before the service started" : when(state, spells[0].since_s);
    const note = `${since}${place === origin?.place && origin.since_s !== null ? ", the first" : ""}`;
    if (kind) return item(tag(kind), strong(located(place)), " ", quiet(note, "span"));
    const kinds = spells.map((spell) => spell.kind).join(" and ");
    return item(
      quiet(`${located(place)}: ${kinds} from ${note}; cleared ${when(state, spells.at(-1).cleared_s)}`),
    );
  };
  const count = new Set(inForce(state).map((hazard) => hazard.place)).size;
  return {
    title: "Hazards",
    total: count && `${counted(count, "place")}, oldest first`,
    rows: byPlace,
    show,
    brief: ([place]) => located(place),
    none: "None sensed.",
  };
}

function threatList(state) {
  const due = (time) =>
    time > state.time_s ? `expected lost by ${when(state, time)}` : "may be lost at any moment";
  const told = new Set([...state.threats, ...inForce(state)].map(({ place }) => place));
  const lesser = (kind, ids, note) =>
    [...new Set(ids)].filter((id) => !told.has(id) && told.add(id)).map((id) => [kind, id, note]);
  const matters = ({ place }) =>
    Object.hasOwn(state.people, place) ? 2 : "stair" in places.get(place) ? 1 : 0;
  const rows = [
    ...state.threats
      .toSorted((a, b) => matters(b) - matters(a))
      .map((t) => [
        "threatened",
        t.place,
        `${due(t.lost_s)}: ${threatCause(t.rule, t.source && named(t.source))}`,
      ]),
    ...lesser("warning", state.warning, "near its closing threshold"),
    ...lesser(
      "detected",
      state.detections.flatMap((detection) => detection.places),
      "a detector or call point has sounded",
    ),
  ];
  const show = ([kind, id, note]) =>
    item(
      tag(kind),
      strong(located(id) + (Object.hasOwn(state.people, id) ? `: ${headcount(state.people[id])}` : "")),
      " ",
      quiet(note, "span"),
    );
  return {
    title: "Threatened",
    total: rows.length && counted(rows.length, "place"),
    rows,
    show,
    none: "No threat is forecast.",
  };
}

function wayList(state, live) {
  const ways = [...state.stairs, ...state.exits].map((way) => ({
    ...way,
    name: places.get(way.stair)?.stairName ?? named(way.stair ?? way.exit),
  }));
  const troubled = WAY_STATES.flatMap((name) => ways.filter((way) => way.state === name));
  const others = (name, title) => {
    const found = ways
      .filter((way) => way.state === name)
      .map((way) => (way.people ? `${way.name} (${way.people} sent)` : way.name));
    return found.length && live && quiet(`${title}: ${listed(found, 12)}.`, "li");
  };
  const show = (way) => {
    const floors = [...new Set(way.at.map((id) => places.get(id).floor))]
      .sort((a, b) => a - b)
      .map((floor) => data.floors[floor]);
    const where = way.exit
      ? listed(way.at.map(named).filter((name) => !way.name.includes(name)))
      : floors.length > 3
        ? `${floors.length} floors, ${floors[0]} to ${floors.at(-1)}`
        : listed(floors);
    return item(
      way.state === "lost" ? tag("fire", "LOST") : tag(way.state),
      strong(way.name),
      " ",
      quiet(where && `at ${where}`, "span"),
    );
  };
  const lost = troubled.filter((way) => way.state === "lost").length;
  const after = [others("clear", "No hazard sensed"), others("unmonitored", "No sensor")];
  return {
    title: "Stairs and exits",
    total: lost && `${lost} lost`,
    rows: troubled,
    show,
    brief: (way) => `${way.name} (${way.state})`,
    after,
  };
}

function sensorList(state) {
  const sensorRow =
    ({ sensor, health, places, detected_s }) =>
    () =>
      item(
        tag("unknown", HEALTH[health] ?? health),
        detected_s !== null && tag("fire", `ALARM AT ${when(state, detected_s)}`),
        strong(sensor),
        " ",
        quiet(listed(places.map(located), 2), "span"),
      );
  const reopenedRow = (place) => () =>
    item(tag("unknown", "REOPENED"), strong(located(place)), " ", quiet("by an operator", "span"));
  const alarmsFirst = state.sensors.toSorted((a, b) => (a.detected_s === null) - (b.detected_s === null));
  const rows = [...alarmsFirst.map(sensorRow), ...state.reopened.map(reopenedRow)];
  const show = (makeRow) => makeRow();
  const none = state.sensor_count
    ? `None of ${state.sensor_count} has failed or is isolated.`
    : "No sensor has been heard.";
  return {
    title: "Sensors",
    total: state.sensors.length && `${state.sensors.length} of ${state.sensor_count} out`,
    rows,
    show,
    none,
  };
}

function actionList(state) {
  const show = ({ time_s, action, target, operator, reason, refusal }) => {
    const asked = `${action.replace("_", " ")} ${target}`.trim();
    const text = `${when(state, time_s)} ${operator}: ${asked} (${reason})`;
    return refusal ? item(tag("fire", "REFUSED"), text, quiet(refusal)) : item(quiet(text));
  };
  return {
    title: "Operators' actions",
    rows: [...state.actions].reverse(),
    show,
    none: "None since the service started.",
  };
}

/** `most` gives the longest that each list may be. */
function showLists(state, live, most) {
  const lists = {
    rescues: rescueList,
    hazards: hazardList,
    threats: threatList,
    ways: wayList,
    sensors: sensorList,
    actions: actionList,
  };
  for (const [id, makeList] of Object.entries(lists)) {
    const { title, total, rows, show, brief, none, after = [] } = makeList(state, live);
    const left = rows.slice(most(id));
    const inBrief = brief ? `: ${listed(left.slice(0, 5 * most(id)).map(brief), Infinity, left.length)}` : "";
    const note = !live ? "Not known now." : !rows.length && none;
    const heading = element("h2", {}, `${title}${live ? "" : ", last known"}${total ? `: ${total}` : ""}`);
    const items = element(
      "ol",
      {},
      quiet(note, "li"),
      ...rows.slice(0, most(id)).map(show),
      left.length && item(strong(`And ${left.length} more`), inBrief, "."),
      ...after,
    );
    fillWith(byId(id), heading, items);
    byId(id).className = total ? "pressing" : "";
  }
}
