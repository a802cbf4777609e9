// Colours, strokes, markers and labels on a canvas.

const SCREEN = {
  page: "#0e1622",
  wall: "#7f9cc2",
  text: "#c5d3e6",
  exit: "#51e08a",
  person: "#4cc9f0",
  chosen: "#ffd43b",
  trapped: "#ff7ad9",
  floor: [33, 52, 79],
  stair: [47, 72, 106],
  bare: [22, 32, 47],
};
const PAPER = {
  page: "#ffffff",
  wall: "#5f6b7a",
  text: "#1b2430",
  exit: "#17663a",
  person: "#14509e",
  chosen: "#14509e",
  trapped: "#a0127a",
  floor: [232, 240, 250],
  stair: [220, 226, 240],
  bare: [255, 255, 255],
};
const [HEAT, SMOKE] = [
  [232, 42, 24],
  [244, 246, 248],
];
const LABEL_HEIGHT = 14;
const canvas = byId("scene");
const pen = canvas.getContext("2d", { alpha: false });
let INK = SCREEN;

const mix = (from, to, share) => from.map((value, n) => Math.round(value + (to[n] - value) * share));
const rgbOf = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

function pathThrough(points, closed = false, path = new Path2D()) {
  points.forEach(([x, y], n) => (n ? path.lineTo(x, y) : path.moveTo(x, y)));
  if (closed) path.closePath();
  return path;
}

function stroke(ink, path, colour, width = 1, dash = []) {
  Object.assign(ink, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  ink.setLineDash(dash);
  ink.stroke(path);
}

function fill(ink, path, style) {
  ink.fillStyle = style;
  ink.fill(path);
}

const hatchings = new Map();

function hatching(lines, colour) {
  if (!hatchings.has(lines + colour)) {
    const tile = element("canvas", { width: data.tile, height: data.tile });
    stroke(tile.getContext("2d"), new Path2D(lines), colour, 1.1);
    hatchings.set(lines + colour, pen.createPattern(tile, "repeat"));
  }
  return hatchings.get(lines + colour);
}

/** Paints a space and gives its colour. On the dark screen only hazards are bright, so that they stand out. */
function paintSpace(ink, path, { kinds = [], heat = 0, smoke = 0, monitored = true, stair = false }) {
  const kind = worstKind(kinds);
  const look = data.looks[kind];
  const dimmed = INK === SCREEN && !look?.shuts;
  let rgb = !monitored ? INK.bare : stair ? INK.stair : INK.floor;
  if (look) rgb = dimmed ? mix(rgb, rgbOf(look.ink), 0.45) : rgbOf(look.fill);
  if (INK === SCREEN) {
    const redness = kind === "fire" ? Math.max(heat, 0.8) : kind === "smoke" ? heat / 2 : heat;
    const whiteness = kind === "smoke" ? Math.max(smoke, 0.6) : smoke;
    rgb = mix(mix(rgb, SMOKE, 0.95 * whiteness), HEAT, 0.95 * redness);
  }
  fill(ink, path, `rgb(${rgb})`);
  if (look)
    fill(
      ink,
      path,
      hatching(look.hatch, look.shuts ? look.ink : `${dimmed && smoke < 0.4 ? look.fill : look.ink}66`),
    );
  stroke(ink, path, INK.wall, 0.8, monitored ? [] : [3, 3]);
  return rgb;
}

const SHAPES = {
  diamond: [
    [0, -1.3],
    [1.3, 0],
    [0, 1.3],
    [-1.3, 0],
  ],
  triangle: [
    [0, -1.5],
    [1.4, 1],
    [-1.4, 1],
  ],
  square: [
    [-1, -1],
    [1, -1],
    [1, 1],
    [-1, 1],
  ],
};

function marker(ink, [x, y], shape, size, colour) {
  const path = pathThrough(
    (SHAPES[shape] ?? []).map(([dx, dy]) => [x + dx * size, y + dy * size]),
    true,
  );
  if (shape === "dot") path.arc(x, y, size, 0, 2 * Math.PI);
  stroke(ink, path, INK.page, 2);
  fill(ink, path, colour);
}

const lookLabel = (kind) => ({
  text: data.looks[kind].word,
  ground: data.looks[kind].fill,
  colour: data.looks[kind].ink,
});

/**
 * Draws labels, the lowest `rank` first, and gives the boxes that they took. Each may move one line
 * aside from what is `taken`. A name stays above its space's `bottom`.
 * It is left out if that is not enough, or if neither of its texts fits its `room`.
 */
function drawLabels(ink, labels, [width, height], taken = []) {
  const isFree = (x, y, half) =>
    !taken.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < LABEL_HEIGHT);
  Object.assign(ink, { textAlign: "center", textBaseline: "middle" });
  for (const label of labels.sort((a, b) => a.rank - b.rank)) {
    const {
      at: [wantedX, wantedY],
      ground,
      room = Infinity,
    } = label;
    if (room < 24 || wantedX < -50 || wantedY < 0 || wantedX > width + 50 || wantedY > height) continue;
    ink.font = `${ground ? "bold 10px" : "11px"} system-ui, sans-serif`;
    const halfOf = (text) => ink.measureText(text).width / 2 + 3;
    const texts = [label.text, label.shorter]
      .filter(Boolean)
      .map((text) => (text.length > 32 ? `${text.slice(0, 31)}…` : text));
    const text = texts.find((text) => 2 * halfOf(text) <= 1.1 * room);
    if (!text) continue;
    const half = halfOf(text);
    const x = ground ? Math.min(Math.max(wantedX, half), width - half) : wantedX;
    const y = (ground && room === Infinity ? [0, -1, 1] : [0, 1])
      .map((rows) => wantedY + rows * (LABEL_HEIGHT + 1))
      .find((y) => !(y > wantedY && y > label.bottom - 4) && isFree(x, y, half));
    if (y === undefined) continue;
    taken.push({ x, y, half, label });
    ink.fillStyle = ground ?? `${INK.page}99`;
    ink.fillRect(x - half, y - LABEL_HEIGHT / 2, 2 * half, LABEL_HEIGHT);
    ink.fillStyle = label.colour ?? INK.text;
    ink.fillText(text, x, y + 0.5);
  }
  return taken;
}

const SWATCH = new Path2D("M1 1H23V15H1Z");
const lookKey = (kind) => [data.looks[kind].meaning, (ink) => paintSpace(ink, SWATCH, { kinds: [kind] })];
const markerKey = (text, shape, colour) => [text, (ink) => marker(ink, [12, 8], shape, 4, colour)];
const lineKey = (text, colour, dash) => [text, (ink) => stroke(ink, new Path2D("M1 8H23"), colour, 3, dash)];

/** The key: these conditions, what every plan has, and then the page's own entries. */
function showLegend(kinds, ...own) {
  const entries = [
    ...Object.keys(data.looks)
      .filter((kind) => kinds.includes(kind))
      .map(lookKey),
    [data.looks.unmonitored.meaning, (ink) => paintSpace(ink, SWATCH, { monitored: false })],
    ...own,
  ];
  const items = entries.map(([text, paint]) => {
    const swatch = element("canvas", { width: 48, height: 32 });
    swatch.getContext("2d").scale(2, 2);
    paint(swatch.getContext("2d"));
    return element("span", {}, swatch, text);
  });
  byId("legend").replaceChildren(byId("hint"), ...items);
}
