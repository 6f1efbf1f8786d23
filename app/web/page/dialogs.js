// The dialogs that start a game against the engine. One that is refused stays open, and says why.

import { act, state } from "./api.js";
import { $, say } from "./dom.js";

const fieldsOf = (id) => $(id).querySelector("form").elements;

export function showDialog(id) {
  say($(id).querySelector(".refusal"), "");
  $(id).showModal();
}

export async function actInDialog(id, action, details) {
  const refusal = await act(action, details);
  say($(id).querySelector(".refusal"), refusal);
  if (!refusal) $(id).close();
}

function offerLevels({ level }) {
  level.replaceChildren(...state.ranks.map((rank, i) => new Option(`${i + 1}: ${rank}`, i + 1)));
  level.value = state.level;
}

// A komi was typed for one game, and would be wrong for the next if that had a handicap.
export function openSetup() {
  const { size, komi, rules } = fieldsOf("setup");
  offerLevels(fieldsOf("setup"));
  [size.value, komi.value] = [state.size, ""];
  rules.value = [...rules.options].find((option) => option.text === state.rules).value;
  showDialog("setup");
}

export function openBranch() {
  const { moves, side } = state.play_on;
  offerLevels(fieldsOf("branch"));
  fieldsOf("branch").colour.value = side;
  $("branch-title").textContent = `Play on from ${moves < state.cursor ? "before " : ""}move ${moves + 1}`;
  showDialog("branch");
}

for (const [id, action] of [["setup", "new"], ["branch", "play_on"]]) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    const given = [...new FormData(event.target)].filter(([, value]) => value !== "");
    actInDialog(id, action, Object.fromEntries(given));
  });
}
for (const button of document.querySelectorAll(".cancel")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}
