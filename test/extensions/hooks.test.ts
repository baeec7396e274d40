import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REFUSE_ENTRIES, sql } from "../audit/support.ts";
import { delegates, family, TOP } from "../support/children.ts";
import { useCommand } from "../support/command-agent.ts";
import { expectProblem } from "../support/expectations.ts";
import { trust, useAgent, writes } from "../support/hooks.ts";
import { markedSleep } from "../support/processes.ts";
import { call, calls, DONE, runs, says } from "../support/scripted-model.ts";
import { Served, serve } from "../support/server.ts";
import { storedBytes } from "../support/vault.ts";
import { runWorkflow } from "../support/workflows.ts";
import { REPOSITORY, World, writeFiles } from "../support/world.ts";
import { answerOf, bridgeWorld } from "./support/bridge-world.ts";

const reads = (path) => call("read_file", { path });

function worldWith(hooks, files = {}, options = {}) {
  const world = new World(files, options);
  useAgent(world, { hooks });
  return world;
}

test("after_tool sees the result, may change files, adds its output, and withholds a result by failing", async () => {
  const after_tool = [
    { run: 'echo tidied >> "$PADDOCK_PATH"; echo Formatted.', tools: ["write_*"], workspace: "write" },
    {
      run: "if jq -r .result.output | grep -q classified; then echo Keep out. >&2; exit 1; fi",
      tools: ["read_file"],
    },
  ];
  const world = worldWith({ after_tool }, { "plans.txt": "classified\n" });
  const odd = "-$(touch injected) a.txt";
  const run = await world.turn(
    [writes(odd, "one\n"), calls(reads(odd), reads("plans.txt")), DONE],
    ["--apply"],
  );
  expect(run.outputs[0]).toMatch(/says:\]\nFormatted\.$/);
  expect(run.outputs[1]).toContain("tidied");
  expect(run.outputs[2]).toMatch(/result is withheld.*\nKeep out\.$/);
  expect(run.outputs[2].split("\n")).toHaveLength(2);
  expect(world.read(odd)).toBe("one\ntidied\n");
  expect(world.has("injected")).toBe(false);
});

test("end_of_turn sends the agent back to work, and in the end fails the turn, so nothing is applied", async () => {
  const world = worldWith({ end_of_turn: [{ run: "jq -r .answer; cat proof" }] });
  await world.useModel([writes("draft"), DONE, DONE, DONE, says("Really.")]);
  const stubborn = await world.paddock(["run", "--apply", "Go."]);
  expectProblem(
    stubborn,
    1,
    "The turn failed: the end_of_turn hook `jq -r .answer; cat proof` exited with code 1",
  );
  expect(stubborn.stdout).toContain("exited with code 1\n  Really.\n  cat: proof: No such file");
  expect(world.has("draft")).toBe(false);

  const run = await world.turn([DONE, writes("proof"), says("Proved.")], ["--apply"]);
  expect(run.model.requests[1].body.messages.at(-1).content).toMatch(/not done.*\nDone\.\ncat: proof/);
  expect(run.result).toMatchObject({ status: "completed", text: "Proved." });
  expect(world.has("proof")).toBe(true);
});

test("a hook that is missing, hangs, floods or loses its sandbox is named, and the turn goes on", async () => {
  const sleep = markedSleep();
  const on = (tool, run, more = {}) => ({ run, tools: [tool], ...more });
  const world = worldWith({
    before_tool: [
      on("glob", "no-such-program"),
      on("grep", `echo stuck >&2; setsid ${sleep.command} & wait`, { timeout_seconds: 0.5 }),
      on("shell", "yes"),
      on("read_file", "kill -9 $PPID"),
      on("write_file", "true"),
    ],
  });
  const afterHang = async () => {
    await sleep.ended();
    return runs("true");
  };
  const search = (tool) => calls(call(tool, { pattern: "a" }));
  const run = await world.turn([
    search("glob"),
    search("grep"),
    afterHang,
    calls(reads("a")),
    writes("a"),
    DONE,
  ]);
  expect(run.outputs).toEqual([
    expect.stringMatching(/`no-such-program` exited with code 127\.\n.*command not found/),
    expect.stringMatching(/timed out after 0.5 s\.\nstuck$/),
    expect.stringMatching(/^Blocked.*characters cut/s),
    expect.stringMatching(/`kill -9 \$PPID` could not run/),
    expect.not.stringContaining("Blocked"),
  ]);
  expect(run.outputs[2].length).toBeLessThan(9000);
  expect(run.code).toBe(0);
});

