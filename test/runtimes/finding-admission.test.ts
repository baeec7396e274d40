import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { requireFit } from "../../src/app/agents/fit.ts";
import { admitGatewayModel } from "../../src/app/agents/gateway-model.ts";
import { judgeRuntime } from "../../src/app/agents/runtime-rules.ts";
import { describeHost } from "../../src/base/host.ts";
import { Redactor } from "../../src/base/redactor.ts";
import { RUNTIME_NAMES } from "../../src/policy/model-rules.ts";
import { RUNTIMES } from "../../src/runtimes/catalogue.ts";
import { layer, policyOf } from "../policy/layers.ts";
import { FAKE_KEY, REPOSITORY, World } from "../support/world.ts";

describe("a runtime's model", () => {
  function admit(runtime, keys, { model, config = {}, rules = {} } = {}) {
    const env = { HOME: "/nowhere", ...Object.fromEntries(keys.map((name) => [name, FAKE_KEY])) };
    const app = { host: describeHost(env, "/"), config, redactor: new Redactor() };
    return admitGatewayModel(app, RUNTIMES[runtime], { model, policy: policyOf(layer("user", rules)) }).then(
      ({ endpoint, protocol }) => `${endpoint.name} ${protocol}`,
      ({ kind, message, remedy }) => `${kind}: ${message} ${remedy}`,
    );
  }
  const BOTH = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"];

  test("is by default that of a provider that has a key and suits it", async () => {
    expect(await admit("codex", BOTH)).toMatch(/^openai\/\S+ responses$/);
    expect(await admit("claude-code", BOTH)).toMatch(/^anthropic\/\S+ messages$/);
    expect(await admit("qwen-code", ["GEMINI_API_KEY", "OPENAI_API_KEY"])).toMatch(/^openai\/\S+ chat$/);
    const config = { providers: { openai: { api_key_env: "OWN" } } };
    expect(await admit("codex", ["OWN"], { config })).toMatch(/^openai\//);
    expect(await admit("qwen-code", ["GROQ_API_KEY"])).toMatch(/key for groq.*--model groq\/MODEL/);
  });

  test("needs an API key, and a login will not do", async () => {
    const told = /^usage: .*needs an API key.*subscription login.*Set OPENAI_API_KEY in the environment/;
    expect(await admit("codex", ["ANTHROPIC_API_KEY"])).toMatch(told);
    expect(await admit("codex", [], { model: "openai/gpt-5.5" })).toMatch(told);
  });

  test("is refused if the two cannot work together, with the pairs that can, key or no key", async () => {
    expect(await admit("codex", [], { config: { model: "anthropic/claude-x" } })).toMatch(
      /Codex cannot use anthropic\/claude-x.*providers openai, azure, as in --model openai\/.*native, claude-code/,
    );
    expect(await admit("claude-code", BOTH, { model: "bedrock/llama" })).toMatch(
      "providers anthropic, bedrock (Claude only), vertex (Claude only)",
    );
    expect(await admit("command", BOTH, { model: "google/gemini" })).toMatch(/--runtime native\.$/);
    expect(await admit("codex", BOTH, { model: "replay:x" })).toMatch("only by the native runtime");
  });

  test("that is unknown gets an example that the runtime can use", async () => {
    const options = { model: "sonnet", config: { aliases: { sonet: "anthropic/claude-x" } } };
    expect(await admit("claude-code", BOTH, options)).toMatch(/Unknown model.*--model anthropic\/.*sonet/);
  });

  test("is under the model rules, and must have a price under a cost cap", async () => {
    const denying = { models: { deny: ["openai/*"] } };
    expect(await admit("codex", BOTH, { rules: denying })).toMatch(/^refused: .*denied by the rule/);
    const rules = { limits: { max_cost_usd: 1 } };
    expect(await admit("codex", BOTH, { rules, model: "openai/unheard-of" })).toMatch("no known price");
    expect(await admit("codex", BOTH, { rules })).toMatch(/^openai/);
  });
});

const UNASKING = ["cursor", "command", "open"];

test.each([
  [{ tools: { deny: ["shell"] } }, UNASKING],
  [{ tools: { ask: ["shell(git push*)"] } }, UNASKING],
  [{ tools: { default: "ask" } }, UNASKING],
  [{ models: { deny: ["a/*"] } }, ["cursor"]],
  [{ models: { allow: [] } }, ["cursor"]],
  ...["max_cost_usd", "max_tokens", "max_steps", "daily_cost_usd"].map((cap) => [
    { limits: { [cap]: 1 } },
    ["cursor"],
  ]),
  [{ tools: { default: "allow", allow: ["shell"], deny: [] }, models: { allow: ["*"] } }, []],
  [{ limits: { max_seconds: 1 }, network: { ask: ["*"] }, files: { deny: ["x"] } }, []],
])("%j keeps out %j, unless its own file names them", (rules, expected) => {
  const everyName = { runtimes: { allow: RUNTIME_NAMES } };
  const refusedUnder = (own) => {
    const policy = policyOf(layer("user", everyName), layer("project", own), layer("flag", everyName));
    return RUNTIME_NAMES.filter((name) => judgeRuntime(policy, name).verdict === "deny");
  };
  expect(refusedUnder(rules)).toEqual(expected);
  expect(refusedUnder({ ...rules, ...everyName })).toEqual([]);
});

test.each([
  ["native", { command: ["x"] }, {}, "sets command, which is not meant for the runtime native"],
  ["codex", { runtime: "qwen-code", extra_args: ["x"] }, {}, "sets extra_args, which is not meant"],
  ["acp", {}, {}, "needs a program to run"],
  ["codex", {}, { record: "file" }, "--record"],
])("%s does not fit %j %j", (runtime, definition, flags, message) => {
  expect(() => requireFit(runtime, { definition, file: "a.yaml", standing: true }, flags)).toThrow(message);
});

test("trust, policy check and a refusal each say what another agent needs", async () => {
  const world = new World({
    ".paddock/agents/varied.yaml": "env: { A: b }",
    ".paddock/agents/own.yaml": "{ runtime: command, command: [echo] }",
    ".paddock/agents/bare.yaml": "runtime: acp",
  });
  const check = (agent) => world.paddock(["policy", "check", "--agent", agent]);
  const [own, bare] = [await check("own"), await check("bare")];
  expect.soft(own.stderr).toMatch(/"own" cannot run: .*sets command.*paddock trust/);
  expect.soft(bare.stderr).toMatch(/"bare" cannot run: .*needs a program/);
  expect.soft(bare.stdout).toContain("names it (the built-in policy)");
  const trust = await world.paddock(["trust", "--yes"]);
  expect.soft(trust.stdout).toMatch(/varied\.yaml.*\n +env +A=b \(for another runtime/);
  expect((await check("own")).stderr).toBe("");

  const cursor = async () => (await world.paddock(["run", "--runtime", "cursor", "Go."])).stderr;
  const line = "runtimes: { allow: [native, cursor] }";
  expect(await cursor()).toContain(`Add \`${line}\` to ${world.home}/policy.yaml`);
  world.setPolicy(line);
  expect(await cursor()).not.toContain("The runtime is refused");
});

test("exec starts without the catalogue of runtimes", async () => {
  const options = { absWorkingDir: REPOSITORY, bundle: true, platform: "node", packages: "external" };
  const { metafile } = await build({
    ...options,
    entryPoints: ["src/cli/main.ts"],
    write: false,
    metafile: true,
  });
  const loadedBy = (command) => {
    const files = new Set(["src/cli/main.ts", `src/cli/commands/${command}.ts`]);
    for (const file of files) {
      const eager = metafile.inputs[file].imports.filter(
        ({ kind, external }) => kind === "import-statement" && !external,
      );
      for (const { path } of eager) files.add(path);
    }
    return [...files];
  };
  expect(loadedBy("exec")).not.toContain("src/runtimes/catalogue.ts");
  expect(loadedBy("run")).toContain("src/runtimes/catalogue.ts");
});
