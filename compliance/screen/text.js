"use strict";
// Making elements and phrases. Users' names only ever become text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const item = (...children) => element("li", {}, ...children);
const strong = (text) => element("strong", {}, text);
const quiet = (text, tag = "div") => text && element(tag, { className: "quiet" }, text);

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** An element is left alone while it would read the same, so that a reader keeps their place and focus. */
function fillWith(parent, ...children) {
  const fresh = element("div", {}, ...children);
  if (parent.innerHTML === fresh.innerHTML) return;
  const buttons = () => [...parent.querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
  parent.replaceChildren(...fresh.childNodes);
  buttons()[focused]?.focus({ preventScroll: true });
}

/** A condition's word, in the colours that it has on every plan. */
function tag(kind, word = data.looks[kind].word) {
  const made = element("span", { className: "tag" }, word);
  Object.assign(made.style, { color: data.looks[kind].ink, background: data.looks[kind].fill });
  return made;
}

const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const seconds = (time) => `${NUMBER.format(time)}\u00a0s`;
const counted = (count, one, many = `${one}s`) => `${NUMBER.format(count)} ${count === 1 ? one : many}`;
const headcount = (count) => counted(count, "person", "people");

/** "a, b and 4 more". There may be more in all than there are names. */
function listed(names, most = 6, inAll = names.length) {
  const first = names.slice(0, inAll > most ? most - 1 : most);
  const shown = inAll > first.length ? [...first, `${inAll - first.length} more`] : first;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}

/** Why a place is under threat. `source` is the name of the space that smoke is expected from. */
function threatCause(rule, source) {
  const causes = {
    rising: "its readings are rising",
    trace: "a trace was sensed",
    pre_alarm: "a detector is in pre-alarm",
    open_to: `it is open to ${source}`,
  };
  return causes[rule] ?? rule;
}
