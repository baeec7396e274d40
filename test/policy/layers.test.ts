import fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { decideModel, decideRuntime, RUNTIME_NAMES } from "../../src/policy/model-rules.ts";
import { decideHost, destinationOf } from "../../src/policy/network/rules.ts";
import { PathMatcher } from "../../src/policy/path-matcher.ts";
import { decideCall, mayBeCalled } from "../../src/policy/tool-rules.ts";
import { layer, policyOf } from "./layers.ts";

const values = (rules) => rules.map(({ value }) => value);

test("model allow lists intersect and match the resolved name; deny matches any name on the way", () => {
  const policy = policyOf(
    layer("user", { models: { allow: ["a/*", "B/*"], deny: ["*-preview", "cheap"] } }),
    layer("project", { models: { allow: ["*/one*", "fast"] } }),
  );
  expect(decideModel(policy, ["fast", "b/ONE"])).toEqual({ verdict: "allow", source: "user:models.allow.1" });
  const refusals = [["a/two"], ["fast", "c/one"], ["fast", "Cheap", "a/one"], ["a/one-preview"]];
  expect(
    refusals.map((names) => decideModel(policy, names)).map(({ verdict, source }) => `${verdict} ${source}`),
  ).toEqual([
    "deny project:models.allow",
    "deny user:models.allow",
    "deny user:models.deny.1",
    "deny user:models.deny.0",
  ]);
  expect(decideModel(policyOf(layer("user", { models: { allow: [] } })), ["a/one"]).verdict).toBe("deny");
  expect(decideModel(policyOf(), ["a/one"])).toEqual({ verdict: "allow" });
});

test("cursor runs only where a layer with standing names it", () => {
  const naming = { runtimes: { allow: ["cursor", "native"] } };
  const verdicts = (...layers) =>
    ["native", "codex", "cursor"].map((name) => decideRuntime(policyOf(...layers), name).verdict);
  expect(verdicts()).toEqual(["allow", "allow", "deny"]);
  expect(verdicts(layer("project", naming))).toEqual(["allow", "deny", "deny"]);
  expect(verdicts(layer("user", naming))).toEqual(["allow", "deny", "allow"]);
  expect(verdicts(layer("user", naming), layer("project", { runtimes: { deny: ["cursor"] } }))[2]).toBe(
    "deny",
  );
});

test("an administrator's list caps the grants below it, and the rest are reported", () => {
  const policy = policyOf(
    layer("administrator", {
      files: { mount: ["/data"], reveal: [] },
      ui: { image_hosts: ["*.example.com"], destructive: false },
    }),
    layer("user", {
      files: { mount: ["/data/a", "/other"], reveal: [".env"] },
      ui: { image_hosts: ["a.example.com", "example.org"], destructive: true },
    }),
  );
  expect([policy.files.mount, policy.files.reveal, policy.ui.image_hosts].map(values)).toEqual([
    ["/data"],
    [],
    ["*.example.com"],
  ]);
  expect(policy.ui.destructive).toBeUndefined();
  expect(policy.ignoredGrants.map((line) => /grants (".*") under/.exec(line)[1])).toEqual([
    '"/other"',
    '".env"',
    '"example.org"',
  ]);
});

test("every kind of ignored grant is reported, in one sentence however many there are", () => {
  const many = Array.from({ length: 500 }, (_, index) => `h${index}.example.com`);
  const rules = {
    files: { mount: ["/data"], reveal: [".env"] },
    network: { allow: many, ask: ["*"] },
    runtimes: { allow: ["cursor"] },
    limits: { max_steps: LIMITS.defaultSteps + 1 },
    audit: { anchor: "/anchors" },
    ui: { image_hosts: many, destructive: true },
  };
  const { ignoredGrants } = policyOf(layer("project", rules));
  expect(ignoredGrants).toHaveLength(1);
  expect(ignoredGrants[0].length).toBeLessThan(600);
  const keys = Object.entries(rules).flatMap(([section, inner]) =>
    Object.keys(inner).map((key) => `${section}.${key}`),
  );
  for (const phrase of [...keys, "paddock trust"]) expect(ignoredGrants[0]).toContain(phrase);
  const trusted = policyOf(layer("project", rules, true));
  expect([trusted.ignoredGrants, trusted.ui.destructive.value, trusted.limits.max_steps.value]).toEqual([
    [],
    true,
    LIMITS.defaultSteps + 1,
  ]);
});

