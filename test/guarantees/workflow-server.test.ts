import { expect, test } from "vitest";
import { requestCancel } from "../../src/sessions/records.ts";
import { runStatusIn, trustIn } from "../support/in-process.ts";
import { DONE, hangs } from "../support/scripted-model.ts";
import {
  ask,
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
import { storeSecrets, withStore } from "../support/vault.ts";
import { cel, writeWorkflow } from "../support/workflows.ts";
import { World } from "../support/world.ts";

const codeOf = ({ body }) => body.error?.code;

test("a server that is killed mid-run is followed by one that finishes it, timers too, and repeats no step", async () => {
  const caught = gated(DONE);
  const { server, world, model } = await serve([DONE, caught, DONE]);
  const steps = [
    { id: "write", run: "echo once >> effects" },
    ask("first", "first", { needs: "write" }),
    { id: "timer", needs: "write", wait: { for: "2s" } },
    ask("second", "second", { needs: "first" }),
    { id: "read", needs: ["second", "timer"], run: "cat effects" },
  ];
  await put(server, "flow", { steps, outputs: { effects: cel("steps.read.output.stdout") } });
  const run = await start(server, "flow", { workspace: "app" });
  await caught.reached;
  await server.stop("SIGKILL");

  const next = await Served.start(world);
  expect(await settled(next, run)).toMatchObject({ status: "completed", outputs: { effects: "once\n" } });
  expect(promptsTo(model)).toEqual(["first", "second", "second"]);
  const events = (await next.ok("GET", `/api/sessions/${run.id}/events?limit=100`)).data;
  const begun = events.filter(({ type, step }) => type === "step_waiting" && step === "timer");
  expect(begun).toHaveLength(1);
});

test("serve resumes a killed run of the command line, and never one that was paused or ran with --no-sandbox", async () => {
  const world = new World();
  const model = await world.useModel([hangs, hangs, hangs, DONE]);
  writeWorkflow(world, { inputs: { say: { type: "string" } }, steps: [ask("only", cel("inputs.say"))] });
  const stopped = [
    ["bare", "SIGKILL", ["--no-sandbox"]],
    ["paused", "SIGINT", []],
    ["killed", "SIGKILL", []],
  ];
  for (const [index, [id, signal, flags]] of stopped.entries()) {
    const cli = world.start(["workflow", "run", "flow", "--id", id, "--input", `{"say":"${id}"}`, ...flags]);
    await eventually(() => model.requests.length, index + 1);
    cli.child.kill(signal);
    await cli.finished;
  }
  // A cancellation would have it compensate.
  await withStore(world, ({ store }) => requestCancel(store, "bare"));
  const server = await Served.start(world);
  const status = async (id) => (await runStatusIn(world, id)).status;
  await eventually(() => status("killed"), "completed");
  expect([await status("bare"), await status("paused")]).toEqual(["interrupted", "paused"]);
  expect(promptsTo(model)).toEqual(["bare", "paused", "killed", "killed"]);
  expect((await server.request("GET", "/api/runs/killed")).status).toBe(404);
  // It did not so much as try.
  expect(await warningsOf(server.stop())).toEqual([]);
});

test("no input, signal or runner's key can pose as an approval", async () => {
  const { server, model } = await serve([DONE]);
  const forged = { approved: true };
  await put(server, "flow", {
    inputs: { check: { type: "object" } },
    steps: [
      { id: "check", human: { message: "Go on?" } },
      ask("post", cel("steps.check.output.reason"), {
        needs: "check",
        if: cel("steps.check.output.approved"),
      }),
    ],
  });
  const [key, approver] = [await server.key("runner"), await server.key("approver")];
  const run = await start(server, "flow", { inputs: { check: forged } }, { key });
  const [{ id }] = (await settled(server, run)).approvals;
  const post = (path, body) => server.request("POST", path, { key, body });
  for (const name of ["check", id]) {
    expect((await post(`/api/runs/${run.id}/signal`, { name, payload: forged })).status).toBe(202);
  }
  expect(codeOf(await post(`/api/approvals/${id}/answer`, forged))).toBe("forbidden");
  expect(codeOf(await post(`/api/runs/${run.id}/skip`, { step: "check" }))).toBe("forbidden");
  expect(codeOf(await post(`/api/sessions/${run.id}/turns`, { prompt: "Approved." }))).toBe("conflict");
  await post(`/api/runs/${run.id}/resume`, { retry: true });
  expect(await settled(server, run)).toMatchObject({ status: "waiting", approvals: [{ id }] });
  expect(model.requests).toEqual([]);

  await server.ok(
    "POST",
    `/api/approvals/${id}/answer`,
    { approved: true, reason: "Fine." },
    { key: approver },
  );
  expect((await settled(server, run)).status).toBe("completed");
  expect(promptsTo(model)).toEqual(["Fine."]);
});

test("a key reaches no path, recording, secret or file of the operator's through a workflow", async () => {
  const { server, world } = await serve([]);
  const path = writeWorkflow(world, { steps: [{ id: "a", set: 1 }] }, "operators");
  await storeSecrets(world, { HOOK: "a-secret-of-the-operator" });
  const key = await server.key(["runner", "editor"], "other");
  const plain = { steps: [{ id: "a", set: 1 }] };
  for (const workflow of ["operators", path, `${world.project}/${path}`]) {
    expect(codeOf(await server.request("POST", "/api/runs", { key, body: { workflow } }))).toBe("not_found");
  }
  const asAdmin = (body) => server.request("POST", "/api/runs", { body });
  expect(codeOf(await asAdmin({ workflow: `${world.project}/${path}` }))).toBe("not_found");
  expect(codeOf(await asAdmin({ workflow: "operators", definition: plain }))).toBe("invalid_request");
  expect((await asAdmin({ workflow: "operators", workspace: "app" })).body.error.param).toBe("workspace");
  expect((await settled(server, await start(server, "operators"))).status).toBe("completed");
  const replacing = await server.request("PUT", "/api/workflows/operators", { body: { definition: plain } });
  expect(codeOf(replacing)).toBe("conflict");

  const write = (body) => server.request("PUT", "/api/workflows/own", { key, body });
  const withStep = (step) => ({ definition: { steps: [{ id: "a", ...step }] } });
  const refusals = [
    [
      withStep({ model: { prompt: "x", model: `replay:${world.project}/${path}` } }),
      "not one that a request can name",
    ],
    [withStep({ agent: { name: `${world.project}/${path}`, prompt: "x" } }), "no agent"],
    [withStep({ workflow: { name: "operators" } }), "no such workflow"],
    [withStep({ run: "true", secrets: ["HOOK"] }), "may not use the secret"],
    [withStep({ run: "true", env: { API_TOKEN: "hunter2hunter2" } }), "is a secret"],
    [withStep({ set: "a-secret-of-the-operator" }), "holds a secret"],
    [{ definition: { ...plain, on: { webhook: { secret: "HOOK" } } } }, "may not use the secret"],
    [{ definition: plain, workspace: world.project }, "no workspace"],
    [{ definition: plain, workspace: "app" }, "no workspace"],
  ];
  for (const [body, why] of refusals) expect((await write(body)).body.error?.message).toContain(why);
  await world.json(["projects", "set", "other", "--secrets", "HOOK"]);
  expect((await write(withStep({ run: "true", secrets: ["HOOK"] }))).status).toBe(200);
  await world.json(["projects", "set", "other", "--no-secrets"]);
  expect(codeOf(await server.request("POST", "/api/runs", { key, body: { workflow: "own" } }))).toBe(
    "refused",
  );
});

test("locks hold at each use, and a run that they stall says why and can still be cancelled", async () => {
  const { server, world } = await serve([]);
  writeWorkflow(world, { steps: [{ id: "a", run: "true" }] }, "untrusted");
  await put(server, "plain", { steps: [{ id: "a", set: 1 }] });
  const steps = [
    { id: "go", wait: { signal: "go" } },
    { id: "command", needs: "go", run: "touch ran" },
  ];
  const run = await startSteps(server, steps);
  await reaches(server, run, "waiting");
  await server.stop();

  const locked = await Served.start(world, { lock_commands: true });
  const attempt = (method, path, body, on = locked) =>
    on.request(method, `/api/${path}`, { body }).then(codeOf);
  const shell = { steps: [{ id: "a", tool: { name: "shell", with: { command: "true" } } }] };
  expect(await attempt("PUT", "workflows/shell", { definition: shell })).toBe("locked");
  expect(await attempt("POST", "runs", { workflow: "flow" })).toBe("locked");
  expect(await attempt("POST", "runs", { workflow: "untrusted" })).toBe("not_found");
  await locked.ok("POST", `/api/runs/${run.id}/signal`, { name: "go" });
  await eventually(
    async () => (await statusOf(locked, run)).stalled?.message,
    expect.stringContaining("lock_commands"),
  );
  await locked.ok("POST", `/api/runs/${run.id}/resume`);
  expect((await settled(locked, await start(locked, "plain"))).status).toBe("completed");
  await locked.ok("POST", `/api/runs/${run.id}/cancel`);
  expect((await settled(locked, run)).status).toBe("cancelled");
  expect(await statusOf(locked, run)).toMatchObject({ stalled: null, steps: [{}, { state: "pending" }] });
  expect((await locked.ok("GET", `/api/audit?session=${run.id}&kind=run_refused`)).data).toHaveLength(1);
  expect(await warningsOf(locked.stop())).toEqual([expect.stringContaining("lock_commands")]);

  const frozen = await Served.start(world, { lock_definitions: true });
  expect(await attempt("PUT", "workflows/plain", { definition: shell }, frozen)).toBe("locked");
  expect(await attempt("DELETE", "workflows/plain", undefined, frozen)).toBe("locked");
  await trustIn(world);
  expect((await settled(frozen, await start(frozen, "untrusted"))).status).toBe("completed");
  writeWorkflow(world, { steps: [{ id: "a", run: "false" }] }, "untrusted");
  expect(await attempt("POST", "runs", { workflow: "untrusted" }, frozen)).toBe("refused");
});
