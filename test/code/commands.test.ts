import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { startOnTerminal } from "../support/terminal.ts";
import { World } from "../support/world.ts";
import { askIndex, code, placeOf } from "./support/marked.ts";

const SHOP = {
  "src/price.ts": "export function price(cents: number): number {\n  return cents / 100;\n}\n",
  "src/cart.ts": `import { price } from "./price";
export class Cart {
  total() {
    return [1].map((each) => price(each));
  }
}
export class Bill {
  total() {}
}
`,
  "src/till.ts": `import { Cart } from "./cart";\nexport const ring = () => new Cart().total();\n`,
  "src/main.ts": `import { ring } from "./till";\nring();\n`,
  "src/start.ts": `import "./main";\n`,
  "src/loose.js": "export const sum = (thing) => thing.total();\n",
  "test/till.test.ts": `import { ring } from "../src/till";\ntest("rings", () => ring());\n`,
};

const textOf = async (world, ...args) => (await world.paddock(["code", ...args])).stdout;
const referencesTo = (world, target, loose = false) =>
  askIndex(world, (index) => index.references({ target, loose }));
const impactOf = (world, target) => askIndex(world, (index) => index.impact({ target }));

describe("targets", () => {
  test("each spelling names the method", async () => {
    const world = new World(SHOP);
    const method = { name: "Cart.total", kind: "method", path: "src/cart.ts", line: 3, end_line: 5 };
    expect((await code(world, "refs", "src/till.ts:2:39")).symbol).toMatchObject(method);
    for (const target of [
      "Cart.total",
      "Cart::total",
      "Cart#total()",
      "cart.Cart.total",
      "src/cart.ts:3",
      "./src/cart.ts:4",
      "src/cart.ts:Cart.total",
    ]) {
      expect((await referencesTo(world, target)).symbol, target).toMatchObject(method);
    }
  });

  test("a path starts from the working folder or from the root", async () => {
    const world = new World(SHOP, { git: true });
    for (const target of ["price.ts:1", "src/price.ts:1", world.path("src/price.ts:1")]) {
      const run = await world.paddock(["code", "symbol", target], { cwd: world.path("src") });
      expect(run.stdout).toContain("src/price.ts:1  function price  function price(cents: number): number\n");
    }
  });

  test("an ambiguous name lists its candidates, and a mistyped one those like it", async () => {
    const world = new World(SHOP);
    const ambiguous = await world.paddock(["code", "callers", "total"]);
    expect(ambiguous.code).toBe(1);
    expect(ambiguous.stdout).toMatch(
      /ambiguous.*cart\.ts:3 {2}method Cart\.total.*cart\.ts:8 {2}method Bill\.total/s,
    );
    expect(await textOf(world, "refs", "prise")).toMatch(/No symbol.*names like it:\nsrc\/price\.ts:1/);
  });

  test.each([
    [["refs", "../elsewhere.ts:1"], "outside the project"],
    [["refs", "price", "--limit", "0"], "from 1 to 10000"],
    [["query", "go", "(nonsense) @a"], "Bad node name 'nonsense'"],
  ])("%j is refused", async (args, cause) => {
    expectProblem(await new World(SHOP).paddock(["code", ...args]), 2, cause);
  });

  test("each kind of bad question is a usage error with its cause", async () => {
    const world = new World(SHOP);
    for (const [method, asking, cause] of [
      ["references", { target: "two words" }, "neither a name nor a place"],
      ["references", { target: "src/cart.ts" }, "neither a name nor a place"],
      ["references", { target: "cart.ts" }, "neither a name nor a place"],
      ["references", { target: "src/absent.ts:1" }, "src/absent.ts is not indexed"],
      ["map", { path: "nowhere" }, "holds no source file"],
      ["query", { language: "typescript", query: "(identifier)" }, "captures nothing"],
      [
        "query",
        { language: "typescript", query: "((identifier) @a (#like? @a b))" },
        "#like? is not a predicate",
      ],
    ]) {
      const asked = askIndex(world, (index) => index[method](asking));
      await expect(asked, JSON.stringify(asking)).rejects.toMatchObject({
        kind: "usage",
        message: expect.stringContaining(cause),
      });
    }
  });
});

test("matches by name are counted, and listed with --loose or when nothing resolves", async () => {
  const world = new World(SHOP);
  const exact = await textOf(world, "refs", "Cart.total");
  expect(exact).toMatch(
    /^1 reference to method Cart\.total.*1 use of the name could not be resolved.*--loose/s,
  );
  expect(exact).not.toContain("loose.js");
  const marked = "src/loose.js\n  1:37  export const sum = (thing) => thing.total();  (in sum)  [by name]";
  expect(await textOf(world, "refs", "Cart.total", "--loose")).toContain(marked);
  expect(await textOf(world, "refs", "Bill.total")).toContain(marked);
});

