import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { addSignal } from "../../src/workflows/embedded/signals.ts";
import { effectsServer } from "../support/effects.ts";
import { approvalsIn, eventsIn, runStatusIn, signalIn } from "../support/in-process.ts";
import { eventually, markedSleep } from "../support/processes.ts";
import { hangs } from "../support/scripted-model.ts";
import { storedBytes, withStore } from "../support/vault.ts";
import { cel, runWorkflow, workflow, writeWorkflow } from "../support/workflows.ts";
import { FAKE_KEY, parseLines, World } from "../support/world.ts";

const FAILS = { run: "exit 3" };
const statuses = ({ steps }) =>
  Object.fromEntries(Object.entries(steps).map(([step, { status }]) => [step, status]));
const hasPrinted = (started, text) => eventually(() => expect(started.printed()).toContain(text));

describe("retry", () => {
  test("backs off, and ends at the first success or the last attempt", async () => {
    const world = new World();
    const effects = await effectsServer(world, (name, times) => (name === "never" || times < 4 ? 503 : 200));
    const retry = { attempts: 5, delay: "20ms", backoff: 3, max_delay: "100ms" };
    const run = await runWorkflow(world, {
      steps: [
        { id: "flaky", ...effects.does("flaky", { retry }) },
        { id: "never", needs: ["flaky"], ...effects.does("never", { retry: { attempts: 2, delay: "1ms" } }) },
      ],
    });
    expect([run.code, effects.times("flaky"), effects.times("never")]).toEqual([1, 4, 2]);
    const timers = run.ofType("timer_set").filter(({ step }) => step === "flaky");
    const starts = run.ofType("step_started").slice(1);
    for (const [index, ms] of [20, 60, 100].entries()) {
      const { at, until } = timers[index];
      expect(Date.parse(until) - Date.parse(at)).toBeLessThanOrEqual(ms);
      const failedAt = run.ofType("step_finished")[index].at;
      expect(Date.parse(starts[index].at) - Date.parse(failedAt)).toBeGreaterThanOrEqual(ms);
    }
    expect(run.result.error.message).toMatch(/^Step never \(.*flow.yaml:\d+\) failed/);
  });

  test("of a sub-workflow, and of a run, repeats no finished step", async () => {
    const world = new World();
    const effects = await effectsServer(world, (name, times) => (name === "second" && times < 3 ? 503 : 200));
    const steps = [
      { id: "first", ...effects.does("first") },
      { id: "second", needs: ["first"], ...effects.does("second") },
    ];
    writeWorkflow(world, { steps, outputs: { said: cel("steps.first.output.stdout") } }, "inner");
    const sub = { id: "sub", workflow: { name: "inner" }, retry: { attempts: 2, delay: "1ms" } };
    const { result } = await runWorkflow(world, { steps: [sub], outputs: { all: cel("steps.sub.output") } });
    expect(result).toMatchObject({ status: "failed", outputs: { all: { said: "did first" } } });
    expect(await workflow(world, ["resume", result.id])).toMatchObject({
      code: 1,
      events: [{ type: "result", status: "failed" }],
    });
    expect(effects.names()).toEqual(["first", "second", "second"]);
    expect((await workflow(world, ["resume", result.id, "--retry"])).code).toBe(0);
    expect(effects.names()).toEqual(["first", "second", "second", "second"]);
  });
});

describe("timeout", () => {
  test("ends a step's processes, and a fan-out's", async () => {
    const [one, many] = [markedSleep(), markedSleep()];
    const run = await runWorkflow(new World(), {
      steps: [
        { id: "one", run: `echo so far; ${one.command}`, timeout: 1, on_error: "continue" },
        { id: "many", needs: ["one"], for_each: [1, 2], timeout: "500ms", do: { run: many.command } },
      ],
    });
    expect(run.steps.one.error.message).toBe("It timed out after 1 s.");
    expect(run.steps.one.output).toEqual({ stdout: "so far\n", stderr: "", exit_code: 124 });
    expect(run.result.error.message).toMatch(/^Step many .* timed out after 0.5 s/);
    await Promise.all([one.ended(), many.ended()]);
  });

  test("fails a wait and a question, and a very long one does not fire at once", async () => {
    const world = new World();
    const limited = { timeout: "100ms", on_error: "continue" };
    const run = await runWorkflow(world, {
      steps: [
        { id: "timer", wait: { for: "1d" }, ...limited },
        { id: "date", wait: { until: "2999-01-01T00:00:00Z" }, ...limited },
        { id: "signal", wait: { signal: "go" }, ...limited },
        { id: "person", human: { message: "Well?" }, ...limited },
        { id: "past", wait: { until: "2001-01-01T00:00:00Z" }, timeout: "1d" },
        { id: "long", run: "sleep 0.1", timeout: "300d" },
      ],
    });
    const failed = { timer: "failed", date: "failed", signal: "failed", person: "failed" };
    expect(statuses(run)).toEqual({ ...failed, past: "completed", long: "completed" });
    expect([run.code, await approvalsIn(world)]).toEqual([0, []]);
  });
});

