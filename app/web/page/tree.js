// The variations around the node that is shown. One unit is one column or row.

import { state } from "./api.js";
import { $, svg } from "./dom.js";

const [COLUMNS, ROWS] = [10, 4];

function drawEdge({ at: [x, y], from, on_line }) {
  const d = `M${from}V${Math.max(from[1], y - 1)}L${x} ${y}`;
  return svg("path", { d, class: on_line ? "edge on-line" : "edge" });
}

function drawNode({ id, at: [x, y], kind, commented }) {
  const isMistake = state.mistakes.some(({ node }) => node === id);
  return svg("g", { transform: `translate(${x} ${y})`, "data-node": id },
    svg("rect", { x: -0.5, y: -0.5, width: 1, height: 1, rx: 0.2, class: id === state.node ? "now" : "" }),
    svg("circle", { r: 0.33, class: `node ${kind}${isMistake ? " mistake" : ""}` }),
    ...(commented ? [svg("circle", { r: 0.12, class: "commented" })] : []));
}

export function drawTree() {
  const [x, y] = state.tree.find(({ id }) => id === state.node).at;
  const corner = [Math.max(x - COLUMNS / 2, 0) - 0.5, Math.max(y - ROWS / 2, 0) - 0.5];
  $("tree").setAttribute("viewBox", `${corner} ${COLUMNS} ${ROWS}`);
  $("tree").replaceChildren(...state.tree.filter(({ from }) => from).map(drawEdge), ...state.tree.map(drawNode));
}
