// The review's button and its mistakes, the verdict on a retry, and the offer of a network.

import { state } from "./api.js";
import { $, enable, html, list, percent, press, SIDES } from "./dom.js";

const points = ({ points_lost }) => Math.max(points_lost, 0).toFixed(state.network ? 1 : 0);
const loss = (mistake) => `${percent(Math.max(mistake.win_rate_lost, 0))} and ${points(mistake)} points`;

function buttonText() {
  const [seen, all] = state.progress;
  if (state.reviewing) return `Stop (${seen < all ? `${seen} of ${all}` : "confirming"})`;
  if (state.reviewed || (seen && state.network && state.by_rollouts)) return "Review again";
  return state.is_main && seen ? "Go on reviewing" : `Review ${state.is_main ? "game" : "this line"}`;
}

function drawMistake({ node, number, side, move, figures }) {
  const stone = html("i", { class: `stone ${side}`, role: "img", "aria-label": SIDES[side] });
  return html("li", {},
    html("button", { "data-action": "go_to", "data-node": node }, stone, `${number}. ${move}`, html("small", {}, figures)),
    html("button", { "data-action": "retry", "data-node": node, "aria-label": `Retry move ${number}` }, "Retry"));
}

export function drawReview() {
  $("reviewing").textContent = buttonText();
  press("reviewing", state.reviewing);
  enable("reviewing", state.moves.length > 0 || state.reviewing);
  const figures = (each) => `${percent(each.win_rate_lost)}, ${points(each)} pts`;
  list($("mistakes"), state.mistakes.map((each) => ({ ...each, figures: figures(each) })), drawMistake);
  $("faultless").hidden = !state.reviewed || state.mistakes.length > 0;
  $("outdated").hidden = !state.network || !state.by_rollouts;
  const { bytes, share } = state.download;
  $("rough").hidden = Boolean(state.network);
  $("download").textContent = share === null ? `Get a network (${Math.round(bytes / 1e6)} MB)` : `Downloading: ${percent(share)}`;
  enable("download", share === null);
}

export const awaitsRetry = () => state.retry?.mistake.number === state.cursor + 1;
export const mistakeShown = () => (awaitsRetry() ? null : state.mistakes.find(({ node }) => node === state.node));

// The status line at a mistake, or during a retry. Otherwise "".
export function describeMistake() {
  const [here, { mistake, tried, judgement }] = [mistakeShown(), state.retry ?? {}];
  if (here) return `${SIDES[here.side]} ${here.move} lost ${loss(here)}. Better: ${here.better[0]}.`;
  if (awaitsRetry()) return `Find a better move for ${SIDES[mistake.side]} than ${mistake.move}.`;
  if (!tried) return "";
  if (!judgement) return "Judging your move…";
  const measured = `${judgement.is_mistake ? "is a mistake too" : "is good"}: it loses ${loss(judgement)}`;
  const verdict = judgement.move === judgement.better[0] ? "is the engine's choice" : measured;
  return `${judgement.move} ${verdict}. In the game, ${mistake.move} lost ${loss(mistake)}.`;
}
