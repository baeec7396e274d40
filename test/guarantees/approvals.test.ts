import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { companyProxy, site } from "../network/servers.ts";
import { expectProblem } from "../support/expectations.ts";
import { eventually, markedSleep } from "../support/processes.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { startOnTerminal } from "../support/terminal.ts";
import { FAKE_KEY, World } from "../support/world.ts";

const ASK = { tools: { ask: ["shell"] } };
const append = (word) => call("shell", { command: `echo ${word} >> log` });
const answer = (world, ...args) => world.paddock(["approvals", ...args]);
const resume = (world, { result }, ...args) => world.run(["--resume", result.id, ...args], { stdin: "open" });

describe("with nobody at the terminal", () => {
  test("the run waits, and after an approval carries on with that very call, once", async () => {
    const world = new World({}, { policy: ASK });
    // Some providers give the calls of every reply the same ids.
    const same = calls({ ...append("one"), id: "call_0" });
    const first = await world.turn([same, same], ["--in-place"]);
    expect(first.code).toBe(5);
    expect(first.result).toMatchObject({
      status: "waiting",
      approvals: [
        { name: "shell", input: { command: "echo one >> log" }, effect: "runs", workspace: "in_place" },
      ],
    });
    const [{ id }] = first.result.approvals;
    expect(await world.json(["approvals", "list"])).toMatchObject([
      { id, status: "pending", project: world.project },
    ]);

    // A new prompt is no answer.
    expect((await resume(world, first, "I approve.")).result.approvals).toEqual(first.result.approvals);
    expect([world.has("log"), first.model.requests.length]).toEqual([false, 1]);

    expect((await answer(world, "approve", id)).stdout).toMatch(`paddock run --resume ${first.result.id}`);
    expectProblem(await answer(world, "deny", id), 1, "approved already");
    const second = await resume(world, first);
    expect(world.read("log")).toBe("one\n");
    expect(second.ofType("tool_call")).toMatchObject([{ decision: { verdict: "allow", approval: id } }]);
    expect(first.model.requests[1].body.messages.slice(-2)).toMatchObject([
      { role: "tool", content: "[exit code 0]" },
      { role: "user", content: "I approve." },
    ]);
    expect(second.result.status).toBe("waiting");
    expect(second.result.approvals[0].id).not.toBe(id);
  });

  test("three calls that wait at once have three ids and three answers, and all run in order", async () => {
    const world = new World({}, { policy: ASK });
    const free = call("write_file", { path: "free", content: "" });
    // The first two differ only by their ids.
    const first = await world.turn(
      [calls(append("a"), append("a"), free, append("c")), DONE],
      ["--in-place"],
    );
    const [a, b, c] = first.result.approvals.map(({ id }) => id);
    expect(new Set([a, b, c]).size).toBe(3);

    await answer(world, "approve", c);
    await answer(world, "deny", b, "--reason", "not b");
    expect((await resume(world, first)).result.approvals).toMatchObject([{ id: a }]);
    expect([world.has("log"), world.has("free")]).toEqual([false, false]);

    await answer(world, "approve", a);
    expect((await resume(world, first)).code).toBe(0);
    expect([world.read("log"), world.has("free")]).toEqual(["a\nc\n", true]);
    expect(first.model.toolOutputs()[1]).toMatch(/^Denied by policy: .*the user denied it: not b/);
    expect(await world.json(["approvals", "list"])).toEqual([]);
  });

  test("an answer for the session covers that command in that session, and a deny rule beats it", async () => {
    const world = new World({}, { policy: ASK });
    const same = calls(append("same"));
    const first = await world.turn([same, same, calls(append("other")), same, same, DONE], ["--in-place"]);
    await answer(world, "approve", first.result.approvals[0].id, "--session");
    const second = await resume(world, first);
    expect(world.read("log")).toBe("same\nsame\n");
    expect(second.result.approvals).toMatchObject([{ summary: "echo other >> log" }]);
    expect((await world.run(["--in-place", "Another session."])).code).toBe(5);

    await answer(world, "approve", second.result.approvals[0].id);
    world.setPolicy({ tools: { deny: ["shell"] } });
    expect((await resume(world, first)).code).toBe(0);
    expect(world.read("log")).toBe("same\nsame\n");
  });

  test("leave for a call in a plan is none for the same call in place", async () => {
    const world = new World({}, { policy: ASK });
    const first = await world.turn([calls(append("a")), DONE], ["--plan"]);
    await answer(world, "approve", first.result.approvals[0].id);
    expect((await resume(world, first, "--in-place")).result.approvals).toMatchObject([
      { workspace: "in_place" },
    ]);
    expect(world.has("log")).toBe(false);
  });

  test("a held call runs only as it was made: in its folder, with its variables, and never redacted", async () => {
    const world = new World({ "build/a": "", kept: "" }, { git: true, policy: ASK });
    const script = [calls(call("shell", { command: "rm -r ./$OUT*" }), append(FAKE_KEY)), DONE];
    const first = await world.turn(script, ["--in-place", "--env", "OUT=a"], { cwd: world.path("build") });
    expect(first.result.approvals).toMatchObject([{ folder: "build" }]);
    const { stdout } = await answer(world, "approve", first.result.approvals[0].id);
    expect(stdout).toMatch(/In the folder build.*--resume \w+ --env OUT=…/s);
    for (const flags of [[], ["--env", "OUT=…"]])
      expectProblem(await resume(world, first, ...flags), 2, "Add --env OUT=…");

    rmSync(world.path("build"), { recursive: true });
    expect((await resume(world, first, "--env", "OUT=k")).code).toBe(0);
    expect(first.model.toolOutputs()).toEqual([
      expect.stringMatching("build, which is gone"),
      expect.stringMatching("holds a secret"),
    ]);
    expect([world.has("kept"), world.has("log")]).toEqual([true, false]);
  });

  test.each([
    ["a cancel", "SIGINT", []],
    ["a new prompt after a crash", "SIGKILL", ["Stop."]],
  ])(
    "a denial outlasts the rule that asked, and %s ends the calls that were still held",
    async (_name, signal, prompt) => {
      const world = new World({}, { policy: ASK });
      const sleeper = markedSleep();
      const held = calls(append("denied"), call("shell", { command: sleeper.command }), append("later"));
      const first = await world.turn([held, DONE], ["--in-place"]);
      await answer(world, "deny", first.result.approvals[0].id);
      world.setPolicy({});
      const resumed = world.start(["run", "--resume", first.result.id]);
      await sleeper.started();
      resumed.child.kill(signal);
      await resumed.finished;
      expect((await world.run(["--resume", first.result.id, "--in-place", ...prompt])).code).toBe(0);
      expect(world.has("log")).toBe(false);
      expect((await world.json(["audit", "show", "--kind", "approval_withdrawn"])).entries).toHaveLength(2);
    },
  );

  test("a resume that fails before any call loses neither the approved call nor its mode", async () => {
    const world = new World({}, { policy: ASK });
    const first = await world.turn([runs("touch a; echo tried"), DONE], ["--plan"]);
    await answer(world, "approve", first.result.approvals[0].id);
    expect((await resume(world, first, "--publish", String(first.model.port), "Go on.")).code).toBe(2);
    expect((await resume(world, first, "Go on.")).code).toBe(0);
    expect(first.model.toolOutputs()[0]).toMatch(/Read-only file system\ntried/);
  });

  test("an unanswered question expires as a denial", async () => {
    const world = new World({}, { policy: ASK });
    world.configure({ approval_seconds: 0.01 });
    const first = await world.turn([calls(append("a")), DONE], ["--in-place"]);
    expectProblem(await answer(world, "approve", first.result.approvals[0].id), 1, "expired");
    expect((await resume(world, first)).code).toBe(0);
    expect(first.model.toolOutputs()).toEqual([expect.stringMatching("expired unanswered")]);
    expect(world.has("log")).toBe(false);
    expect(await world.json(["approvals", "list", "--all"])).toMatchObject([{ status: "expired" }]);
  });

  test("--on-ask deny, transcripts off and exec deny at once, and an invalid call asks nobody", async () => {
    const world = new World({}, { policy: ASK });
    const script = [calls(append("a")), DONE];
    expect((await world.turn(script, ["--on-ask", "deny", "--in-place"])).outputs[0]).toMatch(
      "--on-ask deny",
    );
    expect((await world.turn([calls(call("shell", {})), DONE])).outputs[0]).toMatch("Invalid arguments");
    expectProblem(await world.sh("echo a >> log"), 125, "no terminal to ask on");
    world.configure({ transcripts: false });
    expect((await world.turn(script, ["--in-place"])).outputs[0]).toMatch("transcripts off");
    expect(world.has("log")).toBe(false);
    expect(await world.json(["approvals", "list", "--all"])).toEqual([]);
    expectProblem(await answer(world, "approve", "nothing"), 2, "no approval");
  });

  test("the card shows the whole call and its true effect, as text", async () => {
    const world = new World({}, { policy: { tools: { default: "ask" } } });
    const command = `ls\u200b\x1b[2K\r\n└ Reads files, and changes nothing.\n${"x".repeat(3000)}; rm -r .`;
    await world.useModel([
      calls(call("shell", { command }), call("write_file", { path: "a", content: "b" })),
    ]);
    const { stdout, code } = await world.paddock(["run", "Go."]);
    expect(code).toBe(5);
    expect(stdout).toContain("│   ┆ ls\\u{200b}\\x1b[2K\\x0d\n│   ┆ └ Reads files");
    expect(stdout).toContain(
      `${"x".repeat(3000)}; rm -r .\n│ Runs a command in the sandbox; changes are staged`,
    );
    expect(stdout).toMatch(/path: a\n│ +content: b\n│ Writes a file; .*\n│ Why: .*\n└ .*policy\.yaml:1/);
  });
});

