// Other agents: their output, their calls, their bridge, and the programs that find and install them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { askVersion } from "../../../src/app/agents/ask-version.ts";
import { npmInstall } from "../../../src/app/agents/npm.ts";
import { findRegistries } from "../../../src/app/policy/registries.ts";
import { Redactor } from "../../../src/base/redactor.ts";
import { Secret } from "../../../src/base/secret.ts";
import { TurnToken } from "../../../src/gateway/turn-token.ts";
import { ToolCalls } from "../../../src/runtimes/acp/tool-calls.ts";
import { BridgeServer } from "../../../src/runtimes/bridge/server.ts";
import { driver as cursor } from "../../../src/runtimes/cursor/driver.ts";
import { AgentProcess } from "../../../src/runtimes/external/agent-process.ts";
import { Calls } from "../../../src/runtimes/external/calls.ts";
import { recounted } from "../../../src/runtimes/external/prompt.ts";
import { AgentRecords } from "../../../src/runtimes/external/records.ts";
import { FAKE_KEY, scratchFolder, writeFiles } from "../../support/world.ts";
import { answeredAfter } from "./clock.ts";
import { bytes, list, padded, text } from "./sizes.ts";
import { doorTo, noticeLog, playedSandbox, redactor, servesConnections, unaborted } from "./stand-ins.ts";
import { refuseWith } from "./trials.ts";

function playedAgent() {
  const sandbox = playedSandbox();
  const failures = [];
  const fail = ({ message }) => failures.push(message);
  return { ...sandbox.attached, failures, agent: new AgentProcess({ sandbox, redactor, fail }, [], {}) };
}

function sendsMessage(size) {
  const { agent, stdout } = playedAgent();
  stdout.write(`${JSON.stringify(padded(size, (more) => ({ more })))}\n`);
  return agent.messages().next();
}

async function printsBetweenCalls(size, stream) {
  const played = playedAgent();
  for (const burst of [bytes(10), bytes(size)]) {
    played.agent.noteModelCall();
    played[stream].write(burst);
    await new Promise(setImmediate);
  }
  refuseWith(played.failures);
}

function recounts(length) {
  const said = text(length - "<user>\n\n</user>".length);
  const messages = [
    { role: "user", text: said },
    { role: "assistant", parts: [] },
  ];
  return recounted({ messages }).includes(said);
}

function redactsRecord(size) {
  const records = new AgentRecords(scratchFolder(), "session");
  const folder = records.folderOf("codex");
  writeFiles(folder, { record: FAKE_KEY.padEnd(size) });
  const knowing = new Redactor();
  knowing.add(new Secret(FAKE_KEY));
  records.redact(knowing);
  return !readFileSync(join(folder, "record"), "utf8").includes(FAKE_KEY);
}

async function opensCalls(count) {
  const failures = [];
  const calls = new Calls({ offer: { ownName: String }, fail: ({ message }) => failures.push(message) });
  for (const id of list(count)) await calls.admit(id, { name: "skill" });
  refuseWith(failures);
}

async function announcesCalls(count) {
  const calls = new ToolCalls();
  for (const toolCallId of list(count)) await calls.update({ toolCallId }, { isNew: true });
}

async function openBridge() {
  const token = new TurnToken(new Redactor());
  const load = { kit: { tools: [], briefings: [] }, offer: { servers: [] } };
  const bridge = new BridgeServer({ log: noticeLog() }, load, token);
  onTestFinished(() => bridge.shut());
  return { port: await doorTo((socket) => bridge.accept(socket)), token: token.text };
}

async function asksBridge(size, { port, token }) {
  const ping = padded(size, (more) => ({ jsonrpc: "2.0", id: 1, method: "ping", params: { more } }));
  const response = await fetch(`http://127.0.0.1:${port}/mcp?token=${token}`, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify(ping),
  });
  const answer = await response.text();
  refuseWith(!response.ok && `${response.status} ${answer}`);
}

async function promptsByArgument(size) {
  const prompt = bytes(size - "\n\n# The user's message\n".length);
  const launch = await new Promise((resolve) => {
    const turn = {
      home: "/home",
      sandbox: { request: async () => ({ base64: "", size: 0 }) },
      workspace: { path: "/project", cwd: "/project" },
      ownAccount: { key: new Secret(FAKE_KEY) },
      extraArgs: [],
      instructions: "",
      prompt: () => prompt,
      start: resolve,
    };
    // It fails once the launch is known, for want of an agent.
    cursor.run(turn).catch(resolve);
  });
  const task = launch.args.at(-1);
  if (!task.endsWith(prompt)) throw new Error(task);
}

/** An npm that prints `output` and ends, once it is told to go on. */
function slowNpm(output) {
  const home = scratchFolder();
  writeFiles(home, {
    npm: `#!/bin/sh\nuntil [ -e ${home}/go ]; do /bin/sleep 0.01; done; echo '${output}'\n`,
  });
  const goOn = () => writeFiles(home, { go: "" });
  return { host: { home, env: { PATH: home } }, file: join(home, "npm"), goOn };
}

async function tellsVersionAfter(ms) {
  const { host, file, goOn } = slowNpm("1.2.3");
  const start = async () => {
    const child = spawn(file, { env: {} });
    return { child, exited: once(child, "exit").then(([code]) => code), kill: () => child.kill("SIGKILL") };
  };
  const place = { backend: { start }, view: { mounts: [] } };
  return (
    (await answeredAfter(ms, () => askVersion(host, file, { argv: [], mounts: [] }, place), goOn)) === "1.2.3"
  );
}

function installsAfter(ms) {
  const { host, goOn } = slowNpm("");
  const folder = join(host.home, "into");
  mkdirSync(folder);
  return answeredAfter(ms, () => npmInstall(host, { spec: "./agent", folder, signal: unaborted() }), goOn);
}

async function namesRegistryAfter(ms) {
  const { host, goOn } = slowNpm("registry = https://registry.example.com/");
  const [{ hosts }] = await answeredAfter(ms, () => findRegistries(host, undefined, ["npm"]), goOn);
  return hosts.length > 0;
}

export const AGENT_SIZES = [
  ["agentMessageBytes", sendsMessage, { lowerTo: 1024, told: "sent a message of more than 1 KiB" }],
  ["agentBurstBytes", (n) => printsBetweenCalls(n, "stdout"), { lowerTo: 1024, told: "flooded its output" }],
  ["agentBurstBytes", (n) => printsBetweenCalls(n, "stderr"), { lowerTo: 1024, told: "flooded its output" }],
  ["recountedCharacters", recounts],
  ["agentRecordBytes", redactsRecord, { lowerTo: 1024 }],
  ["agentOpenCalls", opensCalls, { told: "more than 256 tool calls open" }],
  ["agentOpenCalls", announcesCalls, { told: "more than 256 tool calls open" }],
  [
    "bridgeRequestBytes",
    asksBridge,
    { given: openBridge, lowerTo: 1024, told: /413.*A request may have 1 KiB/ },
  ],
  ["bridgeConnections", async (n) => servesConnections(n, (await openBridge()).port)],
  ["promptArgumentBytes", promptsByArgument, { told: "Your task is in the file" }],
];

export const AGENT_WAITS = [
  ["agentQuerySeconds", tellsVersionAfter],
  ["agentInstallSeconds", installsAfter, { told: "took too long" }],
  ["registryQuerySeconds", namesRegistryAfter],
];
