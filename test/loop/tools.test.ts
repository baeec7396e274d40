import { readFileSync, statSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { HeadAndTail } from "../../src/sandbox/guest/output.ts";
import { expectProblem } from "../support/expectations.ts";
import { markedSleep } from "../support/processes.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { numberedLines } from "../support/snapshot.ts";
import { World } from "../support/world.ts";

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const latin1 = (text) => Buffer.from(text, "latin1");

/** The results of calling one tool with each input, in place. */
async function use(world, name, ...inputs) {
  return (await world.turn([calls(...inputs.map((input) => call(name, input))), DONE], ["--in-place"]))
    .outputs;
}

describe("read_file", () => {
  test("pages through a long file, and says how to go on", async () => {
    const world = new World({ "a.txt": numberedLines(100_000), "wide.txt": `${"é".repeat(400_000)}\nnext` });
    const [start, middle, end, past, wide] = await use(
      world,
      "read_file",
      ...[{}, { offset: 70_000, limit: 2 }, { offset: 100_000 }, { offset: 100_001 }].map((range) => ({
        path: "a.txt",
        ...range,
      })),
      { path: "wide.txt" },
    );
    expect(start.endsWith("2000\t2000\n[The file goes on: continue with offset 2001.]")).toBe(true);
    expect(middle).toBe("70000\t70000\n70001\t70001\n[The file goes on: continue with offset 70002.]");
    expect([end, past]).toEqual(["100000\t100000", "a.txt has only 100000 lines."]);
    expect(wide).toBe(`1\t${"é".repeat(2000)} [rest of line cut]\n2\tnext`);
  });

  test("reads a file alike however it was saved", async () => {
    const files = {
      a: "café\nb\n",
      b: "\ufeffcafé\r\nb\r\n",
      c: utf16("café\r\nb"),
      d: latin1("caf\xe9\nb\n"),
    };
    const outputs = await use(new World(files), "read_file", ...Object.keys(files).map((path) => ({ path })));
    expect(outputs).toEqual(Array(4).fill("1\tcafé\n2\tb"));
  });

  test("says what is wrong with a path", async () => {
    const world = new World({ "d/x": "", "b.bin": Buffer.from([1, 0, 0, 2]) });
    expect(
      await use(world, "read_file", ...["nope", "d", "b.bin", "d/x", "/dev/zero"].map((path) => ({ path }))),
    ).toEqual([
      "nope does not exist. Use glob to find the right path.",
      "d is a folder. Use glob to list it.",
      expect.stringContaining("b.bin is a binary file of 4 bytes"),
      "[The file is empty.]",
      "not a regular file",
    ]);
  });
});

describe("edit_file", () => {
  test("an LF edit keeps the file's endings and encoding, and no other byte changes", async () => {
    const cases = {
      crlf: ["a\r\nb\r\nc\r\nd", "a\r\nB\r\n$&\r\nC\r\nd"],
      mixed: ["a\nb\r\nc\nd\r\n", "a\nB\r\n$&\r\nC\nd\r\n"],
      bom: ["\ufeffé\nb\nc", "\ufeffé\nB\n$&\nC"],
      utf16: [utf16("é\r\nb\r\nc\r\n"), utf16("é\r\nB\r\n$&\r\nC\r\n")],
      latin1: [latin1("\xe9\xff\nb\nc\n"), latin1("\xe9\xff\nB\n$&\nC\n")],
      script: ["#!/bin/sh\nb\nc\n", "#!/bin/sh\nB\n$&\nC\n"],
    };
    const world = new World(
      Object.fromEntries(Object.entries(cases).map(([path, [before]]) => [path, before])),
    );
    await use(
      world,
      "edit_file",
      ...Object.keys(cases).map((path) => ({ path, old_text: "b\nc", new_text: "B\n$&\nC" })),
    );
    for (const [path, [, after]] of Object.entries(cases))
      expect(readFileSync(world.path(path)), path).toEqual(Buffer.from(after));
    expect(statSync(world.path("script")).mode & 0o777).toBe(0o755);
  });

  test("changes nothing unless the text is found exactly once, and helps the model to correct it", async () => {
    const world = new World({ a: "if (x) {\n\treturn 1;\n}\nx\n", b: "x x\nx\n" });
    const outputs = await use(
      world,
      "edit_file",
      { path: "a", old_text: "x", new_text: "y" },
      { path: "a", old_text: "  return 1;\n}", new_text: "y" },
      { path: "b", old_text: "x", new_text: "yy", replace_all: true },
    );
    expect(outputs[0]).toContain("occurs 2 times (lines 1, 4)");
    expect(outputs[1]).toContain("From line 2 the file reads:\n\treturn 1;\n}");
    expect([world.read("a"), world.read("b")]).toEqual(["if (x) {\n\treturn 1;\n}\nx\n", "yy yy\nyy\n"]);
  });
});

test("write_file makes folders, and replaces longer and shorter content", async () => {
  const world = new World({ long: "0123456789", short: "0" });
  await use(world, "write_file", ...["a/b/c", "long", "short"].map((path) => ({ path, content: "é\n" })));
  expect(["a/b/c", "long", "short"].map(world.read)).toEqual(Array(3).fill("é\n"));
});

describe("searching", () => {
  const files = {
    "a.ts": "one\nTwo\n",
    "src/b.ts": "two\n",
    "src/deep/c.ts": "",
    "src/d.js": "two\n",
    ".github/x.yml": "",
    "out/e.ts": "two\n",
    "debug.log": "",
    ".gitignore": "out/\n*.log\n",
  };

  test("glob", async () => {
    const world = new World(files, { git: true });
    const patterns = [
      "*.ts",
      "src/*.ts",
      "./src/**/*.{ts,js}",
      "**/*.yml",
      "out/*",
      "*/*.js",
      world.path("src/*.js"),
      "src/b.ts",
      "*.py",
      "nope/*",
      "**/*",
    ];
    expect(await use(world, "glob", ...patterns.map((pattern) => ({ pattern })))).toEqual([
      "a.ts\nsrc/b.ts\nsrc/deep/c.ts",
      "src/b.ts",
      "src/b.ts\nsrc/d.js\nsrc/deep/c.ts",
      ".github/x.yml",
      "out/e.ts",
      "src/d.js",
      world.path("src/d.js"),
      "src/b.ts",
      "No files match.",
      "No files match.",
      ".github/x.yml\n.gitignore\na.ts\nsrc/b.ts\nsrc/d.js\nsrc/deep/c.ts",
    ]);
  });

  test("grep", async () => {
    const world = new World({ ...files, big: "hit\n".repeat(100_000) }, { git: true });
    const outputs = await use(
      world,
      "grep",
      { pattern: "two", glob: "*.ts" },
      { pattern: "two", path: "a.ts", ignore_case: true, context: 1 },
      { pattern: "two", path: "out", files_only: true },
      { pattern: "absent" },
      { pattern: "(" },
      { pattern: "two", path: "nope" },
      { pattern: "hit" },
    );
    expect(outputs.slice(0, 4)).toEqual([
      "src/b.ts:1:two",
      "a.ts-1-one\na.ts:2:Two",
      "out/e.ts",
      "No matches.",
    ]);
    expect(outputs[4]).toContain("unclosed group");
    expect(outputs[5]).toContain("nope does not exist");
    expect(outputs[6]).toMatch(/:hit\n\[There are more results than fit here\. Narrow the search\.\]$/);
  });
});

describe("shell", () => {
  test("gives both streams in order with the exit code, and has no input", async () => {
    const [output] = await use(new World(), "shell", {
      command: "echo a; echo b >/dev/stderr; cat; [[ 1 ]] && echo c; exit 3",
    });
    expect(output).toBe("a\nb\nc\n[exit code 3]");
  });

  test("returns when the shell exits, though a child holds its output", async () => {
    const sleeper = markedSleep();
    let runningAtNextStep = 0;
    const next = async () => {
      await sleeper.started();
      runningAtNextStep = sleeper.running();
      return DONE;
    };
    const { outputs } = await new World().turn([runs(`echo started; ${sleeper.command} &`), next]);
    expect(outputs).toEqual(["started\n[exit code 0]"]);
    expect([runningAtNextStep, sleeper.running()]).toEqual([1, 0]);
  });

  test("keeps the start and the end of a flood, and says how much was cut", async () => {
    const [output] = await use(new World(), "shell", {
      command: "echo first; yes | head -c 200M; echo last",
    });
    expect(output).toMatch(/^first\ny\n[\s\S]*\[200 MiB of output cut\][\s\S]*y\nlast\n\[exit code 0\]$/);
    expect(output.length).toBeLessThan(40_000);
  });

  test("a background job can be read, reached and stopped", async () => {
    const server = `node -e 'require("http").createServer((_, r) => r.end("pong")).listen(3000, () => console.log("up"))'`;
    const checkOnIt = ({ body }) => {
      const [, log, stop] = /goes to (\S+)\. Stop it with: (.*)/.exec(body.messages.at(-1).content);
      const waitFor = (text) => `until grep -q '${text}' ${log}; do sleep 0.05; done`;
      return runs(
        `${waitFor("up")}; node -e 'fetch("http://localhost:3000").then((r) => r.text()).then(console.log)'; ${stop}; ${waitFor("exited")}; cat ${log}`,
      );
    };
    const { outputs } = await new World().turn([runs(server, { background: true }), checkOnIt, DONE]);
    expect(outputs[1]).toBe("pong\nup\n\n[exited with code 143]\n[exit code 0]");
  });

  test("killing the guest ends the turn with the reason, and the work is kept", async () => {
    const world = new World();
    const turn = await world.turn([runs("cat /proc/$PPID/comm"), runs("touch a; kill -9 $PPID")]);
    expect(turn.outputs[0]).toBe("paddock-guest\n[exit code 0]");
    expectProblem(turn, 1, "guest process ended", "Resume the session");
    expect(await world.staged()).toEqual(["added a"]);
  });

  test("the kept start and end are right however the output is cut into chunks", () => {
    fc.assert(
      fc.property(fc.array(fc.string({ maxLength: 12 })), (chunks) => {
        const kept = new HeadAndTail(4, 7);
        for (const chunk of chunks) kept.add(Buffer.from(chunk));
        const all = chunks.join("");
        const cut = { head: all.slice(0, 4), tail: all.slice(-7), bytesCut: all.length - 11 };
        expect(kept.text()).toEqual(all.length > 11 ? cut : { head: all, tail: "", bytesCut: 0 });
      }),
      { seed: 1 },
    );
  });
});

test("malformed calls go back to the model as errors that it can correct", async () => {
  const world = new World({ a: "text" });
  const bad = [
    call("read_file", '{"path": "a"'),
    call("read_file", { file: "a" }),
    call("read_file", "[]"),
    call("read_file", { path: "a\0" }),
    call("read_fil", { path: "a" }),
  ];
  const turn = await world.turn([calls(...bad), calls(call("read_file", { path: "a", offset: null })), DONE]);
  expect(turn.outputs).toEqual([
    expect.stringContaining("not valid JSON"),
    expect.stringMatching(/path: .*expected string.*Unrecognized key: "file"/),
    expect.stringContaining("expected object"),
    expect.stringContaining("zero byte"),
    'There is no tool named "read_fil". Did you mean "read_file"?',
    "1\ttext",
  ]);
  expect(turn.ofType("tool_result").map(({ outcome }) => outcome)).toEqual([
    ...Array(5).fill("failed"),
    "done",
  ]);
  expect(turn.code).toBe(0);
});

test("the other ways in which models call the search tools work too", async () => {
  const world = new World({
    "top.ts": "hit",
    "src/deep/k.ts": "hit\nnext",
    "out/x.ts": "hit",
    "gen.ts": "hit",
    ".gitignore": "out/\ngen.ts",
  });
  const globs = [
    { pattern: "./*.ts" },
    { pattern: "src" },
    { pattern: "k.ts" },
    { pattern: "*.ts", path: "src" },
  ];
  expect(await use(world, "glob", ...globs)).toEqual(["top.ts", ...Array(3).fill("src/deep/k.ts")]);

  const greps = [
    { glob: "**/*", path: "" },
    { glob: "*.{ts,js}" },
    { path: "src", glob: "deep/*.ts" },
    { pattern: "hit\\nnext" },
  ];
  const outputs = await use(
    world,
    "grep",
    ...greps.map((input) => ({ pattern: "hit", files_only: true, ...input })),
  );
  expect(outputs.map((output) => output.split("\n").sort().join(" "))).toEqual([
    ...Array(2).fill("src/deep/k.ts top.ts"),
    ...Array(2).fill("src/deep/k.ts"),
  ]);
});

test("write_file keeps a file's CRLF endings and byte order mark", async () => {
  const world = new World({ crlf: "\ufeffa\r\n", wide: utf16("a\r\n"), mixed: "a\r\nb\n" });
  await use(world, "write_file", ...["crlf", "wide", "mixed"].map((path) => ({ path, content: "é\n" })));
  expect([world.read("crlf"), readFileSync(world.path("wide")), world.read("mixed")]).toEqual([
    "\ufeffé\r\n",
    utf16("é\r\n"),
    "é\n",
  ]);
});

test("edit_file's hint shows the block that was meant, not the first that begins alike", async () => {
  const world = new World({ a: "function b() {\n\treturn 2;\n}\nfunction c() {\n\treturn 3;\n}\n" });
  const [output] = await use(world, "edit_file", {
    path: "a",
    old_text: "}\nfunction c() {\n  return 3;",
    new_text: "",
  });
  expect(output).toContain("From line 3 the file reads:\n}\nfunction c() {\n\treturn 3;");
});
