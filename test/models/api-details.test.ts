import { describe, expect, test } from "vitest";
import { bedrock, expectedSignature } from "../support/wire/bedrock.ts";
import { refusal, SIGNATURE, USED } from "../support/wire/common.ts";
import { google, quotaError } from "../support/wire/google.ts";
import { chatStream, openaiChat } from "../support/wire/openai-chat.ts";
import { FAKE_KEY, writeFiles } from "../support/world.ts";
import { expectProblem, googleCredentials, READ_NOTE, TARGETS, worldWith } from "./targets.ts";

const DONE = { text: "Done." };

test.each(["openai-responses", "azure"])(
  "%s keeps optional arguments optional, stores nothing and names its cache",
  async (name) => {
    const { world, requests } = await worldWith(TARGETS[name], [DONE]);
    const { result } = await world.run();

    const { body } = requests[0];
    expect(body).toMatchObject({ store: false, prompt_cache_key: result.id });
    expect(new Set(body.tools.map(({ strict }) => strict))).toEqual(new Set([false]));
  },
);

describe("google", () => {
  test("tool schemas keep to Gemini's subset", async () => {
    const { world, requests } = await worldWith(TARGETS.google, [DONE]);
    await world.run();

    const allowed = [
      "type",
      "format",
      "description",
      "nullable",
      "enum",
      "items",
      "properties",
      "required",
      "minimum",
      "maximum",
    ];
    const keywordsOf = (schema) => [
      ...Object.keys(schema),
      ...Object.values(schema.properties ?? {}).flatMap(keywordsOf),
    ];
    const used = google.read(requests[0].body).tools.flatMap(({ parameters }) => keywordsOf(parameters));
    expect(used).toContain("required");
    expect(used.filter((keyword) => !allowed.includes(keyword))).toEqual([]);
  });

  test("the wait named in the body of a 429 is heeded", async () => {
    const { world } = await worldWith(TARGETS.google, [quotaError("900s")]);

    expectProblem(await world.paddock(["run", "Hello."]), {
      cause: "wait of 900 seconds",
      remedy: "Try again later",
    });
  });
});

describe("anthropic", () => {
  test("the list prices each kind of token once", async () => {
    const { world } = await worldWith(TARGETS.anthropic, [DONE]);
    const { result } = await world.run();

    const output = USED.answer + USED.reasoning;
    const microdollars = USED.uncached * 3 + USED.cacheRead * 0.3 + USED.cacheWrite * 3.75 + output * 15;
    expect(result.usage.cost_usd).toBeCloseTo(microdollars / 1e6, 9);
  });

  test("a spending limit counts as credit that has run out", async () => {
    const { world } = await worldWith(TARGETS.anthropic, [TARGETS.anthropic.wire.errors.spendLimit]);

    expectProblem(await world.paddock(["run", "Hello."]), {
      cause: "credit has run out",
      remedy: "raise the limit",
    });
  });

  test("another provider's call ids are replaced by ones that it accepts", async () => {
    const callWithOddId = (response) => {
      const { delta, end } = chatStream(response);
      const called = { name: "glob", arguments: '{"pattern":"*"}' };
      delta({ tool_calls: [{ index: 0, id: "functions.glob:0", function: called }] }, "tool_calls");
      end();
    };
    const { world } = await worldWith(TARGETS["openai-chat"], [callWithOddId, callWithOddId, DONE]);
    const { result } = await world.run();
    const { requests } = await worldWith(TARGETS.anthropic, [DONE], world);
    await world.run(["--resume", result.id, "--model", TARGETS.anthropic.model, "Go on."]);

    const { calls, results } = TARGETS.anthropic.wire.read(requests[0].body);
    const ids = calls.map(({ id }) => id);
    expect(ids).toEqual([expect.stringMatching(/^[\w-]+$/), expect.stringMatching(/^[\w-]+$/)]);
    expect(ids[0]).not.toBe(ids[1]);
    expect(results.map(({ id }) => id)).toEqual(ids);
  });
});