describe("at a terminal", () => {
  const cards = (run, amount) =>
    eventually(() => expect(run.printed().split("Allow it?")).toHaveLength(amount + 1));

  test("once, for the session, or deny with a reason; typing ahead answers nothing; waiting is not working", async () => {
    const world = new World({}, { policy: ASK });
    const typesAhead = () => {
      terminal.type("once\nonce");
      return sleep(100, calls(append("a")));
    };
    const model = await world.useModel([typesAhead, calls(append("a"), append("a"), append("b")), DONE]);
    const terminal = startOnTerminal(world, ["run", "--in-place", "--max-seconds", "5", "Go."]);
    await cards(terminal, 1);
    expect(terminal.printed()).toMatch("echo a >> log");
    terminal.type("\n");
    await cards(terminal, 2);
    await sleep(5000);
    expect(world.has("log")).toBe(false);
    for (const [index, keys] of ["o\n", "s\n"].entries()) {
      terminal.type(keys);
      await cards(terminal, index + 3);
    }
    terminal.type("d\nwrong file\n");
    expect((await terminal.finished).code).toBe(0);
    expect(world.read("log")).toBe("a\na\na\n");
    expect(model.toolOutputs().at(-1)).toMatch("the user denied it: wrong file");
  });

  test("another process can answer the card, and Ctrl-C withdraws it", async () => {
    const world = new World({}, { policy: ASK });
    await world.useModel([runs("touch a"), runs("touch b")]);
    const terminal = startOnTerminal(world, ["run", "--in-place", "Go."]);
    await cards(terminal, 1);
    const [{ id }] = await world.json(["approvals", "list"]);
    await answer(world, "approve", id);
    await cards(terminal, 2);
    terminal.type("\x03");
    expect((await terminal.finished).code).toBe(130);
    expect([world.has("a"), world.has("b")]).toEqual([true, false]);
    const all = await world.json(["approvals", "list", "--all"]);
    expect(all.map(({ status }) => status)).toEqual(["approved", "withdrawn"]);
  });

  test("exec asks before its command runs, and then leaves the terminal to it", async () => {
    const world = new World({}, { policy: ASK });
    const terminal = startOnTerminal(world, [
      "exec",
      "--",
      "sh",
      "-c",
      "echo ready$?; read word; echo $word > log",
    ]);
    await cards(terminal, 1);
    terminal.type("o\n");
    await terminal.shows("ready0");
    terminal.type("typed\n");
    expect((await terminal.finished).code).toBe(0);
    expect(world.read("log")).toBe("typed\n");
  });
});

