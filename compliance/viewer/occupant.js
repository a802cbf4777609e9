// One occupant: their decisions, the reasons for each, and where they went.

const REASONS = {
  first: "This was the first decision for this occupant.",
  alarm: "The alarm was raised, so everyone's route was worked out again.",
  hazard: "A new hazard was on or near one of the routes considered.",
  cleared: "A hazard cleared, so everyone's route was worked out again.",
  moved: "The occupant was seen away from the standing route.",
  threat: "The forecast of where smoke would spread had changed.",
  risk: "The risk in a space had changed.",
  crowd: "The crowding had changed.",
};

/** The whole spaces of a route, in order, and the places of its links. */
function placesOn(route) {
  const { spaces, links } = wayOf(route);
  const wholes = spaces.filter((space) => space !== OUTDOORS).map(placeOf);
  return { spaces: wholes.filter((place, n) => place !== wholes[n - 1]), links: links.map(linkPlace) };
}

/** A route's path. Of a long run of landings on one stair, only the ends are named. */
function pathText(route) {
  const { spaces, links } = placesOn(route);
  const onOneStair = (n, m) => "stair" in spaces[n] && spaces[m]?.stair === spaces[n].stair;
  const isMidway = (n) =>
    onOneStair(n, n - 1) && onOneStair(n, n + 1) && (onOneStair(n, n - 2) || onOneStair(n, n + 2));
  const names = spaces.flatMap((place, n) => (!isMidway(n) ? [place.id] : isMidway(n - 1) ? [] : ["…"]));
  return [...names, ...(links.at(-1)?.link.outside ? [links.at(-1).id] : [])].join(" → ");
}

/** A route as a button, which draws it. */
function routeButton(route, title, ...notes) {
  const isDrawn = view.compared?.space === route.space && view.compared.route === route.route;
  const onclick = () => update({ compared: isDrawn ? null : route, time: view.opened.time, playing: false });
  return element(
    "button",
    { className: "way", onclick, ariaPressed: `${isDrawn}` },
    strong(title),
    element("div", {}, pathText(route)),
    ...notes,
  );
}

const candidatesOf = ({ space, candidates = [] }) =>
  candidates.map(([route, risk, cost, queue, queueAt]) => ({ space, route, risk, cost, queue, queueAt }));

/** The conditions on a route, apart from the space that it starts in. */
function conditionsOn(route, time) {
  const { spaces, links } = placesOn(route);
  return [...new Set([...spaces.slice(1), ...links])].flatMap((place) => conditionsAt(place, time));
}

function howItLost(route, best) {
  if (!route) return "it was no longer among the routes that scored best";
  if (route.risk !== best.risk)
    return `its risk was ${DIGITS.format(route.risk)} against ${DIGITS.format(best.risk)}`;
  return route.cost === best.cost
    ? "it scored no better than the new one"
    : `its cost was ${route.cost} against ${best.cost}`;
}

function whyWithdrawn(decision, old) {
  const conditions = conditionsOn(old, decision.time);
  const candidates = candidatesOf(decision);
  const [best, same] = [
    candidates[0],
    candidates.find(({ route }) => old.space === decision.space && route === old.route),
  ];
  const shown = (rows) => paged(`withdrawn ${decision.id}`, rows, conditionLine, paragraph, 4);
  if (conditions.some(isHazard))
    return [paragraph("It was ruled out, because it was closed:"), ...shown(conditions.filter(isHazard))];
  if (old.space !== decision.space)
    return [paragraph(`They were seen in ${spaceLabel(decision.space)}, which is not on it.`)];
  if (old.decision.cutOff)
    return [
      paragraph(
        decision.cutOff
          ? "The place to wait had changed."
          : "It led to a refuge, and there was now a way out.",
      ),
    ];
  const given = new Set(conditionsOn(decision, decision.time));
  const worse = soonestFirst(
    conditions.filter((condition) => !given.has(condition) && condition.kind !== "reopened"),
  );
  return [
    paragraph(
      `It was still open, but ${howItLost(same, best)}.`,
      worse.length && " On it, and not on the new route:",
    ),
    ...shown(worse),
  ];
}

