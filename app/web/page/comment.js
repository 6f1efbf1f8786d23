// The comment of the node that is shown. What is typed goes to the server at once.

import { OFFLINE, send, state } from "./api.js";
import { $ } from "./dom.js";
import { showError } from "./panel.js";

const unsent = new Map(); // requests that the server has not taken yet, by their game and node
const keyOf = ({ game, node }) => `${game} ${node}`;
let shown = {};
let busy = false;

// Someone who is typing stays at their node, even if the engine moves meanwhile.
export function drawComment() {
  if (document.hasFocus() && document.activeElement === $("comment") && shown.game === state.game) return;
  shown = { game: state.game, node: state.node };
  const text = unsent.get(keyOf(shown))?.text ?? state.comment;
  if ($("comment").value !== text) $("comment").value = text; // which scrolls it to the top
}

function sendComment(key) {
  let request;
  return send("api/act", () => JSON.stringify((request = unsent.get(key)))).then((refusal) => {
    if (!refusal && unsent.get(key) === request) unsent.delete(key);
    if (refusal) showError(refusal.startsWith(OFFLINE) ? refusal : `The comment is not saved. ${refusal}`);
    return !refusal;
  });
}

// What is typed while a request is under way goes with the next one.
export async function sendComments() {
  if (busy) return;
  busy = true;
  for (const key of unsent.keys()) {
    while (unsent.has(key) && (await sendComment(key)));
  }
  busy = false;
}

$("comment").addEventListener("input", ({ target }) => {
  unsent.set(keyOf(shown), { action: "comment", ...shown, text: target.value });
  sendComments();
});
// Before whatever the click elsewhere asks for, which may be another game.
$("comment").addEventListener("blur", () => {
  const request = unsent.get(keyOf(shown));
  if (request) send("api/act", () => JSON.stringify(request));
  drawComment();
});
addEventListener("pagehide", () => {
  for (const request of unsent.values()) navigator.sendBeacon("api/act", JSON.stringify(request));
});
