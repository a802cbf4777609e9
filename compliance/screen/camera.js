// A parallel projection, with the floors drawn apart so that each can be seen.

const HOME = { yaw: -0.35, pitch: 0.46, zoom: 1, panX: 0, panY: 0 };
const RECENTRED = { zoom: 1, panX: 0, panY: 0 };
const ALL_FLOORS = data.floors.map((_, floor) => floor);
const MOST_FLOORS = 6; // More than these are too small to read together.
const camera = { ...HOME, floors: ALL_FLOORS, plan: false, spread: 1 };

const isShown = (floor) => camera.floors.includes(Math.round(floor));

function range(values) {
  return values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);
}

/** The floors of the first of these places, and the floor with the most exits. */
function floorsOf(places) {
  const exits = onFloor.map(({ links }) => links.filter((link) => link.outside).length);
  const floors = [...new Set(places.map((place) => place.floor))].slice(0, MOST_FLOORS - 1);
  return [...new Set([...floors, exits.indexOf(Math.max(...exits))])].sort((a, b) => a - b);
}

function floorOptions() {
  const each = data.floors.map((name, floor) => new Option(name, floor)).reverse();
  return [new Option("All", "all"), new Option("Those involved", "involved"), ...each];
}

/** The floors that one of `floorOptions` stands for. */
function floorsChosen(choice, placesInvolved) {
  return choice === "all" ? ALL_FLOORS : choice === "involved" ? floorsOf(placesInvolved) : [+choice];
}

/** Fit what is shown to the canvas. Gives the function from a point to pixels. */
function projection(width, height) {
  const [yaw, pitch] = camera.plan ? [0, Math.PI / 2] : [camera.yaw, camera.pitch];
  const [cos, sin, tilt, rise] = [Math.cos(yaw), Math.sin(yaw), Math.sin(pitch), Math.cos(pitch)];
  const flat = ([x, y]) => [x * cos - y * sin, (x * sin + y * cos) * tilt];
  const shown = camera.floors.flatMap((floor) => onFloor[floor].points.map(flat));
  const [[left, right], [low, high]] = [0, 1].map((axis) => range(shown.map((point) => point[axis])));
  const wall = (data.schematic ? 1 : 1.3) * rise;
  const [wide, deep] = [right - left, high - low + wall];

  // Seen from above, floors lie side by side. Otherwise they are stacked, and may overlap at the corners.
  const [across, up] = [wide * 1.1, camera.plan ? deep * 1.15 : deep * 0.9 * camera.spread];
  const fit = (columns) => {
    const rows = Math.ceil(camera.floors.length / columns);
    const [fullWidth, fullHeight] = [wide + across * (columns - 1), deep + up * (rows - 1)];
    const scale = Math.min((width - Math.min(170, width / 6)) / fullWidth, (height - 50) / fullHeight);
    return { columns, fullWidth, fullHeight, scale };
  };
  const fits = (camera.plan ? camera.floors : [0]).map((_, n) => fit(n + 1));
  const {
    columns,
    fullWidth,
    fullHeight,
    scale: fitted,
  } = fits.reduce((best, f) => (f.scale > best.scale ? f : best));
  const scale = camera.zoom * Math.max(fitted, 0.01);
  const rankOf = ALL_FLOORS.map((floor) => camera.floors.indexOf(floor));

  function project(point) {
    const [x, y] = flat(point);
    const floor = Math.round(point[2]);
    const rank = rankOf[floor];
    const [column, row] = camera.plan
      ? [rank % columns, Math.floor(rank / columns)]
      : [0, rank + point[2] - floor];
    return [
      width / 2 + camera.panX + (x - left + column * across - fullWidth / 2) * scale,
      height / 2 + camera.panY - (y - low + row * up - fullHeight / 2) * scale,
    ];
  }
  return Object.assign(project, { scale, wallPixels: wall * scale });
}
