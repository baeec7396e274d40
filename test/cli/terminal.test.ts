import { EventEmitter, once } from "node:events";
import { describe, expect, test } from "vitest";
import { markedSleep } from "../support/processes.ts";
import { call, calls, DONE, runs, says } from "../support/scripted-model.ts";
import { numberedLines } from "../support/snapshot.ts";
import { startOnTerminal } from "../support/terminal.ts";
import { parseLines, World } from "../support/world.ts";

const ESC = "\x1b";

test("a run shows live text, a spinner with time and cost, a coloured diff and what to type next", async () => {
  const world = new World({ "a.txt": "old\n" });
  const screen = new EventEmitter();
  const seen = once(screen, "seen");
  await world.useModel([
    { ...runs("echo new > a.txt"), text: "Editing now." },
    () => seen.then(() => says("Finished.")),
  ]);
  const run = startOnTerminal(world, ["run", "Go."]);
  await run.shows("Editing now.");
  await run.shows(/\d\.\d s · \$0\.0002 · Thinking/);
  screen.emit("seen");

  const { code, stdout } = await run.finished;
  expect(code).toBe(0);
  expect(stdout).toContain(`${ESC}[31m-old${ESC}[0m\r\n${ESC}[32m+new${ESC}[0m`);
  expect(stdout).toMatch(/✓.*shell.* echo new > a\.txt.*exit code 0/);
  expect(stdout).toMatch(
    /Completed.*200 tokens in, 20 out, \$0\.0004[\s\S]*Next:[\s\S]*paddock apply \w{12}/,
  );
});

test("the output is plain when piped or under NO_COLOR", async () => {
  const world = new World();
  await world.useModel([runs("sleep 0.3; echo a > a"), DONE, runs("sleep 0.3; echo a > a"), DONE]);
  for (const { stdout } of [
    await world.paddock(["run", "Go."]),
    await startOnTerminal(world, ["run", "Go."], { NO_COLOR: "1" }).finished,
  ]) {
    expect(stdout).toContain("✓ shell sleep 0.3; echo a > a  exit code 0");
    expect(stdout).not.toContain(ESC);
  }
});

test("Ctrl-C stops cleanly and keeps the staged work", async () => {
  const world = new World();
  const sleeper = markedSleep();
  await world.useModel([runs(`echo a > a.txt; ${sleeper.command}`)]);
  const run = startOnTerminal(world, ["run", "Go."]);
  await sleeper.started();
  run.type("\x03");

  const { code, stdout } = await run.finished;
  expect(code).toBe(130);
  expect(stdout).toMatch(/Cancelled[\s\S]*Staged: 1 file[\s\S]*--resume/);
  expect(sleeper.running()).toBe(0);
  expect(await world.staged()).toEqual(["added a.txt"]);
});

test("control sequences from the model, a tool or a file never reach the terminal raw", async () => {
  const nasty = `${ESC}]52;c;AAAA\x07${ESC}[2J\x9b31m\r\b\u202eend`;
  const world = new World();
  const write = call("write_file", { path: `name${nasty}\nline`, content: `${nasty}\n` });
  const script = [
    calls(write, call("shell", { command: `echo '${nasty}'` }), call(`tool${nasty}`, {})),
    says(`12345${nasty}`),
  ];
  await world.useModel([...script, ...script]);
  const outputs = [(await world.paddock(["run", `Go ${nasty}`])).stdout];
  const [{ id }] = await world.json(["sessions", "list"]);
  for (const args of [
    ["diff"],
    ["diff", "--json"],
    ["sessions", "list"],
    ["sessions", "show", id],
    ["sessions", "export", id],
  ]) {
    outputs.push((await world.paddock(args)).stdout);
  }
  outputs.push((await startOnTerminal(world, ["diff", "--patch"]).finished).stdout.replaceAll("\r\n", "\n"));
  outputs.push((await world.paddock(["apply"])).stdout);
  const json = await world.run();
  outputs.push(json.stdout);

  for (const output of outputs) {
    expect(output).toMatch(/\\(x1b|u001b)/);
    expect(output).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
  }
  expect(json.result.text).toBe(`12345${nasty}`);
});

describe("apply at a terminal asks hunk by hunk", () => {
  async function review(answers, script = "sed -i 's/^2$/two/; s/^19$/late/' a.txt") {
    const world = new World({ "a.txt": numberedLines(20) });
    await world.stage(script);
    const run = startOnTerminal(world, ["apply"]);
    for (const [index, answer] of answers.entries()) {
      await run.shows(`hunk ${index + 1} of`);
      run.type(answer);
    }
    return { world, ...(await run.finished) };
  }

  test.each([
    [["y\n", "y\n"], { 2: "two", 19: "late" }, 0],
    [["y\n", "n\n"], { 2: "two" }, 0],
    [["abort\ndiff\nN\n", "yes\n"], { 19: "late" }, 0],
    [["n\n", "n\n"], {}, 0],
    [["a\n"], { 2: "two", 19: "late" }, 0],
    [["y\n", "d\n"], { 2: "two" }, 0],
    [["y\n", "q\n"], {}, 130],
    [["y\n", "\x03"], {}, 130],
  ])("%j", async (answers, changed, exitCode) => {
    const { world, code } = await review(answers);
    expect(world.read("a.txt")).toBe(numberedLines(20, changed));
    expect(code).toBe(exitCode);
  });

  test("and about a governing file by name, even after all", async () => {
    const { world, stdout } = await review(
      ["a\n", "n\n"],
      "echo x >> a.txt; mkdir b; echo x > b/.envrc; echo x > c",
    );
    expect(stdout).toContain("Accept the governing file b/.envrc");
    expect([world.has("b/.envrc"), world.has("c")]).toEqual([false, true]);
  });
});

test("a sandboxed command cannot type into the user's terminal", async () => {
  const probe =
    "import fcntl, termios\ntry: fcntl.ioctl(0, termios.TIOCSTI, b'x')\nexcept OSError as error: print(error.strerror)";
  const { stdout } = await startOnTerminal(new World(), ["exec", "--", "python3", "-c", probe]).finished;
  expect(stdout).toBe("Operation not permitted\r\n");
});

test("a reader that goes away stops the run without a stack trace", async () => {
  const world = new World();
  await world.useModel([runs("touch a; sleep 0.5"), runs("sleep 50")]);
  world.command = ["sh", "-c", '"$@" | head -1', "sh", ...world.command];
  const run = await world.paddock(["run", "--json", "Go."]);
  expect(parseLines(run.stdout)).toMatchObject([{ type: "turn_started" }]);
  expect(run.stderr).toBe("paddock: Cancelled.\nWhat was done so far is kept.\n");
});
