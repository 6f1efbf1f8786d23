// Speaking to the server. The page holds no game of its own: `state` is what the server last said.

export const OFFLINE = "The server does not answer. The game is saved, and goes on when it is back";

export let state = await (await fetch("api/table")).json();

let listeners = {};
let sending = Promise.resolve();
let events = null;

function receive(latest) {
  if (latest.run === state.run && latest.serial <= state.serial) return;
  const before = state;
  state = latest;
  listeners.onState(before);
}

// One at a time, so that quick presses arrive in their order. `body` is called when its turn comes.
// The promise gives the reason why the request was not done, or else "".
export function send(path, body = () => null) {
  return (sending = sending.then(async () => {
    try {
      const response = await fetch(path, { method: "POST", body: body() });
      const answer = await response.json();
      if (response.ok) receive(answer);
      return response.ok ? "" : `Not done: ${answer.detail}.`;
    } catch {
      return `${OFFLINE}.`;
    }
  }));
}

// It is meant for the node that the requests before it lead to.
export function act(action, details) {
  return send("api/act", () => JSON.stringify({ action, game: state.game, node: state.node, ...details }));
}

export const settled = () => sending;

// A browser gives a site six connections, so a hidden tab hands its own back.
function connect() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource("api/events");
  events.addEventListener("open", () => listeners.onConnection(true));
  events.addEventListener("error", () => listeners.onConnection(false));
  events.addEventListener("state", ({ data }) => receive(JSON.parse(data)));
  events.addEventListener("search", ({ data }) => listeners.onSearch(JSON.parse(data)));
}

export function follow(given) {
  listeners = given;
  document.addEventListener("visibilitychange", connect);
  listeners.onState(state);
  connect();
}
