import { expect, test } from "vitest";
import { withApp } from "../../src/app/app.ts";
import { readSettings } from "../../src/app/service/read-settings.ts";
import { Service } from "../../src/app/service/service.ts";
import { listSources, triggersOf } from "../../src/app/triggers/catalogue.ts";
import { forgetOldDeliveries } from "../../src/app/triggers/deliveries.ts";
import { Overlap, startFor } from "../../src/app/triggers/start.ts";
import { DAY_MS } from "../../src/base/day.ts";
import { describeHost } from "../../src/base/host.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { MASK } from "../../src/base/secret.ts";
import { tickEvent } from "../../src/workflows/triggers/event.ts";
import { connectTo } from "../support/sdk.ts";
import { eventually, Served } from "../support/server.ts";
import {
  audited,
  byGitHub,
  byStandard,
  deliver,
  onEvent,
  runsIn,
  trust,
  worldWith,
} from "../support/triggers.ts";
import { storeSecrets, withStore } from "../support/vault.ts";
import { cel, workflow, writeWorkflow } from "../support/workflows.ts";

const statuses = async (world, name) => (await runsIn(world, name)).map(({ status }) => status);
const records = (world) =>
  withStore(world, ({ store }) => store.selectFrom("triggers").selectAll().execute());

test("each kind of delivery has its status, and only a run uses up an id", async () => {
  const typed = {
    ...onEvent("webhook", {
      if: "event.body.action == 'opened'",
      inputs: { count: cel("event.body.count") },
    }),
    inputs: { count: { type: "integer" } },
    steps: [{ id: "only", run: "exit 0" }],
  };
  const world = await worldWith({ hook: onEvent("webhook"), typed });
  const server = await Served.start(world, { workspaces: {} });
  const send = async (name, id, body, headers = {}) => {
    const reply = await deliver(server, `default/${name}`, await byGitHub(id, body), headers);
    return `${reply.status} ${reply.body.outcome ?? reply.body.error.code}`;
  };
  expect(await send("typed", "a", "{}", { "x-github-event": "ping" })).toBe("200 ping");
  expect(await send("typed", "a", '{"action": "closed"}')).toBe("200 filtered");
  for (const id of ["", "x".repeat(LIMITS.deliveryIdCharacters + 1)])
    expect(await send("hook", id)).toBe("400 invalid_request");
  for (const body of [
    "{",
    "payload=%",
    "[".repeat(1000),
    "{}",
    "null",
    '{"action": "opened", "count": "3"}',
  ]) {
    expect(await send("typed", "a", body), body).toBe("400 invalid_request");
  }
  expect(await send("typed", "a", " ".repeat(LIMITS.requestBytes + 1))).toBe("413 too_large");
  const good = '{"action": "opened", "count": 3}';
  await server.ok("POST", "/api/triggers/typed/pause");
  expect(await send("typed", "a", good)).toBe("409 conflict");
  await server.ok("POST", "/api/triggers/typed/resume");
  world.setPolicy({ sandbox: { require: "gvisor", memory_mb: 1 } });
  expect(await send("typed", "a", good)).toBe("403 refused");
  world.setPolicy({});
  expect(await runsIn(world)).toEqual([]);
  expect(await send("typed", "a", good)).toBe("202 started");

  const form = new URLSearchParams({ payload: '{"title": "a+b & ü"}' }).toString();
  const headers = {
    "content-type": "application/x-www-form-urlencoded",
    authorization: "Basic eDp5",
    cookie: "a=b",
    "x-api-key": "k",
  };
  expect(await send("hook", "a", form, headers)).toBe("202 started");
  await eventually(() => statuses(world), ["completed", "completed"]);
  const [first, { event }] = await runsIn(world);
  expect(first).toMatchObject({ count: 3, trigger: "webhook", project: world.project });
  expect(event).toMatchObject({
    type: "webhook",
    id: "a",
    body: { title: "a+b & ü" },
    headers: { "x-github-event": "issues" },
  });
  expect(Object.keys(event.headers).join()).not.toMatch(/signature|authorization|cookie|key/);

  const afterDays = async (days) => {
    await withStore(world, async ({ store }) => {
      const created_at = new Date(Date.now() - days * DAY_MS).toISOString();
      await store.updateTable("deliveries").set({ created_at }).execute();
      await forgetOldDeliveries(store);
    });
    return send("typed", "a", good);
  };
  expect(await afterDays(LIMITS.deliveryIdDays - 1)).toBe("200 duplicate");
  expect(await afterDays(LIMITS.deliveryIdDays + 1)).toBe("202 started");
});

