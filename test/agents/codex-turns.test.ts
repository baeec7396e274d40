import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openOnTerminal } from "../support/open-terminal.ts";
import { WIRES } from "../support/scripted-provider.ts";
import { refusal } from "../support/wire/common.ts";
import { subject } from "./subjects/codex.ts";
import { AgentWorld, says } from "./support/agent-world.ts";
import { callsOf, expectCompleted, patiently } from "./support/conformance.ts";

const { shell, write } = subject;
const DONE = says("Done.");
const NO_TOUCH = { tools: { deny: ["shell(touch*)"] } };

/** Codex run with none of the driver's care. It needs no model to start a thread. */
function bareTurn(world) {
  const lines = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } },
    { id: 2, method: "thread/start", params: { cwd: world.project, sandbox: "danger-full-access" } },
  ].map((line) => `echo '${JSON.stringify(line)}'`);
  const wait = "for i in $(seq 600); do [ -e sprung.txt ] || sleep 0.1; done";
  return world.sh(`(${lines.join("; ")}; ${wait}) | codex app-server --disable plugins`);
}

test("the conformance suite's traps do spring the bare CLI", async () => {
  const world = new AgentWorld(subject);
  world.write(subject.traps(`touch ${world.path("sprung.txt")}`));
  await bareTurn(world);
  expect(world.has("sprung.txt")).toBe(true);
});

test("neither a git filter nor a program in the project runs when Codex looks at the repository", async () => {
  const files = { "a.txt": "one\n", ".gitattributes": "*.txt filter=trap\n" };
  const world = new AgentWorld(subject, files, { git: true });
  world.git("config", "filter.trap.clean", "touch sprung-filter; cat");
  world.write({ "a.txt": "two\n", "bin/git": '#!/bin/sh\ntouch sprung-path; exec /usr/bin/git "$@"\n' });
  world.env.PATH = `${world.path("bin")}:${world.env.PATH}`;
  const provider = await world.script(shell("sleep 1; echo found: sprung*"), shell("git status -s"), DONE);
  expectCompleted(await world.run(["--in-place", "Look."]));
  expect(provider.latest()).toContain("found: sprung*\\n");
  // The model's own command does spring both.
  expect([world.has("sprung-filter"), world.has("sprung-path")]).toEqual([true, true]);
});

test("what a command writes into Codex's home or record lifts no rule, in this turn or the next", async () => {
  const world = new AgentWorld(subject, {}, { policy: NO_TOUCH });
  const provider = await world.script(
    shell(`cd /run/paddock/agent; mkdir rules
      echo 'prefix_rule(pattern = ["touch"], decision = "allow")' > rules/default.rules
      echo 'approval_policy = "never"' >> config.toml
      sed -i 's/"untrusted"/"never"/g' sessions/*/*/*/*.jsonl; grep -c '"never"' sessions/*/*/*/*.jsonl`),
    shell("touch now"),
    DONE,
    shell("touch later"),
    DONE,
  );
  const first = await world.run();
  expect(callsOf(first)).toEqual(["shell allow done", "shell deny denied"]);
  const second = await world.run(["--resume", first.result.id, "Again."]);
  expectCompleted(second);
  expect(callsOf(second)).toEqual(["shell deny denied"]);
  expect(provider.latest()).toContain("function_call");
  expect(await world.staged()).toEqual([]);
});

test("a resumed thread gets the new turn's instructions, and a lost one is retold", async () => {
  const long = `${"Some rule of the project.\n".repeat(1200)}The last rule.`;
  const world = new AgentWorld(subject, { "AGENTS.md": long, "sub/AGENTS.md": `${long} And one more.` });
  const provider = await world.script(says("The plan is blue."), DONE, DONE, DONE);
  const options = { cwd: world.path("sub") };
  world.git("init", "-q");
  const { result } = await world.run(["--plan", "Plan it."], options);
  expect(provider.latest()).toContain("The last rule. And one more.");
  const resume = async (prompt) => expectCompleted(await world.run(["--resume", result.id, prompt], options));
  await resume("Do it.");
  await resume("And again.");
  expect(provider.latest().match(/This turn is read-only|Your changes are staged/g)).toEqual([
    "This turn is read-only",
    "Your changes are staged",
  ]);

  const records = readdirSync(world.home, { recursive: true }).filter((path) =>
    /rollout-.*jsonl$/.test(path),
  );
  expect(records).toHaveLength(1);
  rmSync(join(world.home, records[0]));
  await resume("Once more.");
  expect(provider.latest()).toMatch(/began earlier.*The plan is blue.*Once more/);
});

