import { describe, expect, test } from "vitest";
import { lookUpFacts } from "../../src/models/facts.ts";
import { PRESETS } from "../../src/models/presets.ts";
import { findProvider } from "../../src/models/provider.ts";
import { storeSecrets } from "../support/vault.ts";
import { wireServer } from "../support/wire/server.ts";
import { FAKE_KEY, World } from "../support/world.ts";
import { expectProblem, googleCredentials, TARGETS, worldWith } from "./targets.ts";

const DONE = { text: "Done." };

test.each([
  ["anthropic", "anthropic/claude-sonnet-5-5"],
  ["openai-responses", "openai/gpt-5.5"],
  ["google", "google/gemini-3.5-flash"],
])("a key for %s works with no config.yaml", async (name, model) => {
  const world = new World();
  const server = await wireServer(TARGETS[name].wire, [DONE]);
  const run = await world.run(["Hello."], { env: TARGETS[name].env(server.origin) });

  expect(run.result).toMatchObject({ status: "completed", text: "Done." });
  expect(run.ofType("model_call")[0].model).toBe(model);
  expect(run.result.usage.cost_usd).toBeGreaterThan(0);
});

test.each(Object.entries(TARGETS))(
  "a local server that speaks %s needs no key, is not probed and gets no vendor's key",
  async (name, target) => {
    const world = new World();
    const server = await wireServer(target.wire, [DONE]);
    const variables = [...PRESETS.values()].flatMap(({ keyVariables }) => keyVariables);
    variables.push("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "ANTHROPIC_AUTH_TOKEN");
    for (const variable of variables) world.env[variable] = FAKE_KEY;
    Object.assign(world.env, await googleCredentials(world));
    world.configure({
      model: target.model.replace(/^\w+/, "local"),
      providers: { local: { api: name.split(" ")[0], base_url: `${server.origin}/v1` } },
    });
    const { result } = await world.run();

    // It is not charged the vendor's price either.
    expect(result).toMatchObject({ status: "completed", usage: { cost_usd: null } });
    expect(server.requests).toHaveLength(1);
    expect(JSON.stringify(server.requests)).not.toContain(FAKE_KEY);
  },
);

test("a local server that wants a key after all is given the one in api_key_env", async () => {
  const { wire } = TARGETS["openai-chat"];
  const world = new World();
  const server = await wireServer(wire, [wire.errors.wrongKey, DONE]);
  const local = { base_url: `${server.origin}/v1` };
  world.configure({ model: "local/coder", providers: { local } });
  const run = await world.paddock(["run", "Hello."]);
  expectProblem(run, { cause: "wants an API key", remedy: "providers.local.api_key_env" });

  world.configure({ providers: { local: { ...local, api_key_env: "FAKE_KEY" } } });
  expect((await world.run()).result.status).toBe("completed");
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual([
    undefined,
    `Bearer ${FAKE_KEY}`,
  ]);
});

test("a key from the vault is sent, and each fault in it names the secret", async () => {
  const { wire } = TARGETS["openai-chat"];
  const world = new World();
  const server = await wireServer(wire, [wire.errors.wrongKey]);
  const local = { base_url: `${server.origin}/v1`, api_key_secret: "WORK" };
  world.configure({ model: "local/coder", providers: { local } });
  const run = () => world.paddock(["run", "Hello."]);
  const remedy = "paddock secrets set WORK";
  expectProblem(await run(), { code: 2, cause: "no secret named WORK", remedy });
  await storeSecrets(world, { WORK: "two words" });
  expectProblem(await run(), { code: 2, cause: "The secret WORK holds spaces", remedy });
  await storeSecrets(world, { WORK: FAKE_KEY });
  expectProblem(await run(), { cause: "rejected the API key", remedy });
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${FAKE_KEY}`]);

  world.configure({ providers: { local: { ...local, api_key_env: "FAKE_KEY" } } });
  expectProblem(await run(), {
    code: 2,
    cause: "api_key_secret.*cannot be used with api_key_env",
    remedy: "Correct",
  });
});

test("a token that Google's credentials yield is redacted", async () => {
  const { world } = await worldWith(TARGETS["vertex with Claude"], [{ text: `It is ${FAKE_KEY}.` }]);

  expect((await world.run()).result.text).toBe("It is [redacted].");
});

test("an alias leads to its model, through other aliases", async () => {
  const { world, requests } = await worldWith(TARGETS["openai-chat"], [DONE]);
  world.configure({ aliases: { fast: "small", small: "deepseek/tiny" } });
  const run = await world.run(["--model", "fast", "Hello."]);

  expect(run.ofType("model_call")[0].model).toBe("deepseek/tiny");
  expect(requests[0].body.model).toBe("tiny");
});

describe("before anything is sent", () => {
  test("an address that holds a password is refused, and not repeated", async () => {
    const { world, server } = await worldWith(TARGETS.anthropic, []);
    const env = { ANTHROPIC_BASE_URL: server.origin.replace("//", "//me:open-sesame@") };
    const run = await world.paddock(["run", "Hello."], { env });

    expectProblem(run, { code: 2, cause: "holds a password", remedy: "ANTHROPIC_BASE_URL" });
    expect(run.stderr).not.toContain("open-sesame");
  });

  test("no key and no model is bad usage", async () => {
    const run = await new World().paddock(["run", "Hello."]);

    expectProblem(run, { code: 2, cause: "no model to use", remedy: "Set ANTHROPIC_API_KEY" });
  });

  test.each([
    ["a missing key", "anthropic/claude", { ANTHROPIC_API_KEY: "" }, "no API key", "Set ANTHROPIC_API_KEY"],
    [
      "a key with a space",
      "anthropic/claude",
      { ANTHROPIC_API_KEY: "two words" },
      "holds spaces",
      "Set it again",
    ],
    [
      "an address that is no URL",
      "anthropic/claude",
      { ANTHROPIC_BASE_URL: "not a url" },
      "no http or https URL",
      "ANTHROPIC_BASE_URL",
    ],
    ["a misspelt provider", "antropic/claude", {}, 'no provider named "antropic"', "anthropic"],
    ["a name with no provider", "claude", {}, 'Unknown model "claude"', "PROVIDER/MODEL"],
    ["a circle of aliases", "a", {}, "a -> b -> a", "config.yaml"],
  ])("%s is bad usage", async (_case, model, env, cause, remedy) => {
    const { world, requests } = await worldWith(TARGETS.anthropic, []);
    world.configure({ aliases: { a: "b", b: "a" } });

    expectProblem(await world.paddock(["run", "--model", model, "Hello."], { env }), {
      code: 2,
      cause,
      remedy,
    });
    expect(requests).toEqual([]);
  });
});

describe("presets", () => {
  test.each(["anthropic", "openai", "google", "openrouter", "deepseek", "groq", "xai"])(
    "%s has the address that the price list knows it by",
    async (name) => {
      const prices = await import("@pydantic/genai-prices");
      const { baseUrl, vendor } = findProvider(name, {}, { env: {} });

      expect(prices.findProvider({ providerApiUrl: baseUrl }).id).toBe(vendor);
    },
  );

  test("a cloud endpoint under another name is priced by its address", async () => {
    const providers = { work: { api: "azure", base_url: "https://shop.openai.azure.com/openai/v1" } };
    const facts = await lookUpFacts(findProvider("work", { providers }, { env: {} }), "gpt-5.5", {});

    const tokens = { input_tokens: 1000, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0 };
    expect(facts.costUsd(tokens)).toBeGreaterThan(0);
  });
});
