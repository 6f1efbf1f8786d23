// What the engine finds in the position that is shown: on the board, and as a table.

import { state } from "./api.js";
import { $, compact, counted, html, other, percent } from "./dom.js";
import { mistakeShown } from "./review.js";
import { cells, disc, label, pointOf, sideOf, square, stoneAt } from "./shapes.js";

const [LINE_SHOWN, CANDIDATES_LISTED] = [8, 5];
const signed = new Intl.NumberFormat("en", {
  signDisplay: "always", minimumFractionDigits: 1, maximumFractionDigits: 1,
}).format;

let search = null;
let previewed = null; // the candidate whose line is on the board

export function drawSearch(latest) {
  search = latest;
  drawOwnership();
  drawHints();
  $("found").hidden = !search;
  if (search) drawTable();
}

function drawOwnership() {
  const owners = state.count?.owners ?? search?.ownership ?? [];
  const isNews = ([point, share]) => Math.abs(share) > 0.15 && share * stoneAt(point) <= 0;
  $("ownership").replaceChildren(
    ...cells(owners).filter(isNews).map(([point, share]) =>
      square(point, state.count ? 0.34 : 0.42 * Math.abs(share), sideOf(share), state.count ? 1 : 0.7)),
  );
}

function drawHints() {
  const candidates = (!state.count && search?.candidates) || [];
  const line = candidates.find(({ move }) => move === previewed)?.line;
  const hints = line ? drawLine(line, search.side) : drawCandidates(candidates);
  const better = mistakeShown()?.better[0];
  if (better && better !== "pass") hints.push(disc(pointOf(better), 0.4, "better"));
  $("hints").replaceChildren(...hints);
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

function drawTable() {
  const rate = search.rate ? `${compact(search.rate)} visits/s · ` : "";
  $("speed").textContent = rate + counted(search.workers, "worker");
  $("line").textContent = `Best line: ${search.candidates[0].line.slice(0, LINE_SHOWN).join(" ")}`;
  $("candidates").replaceChildren(...search.candidates.slice(0, CANDIDATES_LISTED).map((each) => {
    const texts = [each.move, each.visits.toLocaleString("en"), percent(each.win_rate), signed(each.lead)];
    return html("tr", { "data-move": each.move }, ...texts.map((text) => html("td", {}, text)));
  }));
}

for (const type of ["pointermove", "pointerleave"]) {
  $("candidates").addEventListener(type, ({ target }) => {
    previewed = target.closest("tr")?.dataset.move ?? null;
    drawHints();
  });
}
