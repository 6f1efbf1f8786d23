// The board with its stones, the region that is searched, and the pointer.

import { state } from "./api.js";
import { $, svg } from "./dom.js";
import { cells, COLUMNS, disc, label, place, pointOf, sideOf, square } from "./shapes.js";

let size = 0;

const margin = () => 0.62 + size * 0.034;

export function pointAt(event) {
  const at = new DOMPoint(event.clientX, event.clientY);
  const { x, y } = at.matrixTransform($("board").getScreenCTM().inverse());
  const point = [size - 1 - Math.round(y), Math.round(x)];
  return point.every((line) => line >= 0 && line < size) ? point : null;
}

function drawGrid() {
  size = state.size;
  const [start, width, last] = [-margin(), size - 1 + 2 * margin(), size - 1];
  const lines = [...Array(size).keys()];
  const [height, out] = [0.13 + size * 0.013, margin() / 2 + 0.24];
  $("board").setAttribute("viewBox", `${start} ${start} ${width} ${width}`);
  $("grid").replaceChildren(
    svg("rect", { x: start, y: start, width, height: width, class: "wood" }),
    svg("path", { d: lines.map((i) => `M0 ${i}H${last}M${i} 0V${last}`).join(""), class: "lines" }),
    ...state.stars.map((point) => disc(point, 0.09, "star")),
    ...lines.map((i) => label([-out, i], COLUMNS[i], height, "coordinate")),
    ...lines.map((i) => label([i, -out], i + 1, height, "coordinate")),
  );
}

export function drawStones() {
  if (state.size !== size) drawGrid();
  const stones = cells(state.stones).filter(([, sign]) => sign);
  const isDead = ([row, column]) => state.count?.dead[row][column];
  const last = state.moves[state.cursor - 1]?.[1] ?? "pass";
  $("stones").replaceChildren(
    ...stones.filter(([p]) => !isDead(p)).map(([p]) => disc(p, 0.48, "shadow", 0.04)),
    ...stones.map(([p, sign]) => disc(p, 0.48, `stone ${sideOf(sign)}${isDead(p) ? " dead" : ""}`)),
    ...(last === "pass" ? [] : [disc(pointOf(last), 0.24, "last")]),
  );
  drawRegion();
}

function drawRegion() {
  const inside = new Set(state.region?.map(String));
  const outside = state.region ? cells(state.stones).filter(([point]) => !inside.has(String(point))) : [];
  const d = outside.map(([point]) => `M${place(point).map((centre) => centre - 0.5)}h1v1h-1z`).join("");
  $("outside").replaceChildren(...(d ? [svg("path", { d })] : []));
}

// Where the next stone would go. `side` is null if none can, and `aimed` adds a frame.
export function drawPointer(point, side, aimed) {
  const ghost = point && side ? [disc(point, 0.48, `ghost ${side}`)] : [];
  $("pointer").replaceChildren(...ghost, ...(point && aimed ? [square(point, 1, "aim")] : []));
}
