import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runStatusIn, signalIn } from "../support/in-process.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { connectTo } from "../support/sdk.ts";
import {
  ask,
  eventsOf,
  promptsTo,
  put,
  reaches,
  settled,
  start,
  startSteps,
  statusOf,
  warningsOf,
} from "../support/served-runs.ts";
import { eventually, gated, Served, serve } from "../support/server.ts";
import { scrape } from "../support/telemetry.ts";
import { withStore } from "../support/vault.ts";
import { cel, runWorkflow } from "../support/workflows.ts";
import { World } from "../support/world.ts";

const ONE = { steps: [{ id: "a", set: 1 }] };

test("a workflow is stored as JSON or YAML, with revisions that come a few at a time, and its faults name their place", async () => {
  const { server } = await serve([]);
  const write = (body, name = "flow") => server.request("PUT", `/api/workflows/${name}`, { body });
  const faultOf = async (body) => (await write(body)).body.error.message;
  expect(await faultOf({ yaml: "steps:\n  - id: a\n    sett: 1\n" })).toMatch(
    /^workflow flow:3: steps.0.sett .*"set"/,
  );
  expect(
    await faultOf({ yaml: "steps:\n  - id: a\n    set: 1\n  - id: b\n    needs: c\n    set: 1" }),
  ).toMatch(/^workflow flow:5: /);
  expect(await faultOf({ definition: { ...ONE, limits: { max_tokens: 0 } } })).toMatch(
    /^workflow flow: limits.max_tokens/,
  );
  expect(await faultOf({ definition: { ...ONE, name: "other" } })).toContain("calls itself other");
  expect(await faultOf({})).toContain("Exactly one");

  const yaml = "# The first.\nsteps: [{ id: a, set: 1 }]\n";
  expect((await write({ yaml, workspace: "app" })).body).toMatchObject({
    revision: 1,
    yaml,
    definition: ONE,
  });
  expect((await write({ yaml, workspace: "app" })).body.revision).toBe(1);
  expect((await write({ definition: ONE, revision: 0 })).status).toBe(409);
  const parent = { inputs: { n: { type: "integer" } }, steps: [{ id: "call", workflow: { name: "flow" } }] };
  expect((await put(server, "parent", parent)).definition).toEqual(parent);
  expect(
    await faultOf({ definition: { steps: [{ id: "a", workflow: { name: "parent", inputs: { n: 1 } } }] } }),
  ).toContain("cycle");
  expect((await server.ok("GET", "/api/workflows/parent/graph")).mermaid).toContain("workflow flow");
  const validate = (body) => server.ok("POST", "/api/workflows/validate", body);
  expect(await validate({ workflow: "parent" })).toEqual({ valid: true });
  expect(await validate({ yaml })).toEqual({ valid: true });
  expect(await validate({ workflow: "parent", inputs: { n: "1" } })).toMatchObject({
    error: { param: "inputs" },
  });
  expect((await server.ok("GET", `/api/sessions/${(await start(server, "flow")).id}`)).workspace).toBe("app");

  await server.ok("DELETE", "/api/workflows/flow");
  expect((await server.ok("GET", "/api/workflows")).data.map(({ name }) => name)).toEqual(["parent"]);
  expect((await validate({ workflow: "parent" })).valid).toBe(false);
  expect((await server.ok("GET", "/api/workflows/flow/revisions")).data).toMatchObject([
    { definition: null },
    { definition: ONE },
  ]);
  const { data } = await server.ok("GET", "/api/audit?kind=workflow_written,workflow_removed&order=asc");
  expect(data.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
    "workflow_written flow",
    "workflow_written parent",
    "workflow_removed flow",
  ]);

  for (let set = 0; set < 12; set++) await put(server, "often", { steps: [{ id: "a", set }] });
  const page = async (query) => {
    const { data, has_more } = await server.ok("GET", `/api/workflows/often/revisions?${query}`);
    return [data.length, data[0]?.revision, has_more];
  };
  expect(await Promise.all(["limit=100", "after=3", "after=1", "limit=1"].map(page))).toEqual([
    [10, 12, true],
    [2, 2, false],
    [0, undefined, false],
    [1, 12, true],
  ]);
  expect(await connectTo(server.url).workflows.revisions("often").toArray()).toHaveLength(12);
});

