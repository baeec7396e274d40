import fc from "fast-check";
import { expect, test } from "vitest";
import { FileRules, NO_PATTERNS } from "../../src/policy/file-rules.ts";
import { globToRegExp } from "../../src/policy/path-matcher.ts";
import { rulesWithin } from "../../src/workspace/patterns.ts";

function denies(pattern, path, folder = "/nowhere/project") {
  const denied = rulesWithin(folder, [{ value: pattern, source: "test" }], "/nowhere/project", "/nowhere");
  return new FileRules({ ...NO_PATTERNS, denied }).ofFile(path)?.kind === "denied";
}

test.each([
  ["secrets/**", ["secrets/a", "secrets/.x/b", "SECRETS/a"], ["lib/secrets/a", "secrets2/a"]],
  ["secrets", ["secrets", "secrets/a", "lib/secrets/a"], ["mysecrets/a"]],
  ["secrets/", ["secrets/a", "lib/secrets/a"], ["secrets.md"]],
  ["/top.txt", ["top.txt"], ["lib/top.txt"]],
  ["./top.txt", ["top.txt"], ["lib/top.txt"]],
  ["*.sql", ["a.sql", ".hidden/.b.sql"], ["a.sqlite"]],
  ["**/dump/*.{csv,tsv}", ["dump/a.csv", "x/y/dump/b.tsv"], ["dump/a.txt", "dump/x/a.csv"]],
  ["{a/b,c}/d", ["a/b/d", "c/d"], ["b/d"]],
  ["app/(admin)/[id].ts", ["app/(admin)/[id].ts"], ["app/admin/[id].ts"]],
  ["c++/a+b|c*", ["c++/a+b|cd"], ["c/ab", "cd"]],
  ["~/project/x/*.txt", ["x/a.txt"], ["a.txt"]],
  ["~/**/*.txt", ["a.txt", "x/a.txt"], ["a.md"]],
  ["cafe\u0301.txt", ["café.txt", "CAFE\u0301.txt"], ["cafe.txt"]],
  ["~/other/**", [], ["other/a", "a"]],
])("%s", (pattern, hits, misses) => {
  expect([...hits, ...misses].filter((path) => denies(pattern, path))).toEqual(hits);
});

test("the shortcuts that make matching fast never change its answer", () => {
  const segment = fc.constantFrom("a", "b.x", "*", "*.x", "a*", "?", "[ab]", "{a,b.x}", "**", "é", "a b");
  const name = fc.constantFrom("a", "b", "b.x", ".x", "ab", "É", "a b");
  fc.assert(
    fc.property(
      fc.array(segment, { maxLength: 3 }),
      segment,
      fc.array(name, { minLength: 1, maxLength: 4 }),
      (folders, last, names) => {
        fc.pre(last !== "**");
        const glob = [...folders, last].join("/");
        const prefixes = names.map((_, index) => names.slice(0, index + 1).join("/"));
        const rules = new FileRules({ ...NO_PATTERNS, denied: [{ value: `/${glob}`, source: "test" }] });
        expect(rules.ofFile(names.join("/")) !== undefined).toBe(
          prefixes.some((path) => globToRegExp(glob).test(path)),
        );
      },
    ),
    { seed: 7, numRuns: 1500 },
  );
});
