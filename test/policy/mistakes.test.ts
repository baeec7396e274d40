import { expect, test } from "vitest";
import { loadAgent } from "../../src/agents/agent.ts";
import { examinePolicy } from "../../src/app/doctor/checks.ts";
import { explainAction } from "../../src/app/policy/explain.ts";
import { idleRules } from "../../src/app/policy/idle-rules.ts";
import { parseConfigFile } from "../../src/base/config/read.ts";
import { describeHost } from "../../src/base/host.ts";
import { policySchema } from "../../src/policy/schema.ts";
import { decideCall } from "../../src/policy/tool-rules.ts";
import { World, writeFiles } from "../support/world.ts";
import { layer, policyOf } from "./layers.ts";

const hostOf = (world) => describeHost(world.env, world.project);

test.each([
  ["network:\n  allow:\n    - *.a.test", /p\.yaml:3:7: .*write "\*\.a\.test"/],
  ["max_cost_usd: 1", "belongs at limits.max_cost_usd"],
  ["limits: { memory_mb: 1 }", "belongs at sandbox.memory_mb"],
  ["tools: { deny: [git push] }", "shell(git push *)"],
  ["tools: { deny: ['Bash(git push:*)'] }", "shell(git push *)"],
  ["audit: { anchor: anchors }", "audit.anchor is a relative path"],
])("the error for %j says what to write", (text, message) => {
  expect(() => parseConfigFile("p.yaml", Buffer.from(text), policySchema)).toThrow(message);
});

test("a last :* is read both ways where it restricts, and narrowly where it allows", () => {
  const verdict = (tools, command) =>
    decideCall(policyOf(layer("user", { tools })), { name: "shell", command }).verdict;
  const rules = ["shell(git commit:*)"];
  expect(verdict({ deny: rules }, "git commit -m x")).toBe("deny");
  expect(verdict({ deny: rules }, "git status")).toBe("allow");
  expect(verdict({ default: "deny", allow: rules }, "git commit -m x")).toBe("deny");
});

test("rules that cannot do what was meant are named, and their fair neighbours are not", () => {
  const rules = {
    tools: { allow: ["shell(git commit:*)", "shell(npm run test:*)"] },
    models: { allow: ["fast", "anthropic*", "*"], deny: ["fast", "gpt-*", "a/b"] },
    network: { ask: ["localhost:80", "[::1]:80", "10.0.0.1", "0.0.0.0/0", "*"] },
  };
  const warnings = idleRules(layer("user", rules), { aliases: { fast: "a/b" } });
  expect(warnings.map((warning) => warning.split('"')[1])).toEqual([
    ...["shell(git commit:*)", "fast", "gpt-*", "localhost:80", "[::1]:80"],
  ]);
});

test("policy check and doctor say when no run can start", async () => {
  const files = { ".paddock/polcy.yaml": "", "more.yaml": "sandbox: { memory_mb: 10 }" };
  const world = new World(files, { policy: { network: { ask: ["*"] }, sandbox: { memory_mb: 2048 } } });
  expect(await world.json(["policy", "check"])).toMatchObject({ can_run: true });
  const { code, stdout, stderr } = await world.paddock(["policy", "check", "more.yaml"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("no run can start here")]);
  expect(stdout).not.toMatch(/is valid|is closed/);
  expect(stderr).toMatch(/polcy\.yaml is not read.*no room/s);

  const cases = [
    [{ files: { mount: ["~/absent"] } }, "failed"],
    [{ audit: { anchor: world.path("anchors"), required: true } }, "failed"],
    [{ audit: { anchor: "~/.gitconfig/anchors" } }, "warning"],
    [{ audit: { anchor: "~/anchors", required: true } }, "ok"],
  ];
  for (const [policy, status] of cases) {
    world.setPolicy(policy);
    expect(await examinePolicy(hostOf(world))).toMatchObject({ status });
  }
});

test("explain quotes a rule as written, and does not allow a name that is no model", async () => {
  const world = new World({}, { policy: { files: { deny: ["secrets/**"] } } });
  const explain = (...words) => explainAction(hostOf(world), words, { policyFiles: [] });
  expect((await explain("read_file", "secrets/a")).reason).toContain('"secrets/**"');
  expect((await explain("model", "openai/any")).verdict).toBe("allow");
  await expect(explain("model", "nope")).rejects.toThrow("Unknown model");
  await expect(explain("model", "nope/any")).rejects.toThrow("no provider");
});

test("a project's agent takes the place of the user's own only once it is trusted", async () => {
  const world = new World({ ".paddock/agents/reviewer.yaml": "env: { A: b }" });
  writeFiles(world.home, { "agents/reviewer.yaml": "mode: read_only" });
  const load = () => loadAgent(hostOf(world), world.project, "reviewer");
  await expect(load()).rejects.toThrow("has the name of your own");
  expect((await world.paddock(["trust", "--yes"])).stdout).toMatch(/another runtime.*trusted or not.*A=b/s);
  expect((await load()).file).toBe(world.path(".paddock/agents/reviewer.yaml"));
});