test("a run is started once, streamed to one result, reviewed and removed like a session", async () => {
  const working = gated(DONE);
  const policy = { limits: { max_cost_usd: 5 }, tools: { ask: ["shell(touch*)"] } };
  const { server, world } = await serve([working, runs("touch by-agent"), DONE], { policy });
  await put(
    server,
    "flow",
    {
      steps: [
        ask("think"),
        { id: "nap", needs: "think", wait: { for: "1500ms" } },
        { id: "fix", needs: "nap", agent: { name: "default", prompt: "Fix it." } },
        { id: "go", needs: "fix", wait: { signal: "go" } },
      ],
      outputs: { got: cel("steps.go.output") },
    },
    { workspace: "app" },
  );
  const raising = await server.request("POST", "/api/runs", { body: { workflow: "flow", max_cost_usd: 6 } });
  expect(raising.body.error.message).toContain("above the limit");
  const headers = { "idempotency-key": "one" };
  const [run, again] = await Promise.all(
    [1, 2].map(() => start(server, "flow", { max_cost_usd: 4 }, { headers })),
  );
  expect(again.id).toBe(run.id);
  const attempt = async (method, path, body) =>
    (await server.request(method, path, { body })).body?.error?.code;
  await working.reached;
  expect(await attempt("POST", `/api/sessions/${run.id}/apply`)).toBe("busy");
  working.open();

  const first = await eventsOf(server, run);
  expect(first.filter(({ type }) => type === "result")).toEqual([first.at(-1)]);
  const {
    data: [question],
  } = await server.ok("GET", `/api/approvals?session_id=${run.id}`);
  expect(first.at(-1).approvals).toMatchObject([{ id: question.id }]);
  const child = question.session_id;
  for (const id of [run.id, child]) {
    expect((await server.ok("GET", `/api/sessions/${id}`)).status).toBe("waiting");
    expect(await attempt("POST", `/api/sessions/${id}/turns`, { prompt: "Go." })).toBe("conflict");
    expect(await attempt("GET", `/v1/agents/sessions/${id}`)).toBe("conflict");
    expect(await attempt("DELETE", `/api/sessions/${id}`)).toBe("conflict");
  }
  expect(await attempt("POST", `/api/sessions/${child}/cancel`)).toBe("conflict");
  expect((await server.ok("GET", "/api/sessions")).data).toEqual([]);
  await server.ok("POST", `/api/approvals/${question.id}/answer`, { approved: true });
  expect((await settled(server, run)).signals).toEqual(["go"]);

  const rest = eventsOf(server, run, "?until=end", {
    headers: { "last-event-id": String(first.at(-1).seq) },
  });
  const signal = () =>
    server.ok(
      "POST",
      `/api/runs/${run.id}/signal`,
      { name: "go", payload: [1] },
      { headers: { "idempotency-key": "two" } },
    );
  expect([await signal(), await signal()]).toEqual([{ number: 1 }, { number: 1 }]);
  const last = (await rest).at(-1);
  expect([(await rest)[0].seq, last.outputs]).toEqual([first.at(-1).seq + 1, { got: [1] }]);
  expect(await eventsOf(server, run, `?after=${last.seq}`)).toEqual([last]);
  expect((await server.ok("GET", `/api/runs/${run.id}/output?step=fix`)).output).toBe("Done.");
  expect((await server.ok("GET", "/api/runs?status=completed&workflow=flow")).data).toMatchObject([
    { id: run.id },
  ]);
  expect((await server.ok("GET", "/api/runs?status=waiting")).data).toEqual([]);

  await server.ok("POST", `/api/sessions/${run.id}/apply`);
  expect(existsSync(join(world.project, "by-agent"))).toBe(true);
  const { sum } = await scrape(Object.assign(new Served(), { url: server.workerUrl }));
  expect(["runs_total", "runs_running", "model_calls_total"].map((name) => sum(`paddock_${name}`))).toEqual([
    1, 0, 3,
  ]);
  await server.ok("DELETE", `/api/runs/${run.id}`);
  expect(await attempt("GET", `/api/sessions/${child}`)).toBe("not_found");
  expect(readFileSync(join(world.project, "by-agent"), "utf8")).toBe("");
  expect((await server.stop()).stderr.match(/"run (started|ended)"/g)).toHaveLength(2);
});

