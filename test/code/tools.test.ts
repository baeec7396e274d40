import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { answerOf, bridgeWorld } from "../extensions/support/bridge-world.ts";
import { delegates, family, TOP, together, useScripts } from "../support/children.ts";
import { eventually } from "../support/processes.ts";
import { openChat } from "../support/screen.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { openIn } from "../support/sdk.ts";
import { asOrdinaryUser } from "../support/users.ts";
import { FAKE_KEY, World } from "../support/world.ts";

const uses = (name, input) => calls(call(name, input));
const refs = (target) => uses("find_references", { target });
const lastOutput = ({ body }) => body.messages.at(-1).content;

const SHOP = {
  "price.mjs": "export function price(cents) {\n  return cents / 100;\n}\n",
  "index.mjs": 'export { price as cost } from "./price.mjs";\n',
  "till.mjs": 'import { cost } from "./index.mjs";\nconsole.log(cost(250));\n',
};

test("a rename through find_references reaches a caller behind an alias, which a search for the name misses", async () => {
  const world = new World(SHOP);
  // The model knows no file but from the tool's answer.
  const rename = (request) => {
    const lines = lastOutput(request).split("\n").slice(1);
    const edits = lines.flatMap((line, index) => {
      const old_text = /^ {2}\d+:\d+ {2}(.*) {2}\(/.exec(line)?.[1];
      if (!old_text) return [];
      const path = lines.slice(0, index).findLast((each) => !each.startsWith(" "));
      return call("edit_file", {
        path,
        old_text,
        new_text: old_text.replace(/price as cost|cost/, "dollars"),
      });
    });
    return calls(call("edit_file", { path: "price.mjs", old_text: "price", new_text: "dollars" }), ...edits);
  };
  const script = [uses("grep", { pattern: "price" }), refs("price"), rename, refs("dollars"), DONE];
  const { outputs } = await world.turn(script, ["--apply"]);
  expect(outputs[0]).not.toContain("till.mjs");
  expect(outputs[1]).toContain("till.mjs\n  1:10  import { cost }");
  expect(outputs.at(-1)).toMatch(/^3 references to function dollars.*console\.log\(dollars\(250\)\)/s);
  expect(String(execFileSync(process.execPath, [world.path("till.mjs")]))).toBe("2.5\n");
});

test.each(["overlay", "copy"])("on %s staging, the index sees each change at once", async (staging) => {
  const world = new World(SHOP, { staging });
  const { outputs } = await world.turn([
    refs("price"),
    runs(`mkdir -p a/b; echo 'import { price } from "../../price.mjs";' > a/b/new.mjs; rm till.mjs`),
    refs("price"),
    runs("sed -i s/price,/other,/ a/b/new.mjs; sed -i 's/{ price/{ other/' index.mjs"),
    refs("price"),
    runs("echo b > a/.gitignore"),
    refs("price"),
    runs("rm a/.gitignore; mv a moved"),
    refs("price"),
    DONE,
  ]);
  const filesIn = (output) => output.split("\n").filter((line) => /^\S+mjs$/.test(line));
  expect(outputs.filter((_, index) => index % 2 === 0).map(filesIn)).toEqual([
    ["index.mjs", "till.mjs"],
    ["a/b/new.mjs", "index.mjs"],
    ["a/b/new.mjs"],
    [],
    ["moved/b/new.mjs"],
  ]);
});

test("an edit that adds a name to a package, or changes an import, is followed", async () => {
  const world = new World({
    "a.go": "package shop\nfunc first() { later() }\n",
    "b.go": "package shop\n",
    "card.mjs": "export default function card() {}\n",
    "page.mjs": 'import show from "./other.mjs";\nshow();\n',
  });
  const { outputs } = await world.turn([
    refs("later"),
    runs("echo 'func later() {}' >> b.go"),
    refs("later"),
    refs("card"),
    runs("sed -i s/other/card/ page.mjs"),
    refs("card"),
    DONE,
  ]);
  expect([0, 2, 3, 5].map((index) => outputs[index])).toEqual([
    expect.stringMatching(/^No symbol/),
    expect.stringMatching(/^1 reference to/),
    expect.not.stringContaining("page.mjs"),
    expect.stringContaining("2:1  show();"),
  ]);
});

test("each tool answers, and a bad question does not end the turn", async () => {
  const { outputs, code } = await new World(SHOP).turn([
    calls(
      call("find_symbol", { target: "price" }),
      call("find_callers", { target: "price.mjs:2" }),
      call("impact", { target: "price" }),
      call("repo_map", {}),
      call("ast_query", { language: "typescript", query: "(number) @n", path: "till.mjs" }),
      call("ast_query", { language: "rust", query: "((" }),
      call("find_references", { target: "/etc/passwd:1" }),
    ),
    DONE,
  ]);
  expect(code).toBe(0);
  expect(outputs).toEqual([
    expect.stringContaining("price.mjs:1  function price  function price(cents)"),
    expect.stringContaining("the top level of till.mjs\n  2:13  console.log(cost(250));"),
    expect.stringMatching(/^Risk: medium\..*no test reaches it/),
    expect.stringContaining("price.mjs\n  1: function price(cents)"),
    "1 match in 1 file searched.\ntill.mjs\n  2:18  @n  250",
    expect.stringMatching(/^The query is not valid for rust/),
    expect.stringMatching(/outside the project/),
  ]);
});

test("a first build of many files is announced, and the next run's is not", async () => {
  const files = Array.from({ length: 300 }, (_, at) => [`f${at}.py`, `def f${at}(): ...\n`]);
  const world = new World(Object.fromEntries(files));
  const notices = async () =>
    (await world.turn([refs("f1"), DONE])).ofType("notice").map(({ message }) => message);
  expect(await notices()).toContain("Indexing the code: 0 of 300 files.");
  expect(await notices()).toEqual([]);
});

test("in each language, an edit is told of the syntax error that it made, and of no other", async () => {
  const sources = [
    ["a.ts", "function a() {\n  return 1;\n}\n", "return (1;"],
    ["a.py", "def a():\n    return 1\n", "return 1 +* ="],
    ["a.go", "package a\nfunc a() int { return 1 }\n", "return 1 +"],
    ["A.java", "class A {\n  int a() { return 1; }\n}\n", "return 1 1"],
    ["a.rs", "\nfn a() -> u8 { return 1; }\n", "return [1"],
  ];
  const changesOf = ([path, content, broken]) => {
    const edit = (old_text, new_text) => uses("edit_file", { path, old_text, new_text });
    return [
      edit("return 1", broken),
      edit(" a(", " b("),
      edit(broken, "return 2"),
      uses("write_file", { path: `new/${path}`, content: content.replace("return 1", broken) }),
      uses("write_file", { path: `sound/${path}`, content }),
    ];
  };
  const world = new World(Object.fromEntries(sources));
  const { outputs, ofType } = await world.turn([...sources.flatMap(changesOf), DONE]);
  const fault = expect.stringMatching(/introduced a syntax error.*\n\S+:2:\d+: (missing|cannot parse) /);
  const none = expect.not.stringContaining("syntax");
  const expected = [fault, none, none, fault, none];
  for (const [index, [path]] of sources.entries()) {
    const first = index * expected.length;
    expect(outputs.slice(first, first + expected.length), path).toEqual(expected);
    expect(ofType("tool_result")[first].summary, path).toBe("line 2, with a syntax error");
  }
});

test("explore has the tools, and so has another runtime, over MCP", async () => {
  const scripts = { [TOP]: [delegates("explore", "Look.")], "Look.": [refs("price")] };
  const { world, model } = await family({}, scripts, { files: SHOP });
  await world.run();
  expect(model.outputsOf("Look.")[0]).toMatch(/^3 references/);

  const bridged = await bridgeWorld(async ({ call }) => call("find_callers", { target: "price" }));
  bridged.world.write(SHOP);
  expect(answerOf(await bridged.world.run())).toMatch("the top level of till.mjs");
});

const WRITTEN = [
  ["a.py", "def a():\n    x = 1\n      y = 2\n", "3:7: unexpected indentation"],
  ["a.py", "def a():\n    x = 1\n  y = 2\n", "3:3: unexpected indentation"],
  ["a.py", "if a:\n    b\n  else:\n    c\n", "3:3: unexpected indentation"],
  ["a.py", "def a():\n    # b\nreturn 1\n", "1:1: missing an indented block"],
  ["a.py", "def a(): b; c\nif a:\n  # b\n\tb = (1,\n2); c\n\td; \\\n  e\n", undefined],
  ["a.ts", "function a() {\r\n  return (1;\r\n}\r\n", "2:12: missing )"],
  ["a.js", "export const A = () => <b>Q & A</b>;\n", undefined],
  ["a.go", "package a\ntype A int", undefined],
];

test("a file that is written is told of its fault, in indentation too, and a sound one of none", async () => {
  const writes = WRITTEN.map(([name, content], at) => uses("write_file", { path: `${at}/${name}`, content }));
  const { outputs } = await new World().turn([...writes, DONE]);
  expect(outputs.map((output) => output.split("\n").slice(2))).toEqual(
    WRITTEN.map(([name, , fault], at) => (fault ? [`${at}/${name}:${fault}`] : [])),
  );
});

test("a long line is not cut through a secret", async () => {
  const lines = Array.from({ length: 12 }, (_, at) => {
    const padding = "x ".repeat(at * 4);
    return `const a${at} = go("${"x ".repeat(56)}${padding}${FAKE_KEY} ${padding}", go);`;
  });
  const { outputs } = await new World({ "a.ts": ["function go() {}", ...lines].join("\n") }).turn([
    calls(
      call("find_references", { target: "go" }),
      call("repo_map", {}),
      call("ast_query", { language: "typescript", query: "(lexical_declaration) @a" }),
      call("write_file", { path: "b.ts", content: `# 1 2 3 4 5 6 7 8 ${FAKE_KEY}` }),
    ),
    DONE,
  ]);
  expect(outputs.slice(0, 3)).toEqual(Array(3).fill(expect.stringMatching(/\[redacted\].*…/s)));
  expect(outputs.join()).not.toMatch(new RegExp(`${FAKE_KEY.slice(0, 8)}|${FAKE_KEY.slice(-8)}`));
});

test("a folder or file that cannot be read is counted and named, for an agent and for a person", async () => {
  const world = new World({ ...SHOP, "shut/a.mjs": "", "later/a.mjs": "", "shut.mjs": "" });
  await world.useModel([]);
  asOrdinaryUser(world);
  for (const path of ["shut", "shut.mjs"]) chmodSync(world.path(path), 0);
  expect((await world.paddock(["code", "refs", "price"])).stdout).toContain(
    "Approximate: 1 file skipped (1 unreadable); 1 folder not listed in full. See shut/, shut.mjs.",
  );
  const { outputs } = await world.turn([runs("chmod 0 later"), refs("price"), DONE], ["--in-place"]);
  expect(outputs[1]).toContain("2 folders not listed in full. See later/, shut/, shut.mjs.");
});

test("max_seconds ends a query that runs away, and those that wait for it", async () => {
  const world = new World({ "a.py": `${"a".repeat(60)}b` }, { policy: { limits: { max_seconds: 3 } } });
  const runaway = call("ast_query", {
    language: "python",
    query: '((identifier) @a (#match? @a "^(a+)+$"))',
  });
  const { result, ofType } = await world.turn([calls(runaway, runaway), DONE]);
  expect(result.status).toBe("limit");
  expect(ofType("tool_result").map(({ outcome }) => outcome)).toEqual(["cancelled", "cancelled"]);
});

test("a denied file is left out where no sandbox hides it, and for a child whose parent has indexed it", async () => {
  const scripts = { [TOP]: [refs("price"), delegates("kid", "Look.")], "Look.": [refs("price")] };
  const kid = { mode: "read_only", policy: { files: { deny: ["till.mjs"] } } };
  const { world, model } = await family({ default: { agents: ["kid"] }, kid }, scripts, { files: SHOP });
  await world.run(["--no-sandbox", TOP]);
  expect(model.outputsOf(TOP)[0]).toContain("till.mjs");
  expect(model.outputsOf("Look.")[0]).toMatch(/^1 reference/);
  expect(model.outputsOf("Look.")[0]).not.toContain("till.mjs");
});

test("sessions that share one index each see their own stage, and outlive another's cancelled query", async () => {
  const world = new World({ ...SHOP, "a.py": `${"a".repeat(60)}b` });
  const meet = together(2);
  const script = (name) => [
    runs(`echo 'function own_${name}() {}' > own.mjs`),
    meet(uses("find_symbol", { target: "own_" })),
    uses("find_symbol", { target: "own_" }),
  ];
  const runaway = uses("ast_query", {
    language: "python",
    query: '((identifier) @a (#match? @a "^(a+)+$"))',
  });
  const model = await useScripts(world, { a: script("a"), b: script("b"), c: [runaway], d: [refs("price")] });
  const paddock = await openIn(world);
  const run = async (prompt) => (await paddock.run(prompt)).result();
  await Promise.all([run("a"), run("b")]);
  for (const name of ["a", "b"])
    expect(
      new Set(
        model
          .outputsOf(name)
          .join()
          .match(/own_\w/g),
      ),
    ).toEqual(new Set([`own_${name}`]));

  const endless = await paddock.run("c");
  for await (const { type } of endless.events()) if (type === "tool_call") break;
  const waiting = run("d");
  await eventually(() => expect(model.requestsOf("d")).not.toEqual([]));
  await endless.cancel();
  await waiting;
  expect(model.outputsOf("d")[0]).toMatch(/^3 references/);
});

test("the chat shows a call of the index, and the impact of what is staged", async () => {
  const world = new World(SHOP);
  await world.useModel([refs("price"), runs("sed -i s/100/10/ price.mjs"), DONE]);
  const chat = openChat(world, ["chat", "Go."], { columns: 100 });
  await chat.shows(/find_references price +3 references to function price.*Staged: 1 file/s);
  chat.send("/diff impact");
  await chat.shows(/Risk: medium.*Changes function price/s);
});