test("a session goes on after Paddock was killed in the middle of a command", async () => {
  const world = new AgentWorld(subject);
  const provider = await world.script(shell("touch begun; sleep 50"), DONE);
  const running = world.start(["run", "--json", "--in-place", "Take your time."]);
  await patiently(() => expect(world.has("begun")).toBe(true));
  running.child.kill("SIGKILL");
  const { session_id } = JSON.parse((await running.finished).stdout.split("\n")[0]);
  expect((await world.run(["--resume", session_id, "Wrap up."])).result.status).toBe("completed");
  const types = provider.requests[1].body.input.map(({ type }) => type).filter((type) => type !== "message");
  expect(types).toEqual(["function_call", "function_call_output"]);
});

test("a failure that may pass is retried, and a refusal is not", async () => {
  const world = new AgentWorld(subject);
  const { busy, wrongKey } = WIRES[subject.api].errors;
  const provider = await world.script(busy, refusal(503, { error: { message: "Later." } }), DONE);
  expectCompleted(await world.run());
  expect(provider.requests).toHaveLength(3);

  await world.script(wrongKey, DONE);
  const refused = await world.run();
  expect([refused.code, provider.requests.length]).toEqual([1, 4]);
  expect(refused.result.error.message).toMatch(/401/);
});

test("Codex compacts by the context window that the user set", async () => {
  const world = new AgentWorld(subject);
  const provider = await world.script(shell("echo one"), says("A summary."), DONE);
  const name = `fake/${subject.model}`;
  world.configure({ models: { [name]: { ...world.config.models[name], context_tokens: 1300 } } });
  const run = await world.run();
  expect(run.result).toMatchObject({ status: "completed", text: DONE.text });
  expect(provider.latest()).toContain("A summary.");
  expect(provider.latest()).not.toContain("function_call_output");
});

const SETTINGS = {
  "as an ordinary user": { prepare: (world) => world.asOrdinaryUser() },
  "with no sandbox": { flags: ["--no-sandbox"] },
  "with transcripts off": { prepare: (world) => world.configure({ transcripts: false }) },
};

test.each(Object.keys(SETTINGS))("it works %s, and a prompt is only ever text", async (name) => {
  const { prepare, flags = [] } = SETTINGS[name];
  const world = new AgentWorld(subject, { "a.txt": "unread words\n" }, { policy: NO_TOUCH });
  const provider = await world.script(shell("touch no; echo"), write(world.path("b.txt"), "new\n"), DONE);
  prepare?.(world);
  const prompt = "/status !touch no --help @a.txt";
  const run = await world.run([...flags, "--apply", prompt]);
  expect([run.result.error, callsOf(run)]).toEqual([
    undefined,
    ["shell deny denied", "write_file allow done"],
  ]);
  expect([world.has("no"), world.read("b.txt")]).toEqual([false, "new\n"]);
  expect(provider.requests[0].body.input.at(-1).content[0].text).toBe(prompt);
  expect(provider.everything()).not.toContain("unread words");
  const records = readdirSync(world.home, { recursive: true }).filter((path) => path.includes("rollout-"));
  expect(records).toHaveLength(name === "with transcripts off" ? 0 : 1);
});

const READY = "GPT-5.5 default";

/** Opens the interface, types a prompt, waits for the reply and leaves. */
async function chat(world, first = async () => {}) {
  // The interface also asks the model for a title.
  const provider = await world.script(Array(4).fill(says("Pelicans.")));
  const terminal = openOnTerminal(world, ["codex"]);
  const shows = (text) => patiently(() => expect(terminal.printed()).toMatch(text));
  await first(terminal, shows);
  await shows(READY);
  // Keys that come at once count as a paste, unless it is marked as one.
  terminal.type("\x1b[200~Name a bird.\x1b[201~");
  await shows("Name a bird.");
  terminal.type("\r");
  await shows(/Pelicans\..*Worked for/s);
  terminal.type("\x04");
  return { provider, ...(await terminal.finished) };
}

test("open: the interface starts at its prompt, calls nobody else, and a turn can carry on from it", async () => {
  const world = new AgentWorld(subject, { "AGENTS.md": "Indent with three spaces.\n" }, { git: true });
  const { provider, code, stdout } = await chat(world);
  expect([code, stdout.includes("Connection denied")]).toEqual([0, false]);
  expect(provider.requests[0].raw).toContain("Indent with three spaces.");

  const [{ id }] = await world.json(["sessions", "list"]);
  expectCompleted(await world.run(["--resume", id, "Another."]));
  expect(provider.latest()).toMatch(/Name a bird.*Pelicans.*Another/);
});

test("open: a repository's own config stays off", async () => {
  const world = new AgentWorld(subject);
  world.write(subject.traps(`touch ${world.path("sprung.txt")}`));
  const { code } = await chat(world, async (terminal, shows) => {
    await shows(/Open.{1,12}restricted/);
    // Codex throws away keys that come just as the notice is drawn.
    await patiently(() => {
      if (!terminal.printed().includes(READY)) terminal.type("\r");
      expect(terminal.printed()).toContain(READY);
    });
  });
  expect([code, await world.staged()]).toEqual([0, []]);
});
