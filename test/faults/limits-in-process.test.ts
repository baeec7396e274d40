// Each limit is tried at its edge and just past it, through the code that keeps it. A wait takes no real time.
import { Server } from "node:http";
import { expect, test, vi } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { Counts } from "../../src/gateway/models/counts.ts";
import { boundInput } from "../../src/gateway/models/input-bound.ts";
import { COMPACT_AT } from "../../src/runtimes/native/compaction.ts";
import { pluginSource, useAgent } from "../support/hooks.ts";
import { trustIn } from "../support/in-process.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { World } from "../support/world.ts";
import { AGENT_SIZES, AGENT_WAITS } from "./limits/agents.ts";
import { CHAT_SIZES, CHAT_WAITS } from "./limits/chat.ts";
import { CODE_SIZES, CODE_WAITS, openThread } from "./limits/code-index.ts";
import { EXTENSION_SIZES, EXTENSION_WAITS } from "./limits/extensions.ts";
import { MODEL_SIZES, MODEL_WAITS } from "./limits/models.ts";
import { NETWORK_SIZES, NETWORK_WAITS, pageText } from "./limits/network.ts";
import { openServer, SERVICE_SIZES, SERVICE_WAITS } from "./limits/service.ts";
import { connectTo, statusLineOf } from "./limits/stand-ins.ts";
import { STORE_SIZES, STORE_WAITS } from "./limits/stores.ts";
import { lower, testSizes, testWaits } from "./limits/trials.ts";
import { TURN_SIZES, TURN_WAITS, turnIn } from "./limits/turns.ts";

testSizes([
  ...AGENT_SIZES,
  ...CHAT_SIZES,
  ...CODE_SIZES,
  ...EXTENSION_SIZES,
  ...MODEL_SIZES,
  ...NETWORK_SIZES,
  ...SERVICE_SIZES,
  ...STORE_SIZES,
  ...TURN_SIZES,
]);

testWaits([
  ...AGENT_WAITS,
  ...CHAT_WAITS,
  ...CODE_WAITS,
  ...EXTENSION_WAITS,
  ...MODEL_WAITS,
  ...NETWORK_WAITS,
  ...SERVICE_WAITS,
  ...STORE_WAITS,
  ...TURN_WAITS,
]);

const withBlock = (block) => ({ messages: [{ role: "user", content: [block] }] });

test.for([
  ["imageTokens", withBlock({ type: "image", source: { type: "base64", data: "a" } }), {}],
  ["heldItemTokens", withBlock({ type: "document", source: { type: "base64", data: "a" } }), {}],
  ["heldItemTokens", { previous_response_id: "a" }, {}],
  ["builtInToolTokens", {}, { builtInTools: 1 }],
  ["providerToolTokens", {}, { providerTools: 2 }],
])("%s are reserved beyond a request's own bytes", ([name, body, kept]) => {
  const { estimate } = boundInput("m", body, { builtInTools: 0, providerTools: 0, ...kept }, new Counts());
  expect(estimate - LIMITS[name]).toSatisfy((own) => own >= 0 && own <= JSON.stringify(body).length);
});

test("a model with no known window is compacted by defaultContextTokens", async () => {
  const using = (tokens) => ({ ...runs("true"), usage: { prompt_tokens: tokens, completion_tokens: 1 } });
  const edge = LIMITS.defaultContextTokens * COMPACT_AT;
  const script = [using(edge - 100), using(edge), DONE, DONE];
  const { ofType } = await turnIn(new World(), script, { context_tokens: undefined });
  expect(ofType("model_call").map(({ purpose }) => purpose)).toEqual(["step", "step", "compaction", "step"]);
});

// These run on a clock, or in a heap, that a test cannot step through. So each limit is lowered, and passed.

test("a command, a hook and a plugin that set no timeout are killed by the default", async () => {
  lower("defaultCommandSeconds", 0.01);
  lower("defaultHookSeconds", 0.02);
  lower("defaultPluginSeconds", 0.03);
  const hanging = pluginSource({ hang: "await new Promise((end) => setTimeout(end, 600_000));" });
  const world = new World({ ".paddock/plugins/a/index.mjs": hanging });
  useAgent(world, { plugins: ["a"], hooks: { before_tool: [{ run: "sleep 600", tools: ["glob"] }] } });
  await trustIn(world);
  const asked = [
    call("shell", { command: "sleep 600" }),
    call("glob", { pattern: "*" }),
    call("plugin__a__hang", {}),
  ];
  expect((await turnIn(world, [calls(...asked), DONE])).outputs).toEqual([
    expect.stringContaining("timed out after 0.01 s and was killed"),
    expect.stringContaining("timed out after 0.02 s"),
    expect.stringContaining("gave no answer in 0.03 s, and was killed"),
  ]);
});

test("a silent agent fails its turn by the default", async () => {
  lower("defaultAgentSilenceSeconds", 0.05);
  const world = new World();
  useAgent(world, { runtime: "acp", command: ["sh", "-c", "cat >/dev/null"] });
  expect((await turnIn(world, [])).error.message).toContain("silent for 0.05 s");
});

test("a request whose body stalls gets 408", async () => {
  lower("requestSeconds", 0.05);
  const { listen } = Server.prototype;
  // Node would look for late requests only every 30 seconds.
  vi.spyOn(Server.prototype, "listen").mockImplementation(function (...args) {
    return listen.apply(Object.assign(this, { connectionsCheckingInterval: 10 }), args);
  });
  const { port, key } = await openServer();
  const stalled = `POST /api/sessions HTTP/1.1\r\nauthorization: Bearer ${key}\r\ncontent-length: 2\r\n\r\n{`;
  expect(await statusLineOf(await connectTo(port), stalled)).toContain("408");
});

test("a thread that outgrows its heap fails its call, and not the process", async () => {
  const page = "<p><b>a</b></p>".repeat(20_000);
  lower("pageTextMemoryBytes", 16 * 2 ** 20);
  await expect(pageText()).resolves.toContain("Here.");
  await expect(pageText(page)).rejects.toThrow("too intricate");
  lower("codeHeapBytes", 2 ** 22);
  await expect(openThread()).rejects.toThrow(/The code index stopped.*memory/);
});
