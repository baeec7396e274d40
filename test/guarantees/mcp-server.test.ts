import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { parse } from "jsonc-parser";
import { expect, onTestFinished, test } from "vitest";
import { cli } from "../../scripts/setup.mjs";
import { LIMITS } from "../../src/base/limits.ts";
import { expectProblem } from "../support/expectations.ts";
import { mcpOverStdio } from "../support/mcp-client.ts";
import { eventually, markedSleep } from "../support/processes.ts";
import { World } from "../support/world.ts";

function startServer() {
  const world = new World();
  const child = spawn(process.execPath, [cli, "mcp", "start"], { env: world.env, cwd: world.project });
  onTestFinished(() => child.kill("SIGKILL"));
  const replies = [];
  createInterface(child.stdout).on("line", (line) => replies.push(JSON.parse(line)));
  const send = (id, method, params) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  const replyTo = (wanted) => eventually(() => replies.find(({ id }) => id === wanted).result);
  send(0, "initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "test", version: "1" },
  });
  return { child, replies, send, replyTo, closed: once(child, "close") };
}

test("a request is answered though the input ends at once, after over-long, deep and broken messages", async () => {
  const { child, replies, send, replyTo, closed } = startServer();
  // Each is a good ping but for its size, so only a limit can refuse it.
  const ping = (id, padding) =>
    `{"jsonrpc":"2.0","id":${id},"method":"ping","params":{"padding":${padding}}}`;
  const long = ping(4, `"${"x".repeat(LIMITS.requestBytes)}"`);
  const deep = ping(5, `${"[".repeat(100_000)}${"]".repeat(100_000)}`);
  child.stdin.write(`${long}\n${deep}\n${ping(6, "[]")}\nnot JSON\n{"id":7}\n\r\n`);
  send(1, "tools/call", { name: "create_sandbox" });
  child.stdin.end();
  expect(await closed).toEqual([0, null]);
  expect(
    replies
      .filter(({ result }) => result)
      .map(({ id }) => id)
      .sort(),
  ).toEqual([0, 1, 6]);
  expect(replies.filter(({ error }) => error).map(({ id, error }) => [id, error.code])).toEqual([
    [null, -32700],
    [null, -32700],
    [null, -32700],
    [7, -32600],
  ]);
  expect((await replyTo(1)).content[0].text).toContain('"expires_at"');
});

test("a ping is answered while a tool hangs, and SIGTERM ends the server with its sandboxes", async () => {
  const { child, send, replyTo, closed } = startServer();
  send(1, "tools/call", { name: "create_sandbox" });
  const { id } = JSON.parse((await replyTo(1)).content[0].text);
  const sleep = markedSleep();
  send(2, "tools/call", { name: "run_command", arguments: { sandbox_id: id, command: sleep.command } });
  await eventually(() => expect(sleep.running()).toBe(1));
  send(3, "ping");
  expect(await replyTo(3)).toEqual({});
  child.kill("SIGTERM");
  await eventually(() => expect(child.exitCode).toBe(0));
  expect([await closed, sleep.running()]).toEqual([[0, null], 0]);
});

const CONFIGS = { cursor: ".cursor/mcp.json", claude: ".claude.json", vscode: ".config/Code/User/mcp.json" };

test.each(Object.keys(CONFIGS))(
  "install keeps the rest of %s's config, and uninstall restores it",
  async (editor) => {
    const world = new World();
    const key = editor === "vscode" ? "servers" : "mcpServers";
    const before = `\uFEFF{\r\n\t// Mine.\r\n\t"${key}": {\r\n\t\t"other": {\r\n\t\t\t"command": "x"\r\n\t\t}\r\n\t},\r\n\t"n": 1.0, // Last.\r\n}\r\n`;
    const [link, real] = [join(world.env.HOME, CONFIGS[editor]), join(world.base, "real.json")];
    writeFileSync(real, before);
    chmodSync(real, 0o640);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(real, link);
    const changes = async (verb) => (await world.json(["mcp", verb, editor])).changed;
    expect([await changes("install"), await changes("install")]).toEqual([true, false]);
    expect(Object.keys(parse(readFileSync(real, "utf8").slice(1))[key])).toEqual(["other", "paddock"]);
    expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
    expect([await changes("uninstall"), await changes("uninstall")]).toEqual([true, false]);
    expect(readFileSync(real, "utf8")).toBe(before);
  },
);

test.each([
  ['{ "mcpServers": { ', "not valid JSON"],
  ["[]", "one object"],
  ['{ "mcpServers": [] }', "must be an object"],
  ['{ "mcpServers": {}, "mcpServers": {} }', "twice"],
])("the config %s is refused and left as it is", async (text, message) => {
  const world = new World({ "mcp.json": text });
  const run = await world.paddock(["mcp", "install", "cursor", "--config", "mcp.json"]);
  expect([run.code, run.stderr, world.read("mcp.json")]).toEqual([2, expect.stringContaining(message), text]);
});

test("a write that fails halfway leaves the config whole", async () => {
  const text = JSON.stringify({ history: "x".repeat(100_000) });
  const world = new World({ "mcp.json": text });
  const install = ["mcp", "install", "cursor", "--config", "mcp.json"];
  const unlimited = world.command;
  world.command = ["sh", "-c", 'ulimit -f 64; exec "$@"', "sh", ...unlimited];
  expectProblem(await world.paddock(install), 2, "mcp.json: cannot be written");
  expect([world.read("mcp.json"), readdirSync(world.project)]).toEqual([text, ["mcp.json"]]);
  world.command = unlimited;
  expect((await world.json(install)).changed).toBe(true);
});

test("the installed command starts with no Node on the PATH, and when the Node that installed it has gone", async () => {
  const world = new World();
  await world.json(["mcp", "install", "cursor", "--config", "mcp.json"]);
  const { command, args } = JSON.parse(world.read("mcp.json")).mcpServers.paddock;
  const launch = (PATH) =>
    mcpOverStdio({ command, args, cwd: world.project, env: { HOME: world.env.HOME, PATH } });
  expect(await (await launch("/nowhere")).call("list_sandboxes")).toEqual({ sandboxes: [] });
  writeFileSync(command, readFileSync(command, "utf8").replace(process.execPath, "/gone/node"));
  const { call } = await launch(world.env.PATH);
  const code = {
    sandbox_id: (await call("create_sandbox")).id,
    language: "javascript",
    code: "console.log(42)",
  };
  expect((await call("run_code", code)).stdout).toBe("42\n");
});
