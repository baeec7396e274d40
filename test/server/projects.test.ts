import { expect, test } from "vitest";
import { RateLimiter } from "../../src/access/rate-limiter.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { sql } from "../audit/support.ts";
import { expectProblem } from "../support/expectations.ts";
import { DONE, hangs, runs } from "../support/scripted-model.ts";
import { eventually, Served, serve, TOKEN } from "../support/server.ts";
import { World } from "../support/world.ts";

test("the operator sets, keeps and clears each part of an allowance, and a policy from a file", async () => {
  const world = new World({
    "good.yaml": "tools:\n  deny: [shell]\n",
    "bad.yaml": "files:\n  mount: [/srv]\n",
  });
  const set = (...flags) => world.paddock(["projects", "set", "shop", ...flags]);
  const first = await set("--daily-cost-usd", "20", "--secrets", "A,B", "--policy", "good.yaml");
  expect(first.stderr).toMatch(/shop is new.*A cannot be read from the vault/s);
  expect(first.stdout).toMatch(/shop +\$0\.00 +\$20\.00 +the server's +A, B\n\npolicy:\n {2}tools:/);
  await set("--requests-per-minute", "60", "--no-secrets");
  expectProblem(await set("--policy", "bad.yaml", "--daily-cost-usd", "1"), 2, "bad.yaml:2", "files.mount");
  expectProblem(await set(), 2, "nothing to set");
  expectProblem(await world.paddock(["projects", "show", "shpo"]), 2, "shop");
  expect(await world.json(["projects", "show", "shop"])).toMatchObject({
    allowance: { daily_cost_usd: 20, requests_per_minute: 60, secrets: [] },
    policy: { tools: { deny: ["shell"] } },
  });
  const cleared = await set("--no-daily-cost-usd", "--no-requests-per-minute", "--no-policy");
  expect(cleared.stdout).toMatch(/shop +\$0\.00 +- +the server's +-\n\nIt has no policy/);
});

test("a project past its rate limit gets 429 with Retry-After, and no other project does", async () => {
  const { server, world } = await serve([], { settings: { requests_per_minute: 3 } });
  const [key, second] = [await server.key("viewer", "shop"), await server.key("runner", "shop")];
  const ask = (key) => server.request("GET", "/api/me", { key });
  const replies = await Promise.all([key, key, second, second].map(ask));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 429]);
  const refused = replies.find(({ status }) => status === 429);
  expect(refused.body.error.code).toBe("rate_limited");
  expect(refused.headers.get("retry-after")).toMatch(/^(1?\d|20)$/);
  expect((await ask(undefined)).status).toBe(200);
  await world.paddock(["projects", "set", "shop", "--requests-per-minute", "100"]);
  for (let count = 0; count < 5; count++) expect((await ask(key)).status).toBe(200);
});

test("a bucket fills evenly, and holds no more than a minute's requests", () => {
  const limiter = new RateLimiter();
  const take = (seconds) => {
    try {
      limiter.take("shop", 2, seconds * 1000);
      return "ok";
    } catch (error) {
      return error.retryAfterSeconds;
    }
  };
  expect([0, 0, 0, 15, 30, 30, 600, 600, 600].map(take)).toEqual([
    "ok",
    "ok",
    30,
    15,
    "ok",
    30,
    "ok",
    "ok",
    30,
  ]);
});

test("CORS is off until an origin is listed, and then covers preflights, errors and streams", async () => {
  const origin = "https://app.example.com";
  const sent = "authorization,content-type,idempotency-key,last-event-id,openai-beta,x-stainless-lang";
  const preflight = (server, from) =>
    server.request("OPTIONS", "/api/chat", {
      key: null,
      headers: {
        origin: from,
        "access-control-request-method": "POST",
        "access-control-request-headers": sent,
      },
    });
  const cors = ({ headers }) =>
    Object.fromEntries([...headers].filter(([name]) => /^access-control-/.test(name)));

  const { server: closed, world } = await serve([DONE]);
  const unanswered = await preflight(closed, origin);
  expect([unanswered.status, cors(unanswered)]).toEqual([401, {}]);
  await closed.stop();

  const server = await Served.start(world, { cors_origins: [origin] });
  const allowed = await preflight(server, origin);
  expect(allowed.status).toBe(204);
  expect(cors(allowed)).toMatchObject({
    "access-control-allow-origin": origin,
    "access-control-allow-methods": "POST",
    "access-control-allow-headers": sent,
  });
  const stranger = await preflight(server, `${origin}.example.org`);
  expect([stranger.status, cors(stranger), stranger.headers.get("vary")]).toEqual([401, {}, "origin"]);

  const turn = await server.run();
  const stream = await server.request("GET", `/api/turns/${turn.id}/stream`, { headers: { origin } });
  const keyless = await server.request("GET", "/api/me", { key: null, headers: { origin } });
  expect([stream.status, keyless.status]).toEqual([200, 401]);
  for (const reply of [stream, keyless])
    expect(cors(reply)).toEqual({
      "access-control-allow-origin": origin,
      "access-control-expose-headers": "*",
    });

  for (const bad of ["*", `${origin}/`, "https://*.example.com"]) {
    const env = { PADDOCK_CORS_ORIGINS: JSON.stringify([bad]) };
    expectProblem(await world.paddock(["serve", "--port", "0"], { env }), 2, "must be an origin");
  }
});

