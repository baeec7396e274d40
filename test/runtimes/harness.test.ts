import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Conversation } from "../../src/runtimes/conversation.ts";
import { recounted, unheard } from "../../src/runtimes/external/prompt.ts";
import { companyProxy, site } from "../network/servers.ts";
import { useCommand } from "../support/command-agent.ts";
import { expectProblem } from "../support/expectations.ts";
import { answerIn, approvalsIn } from "../support/in-process.ts";
import { markedSleep } from "../support/processes.ts";
import { runs } from "../support/scripted-model.ts";
import { useProvider } from "../support/scripted-provider.ts";
import { storedBytes, storeSecrets } from "../support/vault.ts";
import { OPENAI_ERRORS } from "../support/wire/openai-chat.ts";
import { World } from "../support/world.ts";

const CHAT = { api: "openai-chat", model: "coder" };
/** The start of a program that speaks just enough ACP. `turn` is the rest. */
const ACP = `
const { exec } = require("node:child_process");
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const replies = new Map();
const options = [{ optionId: "y", name: "", kind: "allow_once" }, { optionId: "n", name: "", kind: "reject_once" }];
async function ask(id, command, more) {
  const toolCall = { toolCallId: id, kind: "execute", title: id, rawInput: { command, ...more } };
  send({ id, method: "session/request_permission", params: { sessionId: "s", toolCall, options } });
  return (await new Promise((resolve) => replies.set(id, resolve))).outcome.optionId === "y";
}
const run = (command) => new Promise((resolve) => exec(command, resolve));
function finish(toolCallId) {
  const update = { sessionUpdate: "tool_call_update", toolCallId, status: "completed" };
  send({ method: "session/update", params: { sessionId: "s", update } });
}
require("node:readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, result } = JSON.parse(line);
  if (!method) return replies.get(id)(result);
  if (method === "session/prompt") await turn();
  send({ id, result: { protocolVersion: 1, sessionId: "s", stopReason: "end_turn" } });
});`;

async function acpWorld(turn, options) {
  const world = new World({}, options);
  useCommand(world, ["node", "-e", `${ACP}\nasync function turn() { ${turn} }`], { runtime: "acp" });
  await useProvider(world, CHAT, []);
  return world;
}

test("a prompt that an agent was stopped too soon to act on is given again", () => {
  const conversation = new Conversation();
  const turn = (prompt, ...events) => {
    const opening = [
      { type: "turn_started", runtime: "codex", prompt },
      { type: "thread", id: "t" },
    ];
    for (const event of [...opening, ...events]) conversation.apply(event);
  };
  const cancelled = { type: "result", status: "cancelled" };
  const asksModel = { type: "model_call", purpose: "step", decision: { verdict: "allow" } };
  turn("First.", cancelled);
  expect([conversation.thread, recounted(conversation)]).toEqual([undefined, "First."]);
  turn("", asksModel, cancelled);
  turn("Second.", cancelled);
  expect([conversation.thread.id, unheard(conversation)]).toEqual(["t", "Second."]);
  turn("", asksModel, cancelled);
  expect(unheard(conversation)).toBe("Carry on with the task.");
});

test("a turn that completes waits no longer, though it called no model", () => {
  const conversation = new Conversation();
  const after = (status) => {
    conversation.apply({ type: "result", status });
    return conversation.isWaiting;
  };
  expect(["waiting", "failed", "completed"].map(after)).toEqual([true, true, false]);
});

test("where calls overlap, a connection's card lists them all, and once lasts until they have ended", async () => {
  const server = await site("content");
  const curl = "curl -sf http://site.test/";
  const turn = `
    await ask("a", "echo first"); await ask("b", "echo second");
    await run("${curl}"); finish("b"); await run("sleep 0.2; ${curl}"); finish("a");
    await run("sleep 0.2; ${curl}");`;
  const world = await acpWorld(turn, { policy: { network: { ask: ["*"] } } });
  const proxy = await companyProxy("me:proxy-words", { 80: server.port });
  world.env.HTTP_PROXY = `http://me:proxy-words@127.0.0.1:${proxy.port}`;
  const first = await world.run(["--in-place", "Go."]);
  expect(first.result.approvals).toMatchObject([
    { input: { during: "shell echo first\nor shell echo second" } },
  ]);
  expect(first.ofType("connection")[0].parent_call_id).toBeUndefined();
  await answerIn(world, first.result.approvals[0].id);
  const second = await world.run(["--resume", first.result.id]);
  const verdicts = second.ofType("connection").map(({ decision }) => decision.verdict);
  expect(verdicts).toEqual(["allow", "allow", "deny"]);
});

