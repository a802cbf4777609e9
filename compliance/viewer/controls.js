// What the reader can change, and the loop that redraws after a change. Every control is set from `view`,
// so that none can show one thing while the page shows another.

const PANEL_EVERY_MS = 200; // While playing.
const ADDRESS_EVERY_MS = 400; // Browsers refuse changes of address that come much faster.
const duration = data.end - data.start;
const view = {
  time: data.start,
  playing: false,
  tab: "occupant",
  pages: new Map(),
  person: null,
  opened: null,
  compared: null,
  place: null,
  confirming: false,
  floor: data.floors.length > MOST_FLOORS ? "involved" : "all",
  others: true,
  replanning: true,
};
const loop = { asked: false, lastFrame: 0, lastPanel: 0, addressTimer: null, ticksOf: undefined };
const choosable = data.places.filter(
  (place) => !place.link || place.link.outside || place.sensors.length || place.conditions.length,
);

function update(changes = {}) {
  Object.assign(view, changes);
  if (!loop.asked) requestAnimationFrame(frame);
  loop.asked = true;
}

function frame(now) {
  loop.asked = false;
  if (view.playing) {
    const elapsed = loop.lastFrame ? Math.min(now - loop.lastFrame, 250) / 1000 : 0;
    view.time = Math.min(view.time + elapsed * byId("speed").value, data.end);
    update({ playing: view.time < data.end });
  }
  loop.lastFrame = view.playing ? now : 0;
  camera.floors = floorsChosen(view.floor, placesInvolved());
  drawView(view);
  showTime();
  if (view.playing && now - loop.lastPanel < PANEL_EVERY_MS) return;
  loop.lastPanel = now;
  showControls();
  showPanel({ ...view, time: shownTime() });
  clearTimeout(loop.addressTimer);
  loop.addressTimer = setTimeout(writeAddress, ADDRESS_EVERY_MS);
}

/** The open space, where the occupant is, where the fire began, and then the newest hazards. */
function placesInvolved() {
  const space = view.person && stopAt(view.person, view.time)?.space;
  const burning = [firstHazard, ...hazards.filter((hazard) => holds(hazard, view.time)).reverse()].filter(
    Boolean,
  );
  return [
    view.place,
    data.spaces[space] && placeOf(space),
    ...placesOf(burning.map((hazard) => hazard.place)),
  ].filter(Boolean);
}

/** Whole seconds while playing, so that the panel's facts are those of the time that it names. */
const shownTime = () => (view.playing ? Math.max(Math.floor(view.time), data.start) : view.time);

function showTime() {
  byId("time").value = view.time;
  if (document.activeElement !== byId("clock")) byId("clock").value = seconds(shownTime());
  setText("time-of-day", data.clock ? dateAndTime(shownTime()) : "");
  setText("counts", outageAt(view.time) || countsAt(view.time));
}

function showControls() {
  setText("play", view.playing ? "❚❚ Pause" : "▶ Play");
  const values = {
    occupant: view.person?.number ?? "",
    place: choosable.indexOf(view.place),
    floor: view.floor,
    spread: camera.spread,
  };
  for (const [id, value] of Object.entries(values)) if (byId(id).value !== `${value}`) byId(id).value = value;
  for (const [id, checked] of Object.entries({
    plan: camera.plan,
    others: view.others,
    replanning: view.replanning,
  }))
    byId(id).checked = checked;
  const ticksOf = view.replanning && view.person;
  if (ticksOf !== loop.ticksOf) showTicks(ticksOf ? ticksOf.moments.slice(1) : []);
  loop.ticksOf = ticksOf;
}

function showTicks(moments) {
  const tick = (time, text, title, className, onclick) => {
    const button = element("button", { title, ariaLabel: title, className, onclick, tabIndex: -1 }, text);
    button.style.left = `${duration ? (100 * (time - data.start)) / duration : 0}%`;
    return button;
  };
  byId("ticks").replaceChildren(
    ...sortedTimes(hazards.map((hazard) => hazard.from)).map((time) =>
      tick(time, "▾", `New hazard at ${moment(time)}`, "", () => seek(time)),
    ),
    ...moments.map((d) =>
      tick(d.time, "◆", `Replanning at ${moment(d.time)}`, "decision", () => openDecision(d)),
    ),
  );
}

