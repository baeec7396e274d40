import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CART_FIX, useExample } from "../support/examples.ts";
import { answerIn, runStatusIn, stagedIn } from "../support/in-process.ts";
import { call, calls, hangs, says } from "../support/scripted-model.ts";
import { reaches, statusOf } from "../support/served-runs.ts";
import { eventually, Served } from "../support/server.ts";
import { byGitHub, deliver, HOOK, trust } from "../support/triggers.ts";
import { storeSecrets } from "../support/vault.ts";
import { answering, promptOf, range } from "../support/workflow-models.ts";
import { workflow } from "../support/workflows.ts";
import { REPOSITORY, World } from "../support/world.ts";

const ISSUES = range(40).map((number) => ({ title: `It's broken; $(touch x) ${number}` }));
const LABELS = range(40).map((number) => `label-${number}`);
const numberIn = (prompt) => Number(prompt.split(" ").at(-1));

/** The model answers the first twenty issues, and none of the rest until `recover` is called. */
async function triageWorld() {
  const world = useExample(new World(), "triage");
  let isStuck = true;
  const before = (request) => isStuck && numberIn(promptOf(request)) >= 20 && hangs();
  const billing = answering({ before, reply: (prompt) => `label-${numberIn(prompt)}` });
  const model = await world.useModel(billing.script, { max_output_tokens: 1000 });
  const recover = () => {
    isStuck = false;
  };
  async function expectFinished(id, { outputs, usage }) {
    expect(outputs).toEqual({ labels: LABELS });
    const asked = model.requests.map((request) => numberIn(promptOf(request)));
    expect(asked.toSorted((a, b) => a - b)).toEqual(
      range(40).flatMap((n) => (n >= 20 && n < 28 ? [n, n] : n)),
    );
    // The eight calls that were cut off are charged in full.
    expect(usage).toMatchObject({ estimated: true });
    expect(usage.cost_usd).toBeGreaterThan(billing.billed() + 0.08);
    expect(usage.cost_usd).toBeLessThan(2);
    expect([await stagedIn(world, id), world.has("labels.jsonl")]).toEqual([["added labels.jsonl"], false]);
    expect((await world.paddock(["apply", id, "--all"])).code).toBe(0);
    expect(JSON.parse(world.read("labels.jsonl"))).toEqual(LABELS);
    expect((await world.paddock(["audit", "verify"])).code).toBe(0);
  }
  return { world, recover, expectFinished, halfway: () => eventually(() => model.requests.length, 28) };
}

test("triage runs from the command line, is killed, resumes, waits for a person, and keeps its ceiling", async () => {
  const { world, halfway, recover, expectFinished } = await triageWorld();
  expect((await world.paddock(["workflow", "validate", "triage"])).code).toBe(0);
  const args = ["workflow", "run", "triage", "--id", "t1", "--input", "-"];
  const started = world.start(args, { stdin: JSON.stringify({ issues: ISSUES }) });
  await halfway();
  started.child.kill("SIGKILL");
  await started.finished;
  recover();
  expect((await runStatusIn(world, "t1")).status).toBe("interrupted");

  const { code, result } = await workflow(world, ["resume", "t1"]);
  expect([code, result.approvals]).toMatchObject([5, [{ input: { message: "Post 40 labels?" } }]]);
  const { stdout } = await world.paddock(["approvals", "approve", result.approvals[0].id]);
  expect(stdout).toContain("paddock workflow resume t1");
  await expectFinished("t1", (await workflow(world, ["resume", "t1"])).result);
});

test("triage runs from a webhook, its server is killed, and the next one finishes it", async () => {
  const { world, halfway, recover, expectFinished } = await triageWorld();
  await storeSecrets(world, { TRIAGE_HOOK: HOOK });
  await trust(world);
  const delivery = await byGitHub("d1", JSON.stringify({ issues: ISSUES }));
  const first = await Served.start(world);
  const run = { id: (await deliver(first, "default/triage", delivery)).body.run_id };
  await halfway();
  await first.stop("SIGKILL");
  recover();

  const second = await Served.start(world);
  expect((await deliver(second, "default/triage", delivery)).body).toMatchObject({ run_id: run.id });
  await reaches(second, run, "waiting");
  await answerIn(world, (await statusOf(second, run)).approvals[0].id);
  await reaches(second, run, "completed");
  await expectFinished(run.id, await statusOf(second, run));
});

test("nightly stages a fix when the tests fail, and calls no model when they pass", async () => {
  const world = useExample(new World(), "nightly");
  const model = await world.useModel([
    calls(call("edit_file", { path: "src/cart.js", ...CART_FIX })),
    says("Fixed."),
  ]);
  await trust(world);
  const server = await Served.start(world);
  const [listed] = (await server.ok("GET", "/api/triggers")).data;
  const inBerlin = new Date(listed.next_tick).toLocaleTimeString("de", { timeZone: "Europe/Berlin" });
  // On the night that the clocks skip it, it fires just after the gap.
  expect(["02:30:00", "03:00:00"]).toContain(inBerlin);

  const night = async () => {
    const run = { id: (await world.json(["triggers", "fire", "nightly"])).run_id };
    await reaches(server, run, "completed");
    return statusOf(server, run);
  };
  const first = await night();
  expect(first.outputs).toEqual({ passed: false, fix: "Fixed." });
  expect(await stagedIn(world, first.id)).toEqual(["modified src/cart.js"]);
  await world.paddock(["apply", first.id, "--all"]);
  expect([(await night()).outputs, model.requests.length]).toEqual([{ passed: true, fix: null }, 2]);
});

test("the manual's first workflow is valid", async () => {
  const [, text] = /```yaml\n(.*?)```/s.exec(readFileSync(join(REPOSITORY, "docs/workflows.md"), "utf8"));
  const world = new World({ "triage.yaml": text });
  await world.useModel([]);
  expect((await world.paddock(["workflow", "validate", "triage.yaml"])).code).toBe(0);
});
