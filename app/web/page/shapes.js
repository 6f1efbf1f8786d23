// Shapes on the board. One unit is one line, and a point is [row, column] from the bottom left.

import { state } from "./api.js";
import { svg } from "./dom.js";

export const COLUMNS = "ABCDEFGHJKLMNOPQRST";
export const nameOf = ([row, column]) => `${COLUMNS[column]}${row + 1}`;
export const pointOf = (name) => [Number(name.slice(1)) - 1, COLUMNS.indexOf(name[0])];

export const place = ([row, column]) => [column, state.size - 1 - row];
export const sideOf = (sign) => (sign > 0 ? "b" : "w");
export const stoneAt = ([row, column]) => state.stones[row][column];
export const cells = (grid) => grid.flatMap((row, r) => row.map((value, c) => [[r, c], value]));

export function disc(point, r, kind, shift = 0) {
  const [x, y] = place(point);
  return svg("circle", { cx: x + shift, cy: y + shift, r, class: kind });
}

export function square(point, side, kind, opacity = 1) {
  const [x, y] = place(point).map((centre) => centre - side / 2);
  return svg("rect", { x, y, width: side, height: side, rx: side / 8, class: kind, opacity });
}

// Browsers lay out very small fonts badly, so text is set large and scaled down.
export function label(point, text, height, kind, drop = 0) {
  const [x, y] = place(point);
  const transform = `translate(${x} ${y + drop}) scale(${height / 16})`;
  return svg("text", { transform, "font-size": 16, class: kind }, text);
}