describe("a failure", () => {
  test("lets effects finish, withdraws waits, starts nothing, and compensates in reverse", async () => {
    const world = new World();
    let release = () => {};
    const released = new Promise((resolve) => {
      release = () => resolve(200);
    });
    const effects = await effectsServer(world, (name) => ({ slow: released, "undo-b": 500 })[name]);
    const undoable = (name) => ({ set: name, compensate: effects.does(`undo-${cel("output")}`) });
    writeWorkflow(world, { steps: [{ id: "c", ...undoable("c") }] }, "inner");
    const file = writeWorkflow(world, {
      steps: [
        { id: "a", ...undoable("a") },
        { id: "skipped", if: false, ...undoable("skipped") },
        { id: "items", needs: ["a"], for_each: ["b", "bb"], max_concurrent: 1, do: undoable(cel("item")) },
        { id: "sub", needs: ["items"], workflow: { name: "inner" } },
        { id: "slow", needs: ["sub"], ...effects.does("slow", { compensate: effects.does("undo-slow") }) },
        { id: "pause", wait: { signal: "go" } },
        { id: "bad", needs: ["pause"], set: cel("steps.pause.output.missing") },
        { id: "person", human: { message: "Well?" } },
        { id: "later", needs: ["slow"], ...effects.does("later") },
      ],
      outputs: { a: cel("steps.a.output"), later: cel("steps.later.output") },
    });
    const started = world.start(["workflow", "run", file, "--id", "r1", "--json"]);
    await eventually(() => expect(effects.names()).toEqual(["slow"]));
    await signalIn(world, "r1", "go", { present: 7 });
    await hasPrinted(started, "approval_withdrawn");
    release();

    const { code, stdout } = await started.finished;
    const { outputs, error } = parseLines(stdout).at(-1);
    expect([code, outputs]).toEqual([1, { a: "a" }]);
    expect(effects.names()).toEqual(["slow", "undo-slow", "undo-c", "undo-bb", "undo-b", "undo-a"]);
    expect(error.message).toMatch(/^Step bad .*steps.pause.output.missing.*present/s);
    expect(error.message).toContain("1 of 5 compensations did not complete. Step items[0]:compensate");
    expect(await approvalsIn(world)).toEqual([]);
    const retried = await workflow(world, ["resume", "r1", "--retry"]);
    expect([retried.code, retried.stderr]).toEqual([2, expect.stringContaining("compensated")]);
    expect((await workflow(world, ["resume", "r1"])).result).toMatchObject({ outputs, error });
  });

  const divides = { for_each: [1, 0, 4, 5], max_concurrent: 1, do: { set: cel("20 / item") } };

  test("of an item stops the fan-out", async () => {
    const outputs = { all: cel("steps.items.output") };
    const { code, result } = await runWorkflow(new World(), {
      steps: [{ id: "items", ...divides }],
      outputs,
    });
    expect([code, result.outputs.all]).toEqual([1, [20, null, null, null]]);
  });

  test("that is passed over keeps its output or is listed by its fan-out, and a skipped step counts as done", async () => {
    const inner = { for_each: cel("item"), do: { set: cel("2 / item") } };
    const { code, result } = await runWorkflow(new World(), {
      steps: [
        { id: "test", ...FAILS, on_error: "continue" },
        { id: "ship", needs: ["test"], if: cel("steps.test.status == 'completed'"), ...FAILS },
        { id: "tell", needs: ["ship"], set: cel("[steps.test.output.exit_code, steps.ship.status]") },
        { id: "items", ...divides, on_error: "continue" },
        { id: "nested", for_each: [[1], [1, 0, 2], []], on_error: "continue", do: inner },
      ],
      outputs: {
        told: cel("steps.tell.output"),
        items: cel("steps.items.output"),
        bad_items: cel("steps.items.errors.map(e, e.index)"),
        nested: cel("steps.nested.output"),
        nested_errors: cel("steps.nested.errors"),
      },
    });
    expect([code, result.status]).toEqual([0, "completed"]);
    expect(result.outputs).toEqual({
      told: [3, "skipped"],
      items: [20, null, 5, 4],
      bad_items: [1],
      nested: [[2], [2, null, 1], []],
      nested_errors: [{ index: 1, message: expect.stringContaining("Step nested[1][1]") }],
    });
  });
});

