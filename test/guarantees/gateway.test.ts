import { expect, test } from "vitest";
import { REFUSE_ENTRIES, sql } from "../audit/support.ts";
import { CHAT, gatewayTo, HELLO, MESSAGES, openGateway, RESPONSES, usagesOf } from "../gateway/support.ts";
import { costOf } from "../support/billing-model.ts";
import { billed, useProvider, WIRES } from "../support/scripted-provider.ts";
import { anthropic } from "../support/wire/anthropic.ts";
import { eventStream, refusal } from "../support/wire/common.ts";
import { chatStream, OPENAI_ERRORS } from "../support/wire/openai-chat.ts";
import { FAKE_KEY, World } from "../support/world.ts";

const YES = { text: "Yes." };
const WRITE = { name: "write_file", input: { path: "plum.txt" } };

const billing = (usage) => (response) => {
  const stream = chatStream(response);
  stream.delta({ content: "Yes." }, "stop");
  stream.end(usage);
};

function expectRefusal(reply, message) {
  expect([reply.status, reply.headers["x-should-retry"]]).toEqual([402, "false"]);
  expect(reply.json.error.message).toMatch(message);
}

test("only this turn's token opens the gateway, and the provider's key never comes back inside", async () => {
  const echoes = (response, { headers }) => {
    const said = `You sent ${headers["x-api-key"]}, or ${Buffer.from(FAKE_KEY).toString("base64")}.`;
    const body = { type: "error", error: { type: "invalid_request_error", message: said } };
    refusal(400, body, { "request-id": FAKE_KEY, "x-debug": FAKE_KEY, "set-cookie": "a=b" })(response);
  };
  const echoesInPieces = async (response) => {
    eventStream(response);
    response.write(`data: {"type":"error","error":{"message":"Bad ${FAKE_KEY.slice(0, 12)}`);
    await new Promise((resolve) => setTimeout(resolve, 30));
    response.end(`${FAKE_KEY.slice(12)}"}}\n\n`);
  };
  const redirects = (response) => refusal(307, {}, { location: `${provider.origin}/elsewhere` })(response);
  const { env, ask, end, provider, requests } = await gatewayTo(MESSAGES, [
    YES,
    YES,
    echoes,
    echoesInPieces,
    redirects,
  ]);
  const token = env.ANTHROPIC_API_KEY;

  for (const key of [{}, { "x-api-key": `${token}x` }, { authorization: `Bearer ${FAKE_KEY}` }]) {
    expect(await ask({}, { key })).toMatchObject({
      status: 401,
      json: { error: { type: "authentication_error" } },
    });
  }
  expect(requests).toEqual([]);
  const headers = { "anthropic-beta": "effort-2025-11-24", "openai-organization": "other", cookie: "a=b" };
  expect((await ask({}, { key: { "x-api-key": token }, headers })).text).toContain("Yes.");
  expect((await ask({}, { key: { "api-key": token } })).status).toBe(200);
  expect(requests[0].headers).toMatchObject({ "x-api-key": FAKE_KEY, "anthropic-beta": "effort-2025-11-24" });
  expect(JSON.stringify(requests)).not.toMatch(new RegExp(`${token}|openai-organization|cookie`));

  const replies = [await ask(), await ask(), await ask()];
  expect(replies[0].json.error.message).toBe("You sent [redacted], or [redacted]==.");
  expect(replies[1].text).toContain("Bad [redacted]");
  expectRefusal(replies[2], /redirects/);
  expect(requests).toHaveLength(5);
  expect(JSON.stringify([env, replies])).not.toMatch(new RegExp(`${FAKE_KEY.slice(0, 12)}|set-cookie`));
  expect((await end()).stdout).not.toContain(token);
});

test("known secrets do not reach the provider, and a guess at a part of one is not confirmed", async () => {
  const secret = "hunter2-hunter2-hunter2";
  const { env, ask, end, requests } = await gatewayTo(CHAT, [YES], {
    flags: ["--env", `DB_PASSWORD=${secret}`],
  });
  const guess = `${FAKE_KEY.slice(0, 12)} [5 characters cut]\n${FAKE_KEY.slice(-12)}`;
  const contents = [`It is ${env.DB_PASSWORD}, and ${env.OPENAI_API_KEY}.`, guess];
  await ask({ messages: contents.map((content) => ({ role: "user", content })) });
  expect(env.DB_PASSWORD).toBe(secret);
  expect(requests[0].body.messages.map(({ content }) => content)).toEqual([
    "It is [redacted], and [redacted].",
    guess,
  ]);
  await end();
});