/** The address holds what is being looked at, so that Back, a reload or a link brings it up again. */
function writeAddress() {
  const { person, opened, place, tab, floor } = view;
  const parts = {
    occupant: person?.id,
    decision: opened?.id,
    space: place?.id,
    time: shownTime(),
    tab,
    floor,
  };
  history.replaceState(
    null,
    "",
    `#${new URLSearchParams(Object.entries(parts).filter(([, value]) => value !== undefined))}`,
  );
}

function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const person = data.people.find(({ id }) => id === parts.get("occupant")) ?? view.person;
  const opened = person?.decisions.find(({ id }) => `${id}` === parts.get("decision")) ?? null;
  const place = data.places.find(({ id }) => id === parts.get("space")) ?? null;
  const tab = Object.hasOwn(TABS, parts.get("tab")) ? parts.get("tab") : view.tab;
  const floor = floorOptions().find(({ value }) => value === parts.get("floor"))?.value ?? view.floor;
  const time = Number.parseFloat(parts.get("time"));
  update({ person, opened, compared: null, place, tab, floor });
  seek(Number.isFinite(time) ? time : (opened?.time ?? data.start));
}

const seek = (time) =>
  update({ time: Math.min(Math.max(time, data.start), data.end), playing: false, compared: null });

function openDecision(opened) {
  update({ opened, compared: null, tab: "occupant" });
  if (opened) seek(opened.time);
}

function choose(person) {
  update({ person, opened: null, compared: null, tab: "occupant" });
  writeAddress();
}

function openPlace(place) {
  update({ place });
  if (!place) return;
  if (!isShown(place.floor) && view.floor !== "involved") update({ floor: `${place.floor}` });
  document.querySelector("aside").scrollTop = 0;
}

/** A click opens the replanning moment, the person or the space under it; in a crowd, the space. */
function pick(x, y) {
  const near = ([px, py]) => Math.hypot(px - x, py - y) < 9;
  const place = labelledAt(x, y) ?? placeAt(x, y) ?? null;
  if (headcountsAt(view.time).get(place) >= CROWD) return openPlace(place);
  const marked = scene.marks.find((mark) => mark.moment && near(mark.at));
  if (marked) return openDecision(marked.moment);
  const few = view.others
    ? [...censusAt(view.time).present.values()].filter((people) => people.length < CROWD).flat()
    : [];
  const person = few.find((other) => {
    const point = pointAt(other, view.time);
    return point && other !== view.person && isShown(point[2]) && near(scene.project(point));
  });
  return person ? choose(person) : openPlace(place);
}

function stepPlace(by) {
  const shown = choosable.filter((place) => isShown(place.floor));
  const at = shown.indexOf(view.place);
  openPlace(shown.at((at < 0 && by < 0 ? -1 : at + by) % shown.length));
}

function openOwnPlace() {
  const space = view.person && stopAt(view.person, view.time)?.space;
  return data.spaces[space] ? openPlace(placeOf(space)) : stepPlace(1);
}

function togglePlay() {
  update({ playing: !view.playing, compared: null, time: view.time < data.end ? shownTime() : data.start });
}

function goToTyped({ target }) {
  const time = typedTime(target.value, view.time);
  const example = data.clock ? dateAndTime(view.time).slice(11) : "2:50";
  const outside = time < data.start || time > data.end;
  const fault = outside
    ? `The run lasts from ${moment(data.start)} to ${moment(data.end)}.`
    : `Type seconds, such as 170, or a time such as ${example}.`;
  target.setCustomValidity(outside || Number.isNaN(time) ? fault : "");
  if (target.reportValidity()) seek(time);
}

