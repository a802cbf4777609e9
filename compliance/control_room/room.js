// Following the service. The page is live only while it keeps hearing that the service is.

const ASK_EVERY_MS = 400;
const STALE_AFTER_MS = 3000;
const MOST_ON_SCREEN = 200;
const PLAN_ON_PAPER = [880, 520];
const PAGE_HEIGHT = 965; // In CSS pixels: within the margins of both A4 and Letter.
const SHARES_ON_PAPER = { rescues: 4, actions: 0.5, hazards: 4, ways: 3, threats: 1.5, sensors: 1.5 };
const room = {
  state: null,
  kinds: new Map(),
  tag: "",
  heard: null,
  lastLive: null,
  failed: false,
  printing: false,
  shown: "",
};

/** Why the page cannot be trusted, or nothing. Either clock may stand still while a machine sleeps. */
function problem() {
  const { state, heard, failed } = room;
  if (state && !state.live) return state.problem;
  if (!heard) return failed ? "the service cannot be reached" : "connecting to the service";
  const silentMs = Math.max(Date.now() - heard.wall, performance.now() - heard.steady);
  return failed || silentMs > STALE_AFTER_MS ? "the connection to the service is lost" : "";
}

function learn(state) {
  // What was last known stays on show while a service is starting again.
  room.state = state.hazards || !room.state ? state : { ...room.state, ...state };
  if (!state.hazards) return;
  const conditions = [
    ...inForce(state).map(({ place, kind }) => [place, kind]),
    ...state.threats.map(({ place }) => [place, "threatened"]),
    ...state.detections.flatMap(({ places }) => places.map((place) => [place, "detected"])),
    ...["warning", "unknown"].flatMap((kind) => state[kind].map((place) => [place, kind])),
  ];
  room.kinds = new Map(
    [...Map.groupBy(conditions, ([place]) => place)].map(([place, pairs]) => [
      place,
      pairs.map(([, kind]) => kind),
    ]),
  );
  room.monitored = new Set(state.monitored);
  room.pictureKey = JSON.stringify([conditions, state.monitored]);
}

async function ask() {
  const asked = { wall: Date.now(), steady: performance.now() };
  try {
    const options = {
      cache: "no-store",
      headers: { "If-None-Match": room.tag },
      signal: AbortSignal.timeout(STALE_AFTER_MS),
    };
    const answer = await fetch(`${location.origin}/state.json`, options);
    if (!answer.ok && answer.status !== 304) throw new Error(answer.statusText);
    if (answer.headers.get("X-Page") !== document.body.dataset.page) return location.reload();
    if (answer.ok) learn(await answer.json());
    Object.assign(room, { tag: answer.headers.get("ETag"), heard: asked, failed: false });
    if (room.state.live) room.lastLive = room.state;
  } catch {
    room.failed = true;
  }
  setTimeout(ask, ASK_EVERY_MS);
  refresh();
}

function headline(state) {
  const kinds = inForce(state).map((hazard) => hazard.kind);
  if (state.standby) return "Standby: no alarm";
  return kinds.includes("fire") ? "FIRE" : kinds.includes("smoke") ? "SMOKE" : "ALARM";
}

/** A quiet building is good news only as far as its sensors work. */
function detail(state) {
  if (!state.standby) return beginning(state) || "No fire or smoke is sensed.";
  if (state.sensors.length === state.sensor_count)
    return "No sensor is being heard, so a fire would not show here.";
  return state.sensors.length
    ? `${state.sensors.length} of ${counted(state.sensor_count, "sensor")} out.`
    : "";
}

function showBanner(state, trouble) {
  const drill = state?.drill ? "DRILL · " : "";
  const title = trouble ? `NOT LIVE: ${trouble}` : drill + headline(state);
  const since = room.lastLive ? `Nothing is known after ${when(room.lastLive, room.lastLive.time_s)}. ` : "";
  byId("banner").className = trouble ? "stale" : state.standby ? "" : "alarm";
  document.title = `${trouble ? "NOT LIVE" : title} · ${document.querySelector("h1").textContent}`;
  setText("headline", title);
  setText("detail", trouble ? `${since}Do not rely on this page; use the fire panel.` : detail(state));
  const unplaced = (state?.unplaced ?? []).map(
    ({ kind, occupant, space }) => `${kind ?? occupant} in ${space}`,
  );
  byId("unplaced").hidden = !unplaced.length;
  setText(
    "unplaced",
    `From the last run, in places that this building no longer has: ${listed(unplaced, 10)}.`,
  );
  setText("record", trouble ? "" : [RECORD[state.record] ?? RECORD.unrecorded, ...state.faults].join(". "));
  byId("record").className =
    trouble || (state.record === "recorded" && !state.faults.length) ? "" : "failing";
  setText(
    "inside",
    trouble
      ? ""
      : state.tracked
        ? `${headcount(state.tracked)} tracked inside`
        : "Nobody is tracked inside; others may be there.",
  );
}

