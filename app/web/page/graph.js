// Black's win rate and lead, move by move.

import { state } from "./api.js";
import { $, percent, score, svg } from "./dom.js";

const [WIDTH, HEIGHT, PAD] = [480, 60, 4];
const LEAST_SCALE = 10; // points, from the middle to the top

const span = () => Math.max(state.moves.length, 20);
const x = (number) => PAD + ((WIDTH - 2 * PAD) * number) / span();
const y = (share) => PAD + (HEIGHT - 2 * PAD) * (1 - share);

// `live` is the running search's win rate and lead for the position that is shown, if there is one.
export function drawGraph(live) {
  const evaluations = { ...state.evaluations, ...(live && { [state.cursor]: live }) };
  const rates = Object.entries(evaluations).map(([number, [rate]]) => [x(number), y(rate)]);
  const leads = Object.entries(evaluations).filter(([, [, lead]]) => lead !== null);
  const scale = LEAST_SCALE * Math.ceil(Math.max(1, ...leads.map(([, [, lead]]) => Math.abs(lead))) / LEAST_SCALE);
  const ends = rates.length ? [[rates.at(-1)[0], y(0.5)], [rates[0][0], y(0.5)]] : [];
  const scores = leads.map(([number, [, lead]]) => [x(number), y(0.5 + lead / scale / 2)]);
  const mistakes = state.mistakes.filter(({ number, on_line }) => on_line && evaluations[number]);
  $("graph").replaceChildren(
    svg("path", { d: `M0 ${y(0.5)}H${WIDTH}`, class: "even" }),
    svg("polygon", { points: [...rates, ...ends].join(" "), class: "area" }),
    svg("polyline", { points: scores.join(" "), class: "curve lead" }),
    svg("polyline", { points: rates.join(" "), class: "curve" }),
    svg("path", { d: `M${x(state.cursor)} 0V${HEIGHT}`, class: "now" }),
    ...mistakes.map(({ number }) => svg("path", { d: `M${x(number)} ${y(evaluations[number][0])}h0`, class: "mistake" })),
  );
  drawLegend(evaluations, leads.length && scale);
}

// In a match, the last search was the engine's, before its move.
function drawLegend(evaluations, scale) {
  const earlier = state.match?.node === state.node ? evaluations[state.cursor - 1] : null;
  const [rate, lead] = evaluations[state.cursor] ?? earlier ?? [null, null];
  $("win-rate").textContent = `Black's win rate ${rate === null ? "" : percent(rate) + (state.network ? "" : ", roughly")}`;
  $("lead").textContent = `Score ${lead === null ? "" : score(lead)} ${scale ? `(scale ±${scale})` : ""}`;
}

export function moveAt(event) {
  const { left, width } = $("graph").getBoundingClientRect();
  return Math.round((span() * ((WIDTH * (event.clientX - left)) / width - PAD)) / (WIDTH - 2 * PAD));
}