function routesCompared(decision, old) {
  const candidates = candidatesOf(decision);
  const paths = candidates.map(pathText);
  const rows = candidates.map((candidate, n) => {
    const { route, risk, cost, queue, queueAt } = candidate;
    const role =
      route === decision.route
        ? " ✓ given"
        : old?.space === decision.space && route === old.route
          ? " (the route withdrawn)"
          : "";
    const wait = queue
      ? ` · queue ${seconds(Math.round(queue))}${queueAt === null ? "" : ` at ${linkPlace(queueAt).id}`}`
      : "";
    // Two routes may pass the same spaces by different doors.
    const twin = candidates.find((other, m) => m !== n && paths[m] === paths[n]);
    const doors = twin && placesOn(candidate).links.filter((door) => !placesOn(twin).links.includes(door));
    const title = `${n + 1}. Risk ${DIGITS.format(risk)} · cost ${cost.toFixed(1)}${wait}${role}`;
    return routeButton(candidate, title, doors?.length && quiet(`By ${idsOf(doors)}`));
  });
  return rows.length
    ? [heading("Routes compared, by risk and then cost"), quiet("Choose one to draw it."), ...rows]
    : [];
}

function explanation(person, decision) {
  const { time } = decision;
  const old = withdrawnBy(person, decision);
  const now = placesOn(decision);
  const onOld = old ? conditionsOn(old, time) : [];
  const bearing = new Set([...now.spaces, ...now.links, ...placesOf(decision.inTheWay)]);
  const telling = [...bearing].flatMap((place) => conditionsAt(place, time));
  const threats = soonestFirst(telling.filter((condition) => condition.kind === "threatened"));
  const elsewhere = hazards.filter(
    (hazard) => holds(hazard, time) && !telling.includes(hazard) && !onOld.includes(hazard),
  );
  const line = (title, places) => places.length && paragraph(`${title}: ${idsOf(places)}.`);
  const sensed = [
    ...placesOf(soonestFirst([...onOld, ...telling]).map((condition) => condition.place)),
    ...now.spaces,
  ];
  const crossed =
    (decision.crossed ?? []).length > 1 &&
    `To get out of ${spaceLabel(decision.space)}, they had to cross ${decision.crossed.length} of its parts.`;
  return element(
    "div",
    { className: "why" },
    decision.words && element("p", { className: "words" }, `“${data.phrases[decision.words]}”`),
    paragraph(
      `Decision ${decision.id}. `,
      REASONS[decision.reason],
      decision.standby && " There was no alarm yet.",
    ),
    decision.turn && paragraph(strong("Why the exit changed: "), data.phrases[decision.turn]),
    decision.fault &&
      paragraph(`The gate refused the search's answer, and a plain route was given: ${decision.fault}`),
    decision.cutOff && paragraph(obstacle(person, decision)),
    crossed && paragraph(crossed),
    ...paged(
      `telling ${decision.id}`,
      telling.filter((condition) => !threats.includes(condition)),
      conditionLine,
      paragraph,
      4,
    ),
    ...(old
      ? [
          heading("The route before"),
          routeButton(old, `Withdrawn; given at ${moment(latest(person.moments, old.decision.time).time)}`),
          ...whyWithdrawn(decision, old),
        ]
      : []),
    ...routesCompared(decision, old),
    decision.route >= 0 &&
      !candidatesOf(decision).some(({ route }) => route === decision.route) &&
      routeButton(decision, "The way given"),
    threats.length &&
      paragraph(
        `On the way, threatened: ${listed(threats.map(({ place, lost }) => `${data.places[place].id} at ${seconds(Math.round(lost))}`))}.`,
      ),
    line("Hazards elsewhere", placesOf(elsewhere.map((hazard) => hazard.place))),
    line(
      "On the way, with no sensor",
      now.spaces.filter((place) => !place.monitored),
    ),
    ...sensorTable(`sensors ${decision.id}`, sensed, time),
  );
}

