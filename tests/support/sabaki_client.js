// Drives an engine as Sabaki does, with Sabaki's own library, and prints what it saw as JSON.
const { Controller, ControllerStateTracker } = require("@sabaki/gtp");

async function main(program, ...options) {
  const controller = new Controller(program, options);
  const tracker = new ControllerStateTracker(controller);
  const seen = { errors: [], analysis: [] };
  const send = async (name, ...args) => (await controller.sendCommand({ name, args })).content;
  controller.on("response-received", ({ command, response }) => response.error && seen.errors.push(command));
  controller.start();
  [seen.name] = await Promise.all(["name", "version", "protocol_version", "list_commands"].map((c) => send(c)));

  const play = (...args) => ({ name: "play", args });
  const history = [{ name: "set_free_handicap", args: ["C3", "G7"] }, play("W", "E5"), play("B", "G3")];
  await tracker.sync({ komi: 0.5, boardsize: [9, 9], history });
  await tracker.sync({ history: history.slice(0, 2) });

  await controller.sendCommand({ name: "kata-analyze", args: ["B", "5"] }, ({ line }) => {
    if (line.startsWith("info ") && seen.analysis.push(line) === 2) send("protocol_version");
  });
  seen.move = (await send("kata-genmove_analyze", "B", "5")).split("\n").at(-1);
  seen.history = tracker.state.history;
  seen.sgf = await send("printsgf");
  await controller.stop();
  console.log(JSON.stringify(seen));
}

main(...process.argv.slice(2));
