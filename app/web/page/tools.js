// What a click on the board does: play, mark a dead group, set up a stone, or choose a region.

import { state } from "./api.js";
import { $, enable, other, press, say, SIDES } from "./dom.js";
import { phaseShown } from "./panel.js";

const STONES = { black_stone: "b", white_stone: "w" };

let tool = null; // one of STONES, "region", or null for playing
let corner = null; // the first of a region's two

export function takeTool(name) {
  [tool, corner] = [tool === name ? null : name, null];
  drawTools();
}

export function toggleEditing() {
  $("tools").hidden = !$("tools").hidden;
  takeTool(null);
}

export function nextStone() {
  if (tool) return STONES[tool] ?? null;
  return phaseShown() === "scoring" || (phaseShown() === "playing" && state.thinking) ? null : state.to_move;
}

// The action and its details for a click at a point, or null if there is nothing to send.
export function actionAt(point) {
  if (tool in STONES) return [tool, { point }];
  if (tool !== "region") return phaseShown() === "scoring" ? ["toggle", { point }] : nextStone() && ["play", { point }];
  const first = corner;
  [tool, corner] = first ? [null, null] : [tool, point];
  drawTools();
  return first && ["region", { corners: [first, point] }];
}

export function drawTools() {
  for (const name of [...Object.keys(STONES), "region"]) press(name, tool === name);
  press("editing", !$("tools").hidden);
  enable("promote", !state.is_main);
  enable("delete", !state.at_start);
  $("switch_side").textContent = `${SIDES[other(state.to_move)]} to move`;
  $("region").textContent = state.region ? "Whole board" : "Region…";
  const prompt = corner ? `From ${corner}: choose the opposite corner.` : "Choose a corner of the region to search.";
  say($("prompt"), tool === "region" ? prompt : "");
}
