// Black's win rate, move by move.

import { $, svg } from "./dom.js";

const [WIDTH, HEIGHT, PAD] = [360, 84, 4];

const span = (state) => Math.max(state.moves.length, 20);

export function drawGraph(state, evaluations) {
  const x = (number) => PAD + ((WIDTH - 2 * PAD) * number) / span(state);
  const y = (rate) => PAD + (HEIGHT - 2 * PAD) * (1 - rate);
  const known = Object.entries(evaluations).map(([number, [rate]]) => [x(number), y(rate)]);
  const ends = known.length ? [[known.at(-1)[0], y(0.5)], [known[0][0], y(0.5)]] : [];
  $("graph").replaceChildren(
    svg("path", { d: `M0 ${y(0.5)}H${WIDTH}`, class: "even" }),
    svg("polygon", { points: [...known, ...ends].join(" "), class: "area" }),
    svg("polyline", { points: known.join(" "), class: "curve" }),
    svg("path", { d: `M${x(state.cursor)} 0V${HEIGHT}`, class: "now" }),
    ...state.mistakes.map(({ number }) =>
      svg("circle", { cx: x(number), cy: y(evaluations[number][0]), r: 3, class: "mistake" })),
  );
}

export function moveAt(event, state) {
  const { left, width } = $("graph").getBoundingClientRect();
  const x = (WIDTH * (event.clientX - left)) / width;
  return Math.round((span(state) * (x - PAD)) / (WIDTH - 2 * PAD));
}
