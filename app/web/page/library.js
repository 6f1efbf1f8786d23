// The list of my games.

import { OFFLINE, settled, state } from "./api.js";
import { actInDialog, showDialog } from "./dialogs.js";
import { $, counted, html } from "./dom.js";
import { showError } from "./panel.js";

const AT_FIRST = 100;
const REVIEWS = { complete: "reviewed", partial: "partly reviewed" };
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" }).format;

let entries = [];

function describe({ key, time, name, players, size, moves, result, games, playing, review }) {
  const facts = [
    name && players, size && `${size}x${size}`, moves && counted(moves, "move"), result,
    games > 1 && counted(games, "game"), playing && "unfinished", REVIEWS[review],
  ];
  return { key, time, title: name || players || "Study", facts: facts.filter(Boolean).join(" · ") };
}

function drawEntry({ key, time, title, facts }) {
  const button = html("button", { "data-key": key, "aria-current": state.game.startsWith(`${key}/`) },
    html("b", {}, title), html("small", {}, when(1000 * time)), html("small", {}, facts));
  return html("li", {}, button);
}

function drawEntries(most) {
  const words = $("filter").value.toLowerCase().split(/\s+/);
  const found = entries.filter(({ title, facts }) => words.every((word) => `${title} ${facts}`.toLowerCase().includes(word)));
  $("entries").replaceChildren(...found.slice(0, most).map(drawEntry));
  Object.assign($("more"), { hidden: found.length <= most, textContent: `Show all ${counted(found.length, "game")}` });
}

export async function openLibrary() {
  await settled();
  try {
    entries = (await (await fetch("api/games")).json()).map(describe);
  } catch {
    return showError(`${OFFLINE}.`);
  }
  $("filter").value = "";
  drawEntries(AT_FIRST);
  showDialog("library");
}

$("filter").addEventListener("input", () => drawEntries(AT_FIRST));
$("more").addEventListener("click", () => drawEntries(Infinity));
$("entries").addEventListener("click", ({ target }) => {
  const key = target.closest("button")?.dataset.key;
  if (key) actInDialog("library", "load", { key });
});
