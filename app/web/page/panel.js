// The words, figures and buttons of the game, beside the board.

import { state } from "./api.js";
import { $, enable, list, press, say, SIDES } from "./dom.js";
import { describeMistake } from "./review.js";

// The phase of the match against the engine, if its latest position is the one shown.
export const phaseShown = () => (state.match?.node === state.node ? state.phase : "over");
export const showError = (text) => say($("error"), text);

function describeResult(result) {
  const [, winner, how] = result.match(/^([BW])\+(.*)/) ?? [];
  if (!winner) return result === "0" ? "The game is a draw." : result;
  const by = { R: "resignation", T: "time", F: "forfeit" }[how[0]] ?? how;
  return `${SIDES[winner.toLowerCase()]} wins${by && ` by ${by}`}.`;
}

function status() {
  const [side, move] = state.moves[state.cursor - 1] ?? [];
  const last = !side ? "" : `${SIDES[side]} ${move === "pass" ? "passed" : `played ${move}`}. `;
  const thinking = state.compiling ? "Waiting…" : "Thinking…";
  const count = state.count && describeResult(state.count.result);
  if (phaseShown() === "playing") return last + (state.thinking ? thinking : "Your move.");
  if (phaseShown() === "scoring") return count ? `${count} Choose a group to mark it dead or alive.` : "Counting…";
  if (!state.at_end || !state.result) return describeMistake() || count || `${last}${SIDES[state.to_move]} to move.`;
  const recorded = describeResult(state.result);
  const differs = count && parseFloat(state.count.result.slice(2)) !== parseFloat(state.result.slice(2));
  const doubt = differs || (count && state.count.result[0] !== state.result[0]) ? ` By this count, ${count}` : "";
  return `${describeMistake()} ${recorded}${doubt}`.trim();
}

function describePoints(points) {
  const parts = Object.entries(points).map(([name, number]) => `${number} ${name}`);
  return `${parts.join(" + ")} = ${Object.values(points).reduce((sum, number) => sum + number)}`;
}

function drawPlayers() {
  for (const [side, colour] of Object.entries(SIDES)) {
    const player = $(`player-${side}`);
    const ours = side === state.human ? "You" : `Level ${state.level}`;
    const name = state.on_match_line ? ours : state.names[side] || colour;
    const tally = state.count ? describePoints(state.count.points[side]) : `${state.captures[side]} captured`;
    Object.assign(player.querySelector("b"), { textContent: name, title: name });
    player.querySelector("small").textContent = tally;
    player.classList.toggle("to-move", !state.count && side === state.to_move);
  }
}

function drawButtons() {
  const focused = document.activeElement;
  const [playing, scoring] = ["playing", "scoring"].map((phase) => phaseShown() === phase);
  const elsewhere = state.phase !== "over" && !playing && !scoring;
  const shown = {
    accept: scoring, resume: scoring, pass: !scoring, undo: playing, resign: playing,
    again: state.retry?.tried, to_match: elsewhere, play_on: !playing && !scoring,
    to_game: !state.is_main && !(elsewhere && state.match.is_main),
  };
  for (const [id, on] of Object.entries(shown)) $(id).hidden = !on;
  // Not to another button, which the next Enter would press unseen.
  if (focused.hidden) $("status").focus({ preventScroll: true });
  enable("pass", !(playing && state.thinking));
  enable("undo", state.can_undo);
  enable("accept", Boolean(state.count));
  for (const id of ["first", "back"]) enable(id, !state.at_start);
  enable("forward", !state.at_end || !state.at_leaf);
  enable("last", !state.at_end);
  press("analysing", state.analysing);
}

function drawTerms() {
  const handicap = state.handicap && `handicap ${state.handicap}`;
  const rank = state.on_match_line && `engine: ${state.ranks[state.level - 1]}`;
  const terms = [state.file, `${state.rules} rules`, `komi ${state.komi}`, handicap, rank];
  $("terms").textContent = terms.filter(Boolean).join(" · ");
  list($("collection"), state.titles, (title, i) => new Option(`Game ${i + 1} of ${state.titles.length}${title && `: ${title}`}`, i));
  Object.assign($("collection"), { value: state.index, hidden: state.titles.length < 2 });
}

export function drawPanel() {
  drawPlayers();
  drawButtons();
  drawTerms();
  say($("status"), [state.heading, status()].filter(Boolean).join(": "));
  say($("warning"), state.warning);
  $("compiling").hidden = !state.compiling;
  $("number").textContent = `Move ${state.cursor} of ${state.moves.length}`;
}