function showDecisions({ person, opened, confirming }) {
  const show = (decision) => {
    const n = person.moments.indexOf(decision);
    const title =
      n < 0
        ? `${moment(decision.time)} · confirmed`
        : `${n ? "◆" : "●"} ${n + 1} · ${moment(decision.time)} · ${advice(decision)}`;
    const isOpen = decision === opened;
    const button = element(
      "button",
      { onclick: () => openDecision(isOpen ? null : decision), ariaExpanded: `${isOpen}` },
      title,
    );
    return item(button, isOpen && explanation(person, decision));
  };
  const confirmed = person.decisions.length - person.moments.length;
  const toggle = link(
    `${confirming ? "Hide" : "Show"} ${counted(confirmed, "decision")} that kept the route`,
    () => update({ confirming: !confirming }),
  );
  const rows = person.decisions.filter(
    (decision) => confirming || decision === opened || person.moments.includes(decision),
  );
  fillWith(byId("decisions"), ...rows.map(show), confirmed && item(toggle));
}

function linkText(number) {
  const [kind, { id }] = [data.links[number].outside ? "exit" : data.links[number].kind, linkPlace(number)];
  return id.startsWith(kind) ? id : `${kind} ${id}`;
}

/** The stops by whole space. A visit was seen if any of its parts was, and `time` is when it was reached. */
function visitsOf({ stops }) {
  const visits = [];
  stops.forEach((stop, n) => {
    const time = stop.time ?? stops.find((later, m) => m > n && later.time !== null).time;
    const last = visits.at(-1);
    if (!last || spaceLabel(last.space) !== spaceLabel(stop.space))
      visits.push({ ...stop, seen: stop.time !== null, time });
    else if (!last.seen && stop.time !== null) Object.assign(last, { seen: true, time });
  });
  return visits;
}

function showRoute({ person, time }) {
  const visits = person.tracked ? visitsOf(person) : [];
  const current = latest(visits, time);
  const items = visits.flatMap((visit, n) => {
    const door =
      n &&
      element(
        "li",
        { className: "door" },
        `↓ ${visit.link === null ? "way not recorded" : linkText(visit.link)}`,
      );
    const when = quiet(visit.seen ? `seen ${moment(visit.time)}` : "inferred", "span");
    const properties = { onclick: () => seek(visit.time), ariaCurrent: `${visit === current}` };
    return [door, item(element("button", properties, element("span", {}, spaceLabel(visit.space)), when))];
  });
  fillWith(byId("route"), ...items);
  const note = person.tracked
    ? `Last seen at ${moment(person.lastSeen)}. The record holds the spaces where someone was seen. Doors, and the spaces marked inferred, follow from the building and the route given.`
    : "Nobody was tracked here. The decisions are for whoever may have been in this space.";
  setText("route-note", note);
}

function statusOf(person, time) {
  const [stop, decision] = [stopAt(person, time), decisionAt(person, time)];
  if (!stop) return "Not seen yet.";
  if (stop.space === OUTDOORS) return `Outdoors since ${moment(stop.time)}.`;
  const kinds = conditionsAt(placeOf(stop.space), time)
    .filter(isHazard)
    .map((hazard) => hazard.kind);
  const where = `In ${spaceLabel(stop.space)}${kinds.length ? ` (${kinds.join(", ").toUpperCase()})` : ""}.`;
  if (!decision) return where;
  const notice = decision.cutOff && noticeAt(person, time);
  const sentences = [
    where,
    `Advice${decision.standby ? " on standby" : ""}: ${advice(decision)}.`,
    decision.cutOff ? obstacle(person, decision) : person.stepFree && "Needs a step-free route.",
    notice && `Rescue notice at ${moment(notice.time)}: ${noticeText(notice)}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

function showOccupant(view) {
  const { person, time } = view;
  setText("status", person ? statusOf(person, time) : "This run holds no occupant.");
  if (!person) return;
  const words = stateAt(person, time) !== "out" && data.phrases[decisionAt(person, time)?.words];
  setText("words", words ? `“${words}”` : "");
  showDecisions(view);
  showRoute(view);
}