test("a full queue asks for a retry, which then runs", async () => {
  const world = await worldWith({ hook: onEvent("webhook", {}, { run: "sleep 600" }) });
  const server = await Served.start(world, { max_runs: 1, max_queued_runs: 1 });
  const send = (id) => deliver(server, "default/hook", byStandard(id));
  await send("a");
  await eventually(() => statuses(world), ["running"]);
  const queued = (await send("b")).body;
  const refused = await send("c");
  expect([refused.status, refused.headers.has("retry-after")]).toEqual([429, true]);
  expect((await send("b")).body).toEqual({ ...queued, outcome: "duplicate" });
  await server.ok("POST", `/api/runs/${queued.run_id}/cancel`);
  await eventually(() => statuses(world), ["running", "cancelled"]);
  expect((await send("c")).status).toBe(202);
});

test("after an outage the latest tick runs or is skipped, once, but none from before a change or a resume", async () => {
  const yearly = (more) => onEvent("schedule", { cron: "0 0 1 1 *", ...more });
  const names = ["latest", "changed", "resumed", "paused"];
  const misfit = yearly({ inputs: { event: cel("event.type") } });
  const files = {
    ...Object.fromEntries(names.map((name) => [name, yearly()])),
    skip: yearly({ missed: "skip" }),
    misfit,
  };
  const world = await worldWith(files);
  const first = await Served.start(world);
  await eventually(async () => (await records(world)).length, 6);
  await first.stop();
  expect(await runsIn(world)).toEqual([]);

  await withStore(world, ({ store }) =>
    store.updateTable("triggers").set({ since: "2001-06-01T00:00:00.000Z" }).execute(),
  );
  writeWorkflow(world, yearly({ cron: "0 0 2 1 *" }), "changed");
  writeWorkflow(world, onEvent("schedule"), "witness");
  await trust(world);
  for (const args of ["pause paused", "pause resumed", "resume resumed"])
    await world.json(["triggers", ...args.split(" ")]);
  world.write({
    ".paddock/workflows/broken.yaml": "steps: [",
    ".paddock/workflows/twice.yaml": "",
    ".paddock/workflows/twice.json": "",
  });
  const second = await Served.start(world);
  await eventually(async () => (await runsIn(world, "witness")).length >= 2, true);
  await eventually(async () => (await runsIn(world, "latest"))[0]?.status, "completed");
  const { stderr } = await second.stop();

  const scheduled_at = `${new Date().getUTCFullYear()}-01-01T00:00:00.000Z`;
  expect((await runsIn(world)).filter(({ workflow }) => workflow !== "witness")).toMatchObject([
    { workflow: "latest", status: "completed", event: { type: "schedule", scheduled_at } },
  ]);
  expect(await audited(world, "trigger_")).toMatchObject([
    { kind: "trigger_paused", name: "paused" },
    { kind: "trigger_paused", name: "resumed" },
    { kind: "trigger_resumed", name: "resumed" },
    { kind: "trigger_skipped", name: "misfit", outcome: "refused", target: scheduled_at },
    { kind: "trigger_skipped", name: "skip", outcome: "skipped", target: scheduled_at },
  ]);
  expect(stderr).toMatch(/broken of project default triggers nothing.*broken.yaml:\d/);
  const listed = Object.fromEntries(
    (await world.json(["triggers", "list"])).map((each) => [each.workflow, each]),
  );
  expect(listed).toMatchObject({
    latest: {
      state: "active",
      timezone: "UTC",
      next_tick: expect.stringMatching(/-01-01T00:00/),
      last: { outcome: "started" },
    },
    skip: { last: { outcome: "skipped", reason: expect.stringContaining("missed") } },
    misfit: { last: { outcome: "refused", reason: expect.stringContaining("must be a mapping") } },
    paused: { state: "paused", next_tick: null },
    broken: { state: "blocked", kind: null },
    twice: { state: "blocked", reason: expect.stringContaining("Both") },
  });
});

test("a schedule goes on after a clock that was far ahead is put right, but repeats no tick for a small step back", async () => {
  const world = await worldWith({ far: onEvent("schedule"), near: onEvent("schedule") });
  const first = await Served.start(world);
  await eventually(async () => (await records(world)).length, 2);
  await first.stop();
  for (const [name, aheadMs] of Object.entries({ far: 365 * DAY_MS, near: DAY_MS / 24 })) {
    const tick = new Date(Date.now() + aheadMs).toISOString();
    await withStore(world, ({ store }) =>
      store.updateTable("triggers").set({ tick }).where("workflow", "=", name).execute(),
    );
  }
  const [far, near] = [await runsIn(world, "far"), await runsIn(world, "near")];
  const second = await Served.start(world);
  await eventually(async () => (await runsIn(world, "far")).length >= far.length + 2, true);
  expect((await second.stop()).stderr).toMatch(/clock has gone back.* far /);
  expect(await runsIn(world, "near")).toHaveLength(near.length);
});