function occupantOption(person) {
  const end = { cutOff: "cut off at the end", inside: person.tracked && "inside at the end" }[
    stateAt(person, data.end)
  ];
  const notes = [end, person.moments.length > 1 && `replanned ${person.moments.length - 1}×`].filter(Boolean);
  const name = person.tracked ? person.id : `Anyone in ${person.id}`;
  return new Option(notes.length ? `${name} (${notes.join(", ")})` : name, person.number);
}

/** The page opens on someone whom a hazard sent another way, if there is anyone. */
function mostTelling() {
  const wasTurned = (decision) =>
    !decision.cutOff && ["alarm", "hazard", "threat", "risk"].includes(decision.reason);
  const weight = ({ moments, stops }) =>
    1e6 * moments.slice(1).some(wasTurned) + 1e3 * (moments.length > 1) + stops.length;
  return data.people.reduce(
    (best, person) => (weight(person) > weight(best) ? person : best),
    data.people[0],
  );
}

function fillControls() {
  byId("floor").append(...floorOptions());
  for (const person of data.people) byId("occupant").append(occupantOption(person));
  byId("place").append(new Option("Choose one, or click it", -1));
  choosable.forEach((place, n) => byId("place").append(new Option(labelOf(place), n)));
  for (const tab of Object.keys(TABS))
    byId("tabs").append(element("button", { id: `${tab}-button`, onclick: () => update({ tab }) }));
  const speeds = [1, 2, 5, 10, 30, 100, 1000, 10000].filter((speed) => speed <= Math.max(duration / 4, 10));
  const usual = speeds.find((speed) => duration / speed <= 60) ?? speeds.at(-1);
  byId("speed").append(
    ...speeds.map((speed) => new Option(`${speed}×`, speed, speed === usual, speed === usual)),
  );
  Object.assign(byId("time"), { min: data.start, max: data.end });
  showKey();
  const layout = data.schematic
    ? "Schematic: the building has no geometry, so only the links are true. "
    : "";
  setText(
    "hint",
    `${layout}Redder is hotter, whiter is smokier. Drag to turn, Shift-drag to move, scroll or pinch to zoom. Click a space or a person, or press N. ${data.clock?.legend ?? ""}`,
  );
}

function wireControls() {
  const moveCamera = (changes, viewChanges) => {
    Object.assign(camera, changes);
    update(viewChanges);
  };
  byId("floor").onchange = ({ target }) => moveCamera(RECENTRED, { floor: target.value });
  byId("plan").onchange = ({ target }) => moveCamera({ ...RECENTRED, plan: target.checked });
  byId("spread").oninput = ({ target }) => moveCamera({ spread: +target.value });
  byId("reset").onclick = () => moveCamera(HOME);
  for (const id of ["others", "replanning"])
    byId(id).onchange = ({ target }) => update({ [id]: target.checked });
  byId("occupant").onchange = ({ target }) => choose(data.people[target.value - 1]);
  byId("place").onchange = ({ target }) => openPlace(choosable[target.value] ?? null);
  byId("time").oninput = ({ target }) => seek(+target.value < data.end ? Math.round(target.value) : data.end);
  byId("play").onclick = togglePlay;
  byId("clock").onfocus = ({ target }) => target.select();
  byId("clock").oninput = ({ target }) => target.setCustomValidity("");
  byId("clock").onchange = goToTyped;
  byId("clock").onblur = ({ target }) => {
    target.setCustomValidity("");
    update();
  };
  const keys = { " ": togglePlay, Enter: openOwnPlace, Escape: () => openPlace(null) };
  wireCanvas(() => update(), pick, {
    ...keys,
    n: () => stepPlace(1),
    N: () => stepPlace(1),
    p: () => stepPlace(-1),
    P: () => stepPlace(-1),
  });
  window.onhashchange = readAddress;
  window.onpageshow = () => update();
}

fillControls();
wireControls();
view.person = mostTelling();
readAddress();
