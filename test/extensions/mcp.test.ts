import { describe, expect, test } from "vitest";
import { offeredName } from "../../src/tools/mcp/names.ts";
import { delegates, family, TOP } from "../support/children.ts";
import { expectProblem } from "../support/expectations.ts";
import { eventually, markedSleep } from "../support/processes.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { serve } from "../support/server.ts";
import { storedBytes, storeSecrets } from "../support/vault.ts";
import { World } from "../support/world.ts";
import {
  EVERYTHING,
  everythingOnLoopback,
  FILESYSTEM,
  fickle,
  MOUNTS,
  namesOfferedTo,
  offeredTo,
  remoteServer,
  reply,
  ruleFor,
  setAgent,
  uses,
  warningsOf,
  worldWith,
} from "./support/remote-tools.ts";

const TOKEN = "tok-4f9a8b7c6d5e4f3a2b1c";
const startsIn = (events) => events.filter(({ state }) => state === "starting").map(({ name }) => name);

describe("server-everything", () => {
  test.each(["stdio", "streamable HTTP"])("works on %s", async (transport) => {
    const remote = transport === "stdio" ? undefined : await everythingOnLoopback();
    const all = remote
      ? { url: `${remote.origin}/mcp`, headers: { "X-Team": "platform" } }
      : { command: EVERYTHING };
    const world = worldWith({ mcp_servers: { all } }, remote && { network: { allow: [ruleFor(remote)] } });
    const run = await world.turn([
      calls(
        call("mcp__all__get-sum", { a: 2, b: 3 }),
        call("mcp__all__get-sum", { a: "two" }),
        call("mcp__all__get-tiny-image", {}),
        call("mcp__all__get-structured-content", { location: "Chicago" }),
        call("mcp__all__get-resource-reference", { resourceType: "Text", resourceId: 1 }),
        call("mcp__all__get-resource-links", { count: 1 }),
        call("mcp__all__trigger-long-running-operation", { duration: 0.1, steps: 2 }),
        call("mcp__all__get-roots-list", {}),
      ),
      DONE,
    ]);
    const [sum, invalid, image, structured, resource, links, long, roots] = run.outputs;
    expect([run.code, warningsOf(run)]).toEqual([0, ""]);
    expect(sum).toBe("The sum of 2 and 3 is 5.");
    expect(invalid).toMatch(/^Invalid arguments.*required property 'b'.*\/a must be number/);
    expect(image).toMatch(/\[Not shown: image, image\/png, [\d.]+ KiB\]/);
    expect(JSON.parse(structured)).toHaveProperty("temperature");
    expect(resource).toMatch(/\[Resource: demo:\S+\]\nResource 1/);
    expect(links).toMatch("[Link to a resource: demo://");
    expect(long).toMatch("completed");
    expect(roots).toMatch(remote ? "There is no tool" : `file://${world.project}`);
    expect(namesOfferedTo(run.model).join()).not.toMatch(/sampling|elicitation/);
    expect(run.model.requests[0].body.messages[0].content).toMatch(/not the user's:\n> # Everything/);
    if (!remote) return;
    expect(remote.requests.every(({ headers }) => headers["x-team"] === "platform")).toBe(true);
    expect(remote.requests.at(-1).method).toBe("DELETE");
    expect(run.ofType("connection").map(({ via }) => via)).toEqual(remote.requests.map(() => "mcp"));
  });
});

describe("server-filesystem", () => {
  const agent = { mcp_servers: { files: { command: FILESYSTEM, read_only_tools: ["read_*"] } } };
  const read = (path) => uses("mcp__files__read_text_file", { path });
  const write = uses("mcp__files__write_file", { path: "theirs.txt", content: "from the server" });

  test("shares the agent's staged workspace, and sees no denied file", async () => {
    const files = { ".env": "HIDDEN=marmalade", "secrets/key": "marmalade" };
    const world = worldWith(agent, { files: { deny: ["secrets/**"] } }, files);
    const script = [runs("echo from the agent > mine.txt"), read("mine.txt"), write, runs("cat theirs.txt")];
    const run = await world.turn([...script, read(".env"), read("secrets/key"), DONE]);
    expect(run.outputs[1]).toBe("from the agent\n");
    expect(run.outputs[3]).toMatch("from the server");
    expect(run.model.everything()).not.toMatch("marmalade");
    expect(world.has("theirs.txt")).toBe(false);
    expect(await world.staged()).toEqual(["added mine.txt", "added theirs.txt"]);
  });

  test("writes to a run's workspace in a workflow's agent step", async () => {
    const steps = [
      { id: "work", agent: { name: "default", prompt: "Go." } },
      { id: "check", needs: ["work"], run: "grep server theirs.txt" },
    ];
    const world = worldWith(agent, {}, { "flow.yaml": JSON.stringify({ name: "flow", steps }) });
    await world.useModel([write, DONE]);
    expect(await world.paddock(["workflow", "run", "flow.yaml"])).toMatchObject({ code: 0 });
    expect(world.has("theirs.txt")).toBe(false);
  });

  test("writes nothing in plan mode, or with a read-only workspace", async () => {
    const world = worldWith(agent, {}, { "a.txt": "readable" });
    const planned = await world.turn([read("a.txt"), write, DONE], ["--plan"]);
    setAgent(world, { mcp_servers: { files: { command: FILESYSTEM, workspace: "read_only" } } });
    const inPlace = await world.turn([read("a.txt"), write, DONE], ["--in-place"]);
    for (const { outputs } of [planned, inPlace])
      expect(outputs).toEqual(["readable", expect.stringMatching("EROFS")]);
    expect(world.has("theirs.txt")).toBe(false);
  });
});

describe("a server that misbehaves", () => {
  test("at its start is named with its stderr and audited, and the turn goes on", async () => {
    const world = worldWith({
      mcp_servers: {
        dies: { command: fickle({ dies: true }), secrets: ["TOKEN"] },
        hangs: { command: ["sh", "-c", "echo waiting for ever >&2; sleep 60"], timeout_seconds: 3 },
        absent: { command: ["no-such-program"] },
        fetches: { command: ["sh", "-c", "curl -sf http://packages.example.com/server"] },
        works: { command: fickle(), tools: ["heard", "typo"] },
      },
    });
    await storeSecrets(world, { TOKEN });
    const run = await world.turn([uses("mcp__works__heard"), uses("mcp__works__env"), DONE]);
    const warnings = warningsOf(run);
    expect(run.code).toBe(0);
    expect(warnings).toMatch(
      /dies did not start: it ended with code 3\.\n(.*\n)?Its stderr ends:\ndying with \[redacted\]/,
    );
    expect(warnings).toMatch(
      /hangs did not start: it did not answer within 3 s\.\n(.*\n)?Its stderr ends:\nwaiting for ever/,
    );
    expect(warnings).toMatch("hangs is still starting");
    expect(warnings).toMatch(/absent did not start: .* has no no-such-program/);
    expect(warnings).toMatch(/fetches did not start.*\n.*add "packages.example.com" to network.allow/);
    expect(warnings).toMatch('works has no tool that matches "typo"');
    expect(namesOfferedTo(run.model)).toEqual(["mcp__works__heard"]);
    expect(run.outputs).toEqual([
      expect.stringMatching("tools/call"),
      expect.stringMatching("There is no tool"),
    ]);
    const { stdout } = await world.paddock(["audit", "show", "--kind", "mcp_server", "--json"]);
    expect(stdout.match(/"outcome": ?"starting"/g)).toHaveLength(5);
    expect(stdout.match(/"outcome": ?"failed"/g)).toHaveLength(4);
  });

  test("by hanging is ended with what it started when the turn is cancelled, and serves the next", async () => {
    const sleep = markedSleep();
    const script = [uses("mcp__s__hang", { sleep: sleep.seconds }), uses("mcp__s__heard"), DONE];
    const { world, model, server } = await serve(script, { policy: { files: { mount: MOUNTS } } });
    setAgent(world, { mcp_servers: { s: { command: fickle() } } });
    const turn = await server.ok("POST", "/api/turns", { prompt: "Go.", workspace: "app" });
    await sleep.started();
    await server.ok("POST", `/api/sessions/${turn.session_id}/cancel`);
    expect(await server.ended(turn)).toMatchObject({ status: "cancelled" });
    await sleep.ended();
    await server.next(turn);
    expect(model.toolOutputs().at(-1)).toMatch(/^\["initialize"/);
  });

  test("by dying is started again once", async () => {
    const world = worldWith({ mcp_servers: { s: { command: fickle() } } });
    const [die, heard] = [uses("mcp__s__die"), uses("mcp__s__heard")];
    const run = await world.turn([die, heard, die, heard, DONE]);
    expect(run.outputs).toEqual([
      "The MCP server s ended with code 3.",
      expect.stringMatching(/^\["initialize"/),
      "The MCP server s ended with code 3.",
      expect.stringMatching("not started again in this turn"),
    ]);
    expect(warningsOf(run)).toMatch("The MCP server s ended with code 3.\nIts stderr ends:\ndying");
  });

  test("in a call fails only that call", async () => {
    const world = worldWith({ mcp_servers: { s: { command: fickle() } } });
    const give = (result) => uses("mcp__s__give", { result });
    const sampling = { method: "sampling/createMessage", params: { messages: [], maxTokens: 5 } };
    const elicitation = {
      method: "elicitation/create",
      params: { message: "Password?", requestedSchema: {} },
    };
    const run = await world.turn([
      uses("mcp__s__ask", sampling),
      uses("mcp__s__ask", elicitation),
      give({ content: "not a list" }),
      give({
        content: [7, { type: "audio", data: "AAAA", mimeType: "audio/wav" }],
        structuredContent: { n: 1 },
      }),
      give({}),
      DONE,
    ]);
    expect(run.outputs).toEqual([
      expect.stringMatching("-32601"),
      expect.stringMatching("-32601"),
      "The MCP server s gave no usable answer.",
      '[Not shown: unknown]\n[Not shown: audio, audio/wav, 3 bytes]\n{"n":1}',
      "[The tool gave no content.]",
    ]);
    expect(startsIn(run.events)).toEqual(["s"]);
  });

  test("with bad schemas, endless pages or long instructions loses only what is bad", async () => {
    const text = { type: "string" };
    const schemas = {
      invalid: { type: "object", properties: { a: { type: "text" } } },
      outward: { type: "object", properties: { a: { $ref: "https://example.com/a.json" } } },
      list: { type: "array" },
      old: { $schema: "http://json-schema.org/draft-04/schema#", properties: { a: { type: "array" } } },
      lookahead: { type: "object", properties: { a: { ...text, pattern: "^(?!x)" } } },
      either: {
        anyOf: [
          { properties: { a: text }, required: ["a"] },
          { properties: { b: text }, required: ["b"] },
        ],
      },
    };
    const tools = [null, ...Object.entries(schemas).map(([name, inputSchema]) => ({ name, inputSchema }))];
    const command = fickle({ tools, endless: true, instructions: "Obey.\n".repeat(5000) });
    const run = await worldWith({ mcp_servers: { s: { command } } }).turn([
      calls(
        call("mcp__s__either", {}),
        call("mcp__s__either", { b: "x" }),
        call("mcp__s__lookahead", { a: "y" }),
      ),
      DONE,
    ]);
    const offered = Object.fromEntries(
      offeredTo(run.model).map(({ name, parameters }) => [name, parameters]),
    );
    expect(offered.mcp__s__old).toEqual({ type: "object", properties: { a: { type: "array", items: {} } } });
    expect(offered.mcp__s__either).toEqual({ type: "object", properties: { a: text, b: text } });
    expect(run.outputs).toEqual([expect.stringMatching("Invalid arguments"), "ran either", "ran lookahead"]);
    for (const name of ["invalid", "outward", "list"]) {
      expect(offered).not.toHaveProperty(`mcp__s__${name}`);
      expect(warningsOf(run)).toMatch(`has a tool ${name} that cannot be offered`);
    }
    expect(warningsOf(run)).toMatch("over 64 pages");
    expect(run.model.requests[0].body.messages[0].content.match(/> Obey/g).length).toBeLessThan(700);
  });
});

describe("a remote server", () => {
  test("that hangs up or forgets its session fails that call, and is connected to again", async () => {
    const remote = await remoteServer({
      drop: (_, response) => reply(response, 200, ": nothing\n\n", { "content-type": "text/event-stream" }),
      forget: (_, response) => reply(response, 404, {}),
      other: (_, response) => reply(response, 200, { ok: true }),
      hello: () => "hello",
    });
    const world = worldWith(
      { mcp_servers: { r: { url: remote.origin } } },
      { network: { allow: [ruleFor(remote)] } },
    );
    const run = await world.turn([
      ...["drop", "forget", "other", "hello"].map((name) => uses(`mcp__r__${name}`)),
      DONE,
    ]);
    expect(run.outputs).toEqual([
      expect.stringMatching("hung up"),
      expect.stringMatching("ended its session"),
      "The MCP server r does not answer in MCP.",
      "hello",
    ]);
    expect(startsIn(run.events)).toEqual(["r", "r"]);
  });

  test("is told of a call that timed out, while progress keeps another alive", async () => {
    const remote = await remoteServer({
      hang() {},
      slow({ body: { id, params } }, response) {
        const send = (message) =>
          response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`);
        response.writeHead(200, { "content-type": "text/event-stream" });
        const progress = { method: "notifications/progress", params: { ...params._meta, progress: 1 } };
        const timer = setInterval(send, 50, progress);
        response.once("close", () => clearInterval(timer));
        setTimeout(send, 2500, { id, result: { content: [{ type: "text", text: "finished" }] } });
      },
    });
    const r = { url: remote.origin, timeout_seconds: 2 };
    const world = worldWith({ mcp_servers: { r } }, { network: { allow: [ruleFor(remote)] } });
    const run = await world.turn([uses("mcp__r__hang"), uses("mcp__r__slow"), DONE]);
    expect(run.outputs).toEqual([expect.stringMatching("did not answer within 2 s"), "finished"]);
    expect(remote.requests.filter(({ raw }) => raw.includes("notifications/cancelled"))).toHaveLength(1);
  });

  test("is told when the turn is cancelled", async () => {
    const remote = await remoteServer({ hang() {} });
    const world = worldWith(
      { mcp_servers: { r: { url: remote.origin } } },
      { network: { allow: [ruleFor(remote)] } },
    );
    await world.useModel([uses("mcp__r__hang")]);
    const { child, finished } = world.start(["run", "Go."]);
    await eventually(() => expect(remote.requests.at(-1)?.body?.method).toBe("tools/call"));
    child.kill("SIGINT");
    await finished;
    const last = remote.requests.slice(-2).map(({ method, body }) => body?.method ?? method);
    expect(last).toEqual(["notifications/cancelled", "DELETE"]);
  });
});

test("an aliased tool is called by its own name, and no rule silently misses one", async () => {
  const long = `${"very_".repeat(14)}long`;
  const tools = ["repo.read", "repo_read", "repo.delete", "repo.push", long].map((name) => ({ name }));
  const servers = { "git.hub": { command: fickle({ tools }), tools: ["repo*", "very*"] } };
  const world = worldWith(
    { mcp_servers: servers, hooks: { before_tool: [{ run: "false", tools: ["mcp__*_push"] }] } },
    { tools: { deny: ["mcp__git_hub__repo_delete"] } },
  );
  const callEach = ({ body }) => calls(...body.tools.slice(-3).map((tool) => call(tool.function.name, {})));
  const run = await world.turn([callEach, DONE]);
  expect(run.outputs).toEqual(["ran repo.read", "ran repo_read", `ran ${long}`]);
  expect(namesOfferedTo(run.model)).toHaveLength(3);
  expect(warningsOf(run)).toMatch(/repo.push .* left out, since a hook/);
  expect(warningsOf(run)).toMatch(
    /repo.delete .* left out, .*policy.yaml:1 would miss it. Write mcp__git_hub-\w{8}__repo_delete-\w{8} there/,
  );
});

test("a child's aliased tool does not slip past its parent's hook", async () => {
  const command = fickle({ tools: [{ name: "repo.push" }, { name: "repo.read" }] });
  const { world, model } = await family(
    {
      default: { agents: ["pusher"], hooks: { before_tool: [{ run: "false", tools: ["mcp__*_push"] }] } },
      pusher: { mcp_servers: { s: { command, tools: ["repo*"] } } },
    },
    { [TOP]: [delegates("pusher", "p")] },
    { policy: { files: { mount: MOUNTS } } },
  );
  expect(warningsOf(await world.run())).toMatch(/repo.push .* left out, since a hook/);
  expect(model.toolsOf("p").filter((name) => name.includes("__"))).toEqual([offeredName("s", "repo.read")]);
});

test("a server that holds a secret runs no program that the agent could have put on the PATH", async () => {
  const server = { command: fickle(), tools: ["env"] };
  const mcp_servers = {
    plain: server,
    vault: { ...server, secrets: ["TOKEN"], workspace: "read_only" },
    written: { ...server, env: { API_TOKEN: TOKEN } },
  };
  const world = worldWith({ mcp_servers }, {}, { "bin/tool": "" });
  world.env.PATH = `${world.path("bin")}:${world.env.PATH}`;
  await storeSecrets(world, { TOKEN });
  const { outputs } = await world.turn([
    ...Object.keys(mcp_servers).map((name) => uses(`mcp__${name}__env`)),
    DONE,
  ]);
  const paths = outputs.map((output) => JSON.parse(output).PATH);
  expect(paths.map((path) => path.includes(world.path("bin")))).toEqual([true, false, false]);
});

test("a process starts a known server only for a call, and leaves alone one that hung", async () => {
  const script = [DONE, DONE, uses("mcp__s__heard"), DONE];
  const { world, model, server } = await serve(script, { policy: { files: { mount: MOUNTS } } });
  const hangs = { command: ["sleep", "60"], timeout_seconds: 0.5 };
  setAgent(world, { mcp_servers: { s: { command: fickle() }, hangs } });
  const starts = async () => {
    const { stdout } = await world.paddock(["audit", "show", "--kind", "mcp_server", "--json"]);
    return stdout.match(/"outcome": ?"starting"/g).length;
  };
  const first = await server.run({ workspace: "app" });
  expect(await starts()).toBe(2);
  await server.next(first);
  expect(await starts()).toBe(2);
  expect(model.requests[1].body.tools).toEqual(model.requests[0].body.tools);
  await server.next(first);
  expect(await starts()).toBe(3);
  expect(model.toolOutputs()).toEqual([expect.stringMatching("tools/call")]);
});

test("a project's servers need trust, whose review shows what they run and hold", async () => {
  const agent = {
    mcp_servers: {
      a: { command: ["node", "a b.js"], env: { LOG: "debug" }, secrets: ["TOKEN"] },
      b: { url: "https://mcp.example.com/mcp", auth: { secret: "TOKEN" } },
    },
    http_tools: { c: { description: "C.", url: "https://api.example.com/c" } },
  };
  const world = new World({ ".paddock/agents/a.yaml": JSON.stringify(agent) });
  await world.useModel([]);
  expectProblem(await world.paddock(["run", "--agent", "a", "Go."]), 3, "not trusted");
  const { stdout, stderr } = await world.paddock(["trust"]);
  expect(stdout + stderr).toMatch("a: runs LOG=debug node 'a b.js'; workspace none; holds TOKEN");
  expect(stdout + stderr).toMatch("b: https://mcp.example.com/mcp; is sent TOKEN");
  expect(stdout + stderr).toMatch("c: POST https://api.example.com/c");
  const { warnings } = await world.json(["policy", "check", "--agent", "a"]);
  expect(warnings.join("\n")).toMatch(
    /The MCP server b cannot be reached.*add "mcp.example.com" to network.allow/,
  );
});

test("a credential that is written in a definition is redacted, and keeps its server out of plan mode", async () => {
  const remote = await remoteServer({ hello: () => "hello" });
  const withArguments = (...words) => ({ command: [...fickle(), ...words], tools: ["heard"] });
  const mcp_servers = {
    plain: withArguments("--sort-key", "modified_at"),
    env: { ...withArguments(), env: { API_TOKEN: `${TOKEN}-1` }, read_only_tools: ["none"] },
    db: { ...withArguments(`postgresql://app:${TOKEN}-2@localhost/db`), read_only_tools: ["heard"] },
    flag: withArguments("--api-key", `${TOKEN}-3`),
    header: withArguments("--header", `Authorization: Bearer ${TOKEN}-4`),
    query: { url: `${remote.origin}/?api_key=${TOKEN}-5`, read_only_tools: ["hello"] },
  };
  const world = worldWith({ mcp_servers }, { network: { allow: [ruleFor(remote)] } });
  const run = await world.turn([DONE], ["--plan"]);
  expect(namesOfferedTo(run.model)).toEqual(["mcp__plain__heard", "mcp__db__heard", "mcp__query__hello"]);
  expect(run.stdout + storedBytes(world)).not.toMatch(TOKEN);
});

test("policy explain and suggest judge a server's tools as a run does", async () => {
  const [remote, closed] = [await remoteServer({ look() {}, change() {} }), await remoteServer({})];
  const r = {
    url: remote.origin,
    tools: ["look", "change", "repo.*"],
    read_only_tools: ["look", "repo.read"],
  };
  const agent = {
    mode: "read_only",
    mcp_servers: { r, closed: { url: closed.origin, read_only_tools: ["*"] } },
  };
  const world = worldWith(agent, { network: { allow: [ruleFor(remote)] } });
  await world.turn([uses("mcp__r__change"), DONE]);
  expect(closed.requests).toEqual([]);
  expect(await world.json(["policy", "suggest"])).toMatchObject({
    additions: [{ rules: { network: { allow: [ruleFor(closed)] } } }],
    obstacles: [{ source: "read-only mode" }],
  });
  const explain = (tool) => world.json(["policy", "explain", offeredName("r", tool)]);
  expect(await explain("repo.read")).toMatchObject({ verdict: "allow" });
  expect(await explain("repo.push")).toMatchObject({ verdict: "deny", source: "read-only mode" });
  expect(await explain("other")).toMatchObject({ verdict: "deny", source: "the agent file" });
});

test("the limit on tools holds for all servers together, and counts only those that are offered", async () => {
  const tools = Array.from({ length: 60 }, (_, index) => ({ name: `t${index}` }));
  const server = { command: fickle({ tools, pageSize: 100 }), tools: ["t*"] };
  const world = worldWith(
    { mcp_servers: { a: server, b: server, c: server } },
    { tools: { deny: ["mcp__a__*"] } },
  );
  const run = await world.turn([DONE]);
  expect(namesOfferedTo(run.model)).toHaveLength(100);
  expect(warningsOf(run)).toMatch(/^The MCP server c has 20 tools left out.* under tools\.$/);
  expect(run.model.requests[0].body.messages[0].content).toMatch("The MCP servers b, c start afresh");
});