function drawPeople(state, live) {
  const [marks, labels] = [[], []];
  const isDrawn = (id) => places.get(id).at && isShown(places.get(id).floor);
  const cutOff = new Set(state.rescues.map((rescue) => rescue.space));
  state.rescues.forEach(({ space, people }, rank) => {
    if (!isDrawn(space)) return;
    const label = countLabel(places.get(space), people ?? "?", true);
    marks.push({ at: scene.project(places.get(space).at), shape: "triangle", size: 6, colour: INK.trapped });
    labels.push({ ...label, text: `#${rank + 1} (${people ?? "?"})`, rank: 2 - 0.9 / (rank + 1) });
  });
  for (const [id, count] of Object.entries(live ? state.people : {})) {
    if (isDrawn(id) && !cutOff.has(id))
      labels.push({ ...countLabel(places.get(id), count), text: `${count}` });
  }
  const origin = state.hazards.find((hazard) => hazard.kind === "fire") ?? state.hazards.find(isBurning);
  if (origin && origin.since_s !== null) outlinePlace(places.get(origin.place));
  return { marks, labels };
}

function draw(...size) {
  const [state, live] = [room.state, !problem()];
  if (!state?.hazards) return;
  const involved = [
    ...state.hazards.slice(0, 1),
    ...state.rescues.slice(0, 2),
    ...inForce(state).reverse(),
    ...state.rescues,
    ...state.threats,
  ];
  camera.floors = floorsChosen(
    byId("floor").value,
    involved.map(({ place, space }) => places.get(place ?? space)),
  );
  const stateOf = ({ id }) => ({
    kinds: room.kinds.get(id) ?? (live ? [] : ["unknown"]),
    monitored: room.monitored.has(id),
  });
  const marked = new Set(state.rescues.map((rescue) => rescue.space));
  drawScene(
    {
      key: [room.pictureKey, live, [...marked].sort()],
      marked,
      stateOf,
      nameOf,
      doubtful: !live,
      drawOver: () => drawPeople(state, live),
    },
    ...size,
  );
  const hidden = data.floors.length - camera.floors.length;
  setText(
    "hint",
    [
      data.schematic && "Schematic: only the links and floors are true.",
      hidden && `${counted(hidden, "floor")} not drawn.`,
    ]
      .filter(Boolean)
      .join(" "),
  );
}

function show(most, ...size) {
  const [state, trouble] = [room.state, problem()];
  showBanner(state, trouble);
  if (!state?.hazards) return;
  showLists(state, !trouble, most);
  const kinds = ["fire", "smoke", "threatened", ...[...room.kinds.values()].flat()];
  const people = [
    markerKey("Cut off: #urgency (people)", "triangle", INK.trapped),
    markerKey("Headcount", "square", INK.person),
  ];
  showLegend(kinds, lineKey("Where it began", INK.chosen, []), ...people);
  draw(...size);
}

function refresh() {
  if (room.printing) return;
  const trouble = problem();
  const shown = `${room.tag} ${trouble}`;
  try {
    if (shown !== room.shown) show(() => MOST_ON_SCREEN);
    room.shown = shown;
  } catch (error) {
    showBanner(null, "this page has failed");
    throw error;
  }
  const drillTime = room.state?.drill ? ` · drill time ${when(room.state, room.state.time_s)}` : "";
  setText("clock", trouble ? "" : `Live at ${clockTime(new Date(room.heard.wall))}${drillTime}`);
}

/** The longer column's lists are shortened until all is on one page. Each says how much it leaves out. */
function fitOnePage() {
  const columns = [...document.querySelector("aside").children];
  const lengths = new Map(columns.map((column) => [column, 8]));
  const most = (id) => Math.ceil(lengths.get(byId(id).parentElement) * SHARES_ON_PAPER[id]);
  show(most, PLAN_ON_PAPER, 3);
  for (let tries = 0; tries < 80 && document.body.offsetHeight > PAGE_HEIGHT; tries++) {
    const [longer] = columns.toSorted((a, b) => b.offsetHeight - a.offsetHeight);
    lengths.set(longer, 0.88 * lengths.get(longer));
    showLists(room.state, !problem(), most);
  }
}

window.onbeforeprint = () => {
  const view = { ...camera };
  [room.printing, INK] = [true, PAPER];
  Object.assign(camera, RECENTRED);
  document.body.className = "paper";
  setText("clock", `Handover at ${new Date().toLocaleString("en-GB")}`);
  setText(
    "printed",
    `Run ${room.state?.run ?? "unknown"}. This sheet holds only for the moment at which it was printed.`,
  );
  fitOnePage();
  Object.assign(camera, view);
};

window.onafterprint = () => {
  [room.printing, room.shown, INK] = [false, "", SCREEN];
  document.body.className = "";
  refresh();
};

function setUp() {
  const redraw = () => room.printing || draw();
  const recentre = () => {
    Object.assign(camera, RECENTRED);
    redraw();
  };
  camera.plan = true;
  byId("floor").append(...floorOptions());
  byId("floor").value = data.floors.length > MOST_FLOORS ? "involved" : "all";
  byId("floor").onchange = byId("reset").onclick = recentre;
  byId("print").onclick = () => window.print();
  wireCanvas(redraw);
  // A page that was hidden, or that Back has brought out of the browser's cache, has had no timers.
  window.onpageshow = document.onvisibilitychange = refresh;
  window.onpagehide = () => {
    room.heard = null;
    refresh();
  };
  setInterval(refresh, 250);
  ask();
}

setUp();
