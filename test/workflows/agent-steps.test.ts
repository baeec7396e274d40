import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { answerIn, signalIn, stagedIn } from "../support/in-process.ts";
import { markedSleep } from "../support/processes.ts";
import { call, calls, DONE, runs, says } from "../support/scripted-model.ts";
import { withStore } from "../support/vault.ts";
import { answering } from "../support/workflow-models.ts";
import { cel, each, runWorkflow, workflow, writeWorkflow } from "../support/workflows.ts";
import { World, writeFiles } from "../support/world.ts";

const FIX = { agent: { name: "default", prompt: "Fix it." } };
const SCHEMA = { type: "object", properties: { ok: { type: "boolean" } }, required: ["ok"] };
const childOf = (run) => run.ofType("step_started").find(({ child }) => child).child;

test("an agent works on the run's stage in a session of its own, which the run's trail takes in", async () => {
  const world = new World();
  const model = await world.useModel([
    runs("cat before; echo fixed > after; curl -s http://denied.invalid"),
    says("Fixed."),
  ]);
  const run = await runWorkflow(world, {
    steps: [
      { id: "prepare", run: "echo given > before" },
      { id: "fix", needs: ["prepare"], ...FIX },
      { id: "test", needs: ["fix"], run: "cat after" },
    ],
  });
  const [{ id, usage }, child] = [run.result, childOf(run)];
  expect(model.toolOutputs()[0]).toContain("given");
  expect([run.steps.fix.output, run.steps.test.output.stdout]).toEqual(["Fixed.", "fixed\n"]);
  expect(usage.input_tokens).toBe(200);
  expect(run.ofType("reply").map(({ session_id }) => session_id)).toEqual([child, child]);
  expect(run.ofType("result")).toHaveLength(1);
  expect(await stagedIn(world)).toEqual(["added after", "added before"]);

  const { entries } = await world.json(["audit", "show", "--session", id]);
  const ofChild = entries.filter(({ session }) => session === child);
  expect(ofChild.find(({ kind }) => kind === "model_call").parent).toBe(`${id}/fix#1`);
  expect(ofChild.find(({ kind }) => kind === "connection").parent).toBe(`${id}/fix#1/call_0_0`);
  for (const session of [child, id]) {
    expectProblem(await world.run(["--resume", session, "More."]), 2, "takes no turn of its own");
  }
  expect(model.requests).toHaveLength(2);
});

test("an answer that does not fit its schema gets one corrective turn", async () => {
  const world = new World();
  const model = await world.useModel([
    says('{"ok": 1}'),
    says('{"ok": true}'),
    says("No."),
    says("Still no."),
  ]);
  const typed = { agent: { ...FIX.agent, schema: SCHEMA } };
  const run = await runWorkflow(world, each({ mends: typed, stubborn: { needs: ["mends"], ...typed } }));
  expect(run.steps.mends.output).toEqual({ ok: true });
  expect(model.requests[1].body.messages.slice(-2).map(({ content }) => content)).toEqual([
    '{"ok": 1}',
    expect.stringContaining("boolean"),
  ]);
  expect(run.steps.stubborn).toMatchObject({ status: "failed", output: "Still no." });
  expect(model.requests).toHaveLength(4);
  expect(run.ofType("step_started")).toHaveLength(2);
});

test("an agent that must ask leaves the run waiting, and is carried on with the answer", async () => {
  const world = new World({}, { policy: { tools: { ask: ["shell(touch*)"] } } });
  const model = await world.useModel([runs("touch asked"), DONE]);
  const run = await runWorkflow(world, {
    steps: [
      { id: "fix", ...FIX },
      { id: "other", run: "echo > other" },
    ],
  });
  expect([run.code, await stagedIn(world)]).toEqual([5, ["added other"]]);
  await answerIn(world, run.result.approvals[0].id);
  const resumed = await workflow(world, ["resume", run.result.id]);
  expect(resumed.steps.fix).toMatchObject({ attempt: 1, output: "Done." });
  expect(await stagedIn(world)).toEqual(["added asked", "added other"]);
  expect(model.requests[1].raw.match(/Fix it\./g)).toHaveLength(1);
});

test("after a crash, a repeat carries the conversation on, and a finished agent is not run again", async () => {
  const doomed = markedSleep();
  const world = new World();
  const model = await world.useModel([runs(`touch half; ${doomed.command}`), runs("ls"), says("Whole.")]);
  const path = writeWorkflow(world, {
    steps: [{ id: "fix", ...FIX }],
    outputs: { said: cel("steps.fix.output") },
  });
  const { child, finished } = world.start(["workflow", "run", path, "--id", "job"]);
  await doomed.started();
  child.kill("SIGKILL");
  await Promise.all([finished, doomed.ended()]);
  const [question] = (await workflow(world, ["resume", "job"])).result.approvals;
  expect([question.kind, model.requests.length]).toEqual(["repeat", 1]);
  await answerIn(world, question.id);
  const resumed = await workflow(world, ["resume", "job"]);
  expect(resumed.result.outputs).toEqual({ said: "Whole." });
  expect(model.toolOutputs()).toEqual([expect.anything(), expect.stringContaining("half")]);

  // The store as a crash would leave it between the agent's end and the step's.
  const { seq } = resumed.steps.fix;
  await withStore(world, async ({ store }) => {
    await store.deleteFrom("events").where("session_id", "=", "job").where("seq", ">=", seq).execute();
    await store.updateTable("sessions").set({ status: "running" }).where("id", "=", "job").execute();
  });
  const again = await workflow(world, ["resume", "job"]);
  expect([again.steps.fix.output, model.requests.length]).toEqual(["Whole.", 3]);
});