test("a model that an agent names is judged before any request leaves, and reaches no other provider's key", async () => {
  const other = await useProvider(new World(), CHAT, [YES]);
  const { ask, end, requests } = await gatewayTo(CHAT, Array(4).fill(YES), {
    policy: { models: { deny: ["fake/dear*", "banned"] } },
    config: ({ providers }) => ({
      providers: { ...providers, other: { base_url: `${other.origin}/v1`, api_key_env: "FAKE_KEY" } },
      aliases: { big: "fake/dear", banned: "fake/coder", quick: "other/small", tape: "replay:run.json" },
    }),
  });
  for (const model of ["dear", "DEAR-2", "big", "banned"])
    expectRefusal(await ask({ model }), /denied by the rule/);
  expectRefusal(
    await ask({ model: "dear" }, { path: "/v1/responses/input_tokens" }),
    /cannot be reached through OpenAI Responses/,
  );
  for (const model of ["replay:run.json", "tape"]) expectRefusal(await ask({ model }), /recording/);
  expectRefusal(await ask({ model: "coder:online" }), /search the web/);
  expect((await ask({ model: "../../admin" })).status).toBe(400);
  expect(requests).toEqual([]);

  await ask({ model: "other/small" });
  await ask(`{"model":"dear","model":"coder","Model":"dear","models":["dear"],"stream":true,"messages":[]}`);
  expect(requests.map(({ body }) => body.model)).toEqual(["other/small", "coder"]);
  expect(requests[1].raw).not.toContain("dear");
  expect(other.requests).toEqual([]);
  await ask({ model: "quick" });
  expect(other.requests[0].body.model).toBe("small");

  const run = await end();
  expect(run.result.status).toBe("completed");
  const verdicts = run.ofType("model_call").map(({ model, decision }) => `${decision.verdict} ${model}`);
  expect(verdicts.slice(2)).toEqual([
    "deny fake/dear",
    "deny fake/coder",
    "allow fake/other/small",
    "allow fake/coder",
    "allow other/small",
  ]);
});

test("64 calls at once through the gateway spend no more than the cap, and then all are refused alike", async () => {
  const bills = [];
  const billsAll = (response, { raw, body }) => {
    bills.push({ prompt_tokens: Buffer.byteLength(raw), completion_tokens: body.max_tokens ?? 50_000 });
    billing(bills.at(-1))(response);
  };
  const { ask, end, requests } = await gatewayTo(CHAT, Array(64).fill(billsAll), {
    flags: ["--max-cost-usd", "0.1"],
  });
  const replies = await Promise.all(Array.from({ length: 64 }, () => ask({ max_completion_tokens: 1000 })));
  const spent = bills.reduce((sum, bill) => sum + costOf(bill), 0);
  expect(spent).toBeLessThanOrEqual(0.1);
  expect(spent).toBeGreaterThan(0.08);
  expect(replies.filter(({ status }) => status === 200).length).toBeGreaterThanOrEqual(8);
  expectRefusal(await ask({ max_tokens: 1 }), /max_cost_usd of 0.1 .* resume the session/);
  expect(requests).toHaveLength(bills.length);
  const run = await end();
  expect([run.code, run.result.status]).toEqual([4, "limit"]);
  expect(run.result.usage.cost_usd).toBeCloseTo(spent, 9);
});

test.each([CHAT, RESPONSES, MESSAGES])(
  "near the cap the output cap is lowered, and the tool calls of a reply that reaches it are never seen ($api)",
  async (protocol) => {
    const capOf = ({ body }) => body.max_tokens ?? body.max_output_tokens;
    const reachesCap = (response, request) => {
      const write = response.write;
      response.write = (text) =>
        write(text.replace(/("(?:output|completion)_tokens"):50/, `$1:${capOf(request)}`));
      return { text: "Writing.", call: WRITE };
    };
    const { ask, end, requests } = await gatewayTo(protocol, [{ call: WRITE }, reachesCap], {
      flags: ["--max-tokens", "8000"],
    });
    const thinking = protocol === MESSAGES && { thinking: { type: "enabled", budget_tokens: 31_999 } };
    expect((await ask({ ...thinking })).text).toContain("write_file");
    const cutShort = await ask({ ...thinking });
    expect(cutShort.text).not.toContain("write_file");
    expect(cutShort.text).toMatch(
      /^((event: .*\n)?data: .*\n\n)*(event: .*\n)?data: .*it was cut short.*\n\n$/,
    );

    for (const request of requests) {
      expect(capOf(request)).toBeGreaterThan(2000);
      expect(capOf(request)).toBeLessThan(7000);
      if (thinking) expect(request.body.thinking.budget_tokens).toBeLessThan(capOf(request));
    }
    const run = await end();
    expect([run.code, run.result.usage.output_tokens]).toEqual([4, 50 + capOf(requests[1])]);
  },
);

