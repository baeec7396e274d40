import { once } from "node:events";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { billed } from "../support/scripted-provider.ts";
import { anthropic } from "../support/wire/anthropic.ts";
import { eventStream, refusal } from "../support/wire/common.ts";
import { chatStream } from "../support/wire/openai-chat.ts";
import { openaiResponses } from "../support/wire/openai-responses.ts";
import { CHAT, gatewayTo, MESSAGES, RESPONSES, usagesOf, whole } from "./support.ts";

const MIB = 1024 * 1024;

const WHOLE_REPLIES = {
  "openai-chat": {
    choices: [{ message: { content: "Naïve 🍑" }, finish_reason: "stop" }],
    usage: { prompt_tokens: 1200, completion_tokens: 50, prompt_tokens_details: { cached_tokens: 1000 } },
  },
  "openai-responses": {
    object: "response",
    error: null,
    output: [{ type: "message", content: [{ type: "output_text", text: "Naïve 🍑" }] }],
    usage: { input_tokens: 1200, output_tokens: 50, input_tokens_details: { cached_tokens: 1000 } },
  },
  anthropic: {
    type: "message",
    content: [{ type: "text", text: "Naïve 🍑" }],
    stop_reason: "end_turn",
    usage: {
      input_tokens: 200,
      output_tokens: 50,
      cache_read_input_tokens: 1000,
      cache_creation_input_tokens: 300,
    },
  },
};

test.each([CHAT, RESPONSES, MESSAGES])(
  "$api: replies pass unchanged and are billed as reported, and bad requests get its own error",
  async (protocol) => {
    let sent = "";
    const recorded = (response) => {
      const write = response.write;
      response.write = (text) => {
        sent += text.replace(/"(msg_1|resp_1|chatcmpl-1)"/g, '"$1x0"');
        return write(text);
      };
      return { reasoning: "Hm.", text: "Naïve 🍑" };
    };
    const script = [recorded, refusal(200, WHOLE_REPLIES[protocol.api])];
    const facts = { cache_read_usd_per_mtok: 0.1, cache_write_usd_per_mtok: 2, max_output_tokens: 700 };
    const { ask, end, requests } = await gatewayTo(protocol, script, { facts });
    expect((await ask()).text).toBe(protocol === CHAT ? `${sent}data: [DONE]\n\n` : sent);
    expect((await ask({ stream: false })).json).toEqual(WHOLE_REPLIES[protocol.api]);
    expect(requests.map(({ url, body }) => [url, body.max_tokens ?? body.max_output_tokens])).toEqual(
      Array(2).fill([protocol.path, 700]),
    );
    if (protocol === CHAT)
      expect(requests.map(({ body }) => body.stream_options)).toEqual([{ include_usage: true }, undefined]);

    const problems = [
      [400, /not JSON/, '{"model":'],
      [400, /model: /, { model: 7 }],
      [400, /_tokens: /, { max_tokens: -1, max_output_tokens: 1.5 }],
      [400, /nested over/, `{"messages":${"[".repeat(100_000)}`],
      [400, /values/, `[${"0,".repeat(LIMITS.gatewayRequestValues)}0]`],
      [415, /compressed/, {}, { headers: { "content-encoding": "gzip" } }],
      [404, /no such route/, {}, { method: "GET" }],
      [404, /no such route/, {}, { path: `${protocol.path.split("?")[0]}/../batches` }],
    ];
    if (protocol === CHAT)
      problems.push([400, /n: must be 1/, { n: 8 }], [413, /32 MiB/, "x".repeat(33 * MIB)]);
    for (const [status, message, ...request] of problems) {
      const { json, ...reply } = await ask(...request);
      expect([reply.status, json.type]).toEqual([status, protocol === MESSAGES ? "error" : undefined]);
      expect(json.error).toMatchObject({ type: expect.any(String), message: expect.stringMatching(message) });
    }
    expect(
      (await ask({}, { method: "GET", headers: { connection: "upgrade", upgrade: "websocket" } })).status,
    ).toBe(426);
    expect(requests).toHaveLength(2);

    const run = await end();
    const cost_usd = protocol === MESSAGES ? 0.0014 : 0.0008;
    expect(usagesOf(run)).toEqual(Array(2).fill({ ...billed(protocol.api), cost_usd, estimated: false }));
    expect(run.code).toBe(0);
  },
);

