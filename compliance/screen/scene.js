// Drawing the building. It changes only with the camera or its conditions, so it is kept as a picture,
// and each frame adds only what moves.

const backdrop = element("canvas");
const scene = { key: "", project: null, labels: [], outlines: [], boxes: [], marks: [] };

function drawOutline(ink, outline, picture) {
  const { project } = scene;
  const place = data.places[outline.place];
  const state = picture.stateOf(place);
  const low = outline.ring.map((point) => project([...point, outline.floor]));
  const path = pathThrough(low, true);
  const rgb = paintSpace(ink, path, { stair: "stair" in place, ...state });
  scene.outlines.push({ path, place });

  const [left, right] = range(low.map(([x]) => x));
  const at = project([...outline.at, outline.floor]);
  const kind = worstKind(state.kinds);
  const isHazard = isHazardKind(kind);
  // Threats come by the dozen, and their words would bury the hazards.
  if (isHazard) scene.labels.push({ rank: 1, at, place, onTop: true, ...lookLabel(kind) });
  else if (kind && kind !== "threatened" && !picture.doubtful)
    scene.labels.push({ rank: 3, at, place, room: right - left, ...lookLabel(kind) });
  const [top, bottom] = range(low.map(([, y]) => y));
  const rowsTaken = picture.marked?.has(place.id) ? (isHazard ? 2 : 1) : 0;
  const y = at[1] - rowsTaken * (LABEL_HEIGHT + 2);
  const name = { text: picture.nameOf(place), shorter: place.id, bottom, room: right - left };
  if (!rowsTaken || y > top) scene.labels.push({ rank: 4, at: [at[0], y], ...name });
  return { low, rgb: isHazard ? rgb : null };
}

/** Walls are see-through, so the order in which they are drawn does not matter. */
function drawWalls(ink, { low, rgb }) {
  const high = low.map(([x, y]) => [x, y - scene.project.wallPixels]);
  const walls = new Path2D();
  low.forEach((corner, n) => {
    const next = (n + 1) % low.length;
    const face = [corner, low[next], high[next], high[n]];
    pathThrough(corner[0] < low[next][0] ? face : face.reverse(), true, walls);
  });
  fill(ink, walls, rgb ? `rgba(${rgb},0.4)` : "rgba(127,156,194,0.09)");
  stroke(ink, pathThrough(high, true), rgb ? `rgb(${rgb})` : "rgba(127,156,194,0.45)", 0.8);
}

function drawExit(ink, link, picture) {
  const place = data.places[link.place];
  const inside = placeOf(Math.max(...link.ends));
  const lost = worstKind([place, inside].flatMap((end) => picture.stateOf(end).kinds).filter(isHazardKind));
  const open = !lost && !link.locked && !picture.doubtful;
  const [door, at] = [link.at, link.outside].map((point) => scene.project([...point, link.floor]));
  stroke(ink, pathThrough([door, at]), open ? INK.exit : INK.wall, 2);
  marker(ink, at, "square", 4, open ? INK.exit : INK.wall);
  const name = picture.nameOf(place);
  const word = lost ? " LOST" : link.locked ? " LOCKED" : "";
  const text = `${word ? "✗ " : /exit/i.test(name) ? "" : "EXIT "}${name.length > 24 ? `${name.slice(0, 23)}…` : name}${word}`;
  const ground = open ? "#146c3a" : lost ? data.looks.fire.ink : "#4b5869";
  scene.labels.push({
    rank: 2,
    at: [at[0], at[1] + (at[1] < door[1] ? -14 : 14)],
    text,
    place,
    ground,
    colour: "#fff",
  });
}

function drawDoor(ink, link, picture) {
  const place = data.places[link.place];
  const kind = worstKind(
    picture.stateOf(place).kinds.filter((kind) => isHazardKind(kind) || !picture.doubtful),
  );
  const at = scene.project([...link.at, link.floor]);
  if (kind) scene.labels.push({ rank: 3, at, place, onTop: isHazardKind(kind), ...lookLabel(kind) });
  else if (link.locked)
    scene.labels.push({ rank: 3, at, place, text: "✗", ground: "#4b5869", colour: "#fff" });
  else if (!data.schematic && link.kind === "door")
    marker(ink, at, "square", Math.min(scene.project.scale / 7, 3), INK.wall);
}

/** Lines for the links that the outlines do not show: those of a schematic, and those between floors. */
function drawLinks(ink, floor) {
  const [level, climbing] = [new Path2D(), new Path2D()];
  for (const { ends, outside } of onFloor[floor].links) {
    const [one, other] = ends.map((end) => (end === OUTDOORS ? [...outside, floor] : spot(end)));
    const isLevel = one[2] === other[2];
    const drawn = isLevel ? data.schematic || ends.some((end) => data.spaces[end]?.loose) : !camera.plan;
    if (drawn && isShown(one[2]) && isShown(other[2]))
      pathThrough([one, other].map(scene.project), false, isLevel ? level : climbing);
  }
  stroke(ink, level, INK.wall, 1.2);
  stroke(ink, climbing, "rgba(127,156,194,0.5)", 1, [2, 4]);
}

