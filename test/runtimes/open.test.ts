import { expect, test } from "vitest";
import { openAgent } from "../../src/app/turn/open.ts";
import { useCommand } from "../support/command-agent.ts";
import { openOnTerminal } from "../support/open-terminal.ts";
import { eventually } from "../support/processes.ts";
import { World } from "../support/world.ts";

/** Says what it hears. `r` enters raw mode, `z` suspends it as a full-screen program does, and `q` leaves. */
const INTERFACE = `
const { stdin, stdout } = process;
const fs = require("node:fs");
fs.writeFileSync("work.txt", "made\\n");
for (const signal of ["SIGINT", "SIGQUIT"]) process.on(signal, () => console.log("heard", signal));
process.on("SIGCONT", () => console.log("continued"));
stdout.on("resize", () => console.log("columns", stdout.columns));
stdin.on("data", (keys) => {
  if (keys.includes(3)) console.log("heard the key");
  if (keys.includes("r")) stdin.setRawMode(true), console.log("raw");
  if (keys.includes(26)) process.kill(process.pid, "SIGTSTP");
  if (keys.includes("q")) console.log("leaving"), process.exit();
});
console.log("\\x1b[32mready\\x1b[0m", process.env.TERM, stdout.columns, ...process.argv.slice(2));`;

async function worldWith(command, options = {}) {
  const world = new World({ "interface.cjs": INTERFACE }, options);
  useCommand(world, command);
  await world.useModel([]);
  return world;
}

async function onlySession(world) {
  const sessions = await world.json(["sessions", "list"]);
  return sessions[0];
}

test.each([[[]], [["--no-sandbox"]]])(
  "the interface gets keys, signals and its size, and its work is shown afterwards %j",
  async (flags) => {
    const world = await worldWith(["node", "interface.cjs"]);
    const run = openOnTerminal(world, ["command", ...flags, "--", "--own", "$HOME"]);
    await run.shows("\x1b[32mready\x1b[0m xterm");
    await run.shows(/80.* --own \$HOME/);
    run.type("\x03");
    await run.shows("heard SIGINT");
    run.type("\x03");
    await run.shows(/(heard SIGINT.*){2}/s);
    run.type("\x1c");
    await run.shows("heard SIGQUIT");
    run.type("\x1a");
    await run.shows("continued");
    run.resize(100);
    await run.shows(/columns .*100/);
    run.type("r\n");
    await run.shows("raw");
    run.type("\x03");
    await run.shows("heard the key");
    run.type("\x1a");
    await run.shows(/heard the key.*continued/s);
    run.type("\x1a");
    await run.shows(/heard the key(.*continued){2}/s);
    run.type("q");
    const { code, stdout } = await run.finished;
    expect(code).toBe(0);
    expect(stdout).toMatch(/leaving.*\+made.*Completed.*paddock apply \w+.*paddock open command --resume/s);
    expect(world.has("work.txt")).toBe(false);
    if (flags.length > 0) expect(stdout).toMatch(/warning: .*sandbox.*ready/s);
  },
);

test.each(["a hang-up", "sessions kill"])("%s ends it and keeps the work", async (way) => {
  const world = await worldWith(["node", "interface.cjs"]);
  const run = openOnTerminal(world, ["command", "--apply"]);
  await run.shows("ready");
  if (way === "a hang-up") run.child.kill("SIGKILL");
  else await world.paddock(["sessions", "kill", (await onlySession(world)).id]);
  await eventually(async () => expect(await onlySession(world)).toMatchObject({ status: "cancelled" }));
  expect(await world.staged()).toEqual(["added work.txt"]);
});

test("denied hosts and the gateway's stop are told afterwards, and a run can carry the session on", async () => {
  const script = `
    curl -s --noproxy "" http://denied.example.com/ > /dev/null
    for call in 1 2; do curl -s $OPENAI_BASE_URL/chat/completions -H "authorization: Bearer $OPENAI_API_KEY" \\
      -H "content-type: application/json" -d '{"model":"coder","stream":true,"messages":[]}' > /dev/null; done
    echo one > work.txt; echo leaving`;
  const policy = { network: { ask: ["denied.example.com"] } };
  const world = await worldWith(["sh", "-c", script], { policy });
  const model = await world.useModel([{ text: "Hello." }, { text: "Carried on." }]);
  const { code, stdout } = await openOnTerminal(world, ["command", "--max-steps", "1"]).finished;
  expect(stdout).toMatch(/leaving.*Connection denied.*nobody can be asked.*max_steps of 1/s);
  expect(code).toBe(4);

  const { id } = await onlySession(world);
  expect((await world.paddock(["run", "--resume", id])).stderr).toContain("There is no prompt");
  useCommand(world, undefined, { runtime: "native" });
  const next = await world.run(["--resume", id, "--runtime", "native", "--apply", "Go on."]);
  expect(next.result).toMatchObject({ status: "completed", text: "Carried on." });
  expect(JSON.stringify(model.requests.at(-1))).toMatch(/terminal interface.*Go on/);
  expect(world.read("work.txt")).toBe("one\n");

  const trail = await world.paddock(["audit", "show", "--kind", "turn_started"]);
  expect.soft(trail.stdout).toMatch(/runtime=command interactive=true/);
  expect.soft(trail.stdout).toMatch(/runtime=native sandbox=/);
  const shown = await world.paddock(["sessions", "show", id]);
  expect(shown.stdout).toMatch(/> \(in the agent's own interface.*> Go on/s);
});

test("Ctrl-C, a missing program and a time limit each end it with their own status", async () => {
  const world = await worldWith(["sh", "-c", "echo ready; sleep 1000"]);
  const run = openOnTerminal(world, ["command"]);
  await run.shows("ready");
  run.type("\x03");
  expect(await run.finished).toMatchObject({ code: 130, stdout: expect.stringContaining("Cancelled") });
  expect((await openOnTerminal(world, ["command", "--max-seconds", "1"]).finished).code).toBe(4);
  useCommand(world, ["no-such-program"]);
  expect((await openOnTerminal(world, ["command"]).finished).stdout).toMatch(
    /could not start.*files\.mount/s,
  );
});

test("it needs a terminal in the foreground, an interface, and both names allowed", async () => {
  const world = await worldWith(["touch", "ran"]);
  const opened = (args, options) => openOnTerminal(world, [...args, "--in-place"], options).finished;
  const headless = await world.paddock(["open", "command"]);
  expect(headless).toMatchObject({ code: 2, stderr: expect.stringContaining("needs a terminal") });
  const behind = await opened(["command"], { around: (line) => `set -m; ${line} & wait $!` });
  expect(behind).toMatchObject({ code: 2, stdout: expect.stringContaining("in the foreground") });
  await expect(openAgent({}, { runtime: "acp" })).rejects.toThrow("no terminal interface");
  const help = await world.paddock(["open", "--help"]);
  expect(help.stdout).toContain("qwen-code");
  expect(help.stdout).not.toMatch(/acp|replay|--continue/);
  for (const [allowed, refused] of [
    ["open", "command"],
    ["command", "open"],
  ]) {
    world.setPolicy({ runtimes: { allow: [allowed] } });
    const { code, stdout } = await opened(["command"]);
    expect(stdout).toContain(`the runtime ${refused} is not in runtimes.allow`);
    expect(code).toBe(3);
  }
  expect(world.has("ran")).toBe(false);
  world.setPolicy({ runtimes: { allow: ["open", "command"] } });
  await opened(["command"]);
  expect(world.has("ran")).toBe(true);
});
