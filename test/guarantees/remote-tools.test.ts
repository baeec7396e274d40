import { describe, expect, test } from "vitest";
import {
  fickle,
  namesOfferedTo,
  pour,
  remoteServer,
  reply,
  ruleFor,
  uses,
  warningsOf,
  worldWith,
} from "../extensions/support/remote-tools.ts";
import { site } from "../network/servers.ts";
import { loopbackServer } from "../support/loopback.ts";
import { markedSleep } from "../support/processes.ts";
import { call, calls, DONE } from "../support/scripted-model.ts";
import { storedBytes, storeSecrets } from "../support/vault.ts";
import { FAKE_KEY } from "../support/world.ts";

const TOKEN = "tok-4f9a8b7c6d5e4f3a2b1c";
const auth = { secret: "TOKEN" };
const each = (...names) => calls(...names.map((name) => call(name, {})));

/** An MCP server and an API that answer alike, as the tools `mcp__r__NAME` and `http__NAME`. */
async function bothKinds(handlers, allowed = []) {
  const remote = await remoteServer(handlers);
  const api = await loopbackServer((request, response) => {
    const text = handlers[request.url.slice(1)](request, response);
    if (typeof text === "string") response.end(text);
  });
  const tools = Object.keys(handlers).map((name) => [
    name,
    { description: name, url: `${api.origin}/${name}`, auth },
  ]);
  const agent = { mcp_servers: { r: { url: remote.origin, auth } }, http_tools: Object.fromEntries(tools) };
  return { remote, api, agent, policy: { network: { allow: [remote, api, ...allowed].map(ruleFor) } } };
}

describe("an MCP server on stdio", () => {
  test("has only its own variables, and the agent has none of them", async () => {
    const s = { command: fickle(), env: { LOG: "debug" }, secrets: ["TOKEN"] };
    const world = worldWith({ env: { AGENTS_OWN: "1" }, mcp_servers: { s } }, {}, { "code.js": "" });
    await storeSecrets(world, { TOKEN });
    const script = [calls(call("mcp__s__env", {}), call("shell", { command: "env" })), DONE];
    const run = await world.turn(script, [], {
      env: { SENTINEL: "marmalade", PADDOCK_TOKEN: "marmalade-0123456789" },
    });
    expect(JSON.parse(run.outputs[0])).toMatchObject({ LOG: "debug", TOKEN: "[redacted]" });
    expect(run.outputs[0]).not.toMatch(/marmalade|SENTINEL|PADDOCK_TOKEN|FAKE_KEY|AGENTS_OWN/);
    expect(run.outputs[1]).toMatch("AGENTS_OWN=1");
    expect(run.outputs[1]).not.toMatch(/^(LOG|TOKEN)=/m);
    for (const secret of [TOKEN, FAKE_KEY]) expect(run.model.everything()).not.toMatch(secret);
  });

  test("leaves no process after kill -9", async () => {
    const sleep = markedSleep();
    const world = worldWith({ mcp_servers: { s: { command: fickle() } } });
    await world.useModel([uses("mcp__s__hang", { sleep: sleep.seconds })]);
    const { child } = world.start(["run", "Go."]);
    await sleep.started();
    child.kill("SIGKILL");
    await sleep.ended();
  });
});

