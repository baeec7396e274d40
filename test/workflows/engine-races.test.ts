// Where two of a crash, a failure, a retry and a cancellation meet.
import { describe, expect, test } from "vitest";
import { effectsServer } from "../support/effects.ts";
import { answerIn, approvalsIn, eventsIn, signalIn } from "../support/in-process.ts";
import { eventually } from "../support/processes.ts";
import { hangs, runs } from "../support/scripted-model.ts";
import { withStore } from "../support/vault.ts";
import { cel, runWorkflow, workflow, writeWorkflow } from "../support/workflows.ts";
import { World } from "../support/world.ts";

const FAILS = { set: cel("1 / size([])") };
const hasPrinted = (started, text) => eventually(() => expect(started.printed()).toContain(text));

async function killedInPost(world, effects, steps) {
  const started = world.start(["workflow", "run", writeWorkflow(world, { steps }), "--id", "r1"]);
  await eventually(() => expect(effects.times("post")).toBe(1));
  started.child.kill("SIGKILL");
  await started.finished;
}

/** Leaves the store as a crash just before that event would. */
function cutAt(world, { session_id: id, seq }) {
  return withStore(world, async ({ store }) => {
    await store.deleteFrom("events").where("session_id", "=", id).where("seq", ">=", seq).execute();
    await store.updateTable("sessions").set({ status: "running" }).where("id", "=", id).execute();
    await store.updateTable("runs").set({ progress: null }).where("id", "=", id).execute();
  });
}

describe("a retry", () => {
  test("of a sub-workflow repeats no step that a crash caught, until a person says so", async () => {
    const world = new World();
    const firstly = (name) => (name === "post" ? hangs() : 503);
    const effects = await effectsServer(world, (name, times) => (times === 1 ? firstly(name) : 200));
    const steps = [
      { id: "post", ...effects.does("post") },
      { id: "pause", wait: { signal: "go" } },
      { id: "flaky", needs: ["pause"], ...effects.does("flaky") },
    ];
    writeWorkflow(world, { steps }, "inner");
    const sub = { id: "sub", workflow: { name: "inner" }, retry: { attempts: 2, delay: "1ms" } };
    await killedInPost(world, effects, [sub]);

    // Its neighbour's failure withdraws the first question.
    await signalIn(world, "r1", "go");
    const { result } = await workflow(world, ["resume", "r1"]);
    expect([effects.times("flaky"), effects.times("post")]).toEqual([2, 1]);
    expect(result.approvals).toMatchObject([{ kind: "repeat", call_id: "sub/post#2" }]);
  });

  test("of a run asks again about a step that a crash caught, and then repeats it once", async () => {
    const world = new World();
    const effects = await effectsServer(world, (_name, times) => (times === 1 ? hangs() : 200));
    await killedInPost(world, effects, [{ id: "post", ...effects.does("post") }]);
    await world.paddock(["workflow", "cancel", "r1"]);
    const { result } = await workflow(world, ["resume", "r1", "--retry"]);
    expect([result.approvals, effects.times("post")]).toMatchObject([[{ kind: "repeat" }], 1]);
    await answerIn(world, result.approvals[0].id);
    expect([(await workflow(world, ["resume", "r1"])).code, effects.times("post")]).toEqual([0, 2]);
  });

  test("of a run takes up a step whose own retries were cut short, under on_error: continue too", async () => {
    const world = new World();
    const effects = await effectsServer(world, (_name, times) => (times === 1 ? 503 : 200));
    const flaky = effects.does("flaky", { retry: { attempts: 2, delay: "1h" }, on_error: "continue" });
    const definition = { steps: [{ id: "flaky", ...flaky }], outputs: { was: cel("steps.flaky.status") } };
    const { id } = (await runWorkflow(world, definition)).result;
    await world.paddock(["workflow", "cancel", id]);
    expect((await workflow(world, ["resume", id, "--retry"])).result.outputs).toEqual({ was: "completed" });
  });
});

