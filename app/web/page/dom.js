// Making elements. Text only ever goes in as text.

export const $ = (id) => document.getElementById(id);

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const SIDES = { b: "Black", w: "White" };
export const other = (side) => (side === "b" ? "w" : "b");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const score = (lead) => `${lead > 0 ? "B" : "W"}+${Math.abs(lead).toFixed(1)}`;
export const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// A screen reader repeats a status that is set again, even to the same words.
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

// A button that is really disabled would lose the focus.
export const enable = (id, on) => $(id).setAttribute("aria-disabled", !on);
export const press = (id, on) => $(id).setAttribute("aria-pressed", on);

// Controls that are made anew lose the focus, so they are left alone while their data still holds.
const drawn = new WeakMap();
export function list(element, data, make) {
  if (JSON.stringify(data) === drawn.get(element)) return;
  drawn.set(element, JSON.stringify(data));
  element.replaceChildren(...data.map(make));
}
