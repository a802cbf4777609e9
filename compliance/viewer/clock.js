// The run's clock, in seconds, and the site's time of day where the run has one.

const DAY = 86400;

/** The index of the last item at or before a time, or -1. */
function lastBy(items, time, timeOf = (item) => item) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle]) <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The site's wall clock, in seconds since it showed 1970. */
function wallClock(time) {
  const { shifts } = data.clock;
  return (
    time +
    shifts[
      Math.max(
        lastBy(shifts, time, ([from]) => from),
        0,
      )
    ][1]
  );
}

const dateAndTime = (time) =>
  new Date(Math.round(1000 * wallClock(time))).toISOString().slice(0, 19).replace("T", " ");

/** A time as lists give it: the time of day and, unless the run was live, its own seconds. */
function moment(time) {
  if (!data.clock) return seconds(time);
  const isOneDay = dateAndTime(data.start).slice(0, 10) === dateAndTime(data.end).slice(0, 10);
  const ofDay = dateAndTime(time).slice(isOneDay ? 11 : 0);
  return data.clock.countsSeconds ? `${ofDay} (${seconds(time)})` : ofDay;
}

/**
 * What someone typed, on the run's clock; NaN if it cannot be read. It is seconds, or a time of day (the one
 * nearest to `near`) with or without a date. In a run with no time of day, 2:50 is minutes and seconds.
 */
function typedTime(typed, near) {
  const text = typed
    .trim()
    .replace(/\s*s$/i, "")
    .replace(/,(?=\d{3}(\D|$))/g, "")
    .replace(",", ".");
  if (/^-?\d*\.?\d+$/.test(text)) return +text;
  const [, date, clock] = text.match(/^(?:(\d{4}-\d\d-\d\d)[ T])?(\d+(?::[0-5]\d){1,2}(?:\.\d+)?)$/) ?? [];
  if (!clock || (date && !data.clock)) return NaN;
  const parts = clock.split(":").map(Number);
  if (!data.clock) return parts.reduce((total, part) => 60 * total + part);
  const ofDay = 3600 * parts[0] + 60 * parts[1] + (parts[2] ?? 0);
  const days = date
    ? [Date.parse(date) / 1000 / DAY]
    : [-1, 0, 1].map((n) => Math.floor(wallClock(near) / DAY) + n);
  const times = days.flatMap((day) =>
    data.clock.shifts
      .map(([, shift]) => Math.round(1000 * (day * DAY + ofDay - shift)) / 1000)
      .filter((time) => Math.abs(wallClock(time) - day * DAY - ofDay) < 0.01),
  );
  const remoteness = (time) => Math.abs(time - near) + (time < data.start || time > data.end ? 9 * DAY : 0);
  return times.sort((a, b) => remoteness(a) - remoteness(b))[0] ?? NaN;
}