describe("waits", () => {
  test("a timer outlives its process, and keeps its deadline", async () => {
    const world = new World();
    const long = await runWorkflow(world, { steps: [{ id: "nap", wait: { for: "300d" } }] });
    expect([long.code, long.result.wake_at]).toEqual([5, long.ofType("step_waiting")[0].until]);
    expect((await workflow(world, ["resume", long.result.id])).result.wake_at).toBe(long.result.wake_at);

    const file = writeWorkflow(world, { steps: [{ id: "nap", wait: { for: "2s" } }] });
    const started = world.start(["workflow", "run", file, "--id", "r1", "--json"]);
    const stored = async (wanted) => (await eventsIn(world, "r1")).find(({ type }) => type === wanted);
    await hasPrinted(started, "step_waiting");
    await eventually(async () => expect(await stored("step_waiting")).toBeDefined());
    started.child.kill("SIGKILL");
    const { until } = parseLines((await started.finished).stdout).find(({ type }) => type === "step_waiting");
    const resumed = await workflow(world, ["resume", "r1"]);
    expect([resumed.code, resumed.ofType("step_waiting")]).toEqual([0, []]);
    expect((await stored("step_finished")).at >= until).toBe(true);
  });

  test("signals are kept until they are wanted, and each is taken once, in order", async () => {
    const world = new World();
    const wanted = (id, needs) => ({ id, needs, wait: { signal: "go" } });
    const steps = [
      { id: "gate", wait: { signal: "open" } },
      wanted("a", ["gate"]),
      wanted("b", ["a"]),
      wanted("c", ["b"]),
    ];
    const outputs = { got: cel("[steps.a.output, steps.b.output, steps.c.output]") };
    const { id } = (await runWorkflow(world, { steps, outputs })).result;
    for (const signal of [["go", 1], ["go", 2], ["open"]]) await signalIn(world, id, ...signal);
    expect((await workflow(world, ["resume", id])).code).toBe(5);
    const send = (...args) => world.paddock(["workflow", "signal", id, ...args]);
    await send("go", "3");
    expect((await workflow(world, ["resume", id])).result.outputs).toEqual({ got: [1, 2, 3] });
    expect((await send("go")).stderr).toContain("has ended");
  });

  test("a signal that comes after the deadline does not count, though no process saw that pass", async () => {
    const world = new World();
    const file = writeWorkflow(world, { steps: [{ id: "a", wait: { signal: "go" }, timeout: "2s" }] });
    const started = world.start(["workflow", "run", file, "--id", "r1", "--json"]);
    await hasPrinted(started, "step_waiting");
    started.child.kill("SIGINT");
    const { until } = parseLines((await started.finished).stdout).find(({ type }) => type === "step_waiting");
    await sleep(Date.parse(until) - Date.now() + 10);
    await signalIn(world, "r1", "go");
    expect((await workflow(world, ["resume", "r1"])).result.error.message).toContain("timed out");
  });
});

describe("stopping", () => {
  test("a cancellation ends what runs, and compensates, whether or not a process holds the run", async () => {
    const world = new World();
    const effects = await effectsServer(world, (name) => (name.startsWith("stuck") ? hangs() : 200));
    const file = writeWorkflow(world, {
      steps: [
        { id: "a", set: 1, compensate: effects.does(`undo-${cel("run.id")}`) },
        { id: "b", needs: ["a"], ...effects.does(`stuck-${cel("run.id")}`, { idempotent: true }) },
      ],
    });
    for (const id of ["held", "killed", "kept"]) {
      const started = world.start(["workflow", "run", file, "--id", id]);
      await eventually(() => expect(effects.times(`stuck-${id}`)).toBe(1));
      if (id === "killed") await Promise.all([started.child.kill("SIGKILL"), started.finished]);
      await world.paddock(["workflow", "cancel", id, ...(id === "kept" ? ["--no-compensate"] : [])]);
      expect((await started.finished).code).toBe(id === "killed" ? null : 130);
      expect((await runStatusIn(world, id)).status).toBe("cancelled");
    }
    for (const id of ["killed", "kept"]) {
      expect((await workflow(world, ["resume", id])).result.status).toBe("cancelled");
    }
    expect(effects.names()).toEqual(["stuck-held", "undo-held", "stuck-killed", "undo-killed", "stuck-kept"]);
  });

  test("Ctrl-C pauses a run, and compensates nothing", async () => {
    const world = new World();
    const effects = await effectsServer(world, (_name, times) => (times === 1 ? hangs() : 200));
    const steps = [
      { id: "a", set: 1, compensate: effects.does("undo") },
      { id: "b", needs: ["a"], ...effects.does("b", { idempotent: true }) },
    ];
    const started = world.start(["workflow", "run", writeWorkflow(world, { steps }), "--id", "r1"]);
    await eventually(() => expect(effects.times("b")).toBe(1));
    started.child.kill("SIGINT");
    expect((await started.finished).code).toBe(130);
    expect([(await workflow(world, ["resume", "r1"])).code, effects.names()]).toEqual([0, ["b", "b"]]);
  });
});

