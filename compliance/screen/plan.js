// The building. A point is [x, y, floor], in metres and floors.

const OUTDOORS = -1;
const isHazardKind = (kind) => Boolean(data.looks[kind]?.shuts);
const worstKind = (kinds) => Object.keys(data.looks).find((kind) => kinds.includes(kind));
const placeOf = (space) => data.places[data.spaces[space].place];
const linkPlace = (link) => data.places[data.links[link].place];
const floorOf = (place) => data.floors[place.floor];

const onFloor = data.floors.map(() => ({ outlines: [], links: [], points: [] }));
for (const outline of data.outlines) {
  onFloor[outline.floor].outlines.push(outline);
  for (const point of outline.ring) onFloor[outline.floor].points.push(point);
  const place = data.places[outline.place];
  if (outline.floor === place.floor) place.at ??= [...outline.at, outline.floor];
}
for (const link of data.links) {
  onFloor[link.floor].links.push(link);
  if (link.outside) onFloor[link.floor].points.push(link.outside);
  Object.assign(data.places[link.place], { link, at: [...link.at, link.floor] });
}

/** Its id, and its name if that says more. */
function labelOf({ id, name }) {
  return name && name.toLowerCase() !== id.toLowerCase() ? `${id} (${name})` : id;
}

/** The middle of a space or, so that a crowd looks like one, a person's own spot in it. */
function spot(space, person) {
  const { at, floor, clearance } = data.spaces[space];
  const reach = person ? 0.8 * Math.min(clearance, 4) * Math.sqrt((person.number * 0.7548777) % 1) : 0;
  const angle = person ? person.number * 2.399963 : 0;
  return [at[0] + reach * Math.cos(angle), at[1] + reach * Math.sin(angle), floor];
}

/** The points from one space, through a link, to the next; without the first. */
function stride(from, linkNumber, to, person) {
  const link = data.links[linkNumber];
  const level = from === OUTDOORS || to === OUTDOORS || data.spaces[from].floor === data.spaces[to].floor;
  if (!level) return [spot(to, person)];
  const floor = data.spaces[from === OUTDOORS ? to : from].floor;
  const bends = (end) => link.bends?.[link.ends.indexOf(end)] ?? [];
  const through = [...bends(from), link.at, ...[...bends(to)].reverse()].map((point) => [...point, floor]);
  return [...through, to === OUTDOORS ? [...link.outside, floor] : spot(to, person)];
}