test("an agent's own limit yields to on_error, and a cap that steps share does not", async () => {
  const world = new World({ ".paddock/agents/brief.yaml": "policy: { limits: { max_steps: 1 } }" });
  const look = calls(call("glob", { pattern: "*" }));
  const dear = { ...look, usage: { prompt_tokens: 99_000, completion_tokens: 10 } };
  const model = await world.useModel([look, dear, dear, DONE]);
  const brief = await runWorkflow(world, each({ fix: { agent: { ...FIX.agent, name: "brief" } } }));
  expect([brief.code, brief.steps.fix.status]).toEqual([0, "limit"]);

  const { steps } = each({ fix: FIX });
  const ceiling = await runWorkflow(world, { limits: { max_tokens: 100_000 }, steps });
  const capped = await runWorkflow(world, { steps }, ["--max-tokens", "100000"]);
  for (const run of [ceiling, capped]) {
    expectProblem(run, 4, "max_tokens of 100000");
    expect(run.ofType("step_finished")).toHaveLength(1);
  }
  expect(model.requests).toHaveLength(3);
  const retried = await workflow(world, ["resume", capped.result.id, "--retry", "--max-tokens", "900000"]);
  expect(retried.steps.fix.output).toBe("Done.");
});

test.each(["read_only", "write"])(
  "what is hidden from one agent (%s) is still there for the next step",
  async (mode) => {
    const agent = JSON.stringify({ mode, policy: { files: { deny: ["built/**", "made"] } } });
    const world = new World(
      { ".gitignore": "built/\n", ".paddock/agents/narrow.yaml": agent },
      { git: true },
    );
    const model = await world.useModel([runs("cat built/a made open"), DONE]);
    const run = await runWorkflow(world, {
      steps: [
        { id: "build", run: "mkdir built; echo unseen-text | tee built/a made; echo public > open" },
        { id: "look", needs: ["build"], agent: { ...FIX.agent, name: "narrow" } },
        { id: "after", needs: ["look"], run: "cat built/a made" },
      ],
    });
    expect(model.toolOutputs()[0]).toContain("public");
    expect(model.everything()).not.toContain("unseen-text");
    expect(run.steps.after.output.stdout).toBe("unseen-text\nunseen-text\n");
    expect(await stagedIn(world)).toEqual(["added made", "added open"]);
  },
);

test.each(["agent", "model"])(
  "behind a slow agent of its own run, a step (%s) waits for a whole reply",
  async (kind) => {
    const world = new World();
    const [clock, later] = [join(world.base, "clock.cjs"), join(world.base, "later")];
    writeFiles(world.base, {
      "clock.cjs": `const { now } = Date;
        Date.now = () => now() + (require("node:fs").existsSync(${JSON.stringify(later)}) ? 60_000 : 0);`,
    });
    world.command.splice(1, 0, "--require", clock);
    const { script, bills } = answering({ replyTokens: 6000 });
    const slow = async (request) => {
      await signalIn(world, "job", "go");
      await expect.poll(run.printed, { timeout: 20_000 }).toContain("Waiting for other calls");
      writeFiles(world.base, { later: "" });
      // Long enough for the waiting call to be judged again.
      await sleep(700);
      return script[0](request);
    };
    await world.useModel([slow, ...script], { max_output_tokens: 32_000 });
    const reader = { ...FIX, workspace: "read_only" };
    const path = writeWorkflow(world, {
      limits: { max_cost_usd: 0.37 },
      steps: [
        { id: "slow", ...reader },
        { id: "go", wait: { signal: "go" } },
        { id: "next", needs: ["go"], ...(kind === "agent" ? reader : { model: { prompt: "Hi." } }) },
      ],
    });
    const run = world.start(["workflow", "run", path, "--id", "job", "--json"]);
    const { code, stderr } = await run.finished;
    expect(code, stderr).toBe(0);
    expect(bills.map(({ completion_tokens }) => completion_tokens)).toEqual([6000, 6000]);
  },
);

test("a run's own files govern it wherever they are, and an agent's path starts at the project's root", async () => {
  const own = ["ci/agent.yaml", "ci/flow.yaml", "ci/part.yaml"];
  const steps = [
    { id: "edit", run: `echo "# changed" | tee -a ${own.join(" ")} plain` },
    { id: "part", needs: ["edit"], workflow: { name: "part" } },
  ];
  const look = { id: "look", workspace: "read_only", agent: { ...FIX.agent, name: "ci/agent.yaml" } };
  const files = {
    "ci/flow.yaml": JSON.stringify({ steps }),
    "ci/part.yaml": JSON.stringify({ steps: [look] }),
    "ci/agent.yaml": "instructions: Be brief.\n",
  };
  const world = new World(files, { git: true });
  const model = await world.useModel([DONE, DONE]);
  for (const cwd of [world.project, world.path("ci")]) {
    const run = await workflow(world, ["run", world.path("ci/flow.yaml"), "--apply"], { cwd });
    expect(run.code, run.stderr).toBe(0);
    expect(await stagedIn(world, run.result.id)).toEqual(own.map((path) => `modified ${path}`));
  }
  expect(world.read("plain")).toBe("# changed\n# changed\n");
  expect(model.requests[1].raw).toContain("Be brief.");
});
