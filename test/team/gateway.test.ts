import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { billingScript } from "../support/billing-model.ts";
import { DONE, hangs, says } from "../support/scripted-model.ts";
import { eventually, Served } from "../support/server.ts";
import { chatCall, personKey, teamServer } from "../support/team.ts";
import { refusal } from "../support/wire/common.ts";
import { FAKE_KEY } from "../support/world.ts";

const refuses = (status, message) => (_request, response) =>
  void refusal(status, { error: { message } })(response);

test("the server judges each call, keeps its provider's account to itself, and keeps no text", async () => {
  const script = [];
  const policy = { models: { deny: ["*/*-preview"] }, limits: { max_steps: 1, max_tokens: 10 } };
  const { server, world, model, keyFor } = await teamServer(script, {
    policy,
    settings: { drain_seconds: 1 },
  });
  await server.ok("PUT", "/api/policy", { policy: { models: { deny: ["fake/dear"] } } });
  const key = await keyFor("alice", { daily_cost_usd: 5 });
  const ask = async (more) => {
    const reply = await chatCall(server, key, more);
    return { status: reply.status, text: await reply.text(), headers: reply.headers };
  };

  for (const name of ["coder-preview", "dear", "coder:online", "unpriced"]) {
    const { status, text } = await ask({ model: name });
    expect([status, JSON.parse(text).error.code], name).toEqual([403, "refused"]);
    expect(text).not.toContain(world.home);
  }
  expect(model.requests).toEqual([]);

  script.push(says("A kingfisher."));
  const tools = [{ type: "function", function: { name: "own" } }];
  const messages = [{ role: "user", content: "What is a kingfisher?" }];
  expect((await ask({ messages, tools, web_search_options: {} })).text).toContain("[DONE]");
  expect(model.requests[0].body).toMatchObject({ tools, max_tokens: expect.any(Number) });
  expect(model.requests[0].body).not.toHaveProperty("web_search_options");

  script.push(
    refuses(401, `Incorrect API key ${FAKE_KEY} of org-7`),
    refuses(400, "A kingfisher is too long"),
  );
  const turnedAway = await ask();
  expect([turnedAway.status, JSON.parse(turnedAway.text).error.code]).toEqual([502, "provider_failed"]);
  expect(turnedAway.text).not.toMatch(/org-7|FAKE_KEY|sk-fake/);
  const faulty = await ask();
  expect([faulty.status, faulty.headers.get("x-paddock-provider-status")]).toEqual([502, "400"]);
  expect(faulty.text).toContain("is too long");

  // A client that goes away ends the provider's call, and is charged an estimate.
  let hasEnded = false;
  script.push((_request, response) => {
    response.on("close", () => (hasEnded = true)).writeHead(200, { "content-type": "text/event-stream" });
    response.write(`data: ${JSON.stringify({ choices: [{ delta: { content: "Some words" } }] })}\n\n`);
  });
  await (await chatCall(server, key)).body.cancel();
  await eventually(() => hasEnded, true);
  const total = async () => (await server.ok("GET", "/api/usage")).total;
  await eventually(total, expect.objectContaining({ calls: 2, estimated_calls: 1 }));

  const { data } = await server.ok("GET", "/api/audit?kind=model_call,run_refused&order=asc");
  expect(data.map(({ verdict }) => verdict)).toEqual([...Array(4).fill("deny"), ...Array(4).fill("allow")]);
  expect(data.at(-1)).toMatchObject({
    name: "fake/coder",
    user: expect.stringMatching(/^key_/),
    details: { person: "alice" },
  });
  expect((await server.ok("GET", "/api/sessions")).data).toEqual([]);

  // A key's calls are bounded, and a shutdown that cannot wait settles them all.
  script.push(...Array(LIMITS.teamKeyCalls).fill(hangs));
  const hanging = Array.from({ length: LIMITS.teamKeyCalls }, () => ask({ max_tokens: 10 }).catch(() => {}));
  await eventually(() => model.requests.length, script.length);
  expect((await ask()).status).toBe(429);
  await Promise.all([server.stop(), ...hanging]);
  expect(await world.json(["audit", "verify"])).toMatchObject({ ok: true, unsigned_entries: 0 });
  const { rows } = await world.json(["usage", "--by", "person"]);
  expect(rows).toMatchObject([{ person: "alice", calls: 2 + LIMITS.teamKeyCalls }]);
  for (const name of readdirSync(world.home).filter((file) => file.startsWith("paddock.db"))) {
    expect(readFileSync(join(world.home, name), "latin1")).not.toContain("kingfisher");
  }
});

test("callers on two servers stay within a person's cap and the project's, and a changed cap holds at once", async () => {
  const billing = billingScript();
  const { server, world, keyFor } = await teamServer(billing.script);
  const servers = [server, await Served.start(world)];
  const spend = (key) =>
    Promise.all(
      Array.from({ length: 12 }, async (_, index) => {
        for (;;) {
          const reply = await chatCall(servers[index % 2], key, { max_tokens: 400 });
          const text = await reply.text();
          if (reply.status !== 200) return `${reply.status} ${JSON.parse(text).error.message}`;
        }
      }),
    );

  const alices = await keyFor("alice", { daily_cost_usd: 0.03 });
  for (const end of await spend(alices)) expect(end).toMatch(/^402 .*the cap of alice/);
  expect(billing.billed()).toBeLessThanOrEqual(0.03);
  expect(billing.billed()).toBeGreaterThan(0.015);

  const rotated = await personKey(server, "alice");
  expect((await chatCall(server, rotated, { max_tokens: 400 })).status).toBe(402);
  await server.ok("PATCH", "/api/people/alice", { daily_cost_usd: 1 });
  await world.json(["projects", "set", "default", "--daily-cost-usd", "0.06"]);
  for (const end of await spend(rotated)) expect(end).toMatch(/^402 .*the allowance of project default/);
  expect(billing.billed()).toBeLessThanOrEqual(0.06);
  expect(billing.billed()).toBeGreaterThan(0.04);

  expect(await world.json(["keys", "cap", "alice", "none"])).toMatchObject({ daily_cost_usd: null });
  expect((await server.request("PATCH", "/api/people/alcie", { body: { daily_cost_usd: 1 } })).status).toBe(
    404,
  );
  expect((await server.request("PATCH", "/api/people/alice", { body: { daily_cost_usd: 0 } })).status).toBe(
    400,
  );
});

test("a revoked key's stream is ended", async () => {
  const begins = (_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).write('data: {"choices":[]}\n\n');
  };
  const { server } = await teamServer([DONE, begins], { settings: { keep_alive_seconds: 1 } });
  const { id, key } = await server.ok("POST", "/api/keys", { name: "alice", roles: ["gateway"] });
  expect(await (await chatCall(server, key)).text()).toContain("[DONE]");
  const reply = await chatCall(server, key);
  await server.ok("DELETE", `/api/keys/${id}`);
  await reply.text().catch(() => {});
  expect((await chatCall(server, key)).status).toBe(401);
});
