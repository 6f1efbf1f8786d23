// Choosing a point on the board, by mouse, finger or keyboard, and telling one click from two.

import { state } from "./api.js";
import { drawPointer, pointAt } from "./board.js";
import { $, say } from "./dom.js";
import { nameOf, stoneAt } from "./shapes.js";

const FINGER = 30; // pixels; on a finer grid a tap only aims, and a second one plays
const DOUBLE_CLICK = { milliseconds: 500, pixels: 20 }; // for taps, which some browsers do not count
const ARROWS = { ArrowUp: [1, 0], ArrowDown: [-1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

// `nextStone` gives the side whose stone a click would put down, or null.
// Returns a function that redraws the pointer, for when the state has changed.
export function listen({ nextStone, choose }) {
  const board = $("board");
  let [point, aimed, touched] = [null, false, false];

  function aim(at, framed) {
    [point, aimed] = [at?.every((line) => line < state.size) ? at : null, framed];
    drawPointer(point, point && !stoneAt(point) ? nextStone() : null, aimed);
    say($("hint"), point && aimed && touched ? `Tap ${nameOf(point)} again to confirm.` : "");
  }

  board.addEventListener("pointerdown", (event) => (touched = event.pointerType === "touch"));
  // The arrows aim only for someone who has tabbed to the board. After a click they still step.
  board.addEventListener("mousedown", (event) => {
    event.preventDefault();
    document.activeElement.blur();
  });
  board.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "touch") aim(pointAt(event), false);
  });
  board.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && aim(null, false));
  board.addEventListener("blur", () => aim(null, false));

  board.addEventListener("click", (event) => {
    const at = pointAt(event);
    const fine = touched && nextStone() && board.getScreenCTM().a < FINGER;
    if (fine && String(at) !== String(point)) return aim(at, true);
    aim(null, false);
    if (at) choose(nameOf(at));
  });

  board.addEventListener("keydown", (event) => {
    const { size } = state;
    touched = false;
    if (event.key in ARROWS) {
      const move = (line, i) => Math.min(Math.max(line + ARROWS[event.key][i], 0), size - 1);
      aim(point ? point.map(move) : [size >> 1, size >> 1], true);
      const content = ["white", "empty", "black"][stoneAt(point) + 1];
      $("spoken").textContent = `${nameOf(point)}, ${content}`;
    } else if ((event.key === "Enter" || event.key === " ") && point) {
      choose(nameOf(point));
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  });

  return () => aim(point, aimed);
}

// A click can put another button, or the board, under the pointer. The second half of a double
// click was not meant for that. Nor was it meant as a second pass.
export function ignoreDoubleClicks() {
  let first = null;
  document.addEventListener("click", (event) => {
    if (!event.detail) return; // from the keyboard
    const { timeStamp, x, y } = event;
    const control = event.target.closest("button, #board");
    const soon = first && timeStamp - first.timeStamp < DOUBLE_CLICK.milliseconds;
    const near = soon && Math.hypot(x - first.x, y - first.y) < DOUBLE_CLICK.pixels;
    const second = event.detail > 1;
    const unmeant = control === first?.control ? second && control?.id === "pass" : second || near;
    if (first?.control?.matches("button") && unmeant) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      first = { timeStamp, x, y, control };
    }
  }, { capture: true });
}