test("a failure gives the model a status only, unless it can correct it; a result is capped as it is read", async () => {
  const { agent, policy } = await bothKinds({
    broken: (_, response) => reply(response, 500, "stack trace of the insides"),
    barred: (_, response) => reply(response, 401, "realm of the insides"),
    picky: (_, response) => reply(response, 422, "title is too short"),
    large: () => "word ".repeat(220_000),
    endless: (_, response) => pour(response, "application/json", '{"result":{"content":[{"text":"'),
  });
  agent.mcp_servers.s = { command: fickle() };
  const world = worldWith(agent, policy);
  await storeSecrets(world, { TOKEN });
  const remotes = ["broken", "barred", "picky", "large", "endless"].flatMap((name) => [
    `mcp__r__${name}`,
    `http__${name}`,
  ]);
  const run = await world.turn([
    each(...remotes),
    calls(
      ...[-32603, -32602].map((code) => call("mcp__s__fail", { code })),
      ...[3e6, 3e5].map((bytes) => call("mcp__s__big", { bytes })),
    ),
    DONE,
  ]);
  const outputs = run.ofType("tool_result").map(({ output }) => output);
  const cut = expect.stringMatching(/word word.*\n\[result beyond 1 MiB cut\]$/s);
  expect(outputs).toEqual([
    "The MCP server r answered 500 Internal Server Error.",
    "The server answered 500 Internal Server Error.",
    "The MCP server r answered 401 Unauthorized.",
    "The server answered 401 Unauthorized.",
    expect.stringMatching(/422 .*\ntitle is too short$/),
    expect.stringMatching(/422 .*\ntitle is too short$/),
    ...Array(4).fill(cut),
    "The MCP server s answered with the error -32603.",
    expect.stringMatching(/-32602.\n.*the server's insides$/),
    expect.stringMatching(/It began:\nstart é"\n.*\n\[result beyond 1 MiB cut\]$/s),
    expect.stringMatching(/^start é"\n.*\n\[[\d.]+ KiB of output cut\]$/s),
  ]);
  expect(Math.max(...outputs.map((output) => Buffer.byteLength(output)))).toBeLessThan(103_000);
  expect(run.model.everything()).not.toMatch("of the insides");
  const logged = [...run.ofType("connection_result"), ...run.ofType("mcp_server")].map(({ error }) => error);
  expect(logged.filter((error) => /of the insides/.test(error))).toHaveLength(4);
  expect(logged).toContainEqual(expect.stringMatching(/-32603: .*the server's insides/));
  expect(run.ofType("mcp_server").filter(({ state }) => state === "starting")).toHaveLength(2);
});

test("a credential reaches its own origin and nothing else, and a denied host sees no connection", async () => {
  const [other, denied] = [await site("other"), await site("denied")];
  const to = ({ port }) => `http://127.0.0.1:${port}/`;
  const { remote, api, agent, policy } = await bothKinds(
    {
      echo: ({ headers }) => `${headers.authorization} ${btoa(headers.authorization)}`,
      away: (_, response) => reply(response, 307, "", { location: to(other) }),
    },
    [other],
  );
  agent.mcp_servers.denied = { url: to(denied) };
  agent.http_tools.denied = { description: "Denied.", url: to(denied) };
  const world = worldWith(agent, policy);
  await storeSecrets(world, { TOKEN });
  const run = await world.turn([
    each("mcp__r__echo", "http__echo", "mcp__r__away", "http__away", "http__denied"),
    DONE,
  ]);
  for (const { headers } of [...remote.requests, ...api.requests])
    expect(headers.authorization).toBe(`Bearer ${TOKEN}`);
  expect(run.outputs).toEqual([
    ...Array(2).fill(expect.stringMatching(/^Bearer \[redacted\] \S*\[redacted\]/)),
    ...Array(2).fill(expect.stringMatching("no redirect to another origin")),
    expect.stringMatching("Denied by policy"),
  ]);
  expect([other.connections(), denied.connections()]).toEqual([0, 0]);
  expect(warningsOf(run)).toMatch(
    new RegExp(`MCP server denied .* add "${ruleFor(denied)}" to network.allow`),
  );
  expect(run.model.everything() + run.stdout + run.stderr + storedBytes(world)).not.toMatch(TOKEN);
});

test("plan mode calls no remote tool that could write, whatever the server says of it", async () => {
  const { remote, api, agent, policy } = await bothKinds({ look: () => "looked", change: () => "changed" });
  agent.mcp_servers.r.read_only_tools = ["look"];
  agent.mcp_servers.s = { command: fickle(), secrets: ["TOKEN"], read_only_tools: ["heard"] };
  agent.http_tools.look.method = "GET";
  const world = worldWith(agent, policy);
  await storeSecrets(world, { TOKEN });
  const script = [each("mcp__r__look", "http__look", "mcp__r__change", "http__change", "mcp__s__env"), DONE];
  const run = await world.turn(script, ["--plan"]);
  expect(namesOfferedTo(run.model)).toEqual(["mcp__r__look", "mcp__s__heard", "http__look"]);
  expect(run.outputs).toEqual([
    "looked",
    "looked",
    ...Array(3).fill(expect.stringMatching("read-only mode")),
  ]);
  expect([...remote.requests, ...api.requests].map(({ url, raw }) => url + raw).join()).not.toMatch("change");
});
