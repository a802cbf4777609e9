// Drawing people and routes over the building.

const CROWD = 5; // From this many, a space shows its headcount, and a click on them opens the space.
const STAMP = 20;
const LINES = {
  walked: [SCREEN.chosen, []],
  inferred: [SCREEN.chosen, [2, 4]],
  given: [SCREEN.exit, [8, 5]],
  withdrawn: ["#ff8a70", [3, 7]],
  compared: ["#c9a7ff", [12, 4]],
};

/**
 * Each move from one sighting to the next, with the points that it passes. It is spread over the cycle before
 * the sighting that ends it. Where the way was not recorded there are no points, and the person jumps.
 */
function movesOf(person) {
  if (person.moves) return person.moves;
  const [moves, [first, ...rest]] = [[], person.stops];
  let [from, since, passed] = [first, first.time, []];
  let point = first.space === OUTDOORS ? null : spot(first.space, person);
  moves.push({ began: since, time: since, end: point, points: [] });
  for (const stop of rest) {
    passed.push(stop.link === null ? [] : stride(from.space, stop.link, stop.space, person));
    from = stop;
    if (stop.time === null) continue;
    const points = stop.link === null ? [] : [point, ...passed.flat()].filter(Boolean);
    point = points.at(-1) ?? (stop.space === OUTDOORS ? null : spot(stop.space, person));
    const began = points.length ? Math.max(since, stop.time - data.period) : stop.time;
    moves.push({ began, time: stop.time, end: point, points, inferred: passed.length > 1 });
    [since, passed] = [stop.time, []];
  }
  return (person.moves = moves);
}

/** The points of a move that have been passed by a time. */
function passedBy({ began, time: ended, points }, time) {
  if (time >= ended) return points;
  const along = ((points.length - 1) * (time - began)) / (ended - began);
  const n = Math.floor(along);
  return [
    ...points.slice(0, n + 1),
    points[n].map((value, axis) => value + (along - n) * (points[n + 1][axis] - value)),
  ];
}

function pointAt(person, time) {
  const move = movesOf(person)[lastBy(person.moves, time, ({ began }) => began)];
  return move && (time >= move.time ? move.end : passedBy(move, time).at(-1));
}

function drawRoute(route, line) {
  const { spaces, links } = wayOf(route);
  drawWay([spot(spaces[0]), ...links.flatMap((link, n) => stride(spaces[n], link, spaces[n + 1]))], ...line);
}

/** A marker drawn once; copying it is far quicker than drawing it for each of a crowd. */
function stamp(size, colour) {
  const ratio = window.devicePixelRatio;
  const ink = new OffscreenCanvas(STAMP * ratio, STAMP * ratio).getContext("2d");
  ink.scale(ratio, ratio);
  marker(ink, [STAMP / 2, STAMP / 2], "dot", size, colour);
  return ink.canvas.transferToImageBitmap();
}

function drawCrowd({ time, person: chosen }, marks, labels) {
  const { indoors, trapped } = censusAt(time);
  const size = Math.min(Math.max(scene.project.scale * 0.3, 2.2), 5);
  const dot = stamp(size, INK.person);
  for (const person of indoors) {
    const point = person !== chosen && pointAt(person, time);
    if (!point || !isShown(point[2])) continue;
    const [x, y] = scene.project(point);
    pen.drawImage(dot, Math.round(x - STAMP / 2), Math.round(y - STAMP / 2), STAMP, STAMP);
  }
  const isDrawn = (place) => place.at && isShown(place.floor);
  for (const [place, people] of trapped) {
    if (!isDrawn(place)) continue;
    const tracked = people.filter((person) => person.tracked);
    const points = tracked.length ? tracked.map((person) => pointAt(person, time)) : [place.at];
    for (const point of points.filter((point) => isShown(point[2]))) {
      marks.push({ at: scene.project(point), shape: "triangle", size: size + 1, colour: INK.trapped });
    }
    if (tracked.some((person) => person !== chosen)) labels.push(countLabel(place, tracked.length, true));
  }
  for (const [place, count] of headcountsAt(time)) {
    if (count >= CROWD && isDrawn(place) && !trapped.has(place))
      labels.push({ ...countLabel(place, count), rank: 2 + 1 / count });
  }
}

function drawWalk(person, time, labels) {
  movesOf(person).forEach((move, n) => {
    if (move.began > time) return;
    drawWay(passedBy(move, time), ...(move.inferred ? LINES.inferred : LINES.walked));
    const ends = n && !move.points.length ? [person.moves[n - 1].end, move.end] : [];
    for (const point of ends.filter((point) => point && isShown(point[2]))) {
      labels.push({ rank: 2, at: scene.project(point), text: "?", ground: INK.chosen, colour: INK.page });
    }
  });
}

function drawChosen({ person, time, replanning, opened, compared }, marks, labels) {
  const [point, decision, state] = [pointAt(person, time), decisionAt(person, time), stateAt(person, time)];
  const withdrawn = opened && opened === decision && replanning && withdrawnBy(person, opened);
  if (withdrawn) drawRoute(withdrawn, LINES.withdrawn);
  if (decision && state !== "out") drawRoute(routeLeft(decision, stopAt(person, time)?.space), LINES.given);
  drawWalk(person, time, labels);
  if (compared) drawRoute(compared, LINES.compared);
  person.moments.forEach((moment, n) => {
    const where = n && replanning && pointAt(person, moment.time);
    if (!where || !isShown(where[2])) return;
    const [x, y] = scene.project(where);
    marks.push({ at: [x, y], shape: "diamond", size: 7, colour: "#fff", moment });
    labels.push({ rank: 2, at: [x + 18, y], text: `${n + 1}`, ground: "#fff", colour: INK.page });
  });
  if (!point || !isShown(point[2])) return;
  const [x, y] = scene.project(point);
  marks.push({ at: [x, y], shape: state === "cutOff" ? "triangle" : "dot", size: 6, colour: INK.chosen });
  const text = state === "cutOff" ? `${person.id} CUT OFF` : person.id;
  labels.push({ rank: 0, at: [x, y - 18], text, ground: INK.chosen, colour: INK.page });
}

function drawView(view) {
  const drawOver = () => {
    const [marks, labels] = [[], []];
    if (view.place) outlinePlace(view.place);
    if (view.others) drawCrowd(view, marks, labels);
    if (view.person) drawChosen(view, marks, labels);
    return { marks, labels };
  };
  const stateOf = (place) => lookAt(place, view.time);
  drawScene({ key: lastBy(changeTimes, view.time), stateOf, nameOf: (place) => place.id, drawOver });
}

function showKey() {
  showLegend(
    ["fire", "smoke", ...new Set(data.conditions.map((condition) => condition.kind))],
    markerKey("Exit", "square", INK.exit),
    markerKey("Person", "dot", INK.person),
    markerKey("Cut off", "triangle", INK.trapped),
    markerKey("Replanning", "diamond", "#fff"),
    lineKey("Walked", ...LINES.walked),
    lineKey("Inferred", ...LINES.inferred),
    [
      "Way not recorded",
      (ink) => drawLabels(ink, [{ at: [12, 8], text: "?", ground: INK.chosen, colour: INK.page }], [24, 16]),
    ],
    lineKey("Route given", ...LINES.given),
    lineKey("Withdrawn", ...LINES.withdrawn),
    lineKey("Compared", ...LINES.compared),
  );
}
