import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { post } from "../../src/app/announce/post.ts";
import { claimAttempt, endAttempt, forgetClosed } from "../../src/approvals/announcements.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { openApp, sql } from "../audit/support.ts";
import { HOOK_PATH, receiver, settledAnnouncements } from "../support/announcements.ts";
import { expectProblem } from "../support/expectations.ts";
import { FORM } from "../support/frames.ts";
import { loopbackServer } from "../support/loopback.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { settled, startSteps, warningsOf } from "../support/served-runs.ts";
import { eventually, Served, serve } from "../support/server.ts";
import { isOnPostgres } from "../support/store.ts";
import { World } from "../support/world.ts";

const SECRET = `whsec_${Buffer.from("a key of twenty-four bytes").toString("base64")}`;
const policy = { tools: { ask: ["shell(touch*)"] } };
const idsAt = (hook) => hook.requests.map(({ body }) => body.data.id);
const asks = (message) => [{ id: "ask", human: { message } }];

test("a call's question and a workflow's are each announced once, signed, by two servers and their successor", async () => {
  const hook = await receiver();
  const env = { ...hook.env, PADDOCK_APPROVAL_WEBHOOK_SECRET: SECRET };
  const settings = { approval_webhook_projects: ["default", "shop"] };
  const { server, world } = await serve([runs("touch a"), runs("touch b")], { policy, settings, env });
  const second = await Served.start(world, settings, { env });
  const turn = await server.run();
  const run = await startSteps(
    second,
    asks("é".repeat(2000)),
    {},
    { key: await server.key("admin", "shop") },
  );
  await settledAnnouncements(world, 2);
  const [call, step] = hook.requests.map(({ raw, headers }) => new Webhook(SECRET).verify(raw, headers));
  const { id, asked_at, expires_at } = await server.ok("GET", `/api/approvals/${turn.approvals[0].id}`);
  const both = [call, step].toSorted((a, b) => a.data.project.localeCompare(b.data.project));
  expect(both[0]).toEqual({
    type: "approval.requested",
    timestamp: asked_at,
    data: {
      id,
      project: "default",
      session_id: turn.session_id,
      run_id: null,
      kind: "tool",
      name: "shell",
      summary: "touch a",
      effect: "runs",
      reason: 'the command needs approval by the rule "shell(touch*)"',
      asked_at,
      expires_at,
      link: expect.toBeOneOf([server, second].map(({ url }) => `${url}/console/approvals/${id}`)),
    },
  });
  const summary = `${"é".repeat(LIMITS.announceCharacters - 1)}…`;
  expect(both[1].data).toMatchObject({ project: "shop", kind: "human", run_id: run.id, summary });

  await Promise.all([server.stop(), second.stop()]);
  const later = await (await Served.start(world, settings, { env })).run();
  await settledAnnouncements(world, 3);
  expect(idsAt(hook).slice(2)).toEqual([later.approvals[0].id]);
});

test("a frame is announced by its title alone, and its step keeps it as its input", async () => {
  const hook = await receiver();
  const { server, world } = await serve([], { env: hook.env });
  const run = await startSteps(server, [{ id: "ask", ui: { frame: FORM } }]);
  await settledAnnouncements(world, 1);
  const [{ body, raw }] = hook.requests;
  expect(body.data).toMatchObject({ kind: "frame", name: "ask", summary: "Release 2.4", run_id: run.id });
  expect(raw).not.toContain("release_note");
  await settled(server, run);
  expect((await server.ok("GET", `/api/runs/${run.id}/step?step=ask`)).input).toEqual({ frame: FORM });
});

test("a Retry-After that is a date is obeyed too", async () => {
  const later = new Date(Date.now() + 3_600_000).toUTCString();
  const busy = await loopbackServer((_, response) => response.writeHead(429, { "retry-after": later }).end());
  const failure = await post({ url: new URL(busy.origin), env: {} }, "id", {}, new AbortController().signal);
  expect(failure.retryAfterSeconds).toBeGreaterThan(600);
});