test("a setting in the wrong form or place says how to give it", async () => {
  const world = new World();
  const start = (env = {}) => world.paddock(["serve", "--port", "0"], { env });
  expectProblem(await start({ PADDOCK_CORS_ORIGINS: "https://app.example.com" }), 2, "Write it as JSON: [");
  expectProblem(await start({ PADDOCK_WORKSPACES: "app=." }), 2, "Write it as JSON: {");
  world.configure({ server: { s3_access_key_id: "AN-ID" } });
  expectProblem(await start(), 2, "Set the variable PADDOCK_S3_ACCESS_KEY_ID instead.");
});

test("usage and the trail are filtered and paged, and the command line names the served project", async () => {
  const policy = { tools: { ask: ["shell(touch*)"], deny: ["shell(rm*)"] } };
  const { server, world } = await serve([runs("rm a"), DONE, runs("touch b")], { policy });
  const key = await server.key("admin", "shop");
  const get = (path) => server.ok("GET", path, undefined, { key });
  const [done, waiting] = [await server.run({}, { key }), await server.run({}, { key })];

  expect(await get("/api/usage?by=agent,model")).toMatchObject({
    data: [{ agent: "default", model: "fake/coder", calls: 3 }],
    total: { input_tokens: 300, cost_usd: 0.0006 },
  });
  expect((await get(`/api/usage?session=${done.session_id}`)).total.calls).toBe(2);
  expect((await get("/api/usage?until=2020-01-30")).since).toBe("2020-01-01");

  expect((await get("/api/audit?verdict=deny")).data).toMatchObject([{ kind: "tool_call", target: "rm a" }]);
  expect((await get("/api/audit?kind=tool_call&grep=RM+A")).data).toHaveLength(1);
  expect((await get("/api/audit?until=2020-01-01T00:00:00Z")).data).toEqual([]);
  const path = `/api/audit?session=${done.session_id}`;
  const whole = (await get(`${path}&order=asc&limit=100`)).data;
  expect(whole[0]).toMatchObject({ kind: "turn_accepted", user: (await get("/api/me")).key_id });
  const paged = [];
  for (let after = ""; after !== undefined; ) {
    const page = await get(`${path}&limit=3${after}`);
    paged.unshift(...page.data.toReversed());
    after = page.has_more ? `&after=${page.next}` : undefined;
  }
  expect(paged).toEqual(whole);
  for (const query of [
    "usage?by=project",
    "usage?since=2020-01-01",
    "usage?since=2030-02-30",
    "usage?since=2020-01-02&until=2020-01-01",
    "audit?kind=tool_cal",
    "audit?verdit=deny",
    "audit?after=x",
    "audit?since=yesterday",
  ]) {
    expect((await server.request("GET", `/api/${query}`)).status, query).toBe(400);
  }

  const printed = async (...args) => (await world.paddock(args)).stdout;
  expect(await printed("usage", "--by", "project", "--project", "shop")).toMatch(/^shop +█/m);
  expect(await printed("sessions", "list", "--all")).toContain("shop (served)");
  expect(await printed("sessions", "show", waiting.session_id)).toMatch(/^shop \(served\)/);
  expect(await printed("approvals", "list")).toMatch(/shop \(served\) +shell touch b/);
  const trail = await printed("audit", "show", "--project", "shop");
  expect(trail).toMatch(/turn_accepted .* by key_\w+ in project shop/);
  expect(trail).not.toContain("project default");

  world.setPolicy({});
  world.write({ "shop.yaml": "tools: { deny: [shell] }" });
  await printed("projects", "set", "shop", "--policy", "shop.yaml");
  expect(await printed("policy", "suggest", done.session_id)).toContain("the policy of project shop");
});

test("a request for the trail looks at only so many entries, and its cursor leads on", async () => {
  const { server, world } = await serve([]);
  const [[last]] = sql(world, "select max(seq) from audit");
  const numbers = `select ${last + 1} union all select n + 1 from more where n < ${last + LIMITS.auditScanEntries}`;
  sql(world, `with recursive more(n) as (${numbers}) insert into audit select n, 'not an entry' from more`);
  const first = await server.ok("GET", "/api/audit");
  expect(first).toMatchObject({ data: [], has_more: true });
  expect(await server.ok("GET", `/api/audit?after=${first.next}`)).toMatchObject({
    data: [
      { kind: "key_created", user: "PADDOCK_TOKEN", damaged: false },
      { kind: "access_change_requested" },
    ],
    has_more: false,
  });
});

test("calls that a crash left open are each entered in their own project's trail", async () => {
  const { server: killed, world, model } = await serve([hangs, hangs]);
  const keys = [TOKEN, await killed.key("admin", "shop")];
  const lost = await Promise.all(
    keys.map((key) => killed.ok("POST", "/api/turns", { prompt: "Go." }, { key })),
  );
  await eventually(() => model.requests.length, 2);
  await killed.stop("SIGKILL");

  const server = await Served.start(world);
  for (const [index, key] of keys.entries()) {
    const { data } = await server.ok("GET", "/api/audit?grep=abandoned", undefined, { key });
    expect(data).toMatchObject([{ session: lost[index].session_id }]);
  }
});
