import { describe, expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { markedSleep } from "../support/processes.ts";
import { call, calls, DONE, hangs, runs, says } from "../support/scripted-model.ts";
import { World, writeFiles } from "../support/world.ts";

const systemPrompt = (model, index = 0) => model.requests[index].body.messages[0].content;
const toolNames = (model, index = 0) => model.requests[index].body.tools.map((tool) => tool.function.name);

test("reads run side by side, and writes in order", async () => {
  const read = call("read_file", { path: "a" });
  const turn = await new World({ a: "0" }).turn([
    calls(
      read,
      read,
      call("shell", { command: "sleep 0.1; printf 1 > a" }),
      call("edit_file", { path: "a", old_text: "1", new_text: "2" }),
      read,
    ),
    DONE,
  ]);
  const order = turn.events.flatMap(({ type }) => ({ tool_call: "(", tool_result: ")" })[type] ?? []);
  expect(order.join("")).toBe("(())()()()");
  expect([turn.outputs[0], turn.outputs[4]]).toEqual(["1\t0", "1\t2"]);
});

test("the result line has the designed shape, with the usage of every call", async () => {
  const turn = await new World().turn([runs("true"), says("All done.")]);
  expect(turn.result).toMatchObject({
    type: "result",
    id: turn.events[0].session_id,
    status: "completed",
    text: "All done.",
    outputs: {},
  });
  expect(turn.result.usage).toMatchObject({
    input_tokens: 200,
    output_tokens: 20,
    cost_usd: expect.closeTo(0.0004, 9),
  });
  expect(turn.ofType("text_delta").map(({ text }) => text)).toEqual(["All don", "e."]);
});

describe("the project's instructions", () => {
  test("come from AGENTS.md, or else CLAUDE.md, from the root down to the working folder", async () => {
    const files = {
      "AGENTS.md": "Root rule.",
      "CLAUDE.md": "Shadowed.",
      "pkg/CLAUDE.md": Buffer.from("\ufeffInner rule.", "utf16le"),
      "other/AGENTS.md": "Elsewhere.",
    };
    const world = new World(files, { git: true });
    const { model, outputs } = await world.turn([runs("pwd"), DONE], [], { cwd: world.path("pkg") });
    expect(systemPrompt(model)).toMatch(/Root rule\.[\s\S]*Inner rule\./);
    expect(systemPrompt(model)).not.toMatch(/Shadowed|Elsewhere/);
    expect(outputs[0]).toBe(`${world.path("pkg")}\n[exit code 0]`);
  });
});

describe("the prompt", () => {
  test.each([
    [[], "From stdin.\r\n", "From stdin."],
    [["Explain", "this:", "-"], "log", "Explain this:\n\nlog"],
    [["Only this."], "open", "Only this."],
  ])("with arguments %j and stdin %j", async (args, stdin, expected) => {
    const world = new World();
    const model = await world.useModel([DONE]);
    expect((await world.run(args, { stdin })).code).toBe(0);
    expect(model.requests[0].body.messages[1].content).toBe(expected);
  });

  test("leaves a pipe alone unless asked, and says so", async () => {
    const world = new World();
    const model = await world.useModel([DONE]);
    world.command = ["sh", "-c", 'echo piped | "$@"', "sh", ...world.command];
    expect((await world.run(["Explain."])).stderr).toContain("Add - to include it");
    expect(model.requests[0].body.messages[1].content).toBe("Explain.");
  });

  test("may be neither empty nor huge", async () => {
    const world = new World();
    expectProblem(await world.run([]), 2, "no prompt");
    expectProblem(await world.run([], { stdin: "x".repeat(5 * 2 ** 20) }), 2, "larger than 4 MiB");
  });
});

describe("--resume", () => {
  test("sends the same conversation again, with what the user did in between", async () => {
    const world = new World();
    const model = await world.useModel([
      { text: "Writing.", toolCalls: [call("write_file", { path: "a", content: "a" })] },
      says("Wrote it."),
      DONE,
    ]);
    const { result } = await world.run(["First."]);
    await world.paddock(["discard"]);
    const second = await world.run(["--resume", result.id, "Second."]);

    const [before, after] = model.requests.slice(1).map(({ body }) => body.messages);
    expect(after.slice(0, before.length)).toEqual(before);
    expect(after.slice(before.length).map(({ content }) => content)).toEqual([
      "Wrote it.",
      expect.stringContaining("discarded"),
      "Second.",
    ]);
    expect(second.result.id).toBe(result.id);
  });

  test("after a hard kill answers the call that was cut short, and refuses while the session runs", async () => {
    const world = new World();
    const sleeper = markedSleep();
    const model = await world.useModel([runs(`echo kept > a; ${sleeper.command}`), runs("cat a"), DONE]);
    const run = world.start(["run", "Go."]);
    await sleeper.started();
    const [{ id, status }] = await world.json(["sessions", "list"]);
    expect(status).toBe("running");
    expectProblem(await world.run(["--resume", id, "Too."]), 1, "in use", "sessions kill");
    expectProblem(await world.paddock(["apply"]), 1, "in use");
    run.child.kill("SIGKILL");
    await sleeper.ended();

    expect((await world.run(["--resume", id, "On."])).code).toBe(0);
    expect(model.toolOutputs()).toEqual([
      expect.stringContaining("ended before this call had a result"),
      "kept\n[exit code 0]",
    ]);
  });
});

test("the conversation is compacted before the context fills, and stays so on resume", async () => {
  const world = new World({ a: "early-output", b: "latest-output" });
  const nearlyFull = { prompt_tokens: 16_000, completion_tokens: 10 };
  const script = [
    runs("cat a"),
    { ...runs("cat b"), usage: nearlyFull },
    says("The note."),
    says("Finished."),
    DONE,
  ];
  const model = await world.useModel(script, { context_tokens: 20_000 });
  const run = await world.run(["The task."]);
  await world.run(["--resume", run.result.id, "More."]);

  expect(run.ofType("model_call").map(({ purpose }) => purpose)).toEqual([
    "step",
    "step",
    "compaction",
    "step",
  ]);
  expect(run.result).toMatchObject({ text: "Finished.", usage: { input_tokens: 16_300 } });
  expect(model.requests[2].raw).toContain("early-output");
  for (const { body, raw } of model.requests.slice(3)) {
    expect(body.messages[1].content).toMatch(/The note\.[\s\S]*The task\.[\s\S]*latest-output/);
    expect(raw).not.toContain("early-output");
  }
});

test("tool calls in a reply that was cut off do not run, and a cut-off answer ends as a limit", async () => {
  const world = new World();
  const turn = await world.turn([
    { ...runs("touch a"), finish: "length" },
    { text: "And th", finish: "length" },
  ]);
  expect(turn.outputs[0]).toContain("none of its tool calls ran");
  expectProblem(turn, 4, "output limit");
  expect(await world.staged()).toEqual([]);
});

describe("agent files", () => {
  const reader =
    "name: reader\nmodel: fake/other\ninstructions: Only look.\nmode: read_only\ntools: [read_file, g*, write_file]";

  test.each([
    ["project/.paddock/agents/reader.yaml", "reader"],
    ["user/.paddock/agents/reader.yml", "reader"],
    ["elsewhere/r.yaml", "../elsewhere/r.yaml"],
  ])("%s sets the model, instructions, mode and tools, on resume too", async (file, flag) => {
    const world = new World();
    writeFiles(world.base, { [file]: reader });
    const model = await world.useModel([
      calls(call("shell", { command: "true" }), call("write_file", { path: "a", content: "" })),
      DONE,
      DONE,
    ]);
    const { result } = await world.run(["--agent", flag, "Go."]);
    await world.run(["--resume", result.id, "More."]);

    for (const index of [0, 2]) {
      expect(model.requests[index].body.model).toBe("other");
      expect(systemPrompt(model, index)).toContain("Only look.");
      expect(toolNames(model, index)).toEqual(["read_file", "glob", "grep"]);
    }
    expect(model.toolOutputs()).toEqual([
      expect.stringContaining("not one of this agent's tools"),
      expect.stringContaining("read-only mode"),
    ]);
  });

  test("an unknown name suggests the nearest", async () => {
    const world = new World({ ".paddock/agents/fixer.yaml": "name: fixer" });
    expectProblem(await world.run(["--agent", "fixr", "Go."]), 2, 'Did you mean "fixer"?');
  });

  test("one in the project can restrict and cannot grant", async () => {
    const world = new World({
      ".env": "hidden",
      a: "also hidden",
      "a.yaml": "policy: { files: { reveal: [.env], deny: [a] } }",
    });
    expect((await world.turn([runs("cat .env a 2>/dev/null"), DONE], ["--agent", "a.yaml"])).outputs).toEqual(
      ["[exit code 1]"],
    );
  });
});

describe("the gate", () => {
  test.each([
    ["tools:\n  deny: [shell]", "shell is denied"],
    ["tools:\n  default: deny\n  allow: [read_file]", "shell is denied"],
  ])(
    "under %j a tool is not offered, and its call is a denial that the model sees",
    async (policy, reason) => {
      const world = new World({ a: "text", "lax.yaml": "tools: { allow: [shell] }" }, { policy });
      const script = [calls(call("shell", { command: "touch ran" }), call("read_file", { path: "a" })), DONE];
      const turn = await world.turn(script, ["--in-place", "--policy", "lax.yaml"]);

      expect(toolNames(turn.model)).not.toContain("shell");
      expect(turn.outputs).toEqual([
        expect.stringMatching(`^Denied by policy: ${reason}.*policy.yaml:2`),
        "1\ttext",
      ]);
      expect(turn.ofType("tool_call").map(({ decision }) => decision.verdict)).toEqual(["deny", "allow"]);
      expect(turn.code).toBe(0);
      expectProblem(await world.sh("touch ran"), 125, reason);
      expect(world.has("ran")).toBe(false);
    },
  );

  test("max_steps counts model calls in a turn; the lowest wins, and the work is kept", async () => {
    const world = new World(
      { ".paddock/policy.yaml": "limits: { max_steps: 50 }" },
      { policy: "limits: { max_steps: 2 }" },
    );
    const turn = await world.turn([runs("touch a"), runs("touch b"), runs("touch c"), DONE]);
    expectProblem(turn, 4, "max_steps of 2", "user/.paddock/policy.yaml:1");
    expect(turn.result.status).toBe("limit");
    expect(turn.model.requests).toHaveLength(2);
    expect(await world.staged()).toEqual(["added a", "added b"]);

    expectProblem(
      await world.run(["--max-steps", "3", "Go."]),
      2,
      "--max-steps 3 is above the limit of 2",
      "policy.yaml",
    );
    expect((await world.run(["--resume", turn.result.id, "On."])).code).toBe(0);
  });

  test.each([
    ["a model that never answers", hangs],
    ["a command that never ends", runs("sleep 50")],
  ])("max_seconds stops %s", async (_name, step) => {
    const turn = await new World({}, { policy: "limits: { max_seconds: 1.5 }" }).turn([step]);
    expectProblem(turn, 4, "max_seconds of 1.5");
  });

  test("plan mode with no sandbox has no shell", async () => {
    const turn = await new World().turn([runs("true"), DONE], ["--plan", "--no-sandbox"]);
    expect(turn.outputs[0]).toContain("read-only mode");
  });
});

test("a model that is cut off again and again is stopped", async () => {
  const turn = await new World().turn(Array(5).fill({ ...runs("true"), finish: "length" }));
  expectProblem(turn, 4, "max_output_tokens");
  expect(turn.model.requests).toHaveLength(3);
});

test("--record keeps an earlier recording until it has a reply, and overwrites no other file", async () => {
  const world = new World({ "notes.txt": "mine" });
  await world.turn([says("First.")], ["--record", "../run.json"]);
  await world.turn([], ["--record", "../run.json"]);
  expect(JSON.parse(world.read("../run.json")).replies).toEqual([{ text: "First." }]);
  expectProblem(await world.turn([DONE], ["--record", "notes.txt"]), 2, "would overwrite");
  expect(world.read("notes.txt")).toBe("mine");
});