test("impact goes to any depth, and names the files and tests", async () => {
  const answer = await code(new World(SHOP), "impact", "price");
  expect(answer.dependents.map(({ depth, path, symbol }) => `${depth} ${symbol?.name ?? path}`)).toEqual([
    "1 Cart.total",
    "2 ring",
    "3 src/main.ts",
    "3 test/till.test.ts",
  ]);
  expect(answer).toMatchObject({
    files: ["src/cart.ts", "src/main.ts", "src/start.ts", "src/till.ts", "test/till.test.ts"],
    tests: ["test/till.test.ts"],
    risk: "low",
    reason: "It is used directly in 1 file and reaches 4, tests aside; 1 test file reaches it.",
    further_name_matches: 1,
    approximate: true,
  });
});

test("the risk grows with the reach, and where no test reaches", async () => {
  const users = (name, count) =>
    Array.from({ length: count }, (_, at) => [`${name}${at}.py`, `from core import ${name}\n${name}()\n`]);
  const core =
    "def wide(): ...\ndef untested(): ...\ndef unused(): ...\ndef ping(): pong()\ndef pong(): ping()\n";
  const world = new World({
    "core.py": core,
    ...Object.fromEntries([...users("wide", 10), ...users("untested", 1)]),
  });
  const risks = [];
  for (const name of ["wide", "untested", "unused", "ping"]) risks.push((await impactOf(world, name)).risk);
  expect(risks).toEqual(["high", "medium", "low", "medium"]);
});

test("a call through an interface is a caller, labelled so; one of another implementation has no impact", async () => {
  const world = new World({
    "a.ts": `interface Sum { total(): void }
class Cart implements Sum { total() {} }
class Bill implements Sum { total() {} }
function any(sum: Sum) { sum.total(); }
function bill() { new Bill().total(); }`,
  });
  expect(await textOf(world, "callers", "Cart.total")).toMatch(
    /any.*\[as Sum\.total\].*bill.*\[as Bill\.total\]/s,
  );
  expect(await textOf(world, "refs", "Cart.total")).toContain("Also declared as method Sum.total (a.ts:1).");
  expect((await impactOf(world, "Cart.total")).dependents.map(({ symbol }) => symbol.name)).toEqual(["any"]);
});

test("where classes are told apart by name, another implementation is related but its calls are not listed", async () => {
  const world = new World({
    "A.java": `interface Sum { void total(); }
class Cart implements Sum { public void total() {} }
class Bill implements Sum { public void total() {} }
class A { void any(Sum sum) { sum.total(); } void bill() { new Bill().total(); } }`,
  });
  const { references, related } = await referencesTo(world, "Cart.total");
  expect(references.map(({ within }) => within)).toEqual(["A.any"]);
  expect(related.map(({ name }) => name)).toContain("Bill.total");
});

test("a call through a library's base class is labelled, and leaves the risk unknown", async () => {
  const world = new World({
    "package.json": `{ "dependencies": { "lib": "1" } }`,
    "a.ts": `import { Base } from "lib";
class Cart extends Base { total() {} }
function any(base: Base) { base.total(); }`,
  });
  expect(await textOf(world, "callers", "Cart.total")).toMatch(/any.*\[as Base\.total\]/s);
  expect(await impactOf(world, "Cart.total")).toMatchObject({
    dependents: [],
    risk: "unknown",
  });
});

test("the map puts what is most used first, and keeps to its budget", async () => {
  const users = Array.from({ length: 30 }, (_, at) => [
    `src/user${at}.ts`,
    `import { price } from "./price";\nexport function user${at}() { price(1); }\n`,
  ]);
  const world = new World({
    ...SHOP,
    ...Object.fromEntries(users),
    "src/config.ts": "export default {\n  a: 1,\n};",
  });
  const { files, truncated } = await code(world, "map", "--tokens", "100");
  expect([files[0].path, truncated]).toEqual(["src/price.ts", true]);
  const [, ...body] = (await textOf(world, "map", "--tokens", "100")).split("\n");
  expect(body.join("\n").length).toBeLessThanOrEqual(300);
  expect(await textOf(world, "map", "src/cart.ts")).toMatch(
    /\nsrc\/cart\.ts\n {2}2: .*class Cart\n {4}3: total\(\)\n/,
  );
  expect(await textOf(world, "map", "src/config.ts")).toContain("\n  1: default");
});