function drawFloor(ink, floor, picture) {
  const { outlines, links, points } = onFloor[floor];
  drawLinks(ink, floor);
  const drawn = outlines.map((outline) => drawOutline(ink, outline, picture));
  if (scene.project.wallPixels > 3) for (const outline of drawn) drawWalls(ink, outline);
  for (const link of links) (link.outside ? drawExit : drawDoor)(ink, link, picture);
  if (!points.length) return;
  const corners = points.map((point) => scene.project([...point, floor]));
  const [left, y] = corners.reduce((best, corner) => (corner[0] < best[0] ? corner : best));
  const at = camera.plan ? [left + 30, range(corners.map(([, top]) => top))[0] - 10] : [left - 42, y - 14];
  scene.labels.push({ rank: 0, at, text: data.floors[floor], ground: INK.page });
}

/** A line through points, broken where it leaves what is shown. */
function drawWay(points, colour, dash = []) {
  const path = new Path2D();
  points.forEach((point, n) => {
    const before = points[n - 1];
    const joined =
      before && isShown(before[2]) && (!camera.plan || Math.round(before[2]) === Math.round(point[2]));
    if (isShown(point[2])) path[joined ? "lineTo" : "moveTo"](...scene.project(point));
  });
  stroke(pen, path, INK.page, 6, dash);
  stroke(pen, path, colour, 3, dash);
}

function outlinePlace(place) {
  for (const outline of scene.outlines)
    if (outline.place === place) stroke(pen, outline.path, INK.chosen, 2.5);
}

/** How many people are in a place, as a label. */
function countLabel(place, count, cutOff = false) {
  const [x, y] = scene.project(place.at);
  const text = cutOff ? `${count} CUT OFF` : headcount(count);
  return {
    rank: cutOff ? 1.5 : 2,
    at: [x, y + 15],
    text,
    place,
    ground: cutOff ? INK.trapped : INK.person,
    colour: INK.page,
  };
}

function drawBackdrop(picture, size, ratio) {
  const ink = backdrop.getContext("2d");
  for (const surface of [canvas, backdrop]) {
    const [width, height] = size.map((length) => Math.round(length * ratio));
    if (surface.width !== width || surface.height !== height) Object.assign(surface, { width, height });
    surface.getContext("2d").setTransform(ratio, 0, 0, ratio, 0, 0);
  }
  Object.assign(scene, { project: projection(...size), labels: [], outlines: [] });
  ink.fillStyle = INK.page;
  ink.fillRect(0, 0, ...size);
  for (const floor of camera.floors) drawFloor(ink, floor, picture);
  const kept = scene.labels.filter((label) => label.onTop).map(({ at: [x, y] }) => ({ x, y, half: 20 }));
  scene.boxes = drawLabels(
    ink,
    scene.labels.filter((label) => !label.onTop),
    size,
    kept,
  );
}

/**
 * Draws a picture: `stateOf(place)` gives what `paintSpace` takes, and changes only when `key` does.
 * `drawOver()` draws what moves, and gives the marks and labels that go on top. No label hides a mark.
 * The places whose ids are in `marked` have a mark in their middle, so their names go above it.
 */
function drawScene(
  picture,
  size = [canvas.clientWidth, canvas.clientHeight],
  ratio = window.devicePixelRatio,
) {
  if (!size[0] || !size[1]) return;
  const key = JSON.stringify([camera, size, ratio, INK.page, picture.key]);
  if (key !== scene.key) drawBackdrop(picture, size, ratio);
  scene.key = key;
  pen.drawImage(backdrop, 0, 0, ...size);
  const { marks, labels } = picture.drawOver();
  const clear = marks.map(({ at: [x, y], size }) => ({ x, y, half: 1.4 * size }));
  const boxes = drawLabels(pen, [...scene.labels.filter((label) => label.onTop), ...labels], size, clear);
  const named = scene.boxes.filter((box) => box.label?.ground);
  for (const { at, shape, size, colour } of marks) marker(pen, at, shape, size, colour);
  Object.assign(scene, { marks, topBoxes: [...boxes, ...named].filter((box) => box.label) });
}

/** The place whose label is at a pixel of the canvas. */
function labelledAt(x, y) {
  return scene.topBoxes.find(
    (box) => Math.abs(box.x - x) <= box.half && Math.abs(box.y - y) <= LABEL_HEIGHT / 2,
  )?.label.place;
}

function placeAt(x, y) {
  const ratio = window.devicePixelRatio;
  return scene.outlines.findLast(({ path }) => pen.isPointInPath(path, x * ratio, y * ratio))?.place;
}
