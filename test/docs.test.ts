import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { drawRatios } from "../scripts/ratio-picture.mjs";
import { settingsFiles } from "../scripts/settings-files.mjs";
import { formatBytes, LIMITS } from "../src/base/limits.ts";
import { PROBLEM_STATUS } from "../src/base/problem.ts";
import { DONE } from "./support/scripted-model.ts";
import { REPOSITORY, World } from "./support/world.ts";

const read = (page) => readFileSync(join(REPOSITORY, page), "utf8");
const firstExample = (page) => /```yaml\n([\s\S]*?)```/.exec(read(page))[1];

test("docs/limits.md lists every limit with its value", () => {
  const listed = [...read("docs/limits.md").matchAll(/^\| `(\w+)` \| ([^|]+) \|/gm)].map(
    ([, name, value]) => [name, value],
  );
  const actual = Object.entries(LIMITS).map(([name, value]) => [
    name,
    name.endsWith("Bytes") ? formatBytes(value) : String(value),
  ]);
  expect(Object.fromEntries(listed)).toEqual(Object.fromEntries(actual));
});

test("the settings' page, the example env files and what is generated in deploy/ are those of the declaration", () => {
  for (const [path, text] of Object.entries(settingsFiles())) expect(read(path)).toBe(text);
});

test("docs/api.md lists every error with its status", () => {
  const listed = [...read("docs/api.md").matchAll(/^\| (\d{3}) \| `(\w+)` \|/gm)];
  expect(Object.fromEntries(listed.map(([, status, code]) => [code, Number(status)]))).toEqual(
    PROBLEM_STATUS,
  );
});

test("the example agent is accepted", async () => {
  const world = new World({ ".paddock/agents/fixer.yaml": firstExample("docs/agent.md") });
  expect((await world.turn([DONE], ["--agent", "fixer", "--model", "fake/coder"])).code).toBe(0);
});

test("every link between pages leads to a file", () => {
  const pages = [
    "README.md",
    "CONTRIBUTING.md",
    ...readdirSync(join(REPOSITORY, "docs")).map((name) => `docs/${name}`),
  ];
  const targets = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]+)/g)].map(([, link]) => join(dirname(page), link)),
  );
  expect(targets.length).toBeGreaterThan(10);
  expect(targets.filter((target) => !existsSync(join(REPOSITORY, target)))).toEqual([]);
});

test("each test that the security page names exists, and it names every file of guarantees", () => {
  const cited = [...read("docs/security.md").matchAll(/\[([^\]]+)\]\(\.\.\/(test\/[^)]+)\)/g)];
  expect(cited.filter(([, title, file]) => !read(file).includes(title)).map(([link]) => link)).toEqual([]);
  const files = readdirSync(join(REPOSITORY, "test/guarantees")).map((name) => `test/guarantees/${name}`);
  expect(cited.map(([, , file]) => file)).toEqual(expect.arrayContaining(files));
});

test("the picture of ratios is that of the table; `node scripts/ratio-picture.mjs` draws it again", () => {
  expect(read("docs/performance.svg")).toBe(drawRatios());
  expect(drawRatios()).toContain("paddock exec -- true");
});