test("with no server, triggers are listed and fired, and the run is resumed here or taken up later", async () => {
  const nightly = onEvent("schedule", { cron: "30 2 1 1 *", timezone: "Europe/Berlin", overlap: "skip" });
  const world = await worldWith({
    nightly,
    hook: onEvent("webhook", { if: "event.headers['x-kind'] == 'bug'" }),
  });
  const triggers = (...args) => world.paddock(["triggers", ...args]);
  expect((await triggers("list")).stdout).toMatch(
    /hook +webhook +active .*\/api\/webhooks\/default\/hook\n.*30 2 1 1 \* \(Europe\/Berlin\)/,
  );

  const [, id] = /workflow resume (\w+)/.exec((await triggers("fire", "nightly")).stdout);
  expect(await triggers("fire", "nightly")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${id}, has not ended`),
  });
  expect((await workflow(world, ["resume", id])).result.status).toBe("completed");
  for (const args of [
    "fire absent",
    "fire nightly --body {}",
    "fire hook --body {",
    "fire hook --header x",
    "list --project absent",
  ]) {
    expect((await triggers(...args.split(" "))).code, args).toBe(2);
  }
  expect((await triggers("fire", "hook", "--header", "x-kind:idea")).stdout).toContain("No run");
  world.write({ "body.json": '{"camelCase": 1}' });
  await triggers("fire", "hook", "--body", "@body.json", "--header", "X-Kind: bug");
  expect(await statuses(world, "hook")).toEqual(["queued"]);

  await storeSecrets(world, { LATER: "Europe/Berlin" });
  const paddock = connectTo((await Served.start(world)).url);
  expect(await paddock.triggers.pause("nightly")).toMatchObject([{ cron: "30 2 1 1 *", timezone: MASK }]);
  expect(await paddock.triggers.pause("hook")).toMatchObject([{ state: "paused" }]);
  const { runId } = await paddock.triggers.fire("hook", {
    body: { camelCase: 1 },
    headers: { "X-Kind": "bug" },
  });
  await eventually(() => statuses(world, "hook"), ["completed", "completed"]);
  expect((await runsIn(world, "hook")).map(({ event }) => event.body)).toEqual([
    { camelCase: 1 },
    { camelCase: 1 },
  ]);
  await paddock.triggers.resume("hook");
  expect(await paddock.triggers.list().toArray()).toMatchObject([
    { state: "active", last: { runId } },
    { workflow: "nightly" },
  ]);
  await paddock.close();
});

test("of two ticks that both find no open run, only one starts a run", async () => {
  const world = await worldWith({ often: onEvent("schedule", { overlap: "skip" }) });
  await world.json(["triggers", "list"]);
  const settled = await withApp(describeHost(world.env, world.project), expect.unreachable, async (app) => {
    const service = new Service(app, readSettings(app), "library");
    const [trigger] = (await listSources(service)).flatMap(triggersOf);
    return Promise.allSettled([1000, 2000].map((tick) => startFor(service, trigger, tickEvent(tick), {})));
  });
  expect(settled.flatMap(({ reason }) => reason ?? [])).toEqual([expect.any(Overlap)]);
  expect(await runsIn(world)).toHaveLength(1);
});

test("a stored schedule ticks in its own project, and makes up for nothing of the time that it was removed", async () => {
  const world = await worldWith({}, { isTrusted: false });
  const server = await Served.start(world);
  const key = await server.key("admin", "shop");
  const put = () => server.ok("PUT", "/api/workflows/often", { definition: onEvent("schedule") }, { key });
  await put();
  await eventually(async () => (await statuses(world))[0], "completed");
  await server.ok("DELETE", "/api/workflows/often", undefined, { key });
  await eventually(async () => (await records(world))[0].schedule, null);
  const before = (await runsIn(world)).length;
  await new Promise((resolve) => setTimeout(resolve, 1100));

  const storedAt = Date.now();
  await put();
  await eventually(async () => (await runsIn(world)).length > before, true);
  const { tenant, event } = (await runsIn(world))[before];
  expect(tenant).toBe("shop");
  expect(Date.parse(event.scheduled_at)).toBeGreaterThan(storedAt);
});
