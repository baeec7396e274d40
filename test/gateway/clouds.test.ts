import fc from "fast-check";
import { expect, test } from "vitest";
import { protocolsOf } from "../../src/models/endpoint.ts";
import { bedrockEvents } from "../../src/models/links/bedrock-events.ts";
import { TARGETS, worldWith } from "../models/targets.ts";
import { billed } from "../support/scripted-provider.ts";
import { anthropic } from "../support/wire/anthropic.ts";
import { bedrock, exceptionFrame, expectedSignature, invokeFrame } from "../support/wire/bedrock.ts";
import { refusal } from "../support/wire/common.ts";
import { openaiChat } from "../support/wire/openai-chat.ts";
import { FAKE_KEY, World } from "../support/world.ts";
import { CHAT, HELLO, MESSAGES, openGateway, RESPONSES, usagesOf } from "./support.ts";

const YES = { text: "Yes." };
const BETAS = {
  "anthropic-beta": "claude-code-20250219,interleaved-thinking-2025-05-14,advanced-tool-use-2025-11-20",
};
const CLOUD_BETAS = ["interleaved-thinking-2025-05-14", "tool-search-tool-2025-10-19"];
const COUNT = { path: "/v1/messages/count_tokens" };

/** All its input was written to the cache for an hour. */
const LONG_WRITE = refusal(200, {
  type: "message",
  stop_reason: "end_turn",
  usage: {
    input_tokens: 0,
    output_tokens: 0,
    cache_creation_input_tokens: 100_000,
    cache_creation: { ephemeral_1h_input_tokens: 100_000 },
  },
});

function invoked(response) {
  response.writeHead(200, { "content-type": "application/vnd.amazon.eventstream" });
  const write = (text) => text.startsWith("data: ") && response.write(invokeFrame(JSON.parse(text.slice(6))));
  anthropic.stream({ writeHead() {}, write, end: () => response.end() }, YES);
}

