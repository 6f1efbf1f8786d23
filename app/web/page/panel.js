// The words, figures and buttons beside the board.

import { $, compact, html, percent, score, SIDES } from "./dom.js";

const CANDIDATES_LISTED = 5;
let mistakesDrawn = "";

function describeResult(result) {
  const [, winner, how] = result.match(/^([BW])\+(.*)/) ?? [];
  if (!winner) return result === "0" ? "The game is a draw." : result;
  const by = { R: "resignation", T: "time", F: "forfeit" }[how[0]] ?? how;
  return `${SIDES[winner.toLowerCase()]} wins${by && ` by ${by}`}.`;
}

function status(state, atEnd) {
  const [side, move] = state.moves[state.cursor - 1] ?? [];
  const last = !side ? "" : `${SIDES[side]} ${move === "pass" ? "passed" : `played ${move}`}. `;
  const thinking = state.compiling ? "Waiting…" : "Thinking…";
  if (atEnd && state.phase === "over" && state.result) return describeResult(state.result);
  if (!atEnd || state.phase === "over") return `${last}${SIDES[state.to_move]} to move.`;
  if (state.phase === "playing") return last + (state.thinking ? thinking : "Your move.");
  if (!state.count) return "Counting…";
  return `${describeResult(state.count.result)} Choose a group to mark it dead or alive.`;
}

function drawPlayers(state) {
  for (const [side, colour] of Object.entries(SIDES)) {
    const player = $(`player-${side}`);
    const ours = side === state.human ? "You" : `Level ${state.level}`;
    const name = state.human ? ours : state.names[side] || colour;
    Object.assign(player.querySelector("b"), { textContent: name, title: name });
    player.querySelector("small").textContent = `${state.captures[side]} captured`;
    player.classList.toggle("to-move", state.phase === "playing" && side === state.to_move);
  }
}

function drawButtons(state, atEnd) {
  const [playing, scoring] = ["playing", "scoring"].map((phase) => atEnd && state.phase === phase);
  const shown = { pass: playing, undo: playing, resign: playing, accept: scoring, resume: scoring };
  for (const [id, on] of Object.entries({ ...shown, play_on: !playing && !scoring })) $(id).hidden = !on;
  $("pass").disabled = state.thinking;
  $("undo").disabled = !state.can_undo;
  $("accept").disabled = !state.count;
  $("first").disabled = $("back").disabled = state.cursor === 0;
  $("last").disabled = $("forward").disabled = atEnd;
  $("reviewing").disabled = !state.moves.length;
  $("reviewing").textContent = state.reviewing ? "Reviewing…" : "Review game";
  for (const id of ["analysing", "reviewing"]) $(id).setAttribute("aria-pressed", state[id]);
}

// Buttons that are made anew lose the focus, so these are left alone while they still hold.
function drawMistakes(mistakes) {
  if (JSON.stringify(mistakes) === mistakesDrawn) return;
  mistakesDrawn = JSON.stringify(mistakes);
  $("mistakes").replaceChildren(...mistakes.map((each) => {
    const loss = `${percent(each.win_rate_lost)}, ${Math.max(each.points_lost, 0).toFixed(0)} pts`;
    const text = `${each.number}. ${SIDES[each.side]} ${each.move} lost ${loss}; try ${each.better[0]}`;
    return html("li", {}, html("button", { "data-number": each.number }, text));
  }));
}

export function drawPanel(state) {
  const atEnd = state.cursor === state.moves.length;
  drawPlayers(state);
  drawButtons(state, atEnd);
  drawMistakes(state.mistakes);
  if ($("status").textContent !== status(state, atEnd)) $("status").textContent = status(state, atEnd);
  $("compiling").hidden = !state.compiling;
  const handicap = state.handicap ? ` · handicap ${state.handicap}` : "";
  const rank = state.human ? ` · engine: ${state.ranks[state.level - 1]}` : "";
  $("terms").textContent = `${state.rules} rules · komi ${state.komi}${handicap}${rank}`;
  $("number").textContent = `Move ${state.cursor} of ${state.moves.length}`;
  Object.assign($("comment"), { textContent: state.comment, hidden: !state.comment });
}

export function drawEvaluation(evaluation) {
  $("evaluation").textContent = evaluation ? `${percent(evaluation[0])} · ${score(evaluation[1])}` : "";
}

export function drawCandidates(search) {
  $("search").hidden = !search;
  if (!search) return;
  const workers = `${search.workers} worker${search.workers === 1 ? "" : "s"}`;
  $("search-title").textContent = `Move ${search.number + 1}, ${SIDES[search.side]}`;
  $("speed").textContent = search.rate ? `${compact(search.rate)} rollouts/s · ${workers}` : workers;
  $("line").textContent = `Best line: ${search.candidates[0].line.join(" ")}`;
  $("candidates").replaceChildren(...search.candidates.slice(0, CANDIDATES_LISTED).map((each) => {
    const lead = each.lead.toLocaleString("en", { signDisplay: "always", maximumFractionDigits: 1, minimumFractionDigits: 1 });
    const cells = [each.move, each.visits.toLocaleString("en"), percent(each.win_rate), lead];
    return html("tr", { "data-move": each.move }, ...cells.map((cell) => html("td", {}, cell)));
  }));
}

export function showError(text) {
  Object.assign($("error"), { textContent: text, hidden: !text });
}
