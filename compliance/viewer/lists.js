// The side panel's lists: a space, who is cut off, the hazards, and the history of the run.

const HEALTH = {
  ok: "Sensor working",
  faulty: "Sensor fault",
  silent: "Sensor silent",
  isolated: "Sensor isolated",
  disabled: "Sensor disabled",
  unheard: "Sensor not yet heard",
};
const anyoneTracked = data.people.some((person) => person.tracked);
const tracked = (people) => people.filter((person) => person.tracked);

function countsAt(time) {
  const { indoors, out, cutOff, trapped } = censusAt(time);
  if (!anyoneTracked) return `Nobody is tracked · spaces cut off ${trapped.size}`;
  return `Inside ${indoors.length} · outdoors ${out.length} · cut off ${tracked(cutOff).length}`;
}

function outageAt(time) {
  const outage = data.outages.find(({ time: from, until }) => from < time && time < until);
  return outage
    ? `Nothing was recorded from ${moment(outage.time)} to ${moment(outage.until)}; this is the state before.`
    : "";
}

function showSpace({ place, time }) {
  byId("space").hidden = !place;
  if (!place) return;
  const conditions = conditionsAt(place, time);
  const people = censusAt(time).present.get(place) ?? [];
  const detection = latest(place.detections, time);
  const signs = new Set(
    place.signs
      .map((changes) => data.phrases[changes[lastBy(changes, time, ([at]) => at)]?.[1]])
      .filter(Boolean),
  );
  fillWith(
    byId("space"),
    element("button", { className: "close", onclick: () => update({ place: null }) }, "Close"),
    paragraph(strong(labelOf(place)), " ", quiet(floorOf(place), "span")),
    ...conditions.map((condition) => paragraph(...conditionParts(condition, false))),
    !conditions.length &&
      paragraph(place.monitored ? "No hazard sensed." : "No sensor: its state is not known."),
    detection &&
      paragraph(tag("detected"), `A detector sounded at ${moment(detection.time)}`, quiet(detection.cause)),
    place.excluded && paragraph("It is never part of a route."),
    ...sensorTable(`space ${place.id}`, [place], time),
    people.length &&
      paragraph(
        `${headcount(people.length)} here: `,
        ...commas(paged(`people ${place.id}`, people, personLink, (more) => more).filter(Boolean)),
      ),
    signs.size &&
      element("p", { className: "words" }, `Sign: ${[...signs].map((text) => `“${text}”`).join(" ")}`),
  );
}

/** When a place became fire or smoke or, failing that, when it is expected to. */
function lostAt(place, time) {
  const conditions = conditionsAt(place, time);
  return (
    conditions.find(isBurning)?.from ??
    conditions.find((c) => "lost" in c)?.lost ??
    Infinity
  );
}

/** People or, where none is known to be cut off, spaces. */
function cutOffNames({ cutOff, trapped }) {
  const names = tracked(cutOff).map((person) => person.id);
  return names.length ? names : [...trapped.keys()].map((place) => `anyone in ${place.id}`);
}

function showCutOff({ time }) {
  const rows = [...censusAt(time).trapped].map(([place, people]) => ({
    place,
    people,
    burning: conditionsAt(place, time).some(isBurning),
    lost: lostAt(place, time),
    stepFree: people.filter((person) => person.stepFree).length,
    count: tracked(people).length,
  }));
  rows.sort(
    (a, b) => b.burning - a.burning || a.lost - b.lost || b.stepFree - a.stepFree || b.count - a.count,
  );
  const show = ({ place, people }) => {
    const kind = worstKind(conditionsAt(place, time).map((condition) => condition.kind));
    const notices = people
      .map((person) => noticeAt(person, time))
      .filter(Boolean)
      .sort((a, b) => b.time - a.time);
    const situations = Map.groupBy(
      people,
      (person) =>
        `${obstacle(person, decisionAt(person, time))} Advice: ${advice(decisionAt(person, time))}.`,
    );
    const names = (some) =>
      commas(paged(`cut off ${some[0].id}`, some, personLink, (more) => more).filter(Boolean));
    return item(
      paragraph(kind && tag(kind), placeLink(place), `, ${floorOf(place)}`),
      ...[...situations].map(([situation, some]) => paragraph(...names(some), `: ${situation}`)),
      quiet(
        notices.length
          ? `Rescue notice at ${moment(notices[0].time)}: ${noticeText(notices[0])}.`
          : decisionAt(people[0], time).standby
            ? "There was no alarm."
            : "No rescue notice yet.",
      ),
    );
  };
  const atEnd = listed(cutOffNames(censusAt(data.end)), 20) || "nobody";
  fillWith(
    byId("cut-off-tab"),
    item(`Cut off at the end: ${atEnd}. `, time < data.end && link("Go to the end", () => seek(data.end))),
    item(
      quiet(
        rows.length ? `At ${moment(time)}, the most urgent first:` : `Nobody is cut off at ${moment(time)}.`,
      ),
    ),
    ...paged("cut off", rows, show),
  );
}

