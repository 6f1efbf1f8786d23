// The page holds no game of its own. It shows what the server last said, and sends what is done.

import { drawSearch, drawStones } from "./board.js";
import { $ } from "./dom.js";
import { drawEarlier } from "./earlier.js";
import { drawGraph, moveAt } from "./graph.js";
import { ignoreDoubleClicks, listen } from "./input.js";
import { drawCandidates, drawEvaluation, drawPanel, showError } from "./panel.js";

const OFFLINE = "The server does not answer. The game is saved, and goes on when it is back.";
const MAX_FILE = 10 * 2 ** 20;

let state = await (await fetch("api/table")).json();
let search = null;
let previewed = null; // the candidate whose line is on the board
let wanted = null; // the move that is being stepped to, which may be ahead of the state
let sending = Promise.resolve();

const atEnd = () => state.cursor === state.moves.length;
const canPlay = () => state.phase === "playing" && !state.thinking && atEnd();
const redrawPointer = listen({ state: () => state, canPlay, choose });

function showState(latest) {
  if (latest.run === state.run && latest.serial < state.serial) return;
  if (latest.edition !== state.edition || latest.notice !== state.notice) showError(latest.notice);
  if (latest.moves.length < state.moves.length || latest.size !== state.size) search = null;
  state = latest;
  drawStones(state);
  drawPanel(state);
  drawEarlier(state.earlier);
  redrawPointer();
  showSearch();
}

function showSearch() {
  const isCurrent = search?.edition === state.edition && search.number === state.cursor;
  const live = isCurrent && (state.thinking || state.analysing) ? search : null;
  const evaluations = { ...state.evaluations, ...(live && { [live.number]: live.evaluation }) };
  drawSearch(state, live, live?.candidates.find(({ move }) => move === previewed)?.line);
  drawCandidates(search && state.cursor - search.number <= 2 && state.cursor >= search.number ? search : null);
  drawGraph(state, evaluations);
  drawEvaluation(evaluations[state.cursor] ?? evaluations[state.cursor - 1]);
}

// One at a time, so that quick presses arrive in their order.
function send(path, body) {
  sending = sending.then(async () => {
    try {
      const response = await fetch(path, { method: "POST", body });
      const answer = await response.json();
      showError(response.ok ? answer.notice : `Not done: ${answer.detail}.`);
      if (response.ok) showState(answer);
    } catch {
      showError(OFFLINE);
    }
  });
  return sending;
}

const act = (action, details) => send("api/act", JSON.stringify({ action, edition: state.edition, ...details }));

function choose(point) {
  if (canPlay()) act("play", { point });
  else if (state.phase === "scoring" && atEnd()) act("toggle", { point });
}

async function goTo(number) {
  const target = (wanted = Math.min(Math.max(number, 0), state.moves.length));
  await act("go_to", { number: target });
  if (wanted === target) wanted = null;
}

function openSetup() {
  const { size, level, rules } = $("setup").querySelector("form").elements;
  level.replaceChildren(...state.ranks.map((rank, i) => new Option(`${i + 1}: ${rank}`, i + 1)));
  [size.value, level.value] = [state.size, state.level];
  rules.value = [...rules.options].find((option) => option.text === state.rules).value;
  $("setup").showModal();
}

function openFile(file) {
  if (file?.size > MAX_FILE) showError(`${file.name} is over 10 MB, the limit for an SGF file.`);
  else if (file) send(`api/sgf?name=${encodeURIComponent(file.name)}`, file);
}

const BUTTONS = {
  new: openSetup,
  cancel: () => $("setup").close(),
  open: () => $("file").click(),
  pass: () => act("play", { point: "pass" }),
  undo: () => act("undo"),
  resign: () => confirm("Resign this game?") && act("resign"),
  accept: () => act("accept"),
  resume: () => act("resume"),
  play_on: () => act("play_on"),
  first: () => goTo(0),
  back: () => goTo((wanted ?? state.cursor) - 1),
  forward: () => goTo((wanted ?? state.cursor) + 1),
  last: () => goTo(Infinity),
  analysing: () => act("analysing", { on: !state.analysing }),
  reviewing: () => act("reviewing", { on: !state.reviewing }),
  graph: (event) => goTo(moveAt(event, state)),
  mistakes: ({ target }) => target.dataset.number && goTo(Number(target.dataset.number)),
};
for (const [id, handle] of Object.entries(BUTTONS)) $(id).addEventListener("click", handle);
ignoreDoubleClicks();

const STEPS = ["first", "back", "forward", "last"];
const KEYS = {
  p: "pass", u: "undo", a: "analysing", n: "new", Home: "first", End: "last",
  PageUp: "back", ArrowLeft: "back", PageDown: "forward", ArrowRight: "forward",
};
document.addEventListener("keydown", (event) => {
  const button = $(KEYS[event.key]);
  if (!button || button.hidden || $("setup").open || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // A step's button may be disabled by a state that earlier presses have already left behind.
  if (STEPS.includes(button.id)) BUTTONS[button.id]();
  else if (!event.repeat) button.click();
});

$("setup").addEventListener("submit", ({ target }) => {
  search = null;
  act("new", Object.fromEntries([...new FormData(target)].filter(([, value]) => value !== "")));
});
$("earlier").addEventListener("change", ({ target }) => {
  search = null;
  act("go_back", { game: target.value });
  target.value = "";
});
$("file").addEventListener("change", ({ target }) => {
  openFile(target.files[0]);
  sending.then(() => (target.value = ""));
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  openFile(event.dataTransfer.files[0]);
});
for (const type of ["pointermove", "pointerleave"]) {
  $("candidates").addEventListener(type, ({ target }) => {
    const move = target.closest("tr")?.dataset.move ?? null;
    if (move === previewed) return;
    previewed = move;
    showSearch();
  });
}

// A browser gives a site six connections, so a hidden tab hands its own back.
let events = null;
function follow() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource("api/events");
  events.addEventListener("open", () => showError(state.notice));
  events.addEventListener("error", () => showError(OFFLINE));
  events.addEventListener("state", ({ data }) => showState(JSON.parse(data)));
  events.addEventListener("search", ({ data }) => {
    search = JSON.parse(data);
    showSearch();
  });
}
document.addEventListener("visibilitychange", follow);
showState(state);
follow();
