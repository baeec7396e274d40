import { readdirSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { describeHost } from "../../src/base/host.ts";
import { readJsonFlag } from "../../src/cli/json-flag.ts";
import { approvalsIn, runStatusIn, stagedIn, trustIn } from "../support/in-process.ts";
import { eventually, markedSleep } from "../support/processes.ts";
import { Served } from "../support/server.ts";
import { range } from "../support/workflow-models.ts";
import { cel, runWorkflow, workflow, writeWorkflow } from "../support/workflows.ts";
import { parseLines, World } from "../support/world.ts";

const ECHO = {
  inputs: { value: { type: "array" } },
  steps: [{ id: "echo", set: cel("inputs.value") }],
  outputs: { value: cel("steps.echo.output") },
};
const ASK = { id: "check", human: { message: "Go on?" } };
const say = (world, ...args) => world.paddock(["workflow", ...args]);
const statusOf = (world, ...args) => world.json(["workflow", "status", ...args]);
const readInput = (world, given) =>
  readJsonFlag({ host: describeHost(world.env, world.project) }, "--input", given);

describe("run", () => {
  test("reads inputs from the line, stdin and files in any encoding", async () => {
    const world = new World({ "in.yaml": "# a note\r\nvalue: [1, é]\r\n" });
    const json = '\ufeff// a note\r\n{"value": [1, "é",],}\r\n';
    writeFileSync(world.path("in.json"), Buffer.from(json, "utf16le"));
    const { result } = await runWorkflow(world, ECHO, ["--input", "-"], { stdin: json });
    expect(result.outputs).toEqual({ value: [1, "é"] });
    for (const input of ['{"value": [1, "é"]}', "@in.json", "@in.yaml"]) {
      expect(await readInput(world, input), input).toEqual({ value: [1, "é"] });
    }
  });

  test("ends with a result and exit 2 for a bad input, id or flag, and leaves no run", async () => {
    const world = new World({ "twice.json": '{"value": [],\n "value": []}', "inf.yaml": "value: [.inf]" });
    writeWorkflow(world, ECHO);
    for (const [input, message] of [
      ["twice.json", /write @twice\.json/],
      ["@twice.json", /twice\.json:2:2: duplicate key value/],
      ["@inf.yaml", /JSON cannot hold/],
      [`{"value": ${"[".repeat(50_000)}`, /nested over 64 deep/],
    ]) {
      const error = await readInput(world, input).catch((thrown) => thrown);
      expect([error.kind, `${error.message} ${error.remedy}`]).toEqual([
        "usage",
        expect.stringMatching(message),
      ]);
    }
    const cases = [
      [["--input", "{value: 1}"], /--input:1:2: invalid JSON/],
      [["--input", "[1]"], /must be an object/],
      [["--id", "../up"], /--id must be/],
      [["--max-cost-usd", "0"], /dollars above 0/],
    ];
    for (const [flags, message] of cases) {
      const { code, events, stderr } = await workflow(world, ["run", "flow", ...flags]);
      expect(stderr).toMatch(message);
      expect([code, events]).toMatchObject([2, [{ type: "result", id: null, status: "failed" }]]);
    }
    expect(await world.json(["workflow", "list"])).toEqual([]);
  });

  test("takes an id that every other command takes too", async () => {
    const world = new World();
    const id = "Nightly_2030.01-A";
    await runWorkflow(world, { steps: [{ id: "write", run: "echo hi > a.txt" }] }, ["--id", id]);
    const archive = join(world.base, "backup.tar");
    expect((await world.paddock(["backup", archive])).code).toBe(0);
    world.env.PADDOCK_HOME = join(world.base, "restored");
    expect((await world.paddock(["restore", archive])).code).toBe(0);

    expect(await world.staged(id)).toEqual(["added a.txt"]);
    expect((await world.paddock(["sessions", "show", id])).stdout).toContain("✓ write");
    expect((await world.paddock(["audit", "show", "--session", id])).stdout).toContain("shell");
    expect((await say(world, "graph", id)).stdout).toMatch(/^flowchart.*write/s);
    expect((await world.paddock(["run", "--resume", id, "more"])).stderr).toContain(`workflow resume ${id}`);
    expect((await world.paddock(["apply", "Nightly_"])).code).toBe(0);
    expect(world.read("a.txt")).toBe("hi\n");
  });

  test("--apply holds governing files back, and a conflict fails the command but not the run", async () => {
    const world = new World({ "a.txt": "old\n" });
    const write = { id: "write", run: "echo new > a.txt; echo x > .envrc" };
    writeWorkflow(world, { steps: [write, { id: "go", needs: ["write"], wait: { signal: "go" } }] });
    const waiting = await say(world, "run", "flow", "--id", "r1", "--apply");
    expect([waiting.code, world.read("a.txt")]).toEqual([5, "old\n"]);
    expect(waiting.stdout).toMatch(/workflow signal r1 go .*workflow resume r1 --apply /s);

    expect((await say(world, "signal", "r1", "go")).stdout).toContain("workflow resume r1 --apply ");
    world.write({ "a.txt": "mine\n" });
    const conflict = await workflow(world, ["resume", "r1", "--apply"]);
    expect([conflict.code, conflict.result.status, world.read("a.txt")]).toEqual([1, "failed", "mine\n"]);
    expect(await runStatusIn(world, "r1")).toMatchObject({
      status: "completed",
      error: null,
      staged_files: 2,
    });

    world.write({ "a.txt": "old\n" });
    const applied = await say(world, "resume", "r1", "--apply");
    expect([applied.code, world.read("a.txt"), world.has(".envrc")]).toEqual([0, "new\n", false]);
    expect(applied.stdout).toContain("paddock apply r1 --accept .envrc");
    const accepted = await workflow(world, ["resume", "r1", "--apply", "--accept", ".envrc"]);
    expect([accepted.result.status, world.has(".envrc")]).toEqual(["completed", true]);
  });

  test("an answer gives the resume that the run was left with, which shows the step as answered", async () => {
    const world = new World();
    writeWorkflow(world, { steps: [ASK, { ...ASK, id: "other" }] });
    await say(world, "run", "flow", "--id", "r1", "--apply", "--accept", "a b");
    const [first, second] = (await runStatusIn(world, "r1")).steps.map(({ waiting }) => waiting.approvals[0]);
    const approved = await world.paddock(["approvals", "approve", first]);
    expect(approved.stdout).toContain("workflow resume r1 --apply --accept 'a b' ");

    const resumed = await say(world, "resume", "r1");
    expect(resumed.stdout).toMatch(/check +human +has its answer\n.*other +human +waits for an answer/);
    expect((await world.paddock(["approvals", "deny", second])).stdout).toMatch(/resume r1 +carry on/);
  });

  test("goes on while nobody reads its events, and then gives them all in order", async () => {
    const world = new World();
    const each = { id: "each", for_each: range(1000), do: { set: "é".repeat(2000) } };
    const run = world.start([
      "workflow",
      "run",
      writeWorkflow(world, { steps: [each] }),
      "--id",
      "r1",
      "--json",
    ]);
    run.child.stdout.pause();
    await eventually(async () => expect((await runStatusIn(world, "r1")).status).toBe("completed"));
    const folder = `/proc/${run.child.pid}/fd`;
    const open = () => readdirSync(folder).map((name) => readlinkSync(join(folder, name)));
    await eventually(() => expect(open()).toContainEqual(expect.stringMatching(/events-.*deleted/)));
    run.child.stdout.resume();
    const events = parseLines((await run.finished).stdout);
    expect(events.map(({ seq }) => seq)).toEqual(range(events.length).map((index) => index + 1));
    expect(events.at(-1)).toMatchObject({ type: "result", status: "completed" });
    expect(readdirSync(world.home).filter((name) => name.startsWith("events-"))).toEqual([]);
  });
});

describe("status", () => {
  test("counts a large fan-out, lists a few of its failures, and finds any item's output", async () => {
    const world = new World({ "in.json": JSON.stringify({ value: range(1000) }) });
    const item = { set: cel("item % 10 == 0 ? inputs.value[item + 5000] : item * 2") };
    const each = {
      id: "each",
      for_each: cel("inputs.value"),
      on_error: "continue",
      do: item,
    };
    writeWorkflow(world, { inputs: ECHO.inputs, steps: [each] });
    const { code, stdout } = await say(world, "run", "flow", "--input", "@in.json");
    expect([code, stdout.split("\n").length < 20]).toEqual([0, true]);
    expect(stdout).toContain("✓ each · 1,000/1,000 · 100 failed");

    const [node] = (await statusOf(world)).steps;
    expect(node.items).toEqual({ total: 1000, done: 900, failed: 100, running: 0, waiting: 0 });
    expect(node.steps.map(({ path, state }) => `${path} ${state}`)).toEqual(
      [0, 10, 20, 30, 40].map((index) => `each[${index}] failed`),
    );
    expect(await statusOf(world, "--step", "each[21]")).toMatchObject({ status: "completed", output: 42 });
    expect((await statusOf(world, "--step", "each[990]")).error.message).toContain("5990");
    expect(await say(world, "status", "--step", "eahc")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Did you mean "each"?'),
    });
  });

  test("counts an item that was retried once, and offers a retry of a failed run", async () => {
    const world = new World();
    const flaky = { run: '[ -e "$N" ] || { touch "$N"; exit 1; }', env: { N: cel("item") } };
    const each = { id: "each", for_each: range(7), retry: { attempts: 2, delay: 0.01 }, do: flaky };
    writeWorkflow(world, { steps: [each, { id: "last", needs: ["each"], ...flaky, env: { N: "last" } }] });
    const failed = await say(world, "run", "flow", "--id", "r1");
    expect(failed.code).toBe(1);
    expect(failed.stdout).toMatch(/status r1 --step last .*workflow resume r1 --retry /s);
    expect((await say(world, "resume", "r1", "--retry")).code).toBe(0);
    expect((await runStatusIn(world, "r1")).steps).toMatchObject([
      { items: { done: 7, failed: 0 }, steps: [] },
      { state: "completed", attempt: 2 },
    ]);
  });

  test("lists a compensation that failed, however many came before it", async () => {
    const world = new World();
    const compensate = { set: cel("[1, 1, 1, 1, 1, 1, 1, 1][item - 1]") };
    const each = { id: "each", for_each: range(9), max_concurrent: 1, do: { set: 1, compensate } };
    await runWorkflow(world, { steps: [each, { id: "last", needs: ["each"], run: "false" }] });
    const { done, failed, steps } = (await statusOf(world)).compensations;
    expect([done, failed, steps.length]).toEqual([8, 1, 6]);
    expect(steps.at(-1)).toMatchObject({ path: "each[0]:compensate", state: "failed" });
  });

  test("nests sub-workflows, and shows nothing as running once the process has gone", async () => {
    const world = new World();
    const sleep = markedSleep();
    writeWorkflow(
      world,
      {
        steps: [
          { id: "build", run: sleep.command },
          { id: "ship", needs: ["build"], set: 1 },
        ],
      },
      "sub",
    );
    writeWorkflow(world, { steps: [{ id: "deploy", workflow: { name: "sub" } }] });
    const run = world.start(["workflow", "run", "flow", "--id", "r1"]);
    await sleep.started();
    const tree = (state) => [{ state, steps: [{ path: "deploy/build", state }, { state: "pending" }] }];
    expect(await statusOf(world)).toMatchObject({ status: "running", steps: tree("running") });
    const second = await workflow(world, ["resume", "r1"]);
    expect([second.code, second.result.error.remedy]).toEqual([
      1,
      expect.stringContaining("status r1 --watch"),
    ]);

    run.child.kill("SIGKILL");
    await run.finished;
    expect(await statusOf(world, "--watch")).toMatchObject({
      status: "interrupted",
      steps: tree("interrupted"),
    });
    expect((await say(world, "resume", "r1")).stdout).toContain("paddock workflow skip r1 deploy/build");
    expect((await say(world, "skip", "r1", "deploy/build")).stdout).toContain("paddock workflow resume r1");
    expect((await say(world, "resume", "r1")).code).toBe(0);
  });
});