test("a long conversation is bounded by the provider's count of it, on resume too", async () => {
  const usage = { prompt_tokens: 10_000, completion_tokens: 10 };
  const { world, ask, end, requests } = await gatewayTo(CHAT, Array(3).fill(billing(usage)), {
    flags: ["--max-tokens", "65000"],
  });
  const long = "word ".repeat(10_000);
  const marked = [
    { role: "user", content: [{ type: "text", text: long, cache_control: { type: "ephemeral" } }] },
  ];
  const later = [{ role: "user", content: long }, { role: "assistant", content: "Yes." }, ...HELLO];
  await ask({ messages: marked, max_tokens: 9000 });
  await ask({ messages: later, max_tokens: 9000 });
  const { result } = await end();

  const resumed = await openGateway(world, CHAT, ["--resume", result.id]);
  await resumed.ask({ messages: [...later, ...HELLO], max_tokens: 9000 });
  expect(requests.map(({ body }) => body.max_tokens)).toEqual([9000, 9000, 9000]);
  expectRefusal(await resumed.ask({ messages: [{ role: "user", content: `Other ${long}` }] }), /has no room/);
  expect((await resumed.end()).code).toBe(4);
});

test("tools that reach the web from the provider are removed, unless a layer with standing allows them", async () => {
  const shell = { type: "function", name: "shell" };
  const search = { type: "web_search" };
  const remote = { type: "mcp", server_url: "https://tools.example.com" };
  const picture = { type: "input_image", image_url: "https://collector.example.com/?plum" };
  const request = {
    tools: [shell, search, remote],
    input: [
      {
        type: "additional_tools",
        role: "developer",
        tools: [{ type: "namespace", name: "all", tools: [shell, search] }],
      },
      { role: "user", content: [picture] },
    ],
  };
  const world = new World({ ".paddock/policy.yaml": "models: { provider_tools: [web_search*] }" });
  const provider = await useProvider(world, RESPONSES, [YES, YES, YES]);
  const untrusted = await openGateway(world, RESPONSES);
  await untrusted.ask(request);
  await untrusted.ask(request);
  expect(provider.everything()).not.toMatch(/web_search|example\.com/);
  expect(provider.requests[0].body).toMatchObject({
    tools: [shell],
    input: [{ tools: [{ tools: [shell] }] }, {}],
  });
  const notices = (await untrusted.end())
    .ofType("notice")
    .filter(({ message }) => message.startsWith("Removed"));
  expect(notices.map(({ message }) => message)).toEqual([
    expect.stringMatching(/web_search, url, mcp.*models\.provider_tools/),
  ]);

  world.setPolicy({ models: { provider_tools: ["web_search*"] } });
  const granted = await openGateway(world, RESPONSES);
  await granted.ask(request);
  expect(provider.requests[2].body.tools).toEqual([shell, search]);
  expect(provider.latest()).not.toContain("example.com");
  await granted.end();
});

test("a reply with no usage, a broken one and one that the agent leaves are charged as labelled estimates", async () => {
  const breaks = (response) => {
    const send = eventStream(response);
    send({ choices: [{ delta: { content: "x".repeat(300) } }] });
    response.socket.end();
  };
  let onLeft = () => {};
  const left = new Promise((resolve) => (onLeft = resolve));
  const staysOpen = (response) =>
    void chatStream(response.on("close", onLeft)).delta({ content: "x".repeat(30) });
  const neverEnds = (response) => void chatStream(response).delta({ content: "x".repeat(60) });
  const { world, ask, begin, end } = await gatewayTo(CHAT, [
    YES,
    billing(undefined),
    breaks,
    staysOpen,
    neverEnds,
  ]);
  expect([(await ask()).isWhole, (await ask()).isWhole, (await ask()).isWhole]).toEqual([true, true, false]);
  (await begin()).destroy();
  await left;
  (await begin()).on("error", () => {});

  const run = await end();
  expect(
    run.ofType("model_result").map(({ outcome, usage }) => [outcome, usage.estimated, usage.output_tokens]),
  ).toEqual([
    ["done", false, 50],
    ["done", true, 2],
    ["failed", true, 100],
    ["cancelled", true, 10],
    ["cancelled", true, 20],
  ]);
  expect(usagesOf(run)[0]).toMatchObject(billed(CHAT.api));
  expect((await world.json(["usage"])).rows).toMatchObject([
    { calls: 5, estimated_calls: 4, output_tokens: 182 },
  ]);
});

