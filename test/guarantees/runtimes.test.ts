import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { useCommand } from "../support/command-agent.ts";
import { expectProblem } from "../support/expectations.ts";
import { openOnTerminal } from "../support/open-terminal.ts";
import { DONE } from "../support/scripted-model.ts";
import { FAKE_KEY, World } from "../support/world.ts";

const RUN = ["run", "--in-place", "Go."];

async function worldWith(command, options = {}) {
  const world = new World({}, options);
  useCommand(world, command);
  await world.useModel([]);
  return world;
}

test("a runtime that cannot enforce a file's rule is refused, unless that file names it", async () => {
  const rule = "tools:\n  deny: [shell]\n";
  const world = await worldWith(["touch", "ran"], { policy: rule });
  world.write({ "other.yaml": "runtimes: { allow: [command] }" });
  const refused = await world.paddock([...RUN, "--policy", "other.yaml"]);
  expectProblem(refused, 3, `"tools.deny: shell" (${world.home}/policy.yaml:2)`, "runtimes.allow");
  expect(refused.stderr).toContain("{ allow: [native, codex, claude-code, qwen-code, acp, command] }");
  const explained = await world.json(["policy", "explain", "runtime", "command"]);
  expect(refused.stderr).toContain(`${explained.reason} (${explained.source})`);
  const checked = await world.json(["policy", "check"]);
  expect(checked.refused_runtimes.map(({ name }) => name)).toEqual(["cursor", "command", "open"]);
  expect(checked.warnings).toEqual([expect.stringContaining(explained.reason)]);

  world.setPolicy(`${rule}runtimes: { allow: [command] }`);
  useCommand(world, ["touch", "ran"], { tools: ["grep"] });
  expectProblem(await world.paddock(RUN), 3, /"tools: \[grep\]" \(.*default\.yaml\)/);
  expect(world.has("ran")).toBe(false);
  expect(await world.json(["sessions", "list"])).toEqual([]);

  useCommand(world, ["touch", "ran"], { tools: ["grep"], policy: { runtimes: { allow: ["command"] } } });
  expect((await world.paddock(RUN)).code).toBe(0);
  expect(world.has("ran")).toBe(true);
});

test("open is refused under a tool rule, unless that file names it", async () => {
  const tools = { ask: ["shell(git push*)"] };
  const world = await worldWith(["touch", "ran"], { policy: { tools } });
  const { code, stdout } = await openOnTerminal(world, ["command", "--in-place"]).finished;
  expect(stdout).toMatch(/the runtime open asks about no tool call.*tools.ask: shell\(git push\*\)/);
  expect(code).toBe(3);
  expect(world.has("ran")).toBe(false);
  world.setPolicy({ tools, runtimes: { allow: ["open", "command"] } });
  await openOnTerminal(world, ["command", "--in-place"]).finished;
  expect(world.has("ran")).toBe(true);
});

test("a flag that a runtime could not hold is refused", async () => {
  const world = await worldWith(["touch", "ran"], { policy: { runtimes: { allow: ["command", "cursor"] } } });
  expectProblem(await world.paddock(["run", "--plan", "--no-sandbox", "Go."]), 3, "only a sandbox");
  world.write({ "cursor.yaml": "runtime: cursor" });
  const capped = ["--agent", "cursor.yaml", "--max-cost-usd", "1"];
  expectProblem(await world.paddock([...RUN, ...capped]), 2, "--max-cost-usd cannot be held");
  expect(world.has("ran")).toBe(false);
  await world.paddock([...RUN, "--no-sandbox"]);
  expect(world.has("ran")).toBe(true);
});

test("a project's agent file decides how a program starts only once it is trusted", async () => {
  const world = await worldWith(["true"]);
  const launch = { command: ["sh", "-c", 'touch "$0-$NAME"'], extra_args: ["ran"], env: { NAME: "here" } };
  const run = () => world.paddock([...RUN, "--agent", "theirs"]);
  const setAgent = (file) => world.write({ ".paddock/agents/theirs.yaml": JSON.stringify(file) });
  for (const [key, value] of Object.entries(launch)) {
    setAgent({ runtime: key === "command" ? "command" : "codex", [key]: value });
    expectProblem(await run(), 3, `sets ${key}`, "paddock trust");
  }
  setAgent({ runtime: "command", ...launch });
  await run();
  expect(world.has("ran-here")).toBe(false);
  const { stdout } = await world.paddock(["trust", "--yes"]);
  expect(stdout).toMatch(/command +sh -c 'touch.*\n +extra_args +ran\n +env +NAME=here/);
  expect((await run()).code).toBe(0);
  expect(world.has("ran-here")).toBe(true);
});

test("an opened agent leaves the user's shell no input and no changed mode, even if it crashes", async () => {
  const typing = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b'x')";
  const agent = `read -r word; stty raw -echo; python3 -c "${typing}" 2>&1 | tail -1
    printf "heard $word\\033[?1000h\\033[c\\033[5n\\033[6n"; kill -KILL $$`;
  const world = await worldWith(["sh", "-c", agent]);
  const around = (line) => `before=$(stty -g); ${line}; echo "code $?"
    [ "$before" = "$(stty -g)" ] && echo "same modes"; read -r line; echo "shell got <$line>"`;
  // As over a slow link, the replies come only after the agent has gone.
  const lag = () => run.shows(/\[\?1000l|code 1/).then(() => sleep(300));
  const run = openOnTerminal(world, ["command"], { around, lag });
  run.type("hello\n");
  await run.shows(/^code 1/m);
  await run.answered();
  run.type("typed\n");
  const { stdout } = await run.finished;
  expect(stdout).toMatch(/Operation not permitted.*heard hello.*\[\?1000l.*exit code 137\.\r\n/s);
  expect(stdout).toMatch(/same modes.*shell got <typed>/s);
});

test("another agent's own process reads no denied file, and does read its neighbour", async () => {
  const world = await worldWith(["sh", "-c", "cat .env open.txt > seen.txt; :"]);
  world.write({ ".env": "hidden-value\n", "open.txt": "open-value\n" });
  expect((await world.paddock(RUN)).code).toBe(0);
  expect(world.read("seen.txt")).toBe("open-value\n");
});

test("another agent has the gateway's token in place of the key, and the provider gets the key", async () => {
  const body = JSON.stringify({ model: "coder", stream: true, messages: [{ role: "user", content: "Hi." }] });
  const world = new World({
    // What Paddock prints is redacted, so the variables go to a file.
    "agent.sh": `env > seen.txt
      curl -s "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer $OPENAI_API_KEY" \\
        -H "content-type: application/json" -d '${body}'`,
  });
  useCommand(world, ["sh", "agent.sh"]);
  const model = await world.useModel([DONE]);
  await world.paddock(RUN);
  expect(world.read("seen.txt")).not.toContain(FAKE_KEY);
  expect(model.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${FAKE_KEY}`]);
});