describe("bedrock", () => {
  const keys = { accessKeyId: "AKIAFAKEFAKEFAKE", secretAccessKey: FAKE_KEY, region: "eu-west-1" };
  const signing = {
    ...TARGETS.bedrock,
    env: (origin) => ({
      AWS_ACCESS_KEY_ID: keys.accessKeyId,
      AWS_SECRET_ACCESS_KEY: keys.secretAccessKey,
      AWS_SESSION_TOKEN: "fake-session-token",
      AWS_REGION: keys.region,
      AWS_ENDPOINT_URL_BEDROCK_RUNTIME: origin,
    }),
  };

  test("access keys sign the request, and are named when they are refused", async () => {
    const { world, requests } = await worldWith(signing, [
      { call: READ_NOTE },
      bedrock.errors.wrongAccessKey,
    ]);

    expectProblem(await world.paddock(["run", "Hello, señor."]), {
      cause: "rejected the credentials",
      remedy: "AWS_ACCESS_KEY_ID",
    });
    expect(requests).toHaveLength(2);
    for (const request of requests) {
      expect(request.headers.authorization).toBe(expectedSignature(request, keys));
      expect(request.headers["x-amz-security-token"]).toBe("fake-session-token");
    }
  });

  test("a model that needs an inference profile says so, and Nova gets no cache point", async () => {
    const { world, requests } = await worldWith(TARGETS.bedrock, [bedrock.errors.needsProfile]);
    const run = await world.paddock(["run", "--model", "bedrock/amazon.nova-pro-v1:0", "Hello."]);

    expectProblem(run, { cause: "inference profile", remedy: "--model" });
    expect(requests[0].raw).not.toContain("cachePoint");
  });

  test("a malformed reply is tried again, and one that fills the window is no answer", async () => {
    const { world, requests } = await worldWith(TARGETS.bedrock, [
      { text: "Calling", stopReason: "malformed_tool_use" },
      { text: "Half an ans", stopReason: "model_context_window_exceeded" },
    ]);

    expectProblem(await world.paddock(["run", "Hello."]), {
      code: 4,
      cause: "cut off",
      remedy: "Resume the session",
    });
    expect(requests).toHaveLength(2);
  });
});

describe("vertex with a credentials file", () => {
  const claude = TARGETS["vertex with Claude"];

  test("Gemini is reached under the project, with the token", async () => {
    const { world, requests } = await worldWith(
      { ...claude, wire: google, model: "vertex/gemini-3.5-flash" },
      [DONE],
    );

    expect((await world.run()).result.text).toBe("Done.");
    expect(requests[0]).toMatchObject({
      url: "/v1/projects/shop/locations/us-east5/publishers/google/models/gemini-3.5-flash:streamGenerateContent?alt=sse",
      headers: claude.headers,
    });
  });

  test("a refused sign-in is not tried again, and costs nothing", async () => {
    const refuse = refusal(400, { error: "invalid_target", error_description: "The pool is disabled." });
    const { world, requests } = await worldWith(
      { ...claude, env: (_origin, user) => googleCredentials(user, refuse) },
      [],
    );
    const run = await world.paddock(["run", "Hello."]);

    expectProblem(run, { cause: "sign in.*The pool is disabled", remedy: "google.json" });
    expect(run.stdout + run.stderr).not.toMatch(/Trying again|tokens in/);
    expect(requests).toEqual([]);
  });

  test("a file that is not JSON is named, and not quoted", async () => {
    const { world } = await worldWith(claude, []);
    writeFiles(world.userHome, { "google.json": "private-words" });
    const run = await world.paddock(["run", "Hello."]);

    expectProblem(run, { code: 2, cause: "google.json", remedy: "GOOGLE_APPLICATION_CREDENTIALS" });
    expect(run.stderr).not.toContain("private-wo");
  });
});

describe("openai-chat", () => {
  test("Groq is not sent the reasoning that it would refuse", async () => {
    const groq = {
      wire: openaiChat,
      model: "groq/openai/gpt-oss-120b",
      env: () => ({ GROQ_API_KEY: FAKE_KEY }),
      providers: (origin) => ({ groq: { base_url: `${origin}/openai/v1` } }),
    };
    const { world, requests } = await worldWith(groq, [{ reasoning: "Hm.", call: READ_NOTE }, DONE]);
    await world.run();

    expect(requests[1].body.model).toBe("openai/gpt-oss-120b");
    expect(requests[1].raw).not.toContain("reasoning_content");
  });

  test("a call's thought signature goes back with it", async () => {
    const extra_content = { google: { thought_signature: SIGNATURE } };
    const signedCall = (response) => {
      const { delta, end } = chatStream(response);
      const called = { name: "glob", arguments: '{"pattern":"*"}' };
      delta({ tool_calls: [{ id: "a", function: called, extra_content }] }, "stop");
      end();
    };
    const { world, requests } = await worldWith(TARGETS["openai-chat"], [signedCall, DONE]);
    await world.run();

    expect(requests[1].body.messages.at(-2).tool_calls).toMatchObject([{ id: "a", extra_content }]);
  });

  test("OpenAI is given the output cap under its newer name", async () => {
    const target = {
      ...TARGETS["openai-responses"],
      wire: openaiChat,
      providers: () => ({ openai: { api: "openai-chat" } }),
    };
    const { world, requests } = await worldWith(target, [DONE]);
    world.configure({ models: { [target.model]: { max_output_tokens: 500 } } });
    await world.run();

    expect(requests[0].body.max_completion_tokens).toBe(500);
    expect(requests[0].body).not.toHaveProperty("max_tokens");
  });
});
