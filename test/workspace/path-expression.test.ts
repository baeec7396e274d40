import fc from "fast-check";
import ignore from "ignore";
import { expect, test } from "vitest";
import { PathExpression } from "../../src/policy/path-expression.ts";
import { globToRegExp } from "../../src/policy/path-matcher.ts";
import { rulesWithin } from "../../src/workspace/patterns.ts";
import { IgnoredPaths } from "../../src/workspace/staging/ignored.ts";

const joined = (pieces, separator, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }).map((all) => all.join(separator));
const SHARED = [
  "a",
  "b",
  ".",
  "/",
  "/",
  "*",
  "*",
  "**",
  "**/",
  "?",
  "[ab]",
  "[!a]",
  "[^a]",
  "[a-c]",
  "[[:alpha:]]",
];
const ODD = ["[", "]", "-", "!", " ", "é", "+", "(", "|", "$", "^"];
const NAMES = [
  "a",
  "b",
  "c",
  "ab",
  "aa",
  "A",
  ".a",
  "a.b",
  "a.",
  "[ab]",
  "]",
  "-",
  "!",
  "a b",
  "a ",
  "É",
  "é",
  "*",
  "\n",
];
const paths = fc.array(joined(NAMES, "/", 4), { minLength: 20, maxLength: 20 });
const RUNS = { seed: 11, numRuns: 1000 };

test("a glob matches just what its regular expression does", () => {
  let hits = 0;
  const globs = joined([...SHARED, ...ODD, "{", "}", ",", "{a,b}", "{a,**}", "{a..c}", "{,a}"], "", 6);
  const property = fc.property(globs, paths, (glob, all) => {
    const regExp = globToRegExp(glob);
    const expression = new PathExpression(regExp.source, "is");
    const expected = all.filter((path) => regExp.test(path));
    expect(all.filter((path) => expression.walk(path))).toEqual(expected);
    expect(all.filter((path) => expression.test(path))).toEqual(expected);
    hits += expected.length;
  });
  fc.assert(property, RUNS);
  expect(hits).toBeGreaterThan(300);
});

test("a .gitignore ignores just what the ignore package says", () => {
  let hits = 0;
  const line = joined([...SHARED, ...SHARED, ...ODD, "#", "\\*", "\\ ", "\\!", "[]a]", "[c-a]"], "", 5);
  const rule = fc.tuple(fc.constantFrom("", "", "!"), line).map((parts) => parts.join(""));
  const property = fc.property(fc.array(rule, { minLength: 1, maxLength: 3 }), paths, (lines, all) => {
    const text = lines.join("\n");
    const read = (path) => (path === ".gitignore" ? text : undefined);
    const ours = new IgnoredPaths(read, { ignores: "", checkouts: [] }, () => new Map());
    const theirs = ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
    const expected = all.filter((path) => theirs.ignores(path));
    expect(all.filter((path) => ours.rootOf(path) !== undefined)).toEqual(expected);
    hits += expected.length;
  });
  fc.assert(property, RUNS);
  expect(hits).toBeGreaterThan(300);
});

test.each([
  [`${"*a".repeat(14)}*b`, "a".repeat(60)],
  [`${"**/a/".repeat(12)}b`, "a/".repeat(40)],
  [`${"{a,a}".repeat(60)}b`, "a".repeat(60)],
  ["{a,aa}+b", "a".repeat(100)],
])("%s is judged in the end", (glob, start) => {
  const expression = new PathExpression(globToRegExp(glob).source, "is");
  expect([expression.test(`${start}c`), expression.test(`${start}b`)]).toEqual([false, true]);
});

test("a host pattern of many ** finds its way down to a deep folder", () => {
  const rule = { value: `/nowhere/${"**/".repeat(40)}x`, source: "test" };
  const within = rulesWithin(`/nowhere${"/a".repeat(20)}`, [rule], "/nowhere/project", "/nowhere");
  expect(within.map(({ value }) => value)).toContain("/**/x");
});
