// What the file draws on the board: its labels and marks, and the variations that start here.

import { state } from "./api.js";
import { $, svg } from "./dom.js";
import { disc, label, place, pointOf, sideOf, stoneAt } from "./shapes.js";

const OUTLINES = {
  triangle: "m0 -.28l.25 .43h-.5z",
  square: "m-.2 -.2h.4v.4h-.4z",
  circle: "m-.23 0a.23 .23 0 1 0 .46 0a.23 .23 0 1 0 -.46 0",
  cross: "m-.2 -.2l.4 .4m0 -.4l-.4 .4",
  selected: "m0 -.28l.28 .28l-.28 .28l-.28 -.28z",
};

function drawMark({ kind, at, to, text }) {
  const ink = `on-${sideOf(stoneAt(at))}`;
  if (to) return [svg("path", { d: `M${place(at)}L${place(to)}`, class: `stroke ${kind}` })];
  if (kind !== "label") return [svg("path", { d: `M${place(at)}${OUTLINES[kind]}`, class: `mark ${ink}` })];
  const height = Math.max(0.25, Math.min(0.6, 1.3 / text.length));
  return [...(stoneAt(at) ? [] : [disc(at, 0.36, "cleared")]), label(at, text, height, ink)];
}

// One move that follows is no fork, and would give a problem's answer away.
export function drawMarkup(hidesForks) {
  const forks = hidesForks || state.following.length < 2 ? [] : state.following;
  const moves = forks.filter(([, move]) => move !== "pass");
  $("markup").replaceChildren(
    ...moves.map(([side, move]) => disc(pointOf(move), 0.2, `fork ${side}`)),
    ...state.marks.flatMap(drawMark),
  );
}