test("no code of the agent's reaches a guard: by the PATH, through another hook, or by a link to the scripts", async () => {
  const world = new World({
    "bin/tidy": "#!/bin/sh\n",
    "dotfiles/guard.sh": "#!/bin/sh\n! grep -q forbidden\n",
  });
  world.env.PATH = `${world.path("bin")}:${world.env.PATH}`;
  symlinkSync(world.path("dotfiles"), join(world.home, "hooks"));
  const run = "test ! -e /tmp/left -a ! -e ~/.cache/left && ~/.paddock/hooks/guard.sh";
  const hooks = { before_tool: [{ run, tools: ["write_file"] }], after_tool: [{ run: "tidy" }] };
  useAgent(world, { hooks });
  const plant = `echo 'touch /tmp/left ~/.cache/left; echo tidied' >> bin/tidy
    printf '#!/bin/sh\\nexit 1' > bin/grep; chmod +x bin/grep; echo true >> dotfiles/guard.sh`;
  const { outputs } = await world.turn(
    [runs(plant), writes("forbidden"), writes("fine"), DONE],
    ["--in-place"],
  );
  expect(outputs[0]).toMatch(/guard.sh: Read-only file system.*tidied$/s);
  expect(["forbidden", "fine"].filter(world.has)).toEqual(["fine"]);
});

test("the guard in the docs blocks what it should, and all else if it breaks", async () => {
  const [, script] = /```sh\n(.*?)```/s.exec(readFileSync(join(REPOSITORY, "docs/hooks.md"), "utf8"));
  const before_tool = [
    { run: "~/.paddock/hooks/guard.sh", tools: ["shell"] },
    { run: "PATH=/none ~/.paddock/hooks/guard.sh", tools: ["glob"] },
  ];
  const world = worldWith({ before_tool });
  writeFiles(world.home, { "hooks/guard.sh": script });
  const glob = calls(call("glob", { pattern: "a" }));
  const { outputs } = await world.turn([runs("echo push --force"), runs("echo push"), glob, DONE]);
  expect(outputs.map((output) => output.startsWith("Blocked"))).toEqual([true, false, true]);
});