test("the map counts a name that is imported, through an index file too, and no namesake", async () => {
  const user = 'import { tax } from "./lib";\n[1].map(tax).join();\n';
  const world = new World({
    "a.ts": "export function map() {}\nexport function join() {}",
    "lib/index.ts": 'export * from "./tax";',
    "lib/tax.ts": "export function tax() {}",
    "one.ts": user,
    "two.ts": user,
  });
  expect((await askIndex(world, (index) => index.map({}))).files.map(({ path }) => path)).toEqual([
    "lib/tax.ts",
    "a.ts",
  ]);
});

test("a list of similar names says when there are more", async () => {
  const world = new World({ "a.py": Array.from({ length: 30 }, (_, at) => `price${at} = 1\n`).join("") });
  expect(await code(world, "symbol", "price", "--limit", "50")).toMatchObject({
    total: 30,
    truncated: false,
  });
  const { candidates, truncated } = await referencesTo(world, "price");
  expect([candidates.length, truncated]).toEqual([12, true]);
});

test("a query finds syntax in both of TypeScript's grammars, or in the one that has it", async () => {
  const world = new World({ "a.ts": "eval(1); // eval(2)\nother(3);", "b.jsx": "<A b={eval(4)} />;" });
  const found = async (query) =>
    (await code(world, "query", "typescript", query)).matches.map(({ captures }) => placeOf(captures[0]));
  expect(await found('(call_expression function: (identifier) @f (#eq? @f "eval"))')).toEqual([
    "a.ts:1:1",
    "b.jsx:1:7",
  ]);
  expect(await found("(jsx_attribute) @a")).toEqual(["b.jsx:1:4"]);
});

describe("files", () => {
  const USE = 'import { price } from "./price";\r\nconst é = "😀"; price(1);\r\n';

  test("one that was saved another way reads like a clean one", async () => {
    const world = new World({
      "price.ts": SHOP["src/price.ts"],
      "bom.ts": `\ufeff${USE}`,
      "utf16.ts": Buffer.from(`\ufeff${USE}`, "utf16le"),
      "with space\n.ts": USE,
    });
    const { references, approximate } = await referencesTo(world, "price");
    expect(references.map(({ line, column }) => `${line}:${column}`)).toEqual(
      Array(3).fill(["1:10", "2:17"]).flat(),
    );
    expect([references[3].text, approximate]).toEqual(['const é = "😀"; price(1);', false]);
  });

  test("those that cannot be read are skipped and counted, and a syntax error loses only its part", async () => {
    const world = new World({
      "price.ts": SHOP["src/price.ts"],
      "broken.ts": `${USE}function ( { ] \n`,
      "min.js": USE.replace(/\r\n/g, "").repeat(200),
      "huge.ts": USE.repeat(40_000),
      "binary.ts": Buffer.from([0x47, 0, 0, 0, 0x10]),
      "latin.py": Buffer.from("# caf\xe9\n", "latin1"),
      "deep.py": `a = ${"(\n".repeat(100_000)}1${")\n".repeat(100_000)}`,
      "empty.go": "",
    });
    const { references, index } = await code(world, "refs", "price");
    expect(references.map(placeOf)).toEqual(["broken.ts:1:10", "broken.ts:2:17"]);
    expect(index).toMatchObject({
      files: 3,
      with_syntax_errors: 1,
      skipped: { minified: 1, huge: 1, binary: 1, encoding: 1, "too complex": 1 },
    });
  });

  test("code cannot steer the terminal, or forge a line", async () => {
    const world = new World({ "a\nb.ts": 'export function go() {}\ngo("\x1b[2J");' });
    const text = await textOf(world, "refs", "go");
    expect(text).not.toContain("\x1b");
    expect(text.split("\n")).toHaveLength(4);
  });

  test("types that refer to themselves, and long chains, are answered", async () => {
    const chain = Array.from({ length: 3000 }, (_, at) => `const v${at + 1} = v${at};`).join("\n");
    const world = new World({
      "a.ts": `class A extends B { go() {} } class B extends A {} type C<T> = C<C<T[]>>; declare const c: C<A>;
        function same<T extends U, U extends T>(t: T) { t.go(); } const v0 = new B(); v0.go(); c.go();\n${chain}\nv3000.go();`,
    });
    const { references } = await referencesTo(world, "A.go", true);
    expect(references).toHaveLength(4);
    expect(references[0]).toMatchObject({ line: 2, match: "resolved" });
  });
});