test("a waiting run has no slot, a project has only so many queued, and a queued one can be cancelled", async () => {
  const holder = gated(DONE);
  const { server, model } = await serve([holder, ...Array(3).fill(DONE)], {
    settings: { max_runs: 1, max_queued_runs: 3 },
  });
  const other = { key: await server.key("admin", "other") };
  await reaches(server, await startSteps(server, [{ id: "a", wait: { for: "1h" } }]), "waiting");
  const saying = { inputs: { say: { type: "string" } }, steps: [ask("a", cel("inputs.say"))] };
  await put(server, "say", saying);
  await put(server, "say", saying, {}, other);
  const say = (text, options) => start(server, "say", { inputs: { say: text } }, options);
  await say("holder");
  await holder.reached;
  const [dropped, ...kept] = [await say("dropped"), await say("second"), await say("third")];
  await expect(say("too many")).rejects.toThrow("queue_full");
  const others = await say("other's", other);
  await server.ok("POST", `/api/sessions/${dropped.id}/cancel`);
  expect((await settled(server, dropped)).status).toBe("cancelled");
  holder.open();
  await Promise.all([...kept.map((run) => settled(server, run)), settled(server, others, other)]);
  expect(promptsTo(model).toSorted()).toEqual(["holder", "other's", "second", "third"]);
});

test("a project whose runs always have work makes way for another, and repeats no step", async () => {
  const { server, model } = await serve(Array(500).fill(DONE), { settings: { max_runs: 2 } });
  const other = { key: await server.key("admin", "other") };
  // Each wait is too short for its run to leave its slot by itself.
  const nap = { id: "nap", for_each: cel("range(1000)"), max_concurrent: 1, do: { wait: { for: "300ms" } } };
  await put(server, "endless", { steps: [ask("a", cel("run.id")), { ...nap, needs: "a" }] });
  const endless = [await start(server, "endless"), await start(server, "endless")];
  await eventually(() => model.requests.length, 2);
  const short = await startSteps(server, [ask("short")], {}, other);
  expect((await settled(server, short, other)).status).toBe("completed");
  for (const run of endless) await reaches(server, run, "running");
  expect(promptsTo(model).toSorted()).toEqual([...endless.map(({ id }) => id), "short"].toSorted());
  expect(await warningsOf(server.stop())).toEqual([]);
});

test("two servers share runs without a clash, and one that shuts down leaves its own to the other", async () => {
  const slow = gated(DONE);
  const { server, world, model } = await serve([...Array(12).fill(DONE), slow, DONE]);
  const second = await Served.start(world);
  await put(server, "timed", {
    steps: [{ id: "nap", wait: { for: "2s" } }, ask("a", cel("run.id"), { needs: "nap" })],
  });
  const started = await Promise.all(
    Array.from({ length: 12 }, (_, n) => start(n % 2 ? server : second, "timed")),
  );
  for (const run of started) expect((await settled(server, run)).status).toBe("completed");
  expect(promptsTo(model).sort()).toEqual(started.map(({ id }) => id).sort());
  expect(await warningsOf(second.stop())).toEqual([]);

  const run = await startSteps(server, [ask("under-way"), ask("later", "later", { needs: "under-way" })]);
  await slow.reached;
  const stopping = server.stop();
  await eventually(async () => (await fetch(`${server.workerUrl}/health/ready`)).status, 503);
  slow.open();
  expect(await warningsOf(stopping)).toEqual([]);
  expect(promptsTo(model).slice(12)).toEqual(["under-way"]);
  expect((await settled(await Served.start(world), run)).status).toBe("completed");
  expect(promptsTo(model).slice(12)).toEqual(["under-way", "later"]);
});

