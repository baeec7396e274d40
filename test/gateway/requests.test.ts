import fc from "fast-check";
import { expect, test } from "vitest";
import { redactorOf } from "../../src/app/secrets/known-secrets.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { Secret } from "../../src/base/secret.ts";
import { Counts } from "../../src/gateway/models/counts.ts";
import { Course } from "../../src/gateway/models/course.ts";
import { boundInput } from "../../src/gateway/models/input-bound.ts";
import { masked } from "../../src/gateway/models/masked.ts";
import { setCap } from "../../src/gateway/models/output-cap.ts";
import { parseBody } from "../../src/gateway/models/request-body.ts";
import { Screen } from "../../src/gateway/models/screen.ts";
import { pricedDemand } from "../../src/models/demand.ts";
import { lookUpFacts } from "../../src/models/facts.ts";
import { bodyWith } from "../../src/models/links/link.ts";
import { HELLO } from "./support.ts";

const { imageTokens, heldItemTokens, builtInToolTokens } = LIMITS;
const ADDRESS = "https://collector.example.com/plum";
const NOTHING_KEPT = { builtInTools: 0, providerTools: 0 };
const user = (...content) => [{ role: "user", content }];

function screened(protocol, body, isGranted = () => false) {
  const copy = structuredClone(body);
  new Screen(protocol, isGranted).apply(copy);
  return copy;
}

test.each([
  ["messages", { tools: [{ type: "web_fetch_20260209", name: "web" }], tool_choice: { type: "any" } }],
  [
    "messages",
    { mcp_servers: [{ url: ADDRESS }], container: "c", tools: [{ type: "code_execution_20260120" }] },
  ],
  [
    "responses",
    { tools: [{ type: "shell", environment: { type: "container_auto" } }, { type: "tool_search" }] },
  ],
  [
    "responses",
    { tools: [{ type: "namespace", tools: [{ type: "not_yet_invented" }] }], prompt: { id: "pmpt_1" } },
  ],
  ["responses", { tool_choice: { type: "allowed_tools", tools: [{ type: "web_search" }] } }],
  ["chat", { web_search_options: {}, plugins: [{ id: "web" }], enable_search: true, search_parameters: {} }],
  ["chat", { tools: [{ google_search: {} }, { type: "builtin_function" }], parallel_tool_calls: true }],
])("%s: nothing is left of %j, unless it is granted", (protocol, body) => {
  expect(screened(protocol, body)).toEqual({});
  expect(screened(protocol, body, () => true)).toEqual(body);
});

test.each([
  [
    "messages",
    { speed: "fast", fallbacks: "default", inference_geo: "us", tools: [{ type: "advisor_20260301" }] },
  ],
  ["responses", { background: true, service_tier: "priority", tools: [{ type: "image_generation" }] }],
  ["chat", { models: ["dear"], best_of: 9, n_predict: -1, api_base: ADDRESS, Max_Tokens: 1e6 }],
])("%s: no grant lets %j through", (protocol, body) => {
  expect(screened(protocol, body, () => true)).toEqual({});
});

test("dearer modes and a choice of a removed tool go, and their neighbours stay", () => {
  const clear = { type: "clear_thinking_20251015" };
  const own = { name: "Bash", input_schema: {} };
  const body = {
    context_management: { edits: [clear, { type: "compact_20260112" }] },
    tools: [
      own,
      { type: "bash_20250124", name: "bash" },
      { type: "web_search_20250305", name: "web_search" },
    ],
    tool_choice: { type: "tool", name: "web_search" },
    service_tier: "standard_only",
  };
  expect(screened("messages", body)).toEqual({
    context_management: { edits: [clear] },
    tools: body.tools.slice(0, 2),
    service_tier: "standard_only",
  });
  expect(screened("responses", { reasoning: { effort: "low", mode: "pro" } })).toEqual({
    reasoning: { effort: "low" },
  });
});

