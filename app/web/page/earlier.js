// The way back to a game that another has replaced.

import { $ } from "./dom.js";

let drawn = "";

// A list that is made anew closes, so it is left alone while it still holds.
export function drawEarlier(titles) {
  if (JSON.stringify(titles) === drawn) return;
  drawn = JSON.stringify(titles);
  const games = Object.entries(titles).map(([key, title]) => new Option(title, key));
  $("earlier").replaceChildren(new Option("Go back to an earlier game…", ""), ...games);
  $("earlier").hidden = !games.length;
}
