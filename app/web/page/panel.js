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

function status(table, atEnd) {
  const [side, move] = table.moves[table.cursor - 1] ?? [];
  const last = !side ? "" : `${SIDES[side]} ${move === "pass" ? "passed" : `played ${move}`}. `;
  if (atEnd && table.phase === "over" && table.result) return describeResult(table.result);
  if (!atEnd || table.phase === "over") return `${last}${SIDES[table.to_move]} to move.`;
  if (table.phase === "playing") return last + (table.thinking ? "Thinking…" : "Your move.");
  if (!table.count) return "Counting…";
  return `${describeResult(table.count.result)} Choose a group to mark it dead or alive.`;
}

function drawPlayers(table) {
  for (const [side, colour] of Object.entries(SIDES)) {
    const player = $(`player-${side}`);
    const ours = side === table.human ? "You" : `Level ${table.level}`;
    const name = table.human ? ours : table.names[side] || colour;
    Object.assign(player.querySelector("b"), { textContent: name, title: name });
    player.querySelector("small").textContent = `${table.captures[side]} captured`;
    player.classList.toggle("to-move", table.phase === "playing" && side === table.to_move);
  }
}

function drawButtons(table, atEnd) {
  const [playing, scoring] = ["playing", "scoring"].map((phase) => atEnd && table.phase === phase);
  const shown = { pass: playing, undo: playing, resign: playing, accept: scoring, resume: scoring };
  for (const [id, on] of Object.entries({ ...shown, play_on: !playing && !scoring })) $(id).hidden = !on;
  $("pass").disabled = table.thinking;
  $("undo").disabled = !table.can_undo;
  $("accept").disabled = !table.count;
  $("first").disabled = $("back").disabled = table.cursor === 0;
  $("last").disabled = $("forward").disabled = atEnd;
  $("reviewing").disabled = !table.moves.length;
  $("reviewing").textContent = table.reviewing ? "Reviewing…" : "Review game";
  for (const id of ["analysing", "reviewing"]) $(id).setAttribute("aria-pressed", table[id]);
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

export function drawPanel(table) {
  const atEnd = table.cursor === table.moves.length;
  drawPlayers(table);
  drawButtons(table, atEnd);
  drawMistakes(table.mistakes);
  if ($("status").textContent !== status(table, atEnd)) $("status").textContent = status(table, atEnd);
  const handicap = table.handicap ? ` · handicap ${table.handicap}` : "";
  const rank = table.human ? ` · engine: ${table.ranks[table.level - 1]}` : "";
  $("terms").textContent = `${table.rules} rules · komi ${table.komi}${handicap}${rank}`;
  $("number").textContent = `Move ${table.cursor} of ${table.moves.length}`;
  Object.assign($("comment"), { textContent: table.comment, hidden: !table.comment });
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