const some = (shape) => fc.record(shape, { requiredKeys: [] });
const listOf = (...choices) => fc.subarray(choices);
const toolRules = listOf(
  "shell",
  "read_file",
  "*",
  "shell(git *)",
  "shell(git push*)",
  "shell(ls)",
  "shell(> *)",
);
const hosts = listOf("*", "*.example.com", "a.example.com", "a.example.com:8080", "127.0.0.1:5432");
const models = listOf("*", "a/*", "*/two", "fast");
const amount = fc.constantFrom(500, 2000, 20_000, 50_000);
const rules = some({
  tools: some({
    default: fc.constantFrom("allow", "ask", "deny"),
    allow: toolRules,
    ask: toolRules,
    deny: toolRules,
  }),
  network: some({ allow: hosts, ask: hosts, deny: hosts }),
  models: some({ allow: models, deny: models }),
  runtimes: some({ allow: listOf(...RUNTIME_NAMES), deny: listOf("codex", "cursor") }),
  files: some({
    mount: listOf("/a", "/b"),
    reveal: listOf(".env", "*.pem"),
    deny: listOf("x", "y"),
    read_only: listOf("z"),
  }),
  limits: some({
    max_steps: amount,
    max_seconds: amount,
    max_cost_usd: amount,
    max_tokens: amount,
    daily_cost_usd: amount,
  }),
  sandbox: some({ memory_mb: amount, processes: amount }),
  audit: some({ required: fc.boolean(), anchor: fc.constantFrom("/p", "/q") }),
  ui: some({ image_hosts: listOf("a.example.com", "b.example.com"), destructive: fc.boolean() }),
});

const COMMANDS = ["ls", "git log", "git -C a push", "ls && git log > f", "git $X", "$CMD", "env ls", ""];
const HOSTS = ["a.example.com", "b.example.com:80", "a.example.com:8080", "example.org", "127.0.0.1:5432"];

/** All that a policy permits, as numbers that grow with what is permitted. */
function reach(policy) {
  const rulings = [
    ...["read_file", "grep"].map((name) => decideCall(policy, { name })),
    ...COMMANDS.map((command) => decideCall(policy, { name: "shell", command })),
    ...[["a/one"], ["fast", "b/two"]].map((names) => decideModel(policy, names)),
    ...RUNTIME_NAMES.map((name) => decideRuntime(policy, name)),
    ...HOSTS.map((host) => decideHost(policy, destinationOf(host))),
  ];
  const { files, limits, resources, dailyCaps, audit, ui } = policy;
  const caps = [...Object.values(limits), ...Object.values(resources), dailyCaps[0]];
  return [
    ...rulings.map(({ verdict }) => ["deny", "ask", "allow"].indexOf(verdict)),
    ...caps.map((rule) => rule?.value ?? Number.POSITIVE_INFINITY),
    ...[mayBeCalled(policy, "shell"), ui.destructive, !audit.required].map((holds) => (holds ? 1 : 0)),
    ...[files.deny, files.read_only].map(({ length }) => -length),
  ];
}

test("a layer without standing never widens what is allowed", () => {
  const granted = ({ files, audit, ui }) => [files.mount, files.reveal, audit.anchors, ui.image_hosts];
  const property = fc.property(rules, rules, rules, rules, (administrator, user, project, flag) => {
    const [first, second, last] = Object.entries({ administrator, user, flag }).map(([kind, each]) =>
      layer(kind, each),
    );
    for (const above of [[], [second], [first, second]]) {
      const below = above.length === 2 ? [last] : [];
      const without = policyOf(...above, ...below);
      const withIt = policyOf(...above, layer("project", project), ...below);
      const before = reach(without);
      expect(reach(withIt).flatMap((level, index) => (level > before[index] ? [index] : []))).toEqual([]);
      expect(granted(withIt)).toEqual(granted(without));
    }
  });
  fc.assert(property, { seed: 3, numRuns: 150 });
});

test("among many file rules, the one that is found is the first that matches alone", () => {
  const shapes = ["*.e#", "dir#/*", "src/p#/*.key", "name#.txt", "*#", "**/deep#/x?"];
  const many = Array.from({ length: 120 }, (_, index) => ({
    value: shapes[index % 6].replace("#", index % 23),
    source: `${index}`,
  }));
  const [together, alone] = [new PathMatcher(many), many.map((rule) => new PathMatcher([rule]))];
  const paths = ["a.E#", "dir#/a", "src/p#/a.key", "a/name#.txt", "a#", "a/deep#/xy", "none"].flatMap(
    (shape) => Array.from({ length: 25 }, (_, index) => shape.replace("#", index)),
  );
  const expected = paths.map((path) => alone.map((matcher) => matcher.match(path)).find(Boolean)?.value);
  expect(paths.map((path) => together.match(path)?.value)).toEqual(expected);
  expect(expected.filter(Boolean).length).toBeGreaterThan(100);
});