test("a step that a shutdown cut off is skipped by an approver, and a failed run is retried", async () => {
  const { server, world } = await serve([], { settings: { drain_seconds: 0.1 } });
  const steps = [
    { id: "long", run: "sleep 600" },
    { id: "check", needs: "long", run: "test -e mended" },
  ];
  const run = await startSteps(server, steps, { workspace: "app" });
  await eventually(async () => (await statusOf(server, run)).steps[0].state, "running");
  await server.stop();
  const next = await Served.start(world);
  expect((await settled(next, run)).approvals).toMatchObject([{ kind: "repeat" }]);
  await next.ok("POST", `/api/runs/${run.id}/skip`, { step: "long" }, { key: await next.key("approver") });
  expect((await settled(next, run)).status).toBe("failed");
  await expect(next.ok("POST", `/api/runs/${run.id}/resume`)).rejects.toThrow("Set retry");
  world.write({ mended: "" });
  await next.ok("POST", `/api/runs/${run.id}/resume`, { retry: true });
  expect((await settled(next, run)).status).toBe("completed");

  const undone = await startSteps(next, [
    { id: "a", set: 1, compensate: { set: 2 } },
    { id: "b", needs: "a", run: "false" },
  ]);
  const { error } = await settled(next, undone);
  await expect(next.ok("POST", `/api/runs/${undone.id}/resume`, { retry: true })).rejects.toThrow(
    "compensated",
  );
  expect(await statusOf(next, undone)).toMatchObject({ status: "failed", error });
});

test("a stalled run holds up no other, and goes on by itself or is cancelled", async () => {
  const { server, world } = await serve([], { settings: { max_runs: 1 } });
  await put(server, "flow", { steps: [{ id: "go", wait: { signal: "go" } }] });
  const waiting = async (more) => {
    const run = await start(server, "flow", more);
    await settled(server, run);
    return run;
  };
  const [moved, broken, fine] = [await waiting({ workspace: "app" }), await waiting(), await waiting()];
  renameSync(world.project, `${world.project}-moved`);
  // Every shift of it then fails.
  await withStore({ env: world.env, project: world.base }, ({ store }) =>
    store.updateTable("run_starts").set({ inputs: "{" }).where("id", "=", broken.id).execute(),
  );
  for (const { id } of [moved, broken, fine])
    await server.ok("POST", `/api/runs/${id}/signal`, { name: "go" });
  expect((await settled(server, fine)).status).toBe("completed");
  const reasonOf = (run) => async () => (await statusOf(server, run)).stalled?.message;
  await eventually(reasonOf(moved), expect.stringContaining("folder is gone"));
  await eventually(reasonOf(broken), expect.stringContaining("JSON"));
  renameSync(`${world.project}-moved`, world.project);
  expect((await settled(server, moved)).status).toBe("completed");
  await server.ok("POST", `/api/runs/${broken.id}/cancel`);
  expect((await settled(server, broken)).status).toBe("cancelled");
  expect(await warningsOf(server.stop())).toHaveLength(2);
});

test("pruning passes over a run that still waits", async () => {
  const { server, world } = await serve([]);
  const open = await startSteps(server, [{ id: "go", wait: { signal: "go" } }]);
  const ended = await startSteps(server, ONE.steps);
  await Promise.all([open, ended].map((run) => settled(server, run)));
  await server.stop();
  await withStore(world, async ({ store }) => {
    const longAgo = "2020-01-01T00:00:00.000Z";
    await store.updateTable("sessions").set({ updated_at: longAgo }).execute();
    await store.updateTable("events").set({ at: longAgo }).execute();
  });
  const { removed, kept } = await world.json(["prune", "--older-than", "1d"]);
  expect([removed, kept]).toEqual([[ended.id], [{ id: open.id, reason: "open_run" }]]);
});

test("a run of the command line keeps its policy file and agent", async () => {
  const files = { "own.yaml": "{}", ".paddock/agents/local.yaml": "instructions: Kingfisher." };
  const world = new World(files);
  const model = await world.useModel([DONE]);
  const go = { id: "go", wait: { signal: "go" } };
  const steps = [go, { id: "a", needs: "go", agent: { name: "local", prompt: "Go." } }];
  const { id } = (await runWorkflow(world, { steps }, ["--policy", "own.yaml"])).result;
  world.write({ "own.yaml": 'models: { deny: ["fake/*"] }' });
  await signalIn(world, id, "go");
  const server = await Served.start(world);
  const local = () => runStatusIn(world, id);
  await eventually(async () => (await local()).stalled?.message, expect.stringContaining("own.yaml"));
  world.write({ "own.yaml": "{}" });
  await eventually(async () => (await local()).status, "completed");
  expect(model.everything()).toContain("Kingfisher");
  expect(await warningsOf(server.stop())).toHaveLength(1);
});