describe("answers", () => {
  test("a decision and a signal reach their steps, and each names the command that carries on", async () => {
    const world = new World({ "payload.yaml": "ok: true" });
    const steps = [ASK, { id: "go", wait: { signal: "go" } }];
    const outputs = { check: cel("steps.check.output"), go: cel("steps.go.output") };
    const { result } = await runWorkflow(world, { steps, outputs }, ["--id", "r1", "--no-sandbox"]);
    const [{ id }] = result.approvals;
    expect(await statusOf(world)).toMatchObject({ status: "waiting", approvals: [{ id }], signals: ["go"] });
    expect((await world.paddock(["approvals", "show", id])).stdout).toContain("Run r1 in ");
    expect((await world.paddock(["approvals", "approve", id, "--session"])).code).toBe(2);

    const approved = await world.paddock(["approvals", "approve", id, "--reason", "fine"]);
    const sent = await say(world, "signal", "r1", "go", "@payload.yaml");
    for (const { stdout } of [approved, sent]) expect(stdout).toContain("workflow resume r1 --no-sandbox");
    expect((await say(world, "status")).stdout).toMatch(
      /check .*has its answer.*Next:\n {2}paddock workflow resume/s,
    );
    const end = await workflow(world, ["resume", "r1", "--no-sandbox"]);
    expect(end.result.outputs).toEqual({ check: { approved: true, reason: "fine" }, go: { ok: true } });
  });

  test("a step's own session is listed, answered and reviewed by way of its run", async () => {
    const world = new World({}, { policy: { tools: { ask: ["shell(echo*)"] } } });
    const steps = [{ id: "apart", run: "echo hi > a.txt", workspace: "own" }];
    await runWorkflow(world, { steps }, ["--id", "r1"]);
    const [approval] = await world.json(["approvals", "list", "--session", "r1"]);
    expect(approval.run_id).toBe("r1");
    expect((await world.paddock(["policy", "suggest"])).stdout).toContain("shell(echo");
    expect((await world.paddock(["approvals", "approve", approval.id])).stdout).toContain(
      "workflow resume r1 ",
    );

    const { stdout } = await say(world, "resume", "r1");
    const [child] = await world.json(["sessions", "list", "--run", "r1"]);
    expect(stdout).toContain(`paddock diff ${child.id}`);
    expect(await world.json(["sessions", "list"])).toMatchObject([{ id: "r1" }]);
  });
});

