import { expect, test } from "vitest";
import { ensureFirstKey } from "../../src/app/access/first-key.ts";
import { openApp } from "../audit/support.ts";
import { expectProblem } from "../support/expectations.ts";
import { loopbackServer } from "../support/loopback.ts";
import { Served, serve, TOKEN } from "../support/server.ts";
import { storedBytes } from "../support/vault.ts";
import { World } from "../support/world.ts";

const inDays = (days) => new Date(Date.now() + days * 86_400_000).toISOString();
const statusWith = async (server, key) => (await server.request("GET", "/api/me", { key })).status;

test("a key from the command line works at once, is stored as a hash, and can be revoked by its text", async () => {
  const { server, world } = await serve([]);
  const flags = ["--name", "web", "--role", "viewer,runner", "--project", "shop", "--expires", "30d"];
  const key = (await world.paddock(["keys", "create", ...flags])).stdout.trim();
  const listed = async () => (await world.json(["keys", "list", "--project", "shop"]))[0];
  expect(await listed()).toMatchObject({ name: "web", status: "active", last_used_at: null });
  const me = await server.ok("GET", "/api/me", undefined, { key });
  expect(me).toMatchObject({ project: "shop", roles: ["viewer", "runner"], keep_alive_seconds: 15 });
  expect(me.expires_at > inDays(29) && me.expires_at < inDays(30)).toBe(true);
  expect((await listed()).last_used_at).toMatch(/^\d{4}-/);

  expect((await world.paddock(["keys", "revoke", key])).stdout).toContain(me.key_id);
  expect(await statusWith(server, key)).toBe(401);
  expect((await world.paddock(["keys", "list"])).stdout).toMatch(/shop +revoked +viewer,runner .* web/);
  const stored = storedBytes(world);
  expect([me.key_id, key, TOKEN].map((text) => stored.includes(text))).toEqual([true, false, false]);
});

test("bad names, roles and times make no key and no project", async () => {
  const world = new World();
  const create = (...flags) => world.paddock(["keys", "create", "--name", "a", "--role", "admin", ...flags]);
  expectProblem(await create("--project", "local"), 2, "Paddock.open()");
  expectProblem(await create("--project", "../up"), 2, "A project's name");
  expectProblem(await create("--role", "root"), 2, "viewer, runner");
  expectProblem(await create("--expires", "2020-01-01"), 2, "past");
  expectProblem(await create("--name", "two\nlines"), 2, "one line");
  expectProblem(await world.paddock(["keys", "revoke", "key_none"]), 2, "keys list");
  expect(await world.json(["projects", "list"])).toEqual([]);
});

test("an admin pages through its keys, and one that expires makes none that outlives it", async () => {
  const { server } = await serve([]);
  const make = (body, key = TOKEN) =>
    server.request("POST", "/api/keys", { key, body: { name: "made", roles: ["admin"], ...body } });
  const { body: brief } = await make({ expires_at: inDays(2) });
  expect((await make({}, brief.key)).status).toBe(403);
  // As text this sorts first, but it is twelve hours later.
  expect((await make({ expires_at: brief.expires_at.replace("Z", "-12:00") }, brief.key)).status).toBe(403);
  const { body: child } = await make({ expires_at: inDays(1) }, brief.key);
  expect(child).toMatchObject({ created_by: brief.id, project: "default" });
  for (const bad of [
    { roles: [] },
    { project: "other" },
    { expires_at: "tomorrow" },
    { expires_at: "2999-02-30T00:00:00Z" },
    { expires_at: inDays(-1) },
  ]) {
    expect((await make(bad)).status, JSON.stringify(bad)).toBe(400);
  }

  const first = await server.ok("GET", "/api/keys?limit=2");
  expect(first).toMatchObject({ data: [{ id: child.id }, { id: brief.id }], has_more: true });
  expect(JSON.stringify(first)).not.toMatch(/pdk_|hash/);
  const rest = await server.ok("GET", `/api/keys?after=${brief.id}`);
  expect(rest).toMatchObject({ data: [{ created_by: "PADDOCK_TOKEN" }], has_more: false });
});

test("a changed token retires the old one, a revoked one stays so, and with no admin left a key is made", async () => {
  const world = new World();
  const start = (PADDOCK_TOKEN) => Served.start(world, {}, { env: { PADDOCK_TOKEN } });
  const next = `${TOKEN}-next`;
  await (await start(TOKEN)).stop();

  let server = await start(next);
  expect([await statusWith(server, TOKEN), await statusWith(server, next)]).toEqual([401, 200]);
  expect((await server.stop()).stderr).toContain("The earlier PADDOCK_TOKEN");

  server = await start("");
  expect([server.shownKey, await statusWith(server, next)]).toEqual([undefined, 200]);
  await server.stop();

  server = await start(TOKEN);
  expect(await statusWith(server, TOKEN)).toBe(401);
  expect((await server.stop()).stderr).toContain("which is revoked and stays so");

  server = await start("");
  expect(await server.ok("GET", "/api/me", undefined, { key: server.shownKey })).toMatchObject({
    roles: ["admin"],
  });
});

test("an unfit token is refused, a weak one is kept to loopback, and plain HTTP beyond it is announced", async () => {
  const world = new World();
  // With its port taken, the server never does listen beyond loopback.
  const { port } = await loopbackServer(() => {});
  const exposed = (PADDOCK_TOKEN) =>
    world.paddock(["serve", "--host", "0.0.0.0", "--port", String(port)], { env: { PADDOCK_TOKEN } });
  expectProblem(await exposed(`${TOKEN}\n`), 2, "cannot be sent in a header");
  expectProblem(await exposed("short"), 2, "fewer than 16 characters");
  expect((await exposed(TOKEN)).stderr).toMatch(/no TLS.*the port is in use/s);
  expect(await world.json(["keys", "list"])).toEqual([]);

  const server = await Served.start(world, {}, { env: { PADDOCK_TOKEN: "short" } });
  expect(await statusWith(server, "short")).toBe(200);
  const { stderr } = await server.stop();
  expect(stderr).toContain("accepted only on loopback");
  expect(stderr).not.toContain("TLS");

  const { app } = await openApp(world);
  expect(await ensureFirstKey(app, { host: "::1", token: undefined })).toBeUndefined();
  expect(await ensureFirstKey(app, { host: "0.0.0.0", token: undefined })).toBeDefined();
  expect((await world.json(["keys", "list"])).map(({ status }) => status)).toEqual(["revoked", "active"]);
});