test("bytes pass as they come, no faster than they are read, and usage is found after an endless line", async () => {
  let goOn = () => {};
  const isRead = new Promise((resolve) => (goOn = resolve));
  let written = 0;
  let onStalled = () => {};
  const stalled = new Promise((resolve) => (onStalled = resolve));
  const floods = async (response) => {
    const stream = chatStream(response);
    stream.delta({ content: "First." });
    await isRead;
    response.write("data: ");
    for (; written < 64; written++) {
      const timer = setTimeout(onStalled, 300);
      if (!response.write("x".repeat(MIB))) await once(response, "drain");
      clearTimeout(timer);
    }
    onStalled();
    response.write("\n\n");
    stream.delta({}, "stop");
    stream.end({ prompt_tokens: 5, completion_tokens: 7 });
  };
  const { begin, end } = await gatewayTo(CHAT, [floods]);
  const reply = await begin();
  await once(reply, "readable");
  expect(String(reply.read())).toContain("First.");
  goOn();
  await stalled;
  // Only the sockets' buffers have taken any.
  expect(written).toBeLessThan(40);
  expect((await whole(reply.resume())).text.length).toBeGreaterThan(64 * MIB);
  expect((await end()).result.usage).toMatchObject({ input_tokens: 5, output_tokens: 7, estimated: false });
});

test("too many calls at once are told to wait, and those under way are settled when the agent exits", async () => {
  const { gatewayCalls } = LIMITS;
  const starts = (response) =>
    void eventStream(response)({ type: "message_start", message: { usage: { input_tokens: 9 } } });
  const { ask, begin, end } = await gatewayTo(MESSAGES, Array(gatewayCalls).fill(starts));
  await Promise.all(Array.from({ length: gatewayCalls }, async () => (await begin()).on("error", () => {})));
  expect(await ask()).toMatchObject({ status: 429, headers: { "retry-after": "1" } });
  expect((await end()).result.usage).toMatchObject({ input_tokens: 9 * gatewayCalls, estimated: true });
});

test("an agent that gives up is explained by the last failure, and a provider that stays away ends the turn", async () => {
  const overloaded = { text: "Hm", breaksWith: anthropic.streamErrors.passing };
  const first = await gatewayTo(MESSAGES, [overloaded]);
  expect((await first.ask()).text).toContain("overloaded_error");
  expect((await first.end(1)).result.error.message).toBe('The provider "fake" failed (Overloaded).');

  const second = await gatewayTo(MESSAGES, []);
  second.provider.close();
  expect([(await second.ask()).status, (await second.ask()).status]).toEqual([502, 402]);
  const { result } = await second.end();
  expect(result).toMatchObject({
    error: { message: expect.stringMatching(/cannot be reached/) },
    usage: { input_tokens: 0 },
  });
});

test("an overflow inside a stream is free, and neither a call that waits for room nor half a request outlasts the agent", async () => {
  const script = [
    openaiResponses.errors.overflow,
    (response) => void eventStream(response)({ type: "response.created" }),
  ];
  const { world, env, ask, begin, end, requests } = await gatewayTo(RESPONSES, script, {
    flags: ["--max-tokens", "3000"],
  });
  expect((await ask()).text).toContain("context_length_exceeded");
  (await begin()).on("error", () => {});
  const waiting = begin().catch(() => "cut off");
  const head = `POST /v1/responses HTTP/1.1\r\nhost: gateway\r\nx-api-key: ${env.OPENAI_API_KEY}\r\ncontent-length: 99`;
  await once(connect(world.path("gateway.sock")).resume().end(`${head}\r\n\r\n{`), "close");

  const run = await end(1);
  expect([await waiting, requests.length]).toEqual(["cut off", 2]);
  expect(run.result.error.message).toMatch(/^The conversation is too long/);
  expect(usagesOf(run)).toEqual([undefined, expect.objectContaining({ estimated: true })]);
});

test("an agent that gives up at an output cap that it did not set is told of the setting", async () => {
  const cutOff = (response) => {
    const { delta, end } = chatStream(response);
    delta({ content: "Half" }, "length");
    end({ prompt_tokens: 10, completion_tokens: 16_384 });
  };
  const { ask, end } = await gatewayTo(CHAT, [cutOff], { flags: ["--max-cost-usd", "50"] });
  await ask();
  const run = await end(1);
  expect([run.code, run.result.error.remedy]).toEqual([
    4,
    expect.stringContaining("max_output_tokens for fake/coder"),
  ]);
});