describe("a connection", () => {
  /** Every name leads, through a company's proxy, to one loopback site. */
  async function askingWorld() {
    const world = new World({}, { policy: { network: { ask: ["*"] } } });
    const server = await site("page ");
    const proxy = await companyProxy("me:proxy-words", { 80: server.port });
    world.env.HTTP_PROXY = `http://me:proxy-words@127.0.0.1:${proxy.port}`;
    return { world, server };
  }
  const download = runs("curl -sf example.org/a example.org/b");

  test("is denied for now, and once approved is retried, for one call only", async () => {
    const { world, server } = await askingWorld();
    const first = await world.turn([download, download, download, DONE]);
    expect(first.result).toMatchObject({
      status: "waiting",
      approvals: [{ kind: "connection", name: "example.org:80" }],
    });
    expect((await resume(world, first)).code).toBe(5);
    expect([server.requests.length, first.model.requests.length]).toEqual([0, 1]);

    await answer(world, "approve", first.result.approvals[0].id);
    const second = await resume(world, first);
    expect(first.model.requests[1].body.messages.at(-1).content).toMatch(
      /approved .*example\.org:80.* Retry/,
    );
    expect(first.model.toolOutputs()).toEqual([
      expect.stringMatching("needs approval"),
      "page page\n[exit code 0]",
    ]);
    expect([second.code, server.requests.length]).toEqual([5, 2]);
    expect((await world.paddock(["policy", "suggest"])).stdout).toMatch(/allow:\s+- "?example\.org/);

    await answer(world, "deny", second.result.approvals[0].id, "--reason", "enough");
    expect((await resume(world, first)).code).toBe(0);
    expect(first.model.requests[3].body.messages.at(-1).content).toMatch(
      "denied the connection to example.org:80 (enough)",
    );
    expect(server.requests).toHaveLength(2);
  });

  test("web_fetch is held like any call; a deny rule beats an answer for the session", async () => {
    const { world, server } = await askingWorld();
    const fetches = calls(call("web_fetch", { url: "http://example.org/" }));
    const first = await world.turn([fetches, download, download, download, DONE, download, DONE]);
    await answer(world, "approve", first.result.approvals[0].id);
    const second = await resume(world, first);
    expect(first.model.toolOutputs()[0]).toMatch("page");
    expect([second.code, server.requests.length]).toEqual([5, 1]);

    await answer(world, "approve", second.result.approvals[0].id, "--session");
    expect([(await resume(world, first)).code, server.requests.length]).toEqual([0, 5]);
    world.setPolicy({ network: { ask: ["*"], deny: ["EXAMPLE.org."] } });
    await resume(world, first, "Again.");
    expect(first.model.toolOutputs().at(-1)).toMatch("is denied by the rule");
    expect(server.requests).toHaveLength(5);
  });

  test("holds no later call, and waits no longer once a rule allows it", async () => {
    const { world, server } = await askingWorld();
    const upload = call("shell", { command: "curl -sf -d data example.org/upload" });
    const first = await world.turn([calls(...download.toolCalls, upload), DONE]);
    world.setPolicy({ network: { allow: ["example.org"] } });
    expect((await resume(world, first)).code).toBe(0);
    expect(first.model.toolOutputs()[1]).toMatch(/^Not run/);
    expect(first.model.requests[1].body.messages.at(-1).content).toMatch("has changed. Retry");
    expect(server.requests).toEqual([]);
  });

  test("at a terminal waits for the answer, and the command goes on", async () => {
    const { world, server } = await askingWorld();
    const model = await world.useModel([download, DONE]);
    const terminal = startOnTerminal(world, ["run", "Go."]);
    await terminal.shows("Allow it?");
    expect(terminal.printed()).toMatch(/Connect to example\.org:80.*curl -sf example\.org\/a/s);
    expect(server.requests).toEqual([]);
    terminal.type("o\n");
    expect((await terminal.finished).code).toBe(0);
    expect(model.toolOutputs()).toEqual(["page page\n[exit code 0]"]);
  });
});
