// Drawing the board. One unit is one line, and a point is [row, column] from the bottom left.

import { $, compact, other, percent, svg } from "./dom.js";

const COLUMNS = "ABCDEFGHJKLMNOPQRST";
const LINE_SHOWN = 8;
let size = 0;

export const nameOf = ([row, column]) => `${COLUMNS[column]}${row + 1}`;
export const pointOf = (name) => [Number(name.slice(1)) - 1, COLUMNS.indexOf(name[0])];

const margin = () => 0.62 + size * 0.034;
const place = ([row, column]) => [column, size - 1 - row];
const sideOf = (sign) => (sign > 0 ? "b" : "w");
const cells = (grid) => grid.flatMap((row, r) => row.map((value, c) => [[r, c], value]));

function disc(point, r, kind, shift = 0) {
  const [x, y] = place(point);
  return svg("circle", { cx: x + shift, cy: y + shift, r, class: kind });
}

function square(point, side, kind, opacity = 1) {
  const [x, y] = place(point).map((centre) => centre - side / 2);
  return svg("rect", { x, y, width: side, height: side, rx: side / 8, class: kind, opacity });
}

// Browsers lay out very small fonts badly, so text is set large and scaled down.
function label(point, text, height, kind, drop = 0) {
  const [x, y] = place(point);
  const transform = `translate(${x} ${y + drop}) scale(${height / 16})`;
  return svg("text", { transform, "font-size": 16, class: kind }, text);
}

export function pointAt(event) {
  const at = new DOMPoint(event.clientX, event.clientY);
  const { x, y } = at.matrixTransform($("board").getScreenCTM().inverse());
  const point = [size - 1 - Math.round(y), Math.round(x)];
  return point.every((line) => line >= 0 && line < size) ? point : null;
}

function drawGrid(state) {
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

export function drawStones(state) {
  if (state.size !== size) drawGrid(state);
  const stones = cells(state.stones).filter(([, sign]) => sign);
  const isDead = ([row, column]) => state.count?.dead[row][column];
  const last = state.moves[state.cursor - 1]?.[1] ?? "pass";
  $("stones").replaceChildren(
    ...stones.filter(([p]) => !isDead(p)).map(([p]) => disc(p, 0.48, "shadow", 0.04)),
    ...stones.map(([p, sign]) => disc(p, 0.48, `stone ${sideOf(sign)}${isDead(p) ? " dead" : ""}`)),
    ...(last === "pass" ? [] : [disc(pointOf(last), 0.24, "last")]),
  );
}

// `search` is of the position shown, or null; `line` is one of its lines, to show in its place.
export function drawSearch(state, search, line) {
  const owners = state.count?.owners ?? search?.ownership ?? [];
  const isNews = ([[row, column], share]) => Math.abs(share) > 0.15 && share * state.stones[row][column] <= 0;
  $("ownership").replaceChildren(
    ...cells(owners).filter(isNews).map(([point, share]) =>
      square(point, state.count ? 0.34 : 0.42 * Math.abs(share), sideOf(share), state.count ? 1 : 0.7)),
  );
  const shown = state.count ? null : search;
  const marks = shown && line ? drawLine(line, shown.side) : drawCandidates(shown?.candidates ?? []);
  const better = state.mistakes.find((mistake) => mistake.number === state.cursor)?.better[0];
  if (better && better !== "pass") marks.push(disc(pointOf(better), 0.4, "better"));
  $("marks").replaceChildren(...marks);
}

function drawCandidates(candidates) {
  const worthy = ({ move, visits }) => move !== "pass" && visits > candidates[0].visits / 200;
  return candidates.filter(worthy).flatMap((each) => {
    const point = pointOf(each.move);
    return [
      disc(point, 0.46, each === candidates[0] ? "candidate best" : "candidate"),
      label(point, percent(each.win_rate), 0.3, "on-w", -0.11),
      label(point, compact(each.visits), 0.22, "on-w", 0.2),
    ];
  });
}

function drawLine(line, first) {
  return line.slice(0, LINE_SHOWN).flatMap((move, step) => {
    const [point, side] = [pointOf(move), step % 2 ? other(first) : first];
    return move === "pass" ? [] : [disc(point, 0.44, side), label(point, step + 1, 0.45, `on-${side}`)];
  });
}

// Where the next stone would go. `side` is null if none can, and `aimed` adds a frame.
export function drawPointer(point, side, aimed) {
  const ghost = point && side ? [disc(point, 0.48, `ghost ${side}`)] : [];
  $("pointer").replaceChildren(...ghost, ...(point && aimed ? [square(point, 1, "aim")] : []));
}