function showHazards({ time }) {
  const inForce = data.conditions.filter((condition) => holds(condition, time));
  const [closed, lesser] = [inForce.filter(isHazard), inForce.filter((condition) => !isHazard(condition))];
  const show = (condition) => item(...conditionParts(condition));
  const hasCleared = firstHazard?.from <= time && !firstHazard.carried && !closed.includes(firstHazard);
  fillWith(
    byId("hazards-tab"),
    hasCleared &&
      item(
        `The first ${firstHazard.kind} was in `,
        placeLink(data.places[firstHazard.place]),
        `, from ${moment(firstHazard.from)} to ${moment(firstHazard.to)}.`,
      ),
    !closed.length && item("None sensed."),
    ...paged("hazards", closed, show),
    lesser.length && item(heading("Still open")),
    ...paged("lesser", soonestFirst(lesser), show),
  );
}

/** A sensor's first reading is no news, unless it was long in coming. */
function healthChanges() {
  return data.sensors.flatMap(({ id, health }) => {
    const [first, second] = health;
    const wasPrompt = first?.[1] === "unheard" && second?.[1] === "ok" && second[0] - first[0] <= data.period;
    return health.slice(wasPrompt ? 2 : 0).map(([time, state]) => ({ id, time, state }));
  });
}

/** Everything that happened, each with what makes its line. A threat's revisions are left out. */
function historyOf() {
  const isNewThreat = ({ kind, place, from }) =>
    kind === "threatened" &&
    !data.places[place].conditions.some((other) => other.kind === kind && other.to === from);
  const event = (time, parts) => ({ time, parts });
  const began = (c) =>
    event(c.from, () => [conditionTag(c.kind), placeLink(data.places[c.place]), quiet(conditionCause(c))]);
  const threatened = (threats) => {
    const [first, ...others] = soonestFirst(threats);
    return event(first.from, () => [
      ...began(first).parts(),
      others.length && quiet(`Also threatened: ${idsOf(placesOf(others.map((c) => c.place)))}.`),
    ]);
  };
  const ended = (c) => event(c.to, () => [placeLink(data.places[c.place]), `: ${c.kind} cleared`]);
  const detected = ({ time, places, cause, isolated }) =>
    event(time, () => [
      tag("detected"),
      ...commas(placesOf(places).map(placeLink)),
      quiet(`${cause}${isolated ? "; it was isolated" : ""}`),
    ]);
  const acted = ({ time, kind, target, operator, reason, refusal }) =>
    event(time, () => [
      strong(`${operator}: ${kind.replace("_", " ")} ${target}`),
      quiet(refusal ? `${reason}. Refused: ${refusal}` : reason),
    ]);
  const noticed = (notices) =>
    event(notices[0].time, () => [
      tag("no_way_out", "RESCUE"),
      `${listed(notices.map((notice) => notice.occupant))} in `,
      placeLink(data.places[notices[0].place]),
      quiet(noticeText(notices[0])),
    ]);
  return [
    ...data.outages.map(({ time, until, text }) =>
      event(time, () => [
        strong(`Nothing was recorded${until === null ? "" : ` until ${moment(until)}`}`),
        quiet(text),
      ]),
    ),
    ...data.actions.map(acted),
    ...[...Map.groupBy(healthChanges(), ({ time, state }) => `${time} ${state}`).values()].map((changes) =>
      event(changes[0].time, () => [
        `${HEALTH[changes[0].state] ?? changes[0].state}: ${listed(
          changes.map(({ id }) => id),
          12,
        )}`,
      ]),
    ),
    ...data.detections.map(detected),
    ...data.conditions.filter((c) => c.kind !== "threatened").map(began),
    ...[...Map.groupBy(data.conditions.filter(isNewThreat), (c) => c.from).values()].map(threatened),
    ...data.conditions.filter((c) => c.to !== null && isHazard(c)).map(ended),
    ...[...Map.groupBy(data.notices, ({ time, place }) => `${time} ${place}`).values()].map(noticed),
  ].sort((a, b) => a.time - b.time);
}

let runHistory = null;

function showHistory({ time }) {
  runHistory ??= historyOf();
  const show = (event) =>
    element(
      "li",
      { className: event.time > time ? "future" : "" },
      link(moment(event.time), () => seek(event.time)),
      " ",
      ...event.parts(),
    );
  fillWith(
    byId("history-tab"),
    !runHistory.length && item("Nothing happened in this run."),
    ...paged("history", runHistory, show),
  );
}

const TABS = {
  occupant: { show: showOccupant, title: () => "Occupant" },
  "cut-off": { show: showCutOff, title: (time) => `Cut off (${cutOffNames(censusAt(time)).length})` },
  hazards: {
    show: showHazards,
    title: (time) => `Hazards (${new Set(hazards.filter((h) => holds(h, time)).map((h) => h.place)).size})`,
  },
  history: { show: showHistory, title: () => "History" },
};

function showPanel(view) {
  for (const [name, { title }] of Object.entries(TABS)) {
    setText(`${name}-button`, title(view.time));
    byId(`${name}-button`).ariaPressed = `${name === view.tab}`;
    byId(`${name}-tab`).hidden = name !== view.tab;
  }
  TABS[view.tab].show(view);
  showSpace(view);
}