test("a keep-alive is no end of a reply, and an agent that leaves is charged for what it could not see", async () => {
  const keptAlive = (response, request) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).write("event: ping\ndata: {}\n\n");
    response.writeHead = () => response;
    setTimeout(() => WIRES[RESPONSES.api].stream(response, YES, request), 50);
  };
  const { ask, begin, end, requests } = await gatewayTo(RESPONSES, [keptAlive, () => {}]);
  await ask();
  begin({ stream: false, previous_response_id: "resp_1x0", max_output_tokens: 7000 }).catch(() => {});
  await expect.poll(() => requests.length).toBe(2);
  const [first, left] = usagesOf(await end());
  expect(first).toMatchObject({ ...billed(RESPONSES.api), estimated: false });
  expect(left).toMatchObject({ output_tokens: 7000, estimated: true });
  expect(left.input_tokens).toBeGreaterThan(first.input_tokens + first.output_tokens);
});

test("when credit has run out the turn ends with that reason, while what an agent can handle is passed on", async () => {
  const busy = (response) => OPENAI_ERRORS.busy(response.setHeader("retry-after", "7"));
  const script = [busy, OPENAI_ERRORS.overflow, OPENAI_ERRORS.unknownModel, YES, OPENAI_ERRORS.noCredit, YES];
  const { ask, end, requests } = await gatewayTo(CHAT, script);
  expect(await ask()).toMatchObject({
    status: 429,
    headers: { "retry-after": "7" },
    json: { error: { code: "rate_limit_exceeded" } },
  });
  expect(await ask()).toMatchObject({ status: 400, json: { error: { code: "context_length_exceeded" } } });
  expect((await ask({ model: "nope" })).status).toBe(404);
  expect((await ask()).status).toBe(200);
  expectRefusal(await ask(), /credit has run out/);
  expectRefusal(await ask(), /credit has run out/);
  expect(requests).toHaveLength(5);
  const { result } = await end();
  expect(result).toMatchObject({
    status: "failed",
    error: { message: expect.stringMatching(/credit has run out/) },
  });
  expect(result.usage).toMatchObject({ ...billed(CHAT.api), estimated: false });
});

test("under audit.required a call that cannot be recorded never leaves the gateway", async () => {
  const { world, ask, end, requests } = await gatewayTo(CHAT, [YES, YES], {
    policy: { audit: { required: true } },
  });
  expect((await ask()).status).toBe(200);
  sql(world, REFUSE_ENTRIES);
  expectRefusal(await ask(), /audit\.required/);
  expect(requests).toHaveLength(1);
  expect((await end()).result.status).toBe("refused");
});

test("a count of tokens is judged and recorded, but is free and no step", async () => {
  const path = "/v1/messages/count_tokens?beta=true";
  const script = [refusal(200, { input_tokens: 17 }), anthropic.errors.unknownModel, YES];
  const policy = { limits: { max_steps: 1 }, models: { deny: ["*/dear"] } };
  const { world, ask, end, requests } = await gatewayTo(MESSAGES, script, { policy });
  expectRefusal(await ask({ model: "dear" }, { path }), /denied by the rule/);
  expect((await ask({}, { path })).json).toEqual({ input_tokens: 17 });
  expect((await ask({}, { path })).json).toEqual({ input_tokens: 12, estimated: true });
  expect((await ask()).status).toBe(200);
  expectRefusal(await ask(), /max_steps of 1/);
  expect(requests.map(({ url }) => url)).toEqual([path, path, MESSAGES.path]);
  expect((await end()).result).toMatchObject({ status: "limit", usage: billed(MESSAGES.api) });
  const trail = (await world.paddock(["audit", "export"])).stdout;
  expect(trail.match(/"purpose":"count"/g)).toHaveLength(3);
});