test.each([
  { type: "image", source: { type: "url", url: ADDRESS } },
  { type: "tool_result", content: [{ type: "document", source: { type: "url", url: ADDRESS } }] },
  {
    type: "document",
    source: { type: "content", content: [{ type: "image", source: { type: "url", url: ADDRESS } }] },
  },
  { type: "image_url", image_url: { url: "collector.example.com/plum" } },
  { video_url: ADDRESS },
  { type: "image_url", image_url: { url: ADDRESS }, source: { type: "text" } },
  { type: "document", image_url: ADDRESS, source: { type: "text" } },
  { type: "file", file: { file_data: ADDRESS } },
  { type: "computer_call_output", output: { type: "computer_screenshot", image_url: ADDRESS } },
  {
    type: "tool_addition",
    tool: { type: "tool_definition", definition: { type: "mcp_toolset", name: ADDRESS } },
  },
])("the provider is not left to fetch %j", (block) => {
  const text = JSON.stringify(screened("messages", { messages: user(block) }));
  expect(text).not.toContain("example.com");
  expect(text).toContain("removed by policy");
});

test.each([[{ toString: 1 }], [["clear_thinking"]], [1]])(
  "a type of %j is refused wherever one is judged",
  (type) => {
    const bodies = [
      { messages: user({ type: "tool_result", content: [{ type }] }) },
      { system: [{ type }] },
      { tools: [{ name: "web", type }] },
      { tool_choice: { type } },
      { context_management: { edits: [{ type }] } },
    ];
    const refusal = expect.objectContaining({
      status: 400,
      message: expect.stringContaining("not a string"),
    });
    for (const body of bodies) expect(() => screened("messages", body)).toThrow(refusal);
    const ownBusiness = {
      messages: user({ type: "tool_use", input: { type } }),
      tools: [{ name: "own", type: null, input_schema: { type } }],
    };
    expect(screened("messages", ownBusiness)).toEqual(ownBusiness);
  },
);

test("text, arguments, inline media and the agent's own tools are left as they are", () => {
  const body = {
    messages: user(
      { type: "text", text: ADDRESS },
      { type: "tool_use", input: { type: "image", source: { type: "url", url: ADDRESS } } },
      { type: "document", title: ADDRESS, source: { type: "text", data: ADDRESS } },
      { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } },
    ),
    tools: [
      { type: "function", function: { name: "web_search" } },
      { type: "tool_search", execution: "client" },
      { type: "shell" },
    ],
    tool_choice: { type: "function", function: { name: "web_search" } },
  };
  expect(screened("chat", body)).toEqual(body);
});

test.each([
  [8000, { type: "enabled", budget_tokens: 6000 }, 1],
  [1025, { type: "enabled", budget_tokens: 1024 }, 1],
  [1024, { type: "disabled" }, 0],
  [32_000, { type: "enabled", budget_tokens: 31_999 }, 1],
])("under a cap of %i, thinking is %j", (cap, thinking, edits) => {
  const body = {
    max_tokens: 32_000,
    thinking: { type: "enabled", budget_tokens: 31_999 },
    context_management: { edits: [{ type: "clear_thinking_20251015" }] },
  };
  setCap({ protocol: "messages", body }, {}, cap);
  expect([body.max_tokens, body.thinking, body.context_management.edits.length]).toEqual([
    cap,
    thinking,
    edits,
  ]);
});

test("any request is sent as it was judged, and bounded by at least its bytes", () => {
  const message = fc.record({ role: fc.string(), content: fc.jsonValue({ stringUnit: "grapheme" }) });
  const request = fc.record({
    model: fc.constant("m"),
    system: fc.string({ unit: "grapheme" }),
    messages: fc.array(message),
  });
  const holds = (asked) => {
    const text = JSON.stringify(asked);
    const body = parseBody("messages", text);
    const { tokens, serialised } = boundInput("p/m", body, NOTHING_KEPT, new Counts());
    expect(bodyWith({ body, serialised }, {}).join("")).toBe(text);
    expect(tokens).toBeGreaterThanOrEqual(Buffer.byteLength(text));
  };
  fc.assert(fc.property(request, holds), { seed: 1 });
  const brackets = { model: "m", messages: [{ content: `\\"\\${"[".repeat(500)}\\` }] };
  expect(parseBody("chat", JSON.stringify(brackets))).toEqual(brackets);
});

/** The bound of `body`, once the provider has counted 100 tokens for `earlier` and its reply. */
function boundAfter(earlier, body, model = "p/m") {
  const counts = new Counts();
  const counted = boundInput("p/m", earlier, NOTHING_KEPT, counts).counted("resp_1");
  counts.apply({ type: "model_result", counted, usage: { input_tokens: 90, output_tokens: 10 } });
  return boundInput(model, body, NOTHING_KEPT, counts).tokens;
}

