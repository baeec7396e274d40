import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { buildRoutes } from "../../src/server/routes.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { put, settled, start as startRun } from "../support/served-runs.ts";
import { Served, serve, TOKEN } from "../support/server.ts";
import { signIn } from "../support/sign-in.ts";
import { signingInstallation } from "../support/team.ts";
import { onEvent, trust } from "../support/triggers.ts";
import { writeWorkflow } from "../support/workflows.ts";
import { writeFiles } from "../support/world.ts";

/** In all that the project `default` has. */
const MARK = "kingfisher";
const KEYLESS = ["GET /health", "GET /health/ready", "POST /api/webhooks/{project}/{workflow}"];
const E2B = /^\/(sandboxes|v2|files|process\.)/;
const ROLES = ["viewer", "runner", "approver", "editor", "gateway"];

/**
 * Who besides an admin may use a route, written apart from the declarations that it checks. The first line that
 * fits counts, and a route that none fits fails the walk.
 */
const WHO = [
  [/^GET \/api\/(me|openapi.json)$/, ROLES],
  [/ \/gateway\//, ["gateway"]],
  [/^GET \/api\/people$/, ["viewer"]],
  [/ \/api\/(people|anchors)/, []],
  [/ \/((api\/|v2\/)?sandboxes|files|process\.|mcp)/, ["runner"]],
  [/^GET \/api\/triggers/, ["viewer", "editor"]],
  [/^POST \/api\/triggers.*\/fire$/, ["runner"]],
  [/^POST \/api\/triggers/, ["editor"]],
  [/ \/api\/(policy\/(effective|explain)|caps|audit\/verify)$/, ["viewer"]],
  [/^GET \/api\/choices$/, ["runner", "editor"]],
  [/^GET \/api\/(secrets|changes|.*\/conflicts)$/, ["viewer", "editor"]],
  [/ \/api\/(keys|policy)/, []],
  [/^GET \/(api\/(sessions|runs|project|usage|audit)|v1\/agents\/sessions|metrics)$/, ["viewer"]],
  [
    /^GET .*(\/(diff|patch|files?|archive)|\/v1\/agents(\/\{id\})?)$|^GET \/api\/(workspaces|definitions|workflows)/,
    ["viewer", "editor"],
  ],
  [
    /^GET \/(api\/(sessions|turns|runs|approvals|frames|chat)|v1\/(responses|models|agents\/sessions))/,
    ["viewer", "runner", "approver"],
  ],
  [/^POST \/api\/frames/, ["runner", "approver"]],
  [/\/(answer|skip)$/, ["approver"]],
  [/^POST .*(\/api\/chat|\/v1\/responses|\/events|\/continue)$/, ["runner", "approver"]],
  [/\/validate$|^DELETE .*\/(sessions|runs)\/\{id\}$/, ["runner", "editor"]],
  [
    /\/(apply|discard|undo|branch|pull-request)$| \/api\/(workspaces|definitions|workflows)| \/v1\/agents(\/\{id\})?$/,
    ["editor"],
  ],
  [/ \/(api\/(sessions|turns|runs|chat)|v1\/(responses|conversations|chat|agents\/sessions))/, ["runner"]],
];

/** Each is valid, so that only the key can be what refuses it. They name the project's own things where they can. */
const bodies = ({ chat, response }) => ({
  "POST /api/sandboxes/{id}/extend": { ttl_seconds: 600 },
  "POST /api/sandboxes/{id}/agent": { prompt: "Go.", agent: "absent" },
  "POST /api/sandboxes/{id}/processes": { command: "true" },
  "POST /api/sandboxes/{id}/processes/{pid}/signal": { signal: "SIGCONT" },
  "POST /api/sandboxes/{id}/folders": { path: "own" },
  "POST /api/sandboxes/{id}/move": { from: "a.txt", to: "b.txt" },
  "POST /sandboxes/{id}/timeout": { timeout: 600 },
  "POST /api/sessions": { workspace: MARK },
  "PATCH /api/sessions/{id}": { metadata: { by: "stranger" } },
  "POST /api/turns": { prompt: "Go.", agent: MARK },
  "POST /api/sessions/{id}/turns": { prompt: "Go." },
  "POST /api/approvals/{id}/answer": { approved: true },
  "POST /api/frames/{id}/answer": { action: "continue" },
  "POST /api/keys": { name: "own", roles: ["viewer"] },
  "PATCH /api/people/{name}": { daily_cost_usd: 1 },
  "POST /gateway/checkpoints": signingInstallation().delivery(),
  "PUT /api/policy": { policy: {} },
  "POST /api/policy/explain": { action: "shell(ls)", agent: MARK },
  "POST /api/workspaces": { name: "own" },
  "PUT /api/definitions/{name}": { definition: {} },
  "PUT /api/workflows/{name}": { definition: { steps: [{ id: "own", set: 1 }] } },
  "POST /api/runs": { workflow: MARK },
  "POST /api/runs/{id}/signal": { name: "go" },
  "POST /api/runs/{id}/skip": { step: "ask" },
  "POST /v1/responses": { input: "Go.", previous_response_id: response },
  "POST /v1/agents": { model: MARK },
  "POST /v1/agents/sessions": { agent_id: MARK },
  "POST /v1/agents/sessions/{id}/events": { events: [{ type: "agent.session.input.cancel" }] },
  "POST /api/chat": { id: chat, messages: [{ role: "assistant", parts: [] }] },
});

const QUERIES = {
  file: "?path=a.txt",
  entry: "?path=a.txt",
  output: "?step=first",
  step: "?step=first",
  image: "?url=none",
  checkpoints: "?installation=0123456789abcdef",
};

/** To these another project's admin may do what it likes, since it does so in its own project. */
const IN_OWN_PROJECT =
  /^PUT \/api\/(definitions|workflows)|^POST \/api\/workspaces\/\{name\}\/archive|^GET \/api\/chat/;

/** A server whose project `default` has one of everything, with a question open. */
async function furnished() {
  const ask = runs(`touch ${MARK}`);
  const policy = { tools: { ask: ["shell(touch*)"] } };
  const { server, world, model } = await serve([runs(`echo ${MARK} > made`), ask, ...Array(20).fill(DONE)], {
    policy,
  });
  await server.ok("POST", "/api/workspaces", { name: MARK });
  await server.ok("PUT", `/api/workspaces/${MARK}/file?path=a.txt`, MARK);
  await server.ok("PUT", `/api/definitions/${MARK}`, { definition: { instructions: MARK } });
  await server.ok("PUT", "/api/policy", { policy: { files: { deny: [`${MARK}.key`] } } });
  await put(server, MARK, {
    steps: [
      { id: "first", set: MARK },
      { id: "ask", human: { message: MARK } },
    ],
  });
  const key = await server.ok("POST", "/api/keys", { name: MARK, roles: ["viewer"] });
  const turn = await server.run({ prompt: MARK, agent: MARK, workspace: MARK });
  writeWorkflow(world, onEvent("webhook"), `${MARK}-hook`);
  await trust(world);
  const messages = [{ role: "user", parts: [{ type: "text", text: MARK }] }];
  await server.ok("POST", "/api/chat", { id: "talk", messages });
  const { id: response } = await server.ok("POST", "/v1/responses", { model: MARK, input: MARK });
  const run = await startRun(server, MARK);
  await settled(server, run);
  const sandbox = await server.ok("POST", "/api/sandboxes", { workspace: MARK, metadata: { MARK } });
  const job = { command: `echo ${MARK}`, keep_stdin: true };
  const { pid } = await server.ok("POST", `/api/sandboxes/${sandbox.id}/processes`, job);
  await server.ok("GET", `/api/sandboxes/${sandbox.id}/processes/${pid}?after=1`);
  const laptop = signingInstallation();
  await server.ok("POST", "/gateway/checkpoints", laptop.delivery(laptop.checkpoint(1)));
  const [anchor] = (await server.ok("GET", "/api/anchors")).data;
  const ids = [
    [/^\/api\/anchors/, anchor.id],
    [/sandboxes/, sandbox.id],
    [/^\/api\/runs/, run.id],
    [/^\/api\/approvals/, turn.approvals[0].id],
    [/^\/api\/turns/, turn.id],
    [/^\/api\/keys/, key.id],
    [/^\/api\/triggers/, `${MARK}-hook`],
    [/^\/api\/chat/, "talk"],
    [/^\/v1\/responses/, response],
    [/sessions/, turn.session_id],
    [/./, MARK],
  ];
  const known = bodies({ chat: "talk", response });
  const { paths } = await server.ok("GET", "/api/openapi.json");
  const routes = Object.entries(paths).flatMap(([template, methods]) =>
    Object.entries(methods).map(([verb, described]) => {
      const method = verb.toUpperCase();
      const name = `${method} ${template}`;
      const id = ids.find(([pattern]) => pattern.test(template))[1];
      const query = QUERIES[template.split("/").at(-1)] ?? "";
      const path =
        template
          .replace("{turn_id}", turn.id)
          .replace("{pid}", pid)
          .replace(/\{\w+\}/, id) + query;
      // A model call's body is its provider's, and is read only once that is found.
      const takesJson =
        described.requestBody?.content["application/json"] !== undefined && !template.includes("{provider}");
      return { name, method, path, described, takesJson, body: takesJson ? (known[name] ?? {}) : undefined };
    }),
  );
  return { server, world, model, turn, routes: routes.filter(({ name }) => !KEYLESS.includes(name)) };
}

/** A stream that opens is left at once. */
async function visit(server, { method, path, body }, options) {
  const response = await server.fetch(method, path, { body, ...options });
  if (response.headers.get("content-type") !== "text/event-stream") {
    return { status: response.status, text: await response.text() };
  }
  await response.body.cancel();
  return { status: response.status, text: `a stream of ${MARK}` };
}

function expectErrorShape({ name, path }, { text }) {
  if (E2B.test(path)) return expect(Object.keys(JSON.parse(text)), name).toEqual(["code", "message"]);
  if (path === "/mcp")
    return expect(JSON.parse(text), name).toMatchObject({ jsonrpc: "2.0", error: { code: -32000 } });
  const fields = path.startsWith("/v1/")
    ? ["message", "type", "param", "code"]
    : ["code", "message", "remedy"];
  expect(Object.keys(JSON.parse(text).error), name).toEqual(expect.arrayContaining(fields));
}

test("every route of the OpenAPI document refuses no key, too weak a role and another project's key", async () => {
  const { server, model, routes, turn } = await furnished();
  expect(routes.length).toBeGreaterThan(75);
  const keyWith = async (role) => (await server.ok("POST", "/api/keys", { name: role, roles: [role] })).key;
  const keys = Object.fromEntries(await Promise.all(ROLES.map(async (role) => [role, await keyWith(role)])));
  const stranger = await server.key(["admin"], "other");
  const { cookie, as } = await signIn(server);
  const reads = routes.filter(
    ({ name }) => /^GET \/(api|v1)/.test(name) && !/keys|audit|archive|image|\/me$/.test(name),
  );
  const state = () => Promise.all(reads.map(async (route) => [route.name, await visit(server, route)]));
  const [before, calls] = [await state(), model.requests.length];
  // The control: with the right key these very paths lead somewhere.
  expect(before.filter(([, { status }]) => status >= 300)).toEqual([]);

  for (const route of routes) {
    for (const key of [null, "pdk_unknown", `${TOKEN}x`]) {
      const reply = await visit(server, route, { key });
      expect(reply.status, route.name).toBe(401);
      expectErrorShape(route, reply);
    }
    expect((await visit(server, route, { key: null, headers: { cookie } })).status, route.name).toBe(401);
    expect((await visit(server, route, as({ "sec-fetch-site": "same-site" }))).status, route.name).toBe(403);
    const [, allowed] = WHO.find(([pattern]) => pattern.test(route.name));
    expect(route.described["x-roles"], route.name).toEqual([...allowed, "admin"]);
    for (const role of ROLES.filter((each) => !allowed.includes(each))) {
      expect((await visit(server, route, { key: keys[role] })).status, `${route.name} as ${role}`).toBe(403);
    }
  }
  // What makes something of the same name comes last, so that no other route finds that.
  for (const route of routes.toSorted((a, b) => IN_OWN_PROJECT.test(a.name) - IN_OWN_PROJECT.test(b.name))) {
    const { status, text } = await visit(server, route, { key: stranger });
    const namesTheirs =
      route.name.includes("{") || /kingfisher|resp_|talk/.test(JSON.stringify(route.body ?? ""));
    if (route.name.startsWith("GET /api/chat")) expect(status).toBe(204);
    else if (!namesTheirs)
      expect(text, route.name).not.toMatch(
        new RegExp(`${MARK}|${turn.session_id}|"project":"default"|project="default"`),
      );
    else if (E2B.test(route.path)) expect(status, route.name).toBe(404);
    else if (!IN_OWN_PROJECT.test(route.name))
      expect(text, `${route.name} gave ${status}`).toMatch(/"code":"\w*not_found"/);
  }
  expect([await state(), model.requests.length]).toEqual([before, calls]);

  for (const route of routes.toSorted((a, b) => (a.method === "DELETE") - (b.method === "DELETE"))) {
    // No runner made this session.
    const isBarred = (role) => role === "runner" && /^DELETE .*(sessions|runs)/.test(route.name);
    for (const role of route.described["x-roles"].filter((each) => !isBarred(each)).slice(0, 1)) {
      const { status, text } = await visit(server, route, { key: keys[role] ?? TOKEN });
      expect([401, 403, 500], `${route.name} as ${role}: ${text}`).not.toContain(status);
    }
  }
});

test("only /health, the console's assets, sign-in and signed webhooks need no key", async () => {
  const { server } = await serve([]);
  const open = [];
  // The router's own table, since the OpenAPI document lacks the console's routes.
  for (const { method, path } of buildRoutes(undefined).routes) {
    const url = server.url + path.replace(/:\w+|\*/g, "x");
    const reply = await fetch(url, { method, redirect: "manual" });
    const lacksKey = /The request has no (key|sign-in)/.test(await reply.text());
    if (reply.status !== 401 || !lacksKey) open.push(`${method} ${path}`);
  }
  expect(open.toSorted()).toEqual([
    "GET /",
    "GET /console",
    "GET /console/*",
    "GET /health",
    "GET /health/ready",
    "POST /api/webhooks/:project/:workflow",
    "POST /console/sign-in",
  ]);
});

test("bad input gets its 4xx in the protocol's shape on every route, and a 20 KB header is accepted", async () => {
  const { server, routes } = await furnished();
  const deep = `${"[".repeat(100_000)}${"]".repeat(100_000)}`;
  const notObjects = [
    '{"prompt": ',
    "[1]",
    '"text"',
    '{"no_such_field": 1}',
    deep,
    Buffer.from([0x22, 0xff, 0x22]),
  ];
  const odd = ["nothing", "%25", "%00", "%E0%A4%A", "..%2F..%2Fpaddock.db", "__proto__", "x".repeat(5000)];
  const check = async (route, change, statuses) => {
    const reply = await visit(server, { ...route, ...change });
    expect(
      statuses,
      `${route.name} ${String(change.path ?? change.body).slice(0, 80)}: ${reply.text}`,
    ).toContain(reply.status);
    expectErrorShape(route, reply);
  };
  for (const route of routes) {
    for (const body of route.takesJson ? notObjects : []) await check(route, { body }, [400]);
    if (route.takesJson)
      expect(await announcing(server, route, LIMITS.requestBytes + 1), route.name).toMatch(/^HTTP.1.1 413/);
    if (route.described.parameters?.some(({ name }) => name === "limit")) {
      // A folder is paged by name, and any name has a place in it.
      const cursors = route.path.endsWith("/files") ? [] : ["after=nothing"];
      for (const query of ["limit=0", "limit=1e9", "limit=1&limit=2", ...cursors]) {
        await check(route, { path: `${route.path}?${query}` }, [400]);
      }
    }
    if (!route.name.includes("{") || IN_OWN_PROJECT.test(route.name)) continue;
    const template = route.name.split(" ")[1] + route.path.replace(/^[^?]*/, "");
    for (const id of odd) await check(route, { path: template.replace(/\{\w+\}/g, id) }, [400, 404]);
  }
  for (const path of ["/v1/nothing", "/v1/agents/sessions/x/nothing", "/api/nothing"]) {
    await check({ name: path, method: "GET", path }, { path }, [400, 404]);
  }
  await check({ name: "PUT", method: "PUT", path: "/api/turns" }, { body: {} }, [405]);

  const chunked = new Blob([`"${"x".repeat(LIMITS.requestBytes)}"`]).stream();
  const headers = { authorization: `Bearer ${TOKEN}` };
  expect(
    (await fetch(`${server.url}/api/turns`, { method: "POST", headers, body: chunked, duplex: "half" }))
      .status,
  ).toBe(413);
  const withHeader = (bytes) => server.request("GET", "/api/me", { headers: { cookie: "x".repeat(bytes) } });
  expect((await withHeader(20 * 1024)).status).toBe(200);
  expect(await withHeader(LIMITS.requestHeaderBytes)).toMatchObject({
    status: 431,
    body: { error: { code: "headers_too_large" } },
  });
});

/** The reply to a request that only says how large its body will be. */
async function announcing(server, { method, path }, bytes) {
  const socket = connect(new URL(server.url).port, "127.0.0.1");
  await once(socket, "connect");
  const headers = `Host: x\r\nAuthorization: Bearer ${TOKEN}\r\nContent-Length: ${bytes}\r\nConnection: close`;
  socket.write(`${method} ${path} HTTP/1.1\r\n${headers}\r\n\r\n`);
  return readText(socket);
}

test("a runner defines no agent and names no path of the host, and definitions can be locked", async () => {
  const { server, world, model } = await serve([DONE]);
  const recording = join(world.base, "recording.json");
  writeFileSync(recording, MARK);
  writeFiles(world.home, { "agents/operators.yaml": "instructions: For the default project." });
  const key = await server.key(["runner"], "other");
  const start = (more, on = server) =>
    on.request("POST", "/api/turns", { key, body: { prompt: "Go.", ...more } });
  const attempts = [
    { command: ["sh"] },
    { extra_args: ["--yolo"] },
    { tools: ["shell"] },
    { runtime: "command" },
    { mode: "in_place" },
    { agent: "operators" },
    { agent: join(world.home, "agents/operators.yaml") },
    { workspace: world.project },
    { workspace: "app" },
    { model: `replay:${recording}` },
    { model: "fake/../../files" },
  ];
  for (const more of attempts) {
    const { status, text } = await start(more);
    expect([400, 404], text).toContain(status);
    expect(text).not.toContain("recording.json:");
  }
  expect(model.requests).toEqual([]);
  const defined = await server.request("PUT", "/api/definitions/own", { key, body: { definition: {} } });
  expect(defined.status, defined.text).toBe(403);

  const editor = await server.key(["editor"], "other");
  const write = (on, definition) =>
    on.request("PUT", "/api/definitions/own", { key: editor, body: { definition } });
  expect((await write(server, { model: `replay:${recording}` })).body.error.param).toBe("model");
  expect((await write(server, { runtime: "command", command: ["echo", "ran"] })).status).toBe(200);
  expect((await server.ended((await start({ agent: "own" })).body, { key })).text).toContain("ran");
  await server.stop();

  const noCommands = await Served.start(world, { lock_commands: true });
  expect((await start({ agent: "own" }, noCommands)).body.error.code).toBe("locked");
  expect((await write(noCommands, { runtime: "codex", extra_args: ["-x"] })).body.error.code).toBe("locked");
  expect((await write(noCommands, { instructions: "Plain." })).status).toBe(200);
  await noCommands.stop();

  const locked = await Served.start(world, { lock_definitions: true });
  expect((await write(locked, {})).body.error.code).toBe("locked");
  expect(
    (await locked.request("POST", "/v1/agents", { key: editor, body: { model: "default" } })).status,
  ).toBe(403);
  expect((await locked.ended((await start({ agent: "own" }, locked)).body, { key })).status).toBe(
    "completed",
  );
});