test("an approval grants a retry with that very input, and no other", async () => {
  const turn = `
    const { command, ...more } = JSON.parse(require("node:fs").readFileSync("call.json", "utf8"));
    if (await ask(String(Date.now()), command, more)) await run(command);`;
  const world = await acpWorld(turn, { policy: { tools: { ask: ["shell"] } } });
  const attempt = (call, ...flags) => {
    world.write({ "call.json": JSON.stringify(call) });
    return world.run(["--in-place", ...flags]);
  };
  const call = { command: "echo ran >> log" };
  const { result } = await attempt(call, "Go.");
  await answerIn(world, result.approvals[0].id);
  // The summary is the same, and only the rest of the input differs.
  const other = await attempt({ ...call, env: { A: "1" } }, "--resume", result.id);
  expect([other.code, world.has("log")]).toEqual([5, false]);
  await answerIn(world, other.result.approvals[0].id, "denied");
  expect([(await attempt(call, "--resume", result.id)).code, world.read("log")]).toEqual([0, "ran\n"]);
});

test("an answer is told once, however often the turn is resumed", async () => {
  const turn = 'await Promise.all([ask("a", "echo a"), ask("b", "echo b")]);';
  const world = await acpWorld(turn, { policy: { tools: { ask: ["shell"] } } });
  const { result } = await world.run();
  const answered = [];
  for (const { id } of result.approvals) {
    await answerIn(world, id);
    const run = await world.run(["--resume", result.id]);
    answered.push(run.ofType("approval_answered").map((event) => event.id));
  }
  expect([answered.length, answered]).toEqual([2, result.approvals.map(({ id }) => [id])]);
});

test("a turn that waits is carried on only under its own runtime", async () => {
  const world = await acpWorld("", { policy: { tools: { ask: ["shell"] } } });
  world.write({ "native.yaml": "runtime: native" });
  const { result } = await world.turn([runs("touch a")], ["--agent", "native.yaml"]);
  expectProblem(
    await world.run(["--resume", result.id, "--agent", "default", "Go."]),
    2,
    "wait for an approval",
  );
  expect(await approvalsIn(world)).toMatchObject([{ status: "pending" }]);
});

test("an agent's own record is redacted in any encoding, and after Paddock was killed", async () => {
  const secret = "deploy-secret-0123456789";
  const sleep = markedSleep();
  const world = new World();
  const script = `printf 'caf\\351 %s' $DEPLOY > $XDG_STATE_HOME/log; ${sleep.command}`;
  useCommand(world, ["sh", "-c", script], { runtime: "acp", secrets: ["DEPLOY"] });
  await Promise.all([storeSecrets(world, { DEPLOY: secret }), useProvider(world, CHAT, [])]);
  const running = world.start(["run", "Go."]);
  await sleep.started();
  const file = readdirSync(world.home, { recursive: true }).find((path) => path.endsWith("state/log"));
  const record = () => readFileSync(join(world.home, file), "latin1");
  await world.sh("true");
  expect(record()).toBe(`café ${secret}`);
  running.child.kill("SIGKILL");
  await Promise.all([running.finished, sleep.ended()]);
  await world.sh("true");
  expect(record()).toBe("café [redacted]");
});

test("an agent's fault is not blamed on its provider, and with transcripts off its words are not kept", async () => {
  const world = new World();
  const body = JSON.stringify({ model: "coder", messages: [] });
  const ask = `curl -so /dev/null $OPENAI_BASE_URL/chat/completions -H "x-api-key: $OPENAI_API_KEY" -d '${body}'`;
  useCommand(
    world,
    ["sh", "-c", `${ask}; echo private-$((6*7)) >&2; sleep 0.1; echo personal-$((6*7)); cat`],
    { runtime: "acp" },
  );
  const provider = await useProvider(world, CHAT, [OPENAI_ERRORS.busy]);
  world.configure({ transcripts: false });
  expectProblem(await world.run(), 1, /other than JSON.*personal-42.*private-42/s);
  expect(provider.requests).toHaveLength(1);
  expect(storedBytes(world)).toContain("other than JSON");
  expect(storedBytes(world)).not.toMatch(/private-42|personal-42/);
});
