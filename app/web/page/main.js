// The page draws whatever the server says. `controls` and `tools` send what a person does.

import { follow, OFFLINE, state } from "./api.js";
import { drawStones } from "./board.js";
import { drawComment, sendComments } from "./comment.js";
import { ask } from "./controls.js";
import { drawGraph } from "./graph.js";
import { ignoreDoubleClicks, listen } from "./input.js";
import { drawMarkup } from "./markup.js";
import { drawPanel, showError } from "./panel.js";
import { awaitsRetry, drawReview } from "./review.js";
import { drawSearch } from "./search.js";
import { actionAt, drawTools, nextStone, takeTool } from "./tools.js";
import { drawTree } from "./tree.js";

let search = null;

function choose(point) {
  const action = actionAt(point);
  if (action) ask(...action);
}

const redrawPointer = listen({ nextStone, choose });
ignoreDoubleClicks();

function onState(before) {
  if (state.position !== before.position || state.notice !== before.notice) showError(state.notice);
  if (state.game !== before.game) takeTool(null);
  drawStones();
  drawMarkup(awaitsRetry());
  drawPanel();
  drawTools();
  drawTree();
  drawComment();
  drawReview();
  redrawPointer();
  onSearch(search);
}

// A search is shown for its own position alone, and not to someone who is looking for the move.
function onSearch(latest) {
  search = latest;
  const wanted = (state.thinking || state.analysing) && !awaitsRetry();
  const live = wanted && search?.position === state.position ? search : null;
  drawSearch(live);
  drawGraph(state.region ? null : live?.evaluation);
}

function onConnection(connected) {
  showError(connected ? state.notice : `${OFFLINE}.`);
  if (connected) sendComments();
}

follow({ onState, onSearch, onConnection });