describe("cancel", () => {
  const made = { id: "make", run: "touch made", compensate: { run: "mv made undone" } };

  test("compensates here if nobody holds the run, and otherwise waits for its holder", async () => {
    const world = new World();
    writeWorkflow(world, { steps: [made, { ...ASK, needs: ["make"] }] });
    await say(world, "run", "flow", "--id", "idle");
    const idle = await say(world, "cancel", "idle");
    expect([idle.code, idle.stdout]).toEqual([0, expect.stringMatching(/✓ make:compensate.*Cancelled/s)]);
    expect((await runStatusIn(world, "idle")).compensations).toMatchObject({
      done: 1,
      steps: [{ kind: "run" }],
    });
    expect((await say(world, "cancel", "idle")).code).toBe(1);

    const held = world.start(["workflow", "run", "flow", "--id", "held", "--wait"]);
    await eventually(() => expect(held.printed()).toContain("waits for an answer"));
    expect(await world.json(["sessions", "kill", "held"])).toEqual({
      id: "held",
      status: "cancelled",
      stopped: true,
    });
    expect((await held.finished).code).toBe(130);
    for (const id of ["idle", "held"]) expect(await stagedIn(world, id)).toEqual(["added undone"]);
    expect(await approvalsIn(world)).toEqual([]);
  });

  test("ends a key's run, which resume refuses, while a trigger's run can be resumed", async () => {
    const world = new World();
    writeWorkflow(world, {
      on: { schedule: { cron: "0 0 1 1 *" } },
      steps: [made, { ...ASK, needs: ["make"] }],
    });
    await trustIn(world);
    const server = await Served.start(world);
    const { id } = await server.ok("POST", "/api/runs", { workflow: "flow" });
    await eventually(async () => expect((await runStatusIn(world, id)).status).toBe("waiting"));
    await server.stop();
    expect(await say(world, "resume", id)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("the API"),
    });
    expect(await world.json(["workflow", "cancel", id])).toMatchObject({
      status: "cancelled",
      compensations: { done: 1 },
    });

    const { run_id } = await world.json(["triggers", "fire", "flow"]);
    expect((await say(world, "resume", run_id, "--no-sandbox")).code).toBe(3);
    expect((await workflow(world, ["resume", run_id])).result.status).toBe("waiting");
  });
});

test("validate gives every problem with its place, and runs nothing", async () => {
  const world = new World({ "strict.yaml": "tools: { deny: [shell] }" });
  writeWorkflow(world, "steps:\n  - id: a\n    run: touch ran\n  - id: b\n    run: touch too\n");
  writeWorkflow(world, "steps:\n  - id: a\n    needs: [z]\n    set: 1\n", "bad");
  expect(await say(world, "validate", "flow")).toMatchObject({
    code: 0,
    stdout: "✓ flow is valid, with 2 steps.\n",
  });
  expect(await say(world, "validate", "bad")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("bad.yaml:3"),
  });
  const refused = await say(world, "validate", "flow", "--policy", "strict.yaml", "--json");
  const { ok, problems } = JSON.parse(refused.stdout);
  expect([refused.code, ok, problems.map(({ place }) => place.split(":")[1])]).toEqual([
    3,
    false,
    ["2", "4"],
  ]);
  expect([await world.json(["workflow", "list"]), world.has("ran")]).toEqual([[], false]);
});
