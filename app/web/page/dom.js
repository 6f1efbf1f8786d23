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
