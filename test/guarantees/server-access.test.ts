import { expect, test } from "vitest";
import { REFUSE_ENTRIES, sql } from "../audit/support.ts";
import { expectProblem } from "../support/expectations.ts";
import { DONE, runs, says } from "../support/scripted-model.ts";
import { collect, framesOf, serve, TOKEN } from "../support/server.ts";
import { World } from "../support/world.ts";

test("a project's daily budget spans its sessions, and no other project's", async () => {
  // Each of these costs 60 cents.
  const costly = { ...DONE, usage: { prompt_tokens: 0, completion_tokens: 60_000, total_tokens: 60_000 } };
  const { server, world, model } = await serve([costly, costly, DONE]);
  const key = await server.key("admin", "shop");
  await world.paddock(["projects", "set", "shop", "--daily-cost-usd", "1.2"]);
  await server.ok("PUT", "/api/policy", { policy: { limits: { daily_cost_usd: 100 } } }, { key });
  const turns = [];
  for (let count = 0; count < 3; count++) turns.push(await server.run({}, { key }));
  expect(turns.map(({ status }) => status)).toEqual(["completed", "completed", "limit"]);
  expect(model.requests).toHaveLength(2);
  expect((await server.run()).status).toBe("completed");

  const own = (path) => server.ok("GET", path, undefined, { key });
  expect(await own("/api/project")).toMatchObject({
    allowance: { daily_cost_usd: 1.2 },
    today: { cost_usd: 1.2 },
  });
  expect((await server.ok("GET", "/api/usage")).total.calls).toBe(1);
  const { session_id } = turns[0];
  expect((await own(`/api/audit?session=${session_id}`)).data).not.toEqual([]);
  expect((await server.ok("GET", `/api/audit?session=${session_id}`)).data).toEqual([]);
  expect((await server.ok("GET", `/api/usage?session=${session_id}`)).data).toEqual([]);
});

test("a project's policy binds its own turns, and neither reaches the host nor lifts the operator's", async () => {
  const { server, world, model } = await serve(
    [runs("cat secret.txt own.txt open.txt"), runs("rm open.txt"), DONE, runs("cat own.txt"), DONE],
    {
      files: { "secret.txt": "OPERATORS", "own.txt": "PROJECTS", "open.txt": "ANYONES" },
      policy: { files: { deny: ["secret.txt"] }, tools: { deny: ["shell(rm*)"] } },
    },
  );
  const put = (policy) => server.request("PUT", "/api/policy", { body: { policy } });
  const policy = { files: { deny: ["./own.txt"] }, tools: { default: "allow", allow: ["shell(rm*)"] } };
  expect((await put(policy)).status).toBe(200);
  for (const [param, reaching] of [
    ["policy.files.mount.0", { files: { mount: [world.userHome] } }],
    ["policy.network.allow.0", { network: { allow: [`127.0.0.1:${model.port}`] } }],
    ["policy", undefined],
  ]) {
    expect(await put(reaching)).toMatchObject({ status: 400, body: { error: { param } } });
  }
  expect(await server.ok("GET", "/api/policy")).toEqual({ policy });

  const turn = await server.run({ workspace: "app" });
  const [read, removal] = model.toolOutputs();
  expect(read).toContain("ANYONES");
  expect(read).not.toMatch(/OPERATORS|PROJECTS/);
  expect(removal).toMatch(/denied/i);
  await put({});
  await server.next(turn);
  expect(model.toolOutputs().at(-1)).toContain("PROJECTS");
});

test("the open stream of a revoked or expired key ends, and another key's goes on", async () => {
  const { server, world } = await serve([DONE], { settings: { keep_alive_seconds: 0.1 } });
  const session = await server.ok("POST", "/api/sessions", {});
  const watch = async () => {
    const { id, key } = await server.ok("POST", "/api/keys", { name: "watcher", roles: ["viewer"] });
    return { id, frames: framesOf(await server.fetch("GET", `/api/sessions/${session.id}/stream`, { key })) };
  };
  const [revoked, expired, kept] = [await watch(), await watch(), await watch()];
  const stranger = await server.key("admin", "shop");
  expect((await server.request("DELETE", `/api/keys/${kept.id}`, { key: stranger })).status).toBe(404);
  await server.ok("DELETE", `/api/keys/${revoked.id}`);
  sql(world, ["update keys set expires_at = ? where id = ?", new Date().toISOString(), expired.id]);
  for (const [{ frames }, why] of [
    [revoked, "revoked"],
    [expired, "expired"],
  ]) {
    const error = { code: "unauthenticated", message: expect.stringContaining(why) };
    expect(await collect(frames)).toMatchObject([{ event: "error", data: { error } }]);
  }
  await server.next({ session_id: session.id });
  expect((await kept.frames.next()).value.data.type).toBe("turn_accepted");
});

test("a change of access is recorded with its actor, and under audit.required is not made unrecorded", async () => {
  const { server, world } = await serve([], { policy: { audit: { required: true } } });
  const body = { name: "web", roles: ["runner"] };
  const made = await server.ok("POST", "/api/keys", body);
  const [entry] = (await server.ok("GET", "/api/audit")).data;
  expect(entry).toMatchObject({ kind: "key_created", name: made.id, user: made.created_by, details: body });

  sql(world, REFUSE_ENTRIES);
  expect((await server.request("POST", "/api/keys", { body })).status).toBe(403);
  const policy = { tools: { default: "deny" } };
  expect((await server.request("PUT", "/api/policy", { body: { policy } })).status).toBe(403);
  expect((await server.ok("GET", "/api/keys")).data).toHaveLength(2);
  expect(await server.ok("GET", "/api/policy")).toEqual({ policy: {} });
});

test("the server's token enters no sandbox and no log", async () => {
  const world = new World({ ".paddock/agents/leaky.yaml": `env: { NOTE: "Bearer ${TOKEN}" }` });
  await world.useModel([says(`It is ${TOKEN}.`)]);
  const env = { PADDOCK_TOKEN: TOKEN, OTHER: "harmless" };
  const refusal = "holds the server's token";
  const copied = await world.sh("printenv COPY", ["--env", `COPY=${TOKEN}`], { env });
  expect(copied.stdout).toBe("");
  expectProblem(copied, 125, refusal);
  expectProblem(
    await world.sh("env", ["--env", "PADDOCK_TOKEN"], { env: { PADDOCK_TOKEN: "tiny" } }),
    125,
    refusal,
  );
  expectProblem(await world.paddock(["run", "--agent", "leaky", "Go."], { env }), 3, refusal);
  const { stdout } = await world.sh("env", ["--env", "OTHER"], { env });
  expect([stdout.includes("harmless"), stdout.includes(TOKEN)]).toEqual([true, false]);
  const run = await world.run(["Go."], { env });
  expect(run.result.text).toMatch(/^It is /);
  expect(run.stdout).not.toContain(TOKEN);
});