test("Claude on Bedrock is signed for on the host, and its frames become events", async () => {
  const { world, requests } = await worldWith(TARGETS.bedrock, [
    invoked,
    LONG_WRITE,
    bedrock.errors.busy,
    invoked,
  ]);
  const keys = { accessKeyId: "AKIAFAKE", secretAccessKey: "fake-secret-access-key", region: "eu-west-1" };
  Object.assign(world.env, {
    AWS_BEARER_TOKEN_BEDROCK: "",
    AWS_ACCESS_KEY_ID: keys.accessKeyId,
    AWS_SECRET_ACCESS_KEY: keys.secretAccessKey,
    AWS_SESSION_TOKEN: "fake-session-token",
    AWS_REGION: keys.region,
  });
  const { env, ask, end } = await openGateway(world, MESSAGES);
  const streamed = await ask({}, { headers: BETAS });
  expect(streamed.headers["content-type"]).toBe("text/event-stream");
  expect(streamed.text).toMatch(/^event: message_start\ndata: \{.*"Yes\.".*event: message_stop\n/s);
  await ask({ stream: false });
  expect(await ask({ model: "arn:aws:bedrock:x/claude" })).toMatchObject({
    status: 429,
    json: {
      type: "error",
      error: { type: "rate_limit_error", message: expect.stringMatching(/^Too many tokens/) },
    },
  });
  expect((await ask({}, COUNT)).json.estimated).toBe(true);

  const base = "/model/us.anthropic.claude-sonnet-4-5-20250929-v1%3A0";
  expect(requests.map(({ url }) => url)).toEqual([
    `${base}/invoke-with-response-stream`,
    `${base}/invoke`,
    "/model/arn%3Aaws%3Abedrock%3Ax%2Fclaude/invoke-with-response-stream",
  ]);
  expect(requests[0].body).toEqual({
    ...MESSAGES.body,
    anthropic_version: "bedrock-2023-05-31",
    anthropic_beta: CLOUD_BETAS,
  });
  for (const request of requests.slice(0, 2))
    expect(request.headers.authorization).toBe(expectedSignature(request, keys));
  expect(requests[0].headers["x-amz-security-token"]).toBe("fake-session-token");
  expect(JSON.stringify(env)).not.toMatch(/AKIAFAKE|fake-se/);
  const [first, second] = usagesOf(await end());
  expect(first).toMatchObject(billed("anthropic"));
  expect(second.cost_usd).toBe(0.66);

  world.env.AWS_BEARER_TOKEN_BEDROCK = FAKE_KEY;
  const withKey = await openGateway(world, MESSAGES);
  await withKey.ask();
  expect(requests[3].headers.authorization).toBe(`Bearer ${FAKE_KEY}`);
  await withKey.end();
});

test("Bedrock's frames give the same events however they are cut, and a damaged one is refused", () => {
  const frames = Buffer.concat([
    invokeFrame({ type: "ping", text: "🍑" }),
    exceptionFrame(bedrock.streamErrors.passing),
  ]);
  const expected = String(bedrockEvents()(frames));
  expect(expected).toMatch(/^event: ping\ndata: .*🍑.*\n\nevent: error\ndata: .*rate_limit_error.*\n\n$/);
  const cuts = fc.array(fc.nat(frames.length)).map((places) => [0, ...places.sort((a, b) => a - b)]);
  const isSame = (places) => {
    const toEvents = bedrockEvents();
    return (
      places.map((start, index) => toEvents(frames.subarray(start, places[index + 1]))).join("") === expected
    );
  };
  fc.assert(fc.property(cuts, isSame), { seed: 1 });
  expect(() => bedrockEvents()(Buffer.from(frames).fill(0, 100, 104))).toThrow(/checksum/);
  expect(() => bedrockEvents()(Buffer.from("<html>"))).toThrow(/not an AWS event stream/);
});

test("Claude on Vertex is reached with a Google token that stays on the host", async () => {
  const target = TARGETS["vertex with Claude"];
  const script = [YES, LONG_WRITE, refusal(200, { input_tokens: 17 }), YES];
  const { world, requests } = await worldWith(target, script);
  const { ask, end } = await openGateway(world, MESSAGES);
  expect((await ask({}, { headers: BETAS })).text).toContain("Yes.");
  await ask({ stream: false });
  expect((await ask({}, COUNT)).json).toEqual({ input_tokens: 17 });
  await ask({ model: "claude/x:predict" });

  const [folder, method] = target.path.split("/models/");
  expect(requests.map(({ url }) => url.replace(`${folder}/models/`, ""))).toEqual([
    method,
    method.replace("streamRaw", "raw"),
    "count-tokens:rawPredict",
    "claude%2Fx%3Apredict:streamRawPredict",
  ]);
  expect(requests[0].headers).toMatchObject({ ...target.headers, "anthropic-beta": CLOUD_BETAS.join(",") });
  expect(requests[0].body).toEqual({
    ...MESSAGES.body,
    stream: true,
    anthropic_version: "vertex-2023-10-16",
  });
  expect(requests[2].body.model).toBe("claude-sonnet-4-5@20250929");
  expect(usagesOf(await end())[0]).toMatchObject(billed("anthropic"));
});

test("OpenAI on Azure is reached through both of its protocols", async () => {
  const script = [YES, (response) => openaiChat.stream(response, YES)];
  const world = new World({}, { policy: { limits: { max_cost_usd: 5 } } });
  const { requests } = await worldWith(TARGETS.azure, script, world);
  const { ask, end } = await openGateway(world, RESPONSES);
  await ask();
  await ask({ input: undefined, messages: HELLO, max_tokens: 500 }, { path: CHAT.path });
  expect(requests).toMatchObject([
    { url: "/openai/v1/responses", headers: { "api-key": FAKE_KEY }, body: { max_output_tokens: 16_384 } },
    {
      url: "/openai/v1/chat/completions",
      headers: { "api-key": FAKE_KEY },
      body: { max_completion_tokens: 500 },
    },
  ]);
  expect(requests[1].body).not.toHaveProperty("max_tokens");
  expect((await end()).result.usage).toMatchObject({ ...billed("openai-chat", 2), cost_usd: 0.006 });
});

test.each([
  ["openai-responses", "openai", "gpt-5.5", ["responses", "chat"]],
  ["openai-responses", undefined, "coder", ["responses"]],
  ["openai-chat", "groq", "openai/gpt-oss-120b", ["chat"]],
  ["bedrock", "aws", "amazon.nova-pro-v1:0", []],
  ["vertex", "google", "gemini-3.5-flash", []],
  ["google", "google", "gemini-3.5-flash", []],
])("%s of %s with %s speaks %j", (api, vendor, modelId, protocols) => {
  expect(protocolsOf({ api, vendor }, modelId)).toEqual(protocols);
});