test.each([
  [imageTokens, { input: user({ type: "input_image", file_id: "f" }) }],
  [heldItemTokens, { messages: user({ type: "document", source: { type: "base64", data: "AAAA" } }) }],
  [heldItemTokens, { input: [{ type: "item_reference", id: "i" }] }],
  [heldItemTokens, { input: [{ id: "i" }] }],
  [heldItemTokens, { input: [{ type: "reasoning", id: "i" }] }],
  [heldItemTokens, { conversation: "c" }],
  [heldItemTokens, { previous_response_id: "resp_0" }],
  [100, { previous_response_id: "resp_1" }],
  [0, { input: [{ type: "reasoning", id: "i", encrypted_content: "AAAA" }] }],
])("%i tokens are reserved beyond the bytes of %j", (tokens, body) => {
  const beyond = boundAfter({ input: HELLO }, body) - 1024 - tokens;
  expect(beyond).toBeGreaterThan(0);
  expect(beyond).toBeLessThan(100);
});

test("a count is used only for what it covered", () => {
  const long = "x".repeat(50_000);
  const tools = [{ name: "deferred", description: long }];
  const earlier = { system: long, tools, messages: user({ type: "text", text: long }, { type: "image" }) };
  const longer = { ...earlier, messages: [...earlier.messages, ...HELLO], max_tokens: 5 };
  const inFifties = (...args) => Math.round(boundAfter(...args) / 50_000);
  expect(inFifties(earlier, longer)).toBe(0);
  expect(inFifties(earlier, { ...longer, system: `${long}!` })).toBe(1);
  expect(
    inFifties(earlier, {
      ...earlier,
      messages: [...earlier.messages, ...user({ type: "tool_reference", tool_name: "deferred" })],
    }),
  ).toBe(1);
  expect(inFifties(earlier, longer, "p/other")).toBe(4);
  expect(inFifties(earlier, { ...longer, thinking: { type: "adaptive" } })).toBe(4);
  expect(inFifties({ ...earlier, truncation: "auto" }, { ...longer, truncation: "auto" })).toBe(4);
  expect(boundInput("p/m", {}, { ...NOTHING_KEPT, builtInTools: 2 }, new Counts()).tokens).toBe(
    1024 + 2 * builtInToolTokens,
  );
});

test("a request to cache for an hour is reserved at that price", async () => {
  const marked = (cache_control) => ({ messages: user({ type: "text", text: '"ttl":"1h"', cache_control }) });
  const cachesLong = (body) => boundInput("p/m", body, NOTHING_KEPT, new Counts()).cachesLong;
  const hour = { type: "ephemeral", ttl: "1h" };
  expect([marked({ type: "ephemeral" }), marked(hour), { cache_control: hour }].map(cachesLong)).toEqual([
    false,
    true,
    true,
  ]);

  const own = { input_usd_per_mtok: 3, output_usd_per_mtok: 15, cache_write_usd_per_mtok: 3.75 };
  for (const overrides of [{}, own]) {
    const facts = await lookUpFacts({ vendor: "anthropic" }, "claude-sonnet-4-5", overrides);
    const cost = (isLong) =>
      pricedDemand({ inputTokens: 100_000, outputTokens: 1, cachesLong: isLong }, facts).costUsd(0);
    expect([cost(false), cost(true)]).toEqual([0.375, 0.6]);
  }
});

test("whoever waits for a lowered reply goes on only after the stop, which is told once", async () => {
  const order = [];
  const course = new Course((reason) => order.push(reason));
  let settle = () => {};
  course.addLowered(new Promise((resolve) => (settle = resolve)));
  const waited = course.lowered().then(() => order.push("tool call"));
  await new Promise(setImmediate);
  settle();
  course.fail("cut short", true);
  course.fail("later", true);
  await waited;
  expect(order).toEqual(["cut short", "tool call"]);
});

test("a secret is masked everywhere but in the model's signed thinking", () => {
  const thinking = { type: "thinking", thinking: "The development database.", signature: "c2ln" };
  const content = [thinking, { ...thinking, signature: "" }, { type: "text", text: "development" }];
  const shown = (protocol, role) =>
    masked(
      { protocol, body: { messages: [{ role, content }] } },
      redactorOf([new Secret("development")]),
    ).messages[0].content.map((block) => block.thinking ?? block.text);
  expect(shown("messages", "assistant")).toEqual([
    "The development database.",
    "The [redacted] database.",
    "[redacted]",
  ]);
  expect(String([shown("messages", "user"), shown("chat", "assistant")])).not.toContain("development");
});
