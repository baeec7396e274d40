import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { World, writeFiles } from "../support/world.ts";

const utf16 = (text) => Buffer.from(text, "utf16le");
const CLEAN = "# règles\nfiles:\n  deny:\n    - é.txt\n";

describe("a file reads like the clean one when it is saved", () => {
  test.each([
    ["with a byte order mark", "p.yaml", `\ufeff${CLEAN}`],
    ["with CRLF", "p.yaml", CLEAN.replaceAll("\n", "\r\n")],
    ["as UTF-16", "p.yaml", utf16(`\ufeff${CLEAN.replaceAll("\n", "\r\n")}`)],
    ["as big-endian UTF-16", "p.yaml", utf16(`\ufeff${CLEAN}`).swap16()],
    ["as UTF-16 with no mark", "p.yaml", utf16(CLEAN)],
    [
      "as JSON with comments, tabs and trailing commas",
      "p.json",
      '// rules\n{\n\t"files": { /* x */ "deny": ["é.txt",], },\n}',
    ],
    [
      "with x- keys, anchors and empty sections",
      "p.yaml",
      "x-list: &list [é.txt]\nfiles:\n  x-note: 1\n  deny: *list\n  mount:\ntools:\n",
    ],
  ])("%s", async (_name, file, content) => {
    const world = new World({ [file]: content, "é.txt": "hidden", "a.txt": "shown" });
    expect((await world.sh("cat é.txt a.txt", ["--policy", file])).stdout).toBe("shown");
  });
});

const bomb = ["x-0: &a0 [x, x, x, x, x, x, x, x, x]"];
for (let level = 1; level < 12; level++)
  bomb.push(`x-${level}: &a${level} [${Array(9).fill(`*a${level - 1}`)}]`);
const repeated = `x-a: &a ${"x".repeat(50_000)}\nx-b: [${Array(100).fill("*a")}]`;

describe("every kind of file is refused alike for", () => {
  test.each([
    ["a custom tag", "x-a: 1\nx-b: !!js/function 'f'", /:2:\d+: the tag .* is not allowed/],
    ["a control character", "x-a: 1\nx-b: \x1b[2J", /:2:6: control character U\+001B/],
    ["a duplicate key", "x-a: 1\nx-a: 2", /:2:1: duplicate key x-a/],
    ["an alias bomb", bomb.join("\n"), /:\d+:\d+: its aliases and merges stand for over/],
    ["many aliases of one long text", repeated, /:2:\d+: its aliases and merges stand for over/],
    ["invalid UTF-8", Buffer.from("x-a: 1\nx-b: caf\xe9", "latin1"), /:2:9: invalid UTF-8/],
    ["broken syntax", "x-a: 1\nx-b: [1, 2", /:2:\d+: /],
    ["deep nesting", `x-a: ${"[".repeat(50_000)}`, /.*: nested too deeply/],
    ["a list at the top", "- a", /:1: the file must be a mapping, not a list/],
  ])("%s", async (_name, content, message) => {
    const world = new World({ "f.yaml": content });
    const replay = ["--model", "replay:f.yaml"];
    const runs = await Promise.all(
      [["--policy", "f.yaml"], ["--agent", "f.yaml"], replay].map((flags) => world.run([...flags, "Go."])),
    );
    writeFiles(world.home, { "config.yaml": content });
    for (const run of [...runs, await world.run()])
      expectProblem(run, 2, new RegExp(`\\.yaml${message.source}`));
  });
});

describe("an error gives the file, the line and the key", () => {
  test.each([
    ["config.yaml", "transcripts: true\nmodel: [a, b]", "config.yaml:2: model must be text, not a list"],
    ["config.yaml", "transcripts: no", "config.yaml:1: transcripts must be true or false, not text"],
    [
      "config.yaml",
      "providers:\n  local:\n    api: openai",
      "config.yaml:3: providers.local.api must be one of: openai-chat",
    ],
    [
      "config.yaml",
      "providers:\n  local:\n    base_url: localhost:11434",
      "config.yaml:3: providers.local.base_url must be an http",
    ],
    [
      "policy.yaml",
      "files:\n  read_only: []\n  denny: [a]",
      'policy.yaml:3: files.denny is not a known key. Did you mean "deny"?',
    ],
    ["policy.yaml", "files:\n  deny: secrets", "policy.yaml:2: files.deny must be a list, not text"],
    ["policy.yaml", "files:\n  deny:\n    - a\n    - '!b'", "policy.yaml:4: files.deny.1 cannot be negated"],
    [
      "policy.yaml",
      "tools:\n  deny: [shel]",
      'policy.yaml:2: tools.deny.0 names no tool. Did you mean "shell"?',
    ],
    [
      "policy.yaml",
      "limits:\n  max_steps: '10'",
      "policy.yaml:2: limits.max_steps must be a number, not text",
    ],
    ["policy.yaml", "limits:\n  max_steps: 0", "policy.yaml:2: limits.max_steps must be more than 0"],
    ["policy.yaml", "limits:\n  max_cost_usd: 0", "policy.yaml:2: limits.max_cost_usd must be more than 0"],
    ["policy.yaml", "sandbox:\n  memory_mb: 0", "policy.yaml:2: sandbox.memory_mb must be more than 0"],
    [
      "policy.yaml",
      "models:\n  alow: [a]",
      'policy.yaml:2: models.alow is not a known key. Did you mean "allow"?',
    ],
    ["policy.json", '{\n  "files": { deny: [] }\n}', "policy.json:2:14: invalid JSON"],
  ])("%s: %j", async (file, content, message) => {
    const world = new World();
    writeFiles(world.home, { [file]: content });
    expectProblem(await world.run(), 2, message);
  });
});

test("a number where text is wanted keeps its spelling", async () => {
  const world = new World({ "a.yaml": "env:\n  version: 1.0\n  ZIP: 01234\n  DEBUG: true" });
  const { outputs } = await world.turn([runs("echo $version $ZIP $DEBUG"), DONE], ["--agent", "a.yaml"]);
  expect(outputs[0]).toBe("1.0 01234 true\n[exit code 0]");
});

test("a policy that cannot be read refuses the run", async () => {
  const world = new World();
  symlinkSync("moved-away.yaml", join(world.home, "policy.yaml"));
  expectProblem(await world.sh("touch ran"), 125, "policy.yaml: a broken link");
  expect(world.has("ran")).toBe(false);
});

test("an edit to a policy counts at once, and a rule's place is the same on every read", async () => {
  const world = new World({ "a.txt": "a", "b.txt": "b" }, { policy: "files: { deny: [a.txt] }" });
  expect((await world.sh("cat a.txt b.txt")).stdout).toBe("b");
  world.setPolicy("files: { deny: [b.txt] }");
  expect((await world.sh("cat a.txt b.txt")).stdout).toBe("a");

  world.setPolicy("tools:\n  deny:\n    - grep\n    - shell");
  for (let read = 0; read < 2; read++) expectProblem(await world.sh("true"), 125, "policy.yaml:4");
});