describe("limits", () => {
  test("a list over max_items starts no item", async () => {
    const items = { for_each: cel("range(1001)"), do: { set: 1 } };
    const { code, steps, result } = await runWorkflow(new World(), {
      steps: [
        { id: "raised", ...items, max_items: 1001 },
        { id: "over", needs: ["raised"], ...items },
      ],
    });
    expect([code, steps.raised.status]).toEqual([4, "completed"]);
    expect(Object.keys(steps).filter((step) => step.startsWith("over"))).toEqual(["over"]);
    expect(result.error.message).toContain("1001 items, and max_items is 1000");
  });

  test("nested fan-outs cannot open without bound", async () => {
    const wide = (body) => ({ for_each: cel("range(1000)"), max_concurrent: 1000, do: body });
    const world = new World();
    const file = writeWorkflow(world, { steps: [{ id: "a", ...wide(wide(wide({ set: 1 }))) }] });
    const { code, stderr } = await world.paddock(["workflow", "run", file]);
    expect([code, stderr]).toEqual([4, expect.stringContaining("20000 steps and items under way")]);
  });

  test("signals cannot pile up without bound", async () => {
    const world = new World();
    const { id } = (await runWorkflow(world, { steps: [{ id: "a", wait: { signal: "go" } }] })).result;
    await withStore(world, async ({ store }) => {
      const send = (length) => addSignal(store, id, "other", "x".repeat(length));
      await expect(send(2 ** 20)).rejects.toThrow("over 1 MiB");
      for (let sent = 0; sent < 33; sent++) await send(1_000_000);
      await expect(send(1_000_000)).rejects.toThrow("32 MiB in all");
      expect(await send(1)).toBe(34);
    });
  });

  test("outputs cannot grow without bound", async () => {
    const world = new World({ "inputs.json": JSON.stringify({ text: "x".repeat(900_000) }) });
    const steps = [{ id: "a", for_each: cel("range(1000)"), do: { set: cel("inputs.text") } }];
    const file = writeWorkflow(world, { inputs: { text: { type: "string" } }, steps });
    const { code, stderr } = await world.paddock(["workflow", "run", file, "--input", "@inputs.json"]);
    expect([code, stderr]).toEqual([4, expect.stringContaining("have reached 128 MiB")]);
  });
});

test("a known secret is masked in inputs, outputs and signals, under any key", async () => {
  const world = new World();
  await world.useModel([]);
  const [start, end] = [FAKE_KEY.slice(0, 5), FAKE_KEY.slice(5)];
  const definition = {
    inputs: { parts: { type: "array" }, whole: { type: "string" } },
    steps: [
      { id: "a", set: { type: cel("inputs.parts.join('')"), status: cel("inputs.whole") } },
      { id: "b", wait: { signal: "go" } },
    ],
    outputs: { kind: cel("inputs.parts.join('')"), a: cel("steps.a.output"), b: cel("steps.b.output") },
  };
  const inputs = JSON.stringify({ parts: [start, end], whole: FAKE_KEY });
  const first = await runWorkflow(world, definition, ["--input", inputs]);
  await world.paddock(["workflow", "signal", first.result.id, "go", JSON.stringify({ step: FAKE_KEY })]);
  const last = await workflow(world, ["resume", first.result.id]);
  expect(Object.keys(last.result.outputs)).toEqual(["kind", "a", "b"]);
  const kept = storedBytes(world);
  expect(kept).toContain(end);
  expect(first.stdout + last.stdout + kept).not.toContain(FAKE_KEY);
});
