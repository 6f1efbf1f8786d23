// What each button, key and dropped file asks of the server.

import { act, send, settled, state } from "./api.js";
import { openBranch, openSetup } from "./dialogs.js";
import { $, html } from "./dom.js";
import { moveAt } from "./graph.js";
import { openLibrary } from "./library.js";
import { showError } from "./panel.js";
import { takeTool, toggleEditing } from "./tools.js";

const MAX_FILE = 10 * 2 ** 20;
const FAR = 10 ** 6; // steps, which reach either end of any line

const report = (refusal) => showError(refusal || state.notice);
export const ask = (action, details) => act(action, details).then(report);
const step = (number) => ask("step", { number });
const showBoard = () => $("board").scrollIntoView({ block: "nearest" });

function openFile(file) {
  if (file?.size > MAX_FILE) showError(`${file.name} is over 10 MB, the limit for an SGF file.`);
  else if (file) send(`api/sgf?name=${encodeURIComponent(file.name)}`, () => file).then(report);
}

function chooseNode({ target }) {
  const { action = "go_to", node } = target.closest("[data-node]")?.dataset ?? {};
  if (node) ask(action, { target: node });
  return node;
}

function chooseRegion() {
  if (state.region) return ask("region", { corners: null });
  takeTool("region");
  showBoard();
}

function review() {
  if (!state.reviewed || confirm("Replace this review with a new one?")) ask("reviewing", { on: !state.reviewing });
}

const CLICKS = {
  new: openSetup,
  games: openLibrary,
  open: () => $("file").click(),
  save: () => settled().then(() => html("a", { href: "api/sgf", download: "" }).click()),
  pass: () => ask("play", { point: "pass" }),
  undo: () => ask("undo"),
  resign: () => confirm("Resign this game?") && ask("resign"),
  accept: () => ask("accept"),
  resume: () => ask("undo"),
  again: () => ask("retry", { target: state.retry.mistake.node }),
  to_match: () => ask("go_to", { target: state.match.node }),
  to_game: () => ask("go_to", { target: state.fork }),
  play_on: openBranch,
  first: () => step(-FAR),
  back: () => step(-1),
  forward: () => step(1),
  last: () => step(FAR),
  editing: toggleEditing,
  black_stone: () => takeTool("black_stone"),
  white_stone: () => takeTool("white_stone"),
  switch_side: () => ask("switch_side"),
  promote: () => ask("promote"),
  delete: () => confirm("Delete this node, and all that follows it?") && ask("delete", { node: state.node }),
  tree: chooseNode,
  graph: (event) => ask("go_to_move", { number: moveAt(event) }),
  analysing: () => ask("analysing", { on: !state.analysing }),
  region: chooseRegion,
  reviewing: review,
  mistakes: (event) => chooseNode(event) && showBoard(),
  download: () => send("api/network").then(report),
};
for (const [id, handle] of Object.entries(CLICKS)) {
  $(id).addEventListener("click", (event) => $(id).getAttribute("aria-disabled") !== "true" && handle(event));
}

// These do not go by their buttons, which a state that earlier presses have left behind may disable.
const STEPS = {
  Home: CLICKS.first, End: CLICKS.last,
  PageUp: CLICKS.back, ArrowLeft: CLICKS.back, PageDown: CLICKS.forward, ArrowRight: CLICKS.forward,
  ArrowUp: () => ask("switch_variation", { number: -1 }),
  ArrowDown: () => ask("switch_variation", { number: 1 }),
};
const LETTERS = { p: "pass", u: "undo", a: "analysing", n: "new", g: "to_game" };

document.addEventListener("keydown", (event) => {
  const typing = document.querySelector("dialog[open], textarea:focus, select:focus");
  const button = $(LETTERS[event.key]);
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !(button || STEPS[event.key])) return;
  event.preventDefault();
  if (!button) STEPS[event.key]();
  else if (!event.repeat && !button.hidden) button.click();
});

$("collection").addEventListener("change", async ({ target }) => {
  await ask("choose", { index: target.value });
  target.value = state.index;
});
$("file").addEventListener("change", ({ target }) => {
  openFile(target.files[0]);
  settled().then(() => (target.value = ""));
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  openFile(event.dataTransfer.files[0]);
});