test("a failure is tried again under the same id, up to a limit", async () => {
  const hook = await receiver((_request, response, index) => {
    if (index === 0) response.destroy();
    else if (index === 1) response.end();
    else response.writeHead(index === 2 ? 429 : 503, { "retry-after": "1" }).end("INTERNALS");
  });
  const { server, world } = await serve([], { env: hook.env });
  await startSteps(server, asks("First?"));
  await settledAnnouncements(world, 1);
  const [id] = idsAt(hook);
  expect(hook.requests.map(({ headers }) => headers["webhook-id"])).toEqual(Array(2).fill(`approval_${id}`));

  await startSteps(server, asks("Second?"));
  await hook.reaches(3);
  const hasten = [
    `update announcements set attempts = ${isOnPostgres() ? "greatest" : "max"}(attempts, ?), due_at = '' where due_at < ?`,
    LIMITS.announceAttempts - 1,
  ];
  await eventually(() => {
    // An attempt that is under way is due much later, and is left alone.
    const soon = new Date(Date.now() + 20_000).toISOString();
    return sql(
      world,
      [...hasten, soon],
      "select attempts from announcements where due_at is null order by 1",
    );
  }, [[2], [LIMITS.announceAttempts]]);
  const warnings = await warningsOf(server.stop());
  expect(warnings).toEqual([
    expect.stringMatching(/ECONNRESET.*tried again/),
    expect.stringMatching(/status 429.*tried again/),
    expect.stringMatching(/status 503.*not sent again/),
  ]);
  expect(warnings.join()).not.toMatch(new RegExp(`INTERNALS|${HOOK_PATH}`));
});

test("a receiver that never replies holds up neither a turn nor a shutdown", async () => {
  const hook = await receiver(() => {});
  const { server } = await serve([runs("touch a"), DONE], { policy, env: hook.env });
  const { approvals } = await server.run();
  await hook.reaches(1);
  const { turn } = await server.ok("POST", `/api/approvals/${approvals[0].id}/answer`, { approved: true });
  expect((await server.ended(turn)).status).toBe("completed");
  expect((await server.stop()).code).toBe(0);
});

test("one of several that try at once gets an attempt, and a question that has closed gets none", async () => {
  const { server, world } = await serve([]);
  await settled(server, await startSteps(server, asks("Go?")));
  const { store } = (await openApp(world)).app;
  const race = async () =>
    (await Promise.all([1, 2, 3].map(() => claimAttempt(store, ["default"])))).filter(Boolean);
  const [first, ...others] = await race();
  expect([first.number, others, await race()]).toEqual([1, [], []]);
  await endAttempt(store, first, 0);
  await forgetClosed(store);
  expect(await race()).toEqual([{ ...first, number: 2 }]);
  await endAttempt(store, first, 0);
  await server.ok("POST", `/api/approvals/${first.approvalId}/answer`, { approved: true });
  expect(await race()).toEqual([]);
  await forgetClosed(store);
  expect(sql(world, "select count(*) from announcements")).toEqual([[0]]);
});

test("a bad setting stops the server without being repeated, and neither secret enters a sandbox", async () => {
  const world = new World();
  for (const [variable, value, said] of [
    ["PADDOCK_APPROVAL_WEBHOOK_URL", "hooks.example.com/x", "must start with http"],
    ["PADDOCK_APPROVAL_WEBHOOK_SECRET", "hunter2", "whsec_"],
    ["PADDOCK_APPROVAL_WEBHOOK_FORMAT", "teams", "slack"],
  ]) {
    const refused = await world.paddock(["serve", "--port", "0"], { env: { [variable]: value } });
    expectProblem(refused, 2, said);
    expect(refused.stderr).not.toContain(value);
  }
  const env = { ...(await receiver()).env, PADDOCK_APPROVAL_WEBHOOK_SECRET: SECRET };
  for (const value of Object.values(env))
    expectProblem(await world.sh("env", ["--env", `COPY=${value}`], { env }), 125, "the approval webhook");
});