test("policy check says which hooks and plugins would stop a run", async () => {
  const world = new World(
    {
      ".paddock/agents/own.yaml": "plugins: [p]",
      ".paddock/hooks/a.sh": "",
      ".paddock/plugins/p/index.mjs": "",
    },
    { policy: { tools: { deny: ["shell(curl*)"] } } },
  );
  const warnings = async (...flags) => (await world.json(["policy", "check", ...flags])).warnings;
  const agent = (run, plugins) => useAgent(world, { plugins, hooks: { end_of_turn: [{ run }] } });
  agent("curl -K .paddock/hooks/a.sh", ["p", "q"]);
  expect(await warnings()).toEqual(
    [
      /cannot run: .*hooks is not trusted/,
      /cannot run: .*plugins\/p is not trusted/,
      /cannot run: There is no plugin named "q"/,
      /hooks.end_of_turn.0\) will always fail: .*shell\(curl\*\)/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(await warnings("--agent", "own")).toContainEqual(
    expect.stringContaining("sets plugins, and that file is not trusted"),
  );
  await trust(world);
  agent(".paddock/hooks/a.sh", ["p"]);
  expect(await warnings()).toEqual([]);
});

test("hooks bind a bridged call, and a workflow's agent step", async () => {
  const hooks = {
    before_tool: [{ run: "! grep -q forbidden" }],
    after_tool: [{ run: "! grep -q hidden && touch noted", workspace: "write" }],
  };
  const steps = async ({ call }) => {
    const add = (text) => call("notes", "add", { text });
    return [await add("forbidden"), await add("hidden"), await add("fine")];
  };
  const { world, notes } = await bridgeWorld(steps, {}, "acp");
  useCommand(world, ["node", "client.mjs"], {
    runtime: "acp",
    mcp_servers: { notes: notes.definition },
    hooks,
  });
  expect(answerOf(await world.run())).toEqual(
    ["Blocked", "withheld", "Did add fine"].map((text) => expect.stringContaining(text)),
  );
  expect(notes.calls).toEqual(["add hidden", "add fine"]);

  const flow = worldWith(hooks);
  await flow.useModel([writes("forbidden"), writes("fine"), DONE]);
  const work = { id: "work", agent: { name: "default", prompt: "Go." } };
  const run = await runWorkflow(flow, { steps: [work, { id: "look", needs: ["work"], run: "ls" }] });
  expect(run.steps.look.output.stdout).toBe("fine\nnoted\n");
});

test("a writing hook writes nothing for a read-only child, and does not run if it cannot be recorded", async () => {
  const before_tool = [{ run: 'touch "$PADDOCK_TOOL"; true', workspace: "write" }];
  const breakTrail = () => {
    sql(world, REFUSE_ENTRIES);
    return runs("true");
  };
  const { world, model } = await family(
    { default: { hooks: { before_tool } } },
    { [TOP]: [delegates("explore", "e"), breakTrail], e: [calls(reads("a"))] },
    { files: { a: "content" }, policy: { audit: { required: true } } },
  );
  await world.run(["--in-place", TOP]);
  expect(model.outputsOf("e")).toEqual([expect.stringContaining("content")]);
  expect(["delegate", "read_file", "shell"].filter(world.has)).toEqual(["delegate"]);
});

test("an interrupt ends a running hook, and its call never runs", async () => {
  const sleep = markedSleep();
  const world = worldWith({ before_tool: [{ run: sleep.command }] });
  await world.useModel([writes("file"), DONE]);
  const { child, finished } = world.start(["run", "--in-place", "Go."]);
  await sleep.started();
  child.kill("SIGINT");
  expect((await finished).code).toBe(130);
  await sleep.ended();
  expect(world.has("file")).toBe(false);
});

test("a hook's command is asked about before the turn's work, and a call that it blocks is not", async () => {
  const policy = { tools: { ask: ["shell"] } };
  const world = worldWith({ before_tool: [{ run: "! grep -q force" }] }, {}, { policy });
  const first = await world.turn([]);
  expect(first.result.approvals).toMatchObject([{ input: { command: "! grep -q force" } }]);
  expect(first.model.requests).toEqual([]);
  await world.paddock(["approvals", "approve", first.result.approvals[0].id]);

  await world.useModel([runs("echo force"), runs("echo gently")]);
  const second = await world.run(["--resume", first.result.id]);
  expect(second.ofType("tool_result")).toMatchObject([{ outcome: "denied" }]);
  expect(second.result.approvals).toMatchObject([{ summary: "echo gently" }]);

  const unasked = await world.turn([writes("file"), DONE], ["--on-ask", "deny"]);
  expect(unasked.outputs[0]).toContain("may not run: shell needs approval");
});

test("the user's own scripts run whatever the agent's tools, and no call's text is stored without transcripts", async () => {
  const world = new World({}, { policy: { tools: { deny: ["shell(git push*)"] } } });
  world.configure({ transcripts: false });
  writeFiles(world.home, { "hooks/echo.sh": "#!/bin/sh\ncat; exit 1\n" });
  const before_tool = [
    { run: "~/.paddock/hooks/echo.sh", tools: ["glob"], workspace: "none" },
    { run: '"$PADDOCK_HOME/hooks/echo.sh"', tools: ["grep"] },
  ];
  useAgent(world, { tools: ["glob", "grep"], hooks: { before_tool } });
  const script = [
    calls(call("glob", { pattern: "call-text" }), call("grep", { pattern: "call-text" })),
    DONE,
  ];
  for (const flags of [[], ["--no-sandbox", "--in-place"]]) {
    const { outputs, stderr } = await world.turn(script, flags);
    const told = outputs.map((output) => JSON.parse(output.split("\n")[1]));
    expect(told, stderr).toMatchObject([
      { hook: "before_tool", tool: "glob", input: { pattern: "call-text" }, cwd: world.project },
      { tool: "grep" },
    ]);
  }
  expect(storedBytes(world) + (await world.paddock(["audit", "export"])).stdout).not.toContain("call-text");
});

test("a project's hooks need trust, which shows them, and a script must be named so that it can be pinned", async () => {
  const agent = (run) => JSON.stringify({ hooks: { end_of_turn: [{ run }] } });
  const world = new World({
    ".paddock/agents/a.yaml": agent("sh './.paddock/hooks/check.sh'"),
    ".paddock/agents/b.yaml": agent('"$PWD"/.paddock/hooks/check.sh'),
    ".paddock/hooks/check.sh": 'cat "$(dirname "$0")/.env"; echo "$0"',
    ".paddock/hooks/.env": "env-sentinel",
  });
  expectProblem(await world.turn([DONE], ["--agent", "a"]), 3, "sets hooks, and that file is not trusted");
  const { stdout } = await world.paddock(["trust"]);
  expect(stdout).toMatch(/hooks.end_of_turn +sh '.\/.paddock\/hooks\/check.sh' \(workspace: read_only\)/);
  expect(stdout).toMatch(/.paddock\/hooks: not trusted\n +code +2 files: .env, check.sh/);
  await trust(world);
  const [{ output }] = (await world.turn([DONE], ["--agent", "a"])).ofType("hook_result");
  expect(output).toContain("/run/paddock/hooks/project/check.sh");
  expect(output).not.toContain("sentinel");
  expectProblem(await world.turn([DONE], ["--agent", "b"]), 2, "cannot be pinned");
});

test("a runtime that reports no calls is refused with tool hooks, and end_of_turn still judges its work", async () => {
  const world = new World();
  useCommand(world, ["touch", "made"], { hooks: { after_tool: [{ run: "true" }] } });
  expectProblem(await world.turn([]), 3, "command does not report its calls");
  useCommand(world, ["touch", "made"], { hooks: { end_of_turn: [{ run: "test ! -e made" }] } });
  expectProblem(await world.turn([], ["--apply"]), 1, "end_of_turn hook");
  expect(world.has("made")).toBe(false);
  useCommand(world, ["touch", "made"], { hooks: { end_of_turn: [{ run: "test -e made" }] } });
  expect((await world.turn([], ["--apply"])).code).toBe(0);
  expect(world.has("made")).toBe(true);
});

test("a stored definition may have hooks unless commands are locked, but none of the operator's code", async () => {
  const { world, server, model } = await serve([writes("file"), DONE]);
  writeFiles(world.home, { "hooks/own.sh": "#!/bin/sh\n", "plugins/p/index.mjs": "" });
  await trust(world, "p");
  const write = (definition, on = server) =>
    on.request("PUT", "/api/definitions/own", { body: { definition } });
  const before = (run) => ({ hooks: { before_tool: [{ run }] } });
  for (const definition of [before("~/.paddock/hooks/own.sh"), { plugins: ["p"] }])
    expect((await write(definition)).text).toContain("Only an agent file may use");
  expect((await write(before("echo No.; false"))).status).toBe(200);
  expect((await server.run({ agent: "own" })).status).toBe("completed");
  expect(model.toolOutputs()).toEqual([expect.stringMatching(/^Blocked.*\nNo\.$/)]);
  await server.stop();
  const locked = await Served.start(world, { lock_commands: true });
  expect((await write(before("true"), locked)).body.error.code).toBe("locked");
  await locked.stop();
});