describe("a run that has ended asks nothing", () => {
  test("of an agent that was under way at a failure, and then needs leave", async () => {
    const world = new World({}, { policy: { tools: { ask: ["shell(touch*)"] } } });
    const reply = async () => {
      await signalIn(world, "r1", "go");
      await hasPrinted(started, "divides by zero");
      return runs("touch asked");
    };
    await world.useModel([reply]);
    const steps = [
      { id: "fix", agent: { name: "default", prompt: "Fix it." } },
      { id: "pause", wait: { signal: "go" } },
      { id: "bad", needs: ["pause"], ...FAILS },
    ];
    const started = world.start(["workflow", "run", writeWorkflow(world, { steps }), "--id", "r1", "--json"]);
    const { code, stdout } = await started.finished;
    expect(stdout).toContain("approval_requested");
    expect([code, await approvalsIn(world)]).toEqual([1, []]);
  });

  test("that a crash had stored and not yet logged", async () => {
    const world = new World();
    const run = await runWorkflow(world, { steps: [{ id: "check", human: { message: "Well?" } }] });
    await cutAt(world, run.ofType("approval_requested")[0]);
    expect(await approvalsIn(world)).toHaveLength(1);
    await world.paddock(["workflow", "cancel", run.result.id]);
    expect(await approvalsIn(world)).toEqual([]);
  });
});

describe("compensation", () => {
  test("of a part that failed outlasts any number of cancellations, but for one with --no-compensate", async () => {
    const world = new World();
    const steps = [
      { id: "a", set: 1, compensate: { set: "undone" } },
      { id: "b", needs: ["a"], set: 2, compensate: { wait: { signal: "go" } } },
      { id: "c", needs: ["b"], ...FAILS },
    ];
    writeWorkflow(world, { steps }, "inner");
    const definition = { steps: [{ id: "sub", workflow: { name: "inner" }, on_error: "continue" }] };
    for (const isForced of [false, true]) {
      const { id } = (await runWorkflow(world, definition)).result;
      await world.paddock(["workflow", "cancel", id]);
      expect((await world.paddock(["workflow", "cancel", id])).code).toBe(5);
      if (isForced) await world.paddock(["workflow", "cancel", id, "--no-compensate"]);
      else await signalIn(world, id, "go");
      expect((await workflow(world, ["resume", id])).result.status).toBe("cancelled");
      const events = await eventsIn(world, id);
      expect(events.some(({ output }) => output === "undone")).toBe(!isForced);
    }
  });

  test("cannot open nested fan-outs without bound", async () => {
    const wide = (size, body) => ({ for_each: cel(`range(${size})`), max_concurrent: 1000, do: body });
    const world = new World();
    const steps = [
      { id: "a", set: 1, compensate: wide(21, wide(1000, { set: 1 })) },
      { id: "b", needs: ["a"], ...FAILS },
    ];
    const { stderr } = await world.paddock(["workflow", "run", writeWorkflow(world, { steps })]);
    expect(stderr).toMatch(/1 of 1 compensations did not complete.*under way at once/);
  });
});

test("a fan-out that passes over failure after failure holds back no step beside it", async () => {
  const endless = { for_each: cel("range(20000)"), max_items: 20_000, max_concurrent: 1, do: FAILS };
  const { steps } = await runWorkflow(new World(), {
    steps: [
      { id: "each", on_error: "continue", ...endless },
      { id: "beside", run: "exit 3" },
    ],
  });
  expect([steps["each[0]"].status, steps.beside.status]).toEqual(["failed", "failed"]);
  expect(steps["each[19999]"]).toBeUndefined();
});

test("a wait until the end of time is not due at once, as the store compares times", async () => {
  const steps = [{ id: "a", wait: { until: "9999-12-31T23:59:59-05:00" } }];
  const { result } = await runWorkflow(new World(), { steps });
  expect(result.wake_at > new Date().toISOString()).toBe(true);
});