describe("the cache", () => {
  async function warmWorld() {
    const world = new World(SHOP, { git: true });
    const answer = await code(world, "refs", "price");
    const projects = join(world.home, "projects");
    return { world, answer, cache: join(projects, readdirSync(projects)[0], "code-index") };
  }

  test("is outside the project, is its owner's alone, and follows each change", async () => {
    const { world, cache } = await warmWorld();
    expect([statSync(cache).mode & 0o077, world.git("status", "--porcelain", "--ignored")]).toEqual([0, ""]);
    // The same size, at once.
    world.write({ "src/cart.ts": SHOP["src/cart.ts"].replace("price(each)", "other(each)") });
    world.write({ "src/new/a.ts": 'import { price } from "../price";' });
    expect((await code(world, "refs", "price")).references.map(placeOf)).toEqual([
      "src/cart.ts:1:10",
      "src/new/a.ts:1:10",
    ]);
    rmSync(world.path("src/cart.ts"));
    world.write({ ".gitignore": "new/" });
    expect((await code(world, "refs", "price")).references).toEqual([]);
  });

  test("is rebuilt when it is damaged or a named pipe, and done without when it cannot be written", async () => {
    const { world, answer, cache } = await warmWorld();
    const sound = readFileSync(cache);
    const damages = {
      "cut short": sound.subarray(0, sound.length / 2),
      "changed within": Buffer.from(sound.toString("latin1").replaceAll("\nprice\n", "\nprize\n"), "latin1"),
      empty: Buffer.alloc(0),
    };
    for (const [how, damaged] of Object.entries(damages)) {
      expect(damaged, how).not.toEqual(sound);
      writeFileSync(cache, damaged);
      expect(await code(world, "refs", "price"), how).toEqual(answer);
      expect(readFileSync(cache), how).not.toEqual(damaged);
    }

    rmSync(cache);
    execFileSync("mkfifo", [cache]);
    expect(await code(world, "refs", "price"), "a named pipe").toEqual(answer);

    rmSync(cache);
    mkdirSync(join(cache, "in the way"), { recursive: true });
    chmodSync(cache, 0o500);
    expect(await code(world, "refs", "price"), "a folder").toEqual(answer);
  });
});

test("a first build shows its progress at a terminal", async () => {
  const run = startOnTerminal(new World(SHOP), ["code", "symbol", "price"], { NO_COLOR: "", TERM: "xterm" });
  await run.finished;
  expect(run.printed()).toMatch(/Indexing the code: 0 of 7 files.*function price/s);
});

test("Ctrl-C ends a query that runs away", async () => {
  const query = '((identifier) @a (#match? @a "^(a+)+$"))';
  const world = new World({ "a.py": `${"a".repeat(60)}b` });
  const run = startOnTerminal(world, ["code", "query", "python", query], { NO_COLOR: "", TERM: "xterm" });
  await expect.poll(run.printed, { timeout: 20_000 }).toContain("Indexing");
  run.type("\x03");
  expect((await run.finished).code).toBe(130);
});

describe("a staged change", () => {
  test("has its impact shown by diff, and is seen with --session", async () => {
    const world = new World(SHOP);
    await world.stage("sed -i s/100/10/ src/price.ts; echo 'export function added() {}' > src/more.ts");
    const { id, impact } = await world.json(["diff", "--impact"]);
    expect(impact.changed.map(({ name }) => name)).toEqual(["added", "price"]);
    expect(impact).toMatchObject({ risk: "low", tests: ["test/till.test.ts"] });
    expect((await world.paddock(["diff", "--impact"])).stdout).toMatch(
      /cents \/ 10;.*Risk: low.*Changes function price.*Affected tests/s,
    );
    expect((await code(world, "symbol", "added")).total).toBe(0);
    expect((await code(world, "symbol", "added", "--session", id)).total).toBe(1);
  });

  test.each([
    ["a rename", "sed -i s/price/cost/ src/price.ts"],
    ["a deletion", "rm src/price.ts"],
    ["a move", "mv src/price.ts src/cost.ts"],
  ])("%s that leaves uses behind is high", async (_, script) => {
    const world = new World(SHOP);
    await world.stage(script);
    const { impact } = await world.json(["diff", "--impact"]);
    expect(impact.risk).toBe("high");
    expect(impact.removed.flatMap(({ references }) => references.map(placeOf))).toEqual([
      "src/cart.ts:1:10",
      "src/cart.ts:4:30",
    ]);
  });

  test("of no symbol has an unknown risk", async () => {
    const world = new World(SHOP);
    await world.stage("echo x > notes.txt");
    expect((await world.json(["diff", "--impact"])).impact.risk).toBe("unknown");
  });
});
