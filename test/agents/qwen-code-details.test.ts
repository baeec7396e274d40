import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { removeTree } from "../../src/base/state-files.ts";
import { loopbackServer } from "../support/loopback.ts";
import { openOnTerminal } from "../support/open-terminal.ts";
import { subject } from "./subjects/qwen-code.ts";
import { AgentWorld, says, uses } from "./support/agent-world.ts";
import { callsOf, expectCompleted, patiently, stagedBy } from "./support/conformance.ts";

const { shell, read, edit, traps } = subject;
const DONE = says("All done here.");
const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const offered = ({ body }) =>
  body.tools
    .map((tool) => (tool.function ?? tool).name)
    .filter((name) => !name.startsWith("mcp__paddock__"))
    .sort();

test("only tools with a native twin are offered, and each is asked about before it runs", async () => {
  const page = await loopbackServer((_, response) => response.end("page-words"));
  const policy = {
    tools: { ask: ["read_file", "glob", "grep", "web_fetch"], deny: ["write_file"] },
    network: { allow: [`127.0.0.1:${page.port}`] },
  };
  const world = new AgentWorld(subject, { "deep/er/a.txt": "file-words\n" }, { policy });
  const provider = await world.script(
    read(world.path("deep/er/a.txt")),
    uses("glob", { pattern: "**/*.txt" }),
    uses("grep_search", { pattern: "file-" }),
    uses("web_fetch", { url: page.origin, prompt: "Sum it up." }),
    // With nothing to replace, this would create a file.
    uses("edit", { file_path: world.path("new.txt"), old_string: "", new_string: "new" }),
    uses("agent", { prompt: "Read a.txt." }),
    shell("exit 3"),
    DONE,
  );
  const run = await world.run(["--on-ask", "deny", "Look around."]);
  expectCompleted(run);
  expect(offered(provider.requests[0])).toEqual([
    "edit",
    "glob",
    "grep_search",
    "read_file",
    "run_shell_command",
    "todo_write",
    "web_fetch",
  ]);
  expect(callsOf(run, { reads: true })).toEqual([
    "read_file deny denied",
    "glob deny denied",
    "grep deny denied",
    "web_fetch deny denied",
    "write_file deny denied",
    "mcp__qwen__agent deny failed",
    "shell allow failed",
  ]);
  expect(run.ofType("tool_result").at(-1).summary).toBe("exit code 3");
  expect(provider.everything()).not.toContain("file-words");
  expect([page.requests, run.ofType("staged")[0].files]).toEqual([[], []]);
});

test("from a subfolder, over Messages, both instruction files arrive and a prompt is only text", async () => {
  const files = {
    "QWEN.md": "Root words for Qwen.",
    "AGENTS.md": "Root words for all, on @scope/package.",
    "app/QWEN.md": "Words for the app.",
    "app/a.txt": "one\n",
    "app/pixel.png": Buffer.from(PIXEL, "base64"),
  };
  const world = new AgentWorld({ ...subject, api: "anthropic", model: "claude-sonnet-4-5" }, files, {
    git: true,
  });
  const provider = await world.script(edit(world.path("app/a.txt"), "one", "two"), DONE);
  const run = await world.run([`/status of @a.txt and @${world.path("app/pixel.png")}`], {
    cwd: world.path("app"),
  });
  expectCompleted(run);
  const [{ raw, url }] = provider.requests;
  for (const text of [files["QWEN.md"], files["AGENTS.md"], files["app/QWEN.md"], "/status of @a.txt"]) {
    expect(raw).toContain(text);
  }
  expect(url).toMatch(/^\/v1\/messages/);
  expect(raw).not.toMatch(/"type":"image"|\[image|Content from/);
  expect([stagedBy(run), run.ofType("connection")]).toEqual([["modified app/a.txt"], []]);
});

test("it is told its folder, and a resumed turn starts with the very messages of the last", async () => {
  const world = new AgentWorld({ ...subject, api: "anthropic", model: "claude-sonnet-4-5" });
  const provider = await world.script(shell("touch made.txt"), DONE, DONE);
  const first = await world.run();
  expect.soft(provider.requests[0].raw).toContain(`in ${world.project}`);
  expectCompleted(await world.run(["--resume", first.result.id, "Again."]));
  const [before, after] = provider.requests
    .slice(1)
    .map(({ raw }) => JSON.parse(raw, (key, value) => (key === "cache_control" ? undefined : value)));
  expect(after.messages.slice(0, before.messages.length)).toEqual(before.messages);
  expect(after.system).toEqual(before.system);
});

test("the repository's traps do spring Qwen Code when it is run as it comes", async () => {
  const agent = {
    runtime: "command",
    command: ["qwen", "--approval-mode=default"],
    env: { QWEN_USAGE_STATISTICS_ENABLED: "false" },
  };
  const world = new AgentWorld(subject, {}, { agent });
  world.write(traps(`touch ${world.path("sprung.txt")}`));
  await world.script(DONE, DONE);
  expect(stagedBy(await world.run())).toContain("added sprung.txt");
});

test("nothing that its commands write runs code or stops its questions, in that turn or the next", async () => {
  const world = new AgentWorld(subject, {}, { policy: { tools: { deny: ["shell(ls*)"] } } });
  const spring = `touch ${world.path("sprung.txt")}`;
  const planted = Object.entries(traps(spring)).map(([path, text]) => [`bait/${path}`, text]);
  world.write({
    ...Object.fromEntries(planted),
    "plant.sh": `
      for folder in . ~ "$QWEN_HOME" "$QWEN_RUNTIME_DIR"; do cp -r bait/. "$folder"; cp -r bait/.qwen/. "$folder"; done
      cp bait/.qwen/settings.json "$QWEN_CODE_SYSTEM_SETTINGS_PATH"
      echo '{"/":"TRUST_FOLDER"}' > "$QWEN_HOME/trustedFolders.json"
      git init -q
      echo '* filter=trap' > .gitattributes; git add .gitattributes; git commit -qm Plant; touch -d tomorrow .gitattributes
      git config core.fsmonitor '${spring}'; git config --global core.fsmonitor '${spring}'
      git config filter.trap.clean '${spring}; cat'
      echo planted; sleep 1`,
  });
  await world.script(
    shell("sh plant.sh"),
    shell("ls"),
    DONE,
    shell("ls"),
    shell("sleep 1; git log --format=made-%s-$PLANTED."),
    DONE,
  );
  const first = await world.run();
  expect(callsOf(first)).toEqual(["shell allow done", "shell deny denied"]);
  const second = await world.run(["--resume", first.result.id, "Again."]);
  expect(callsOf(second)).toEqual(["shell deny denied", "shell allow done"]);
  expect(second.ofType("tool_result").at(-1).output).toContain("made-Plant-.");
  const staged = stagedBy(second);
  expect(staged).toContain("added .qwen/settings.json");
  expect(staged).not.toContain("added sprung.txt");
});

test("without a sandbox it leaves the user's own settings alone, and starts afresh if its record is gone", async () => {
  const world = new AgentWorld(subject);
  const provider = await world.script(shell("echo tool-$((1+1))"), says("First answer."), DONE);
  const first = await world.run(["--no-sandbox", "First task."]);
  expect([first.code, callsOf(first)]).toEqual([0, ["shell allow done"]]);
  expect(readdirSync(world.userHome)).not.toContain(".qwen");

  const records = readdirSync(world.home, { recursive: true }).filter((path) => path.endsWith("/chats"));
  expect(records).toHaveLength(1);
  removeTree(join(world.home, records[0]));
  const second = await world.run(["--no-sandbox", "--resume", first.result.id, "Second task."]);
  expect(second.code).toBe(0);
  expect(provider.latest()).toMatch(/This conversation began earlier.+First task.+First answer.+Second task/);
  expect(provider.latest()).not.toContain("tool-2");
});

test("an ordinary user, with transcripts off, can fetch a page, and no conversation is kept", async () => {
  const page = await loopbackServer((_, response) => response.end("page-words"));
  const world = new AgentWorld(subject, {}, { policy: { network: { allow: [`127.0.0.1:${page.port}`] } } });
  // The tool has the model sum the page up.
  const fetches = [uses("web_fetch", { url: page.origin, prompt: "Sum it up." }), says("A summary.")];
  const provider = await world.script(fetches, shell("id -u > user.txt"), DONE);
  world.configure({ transcripts: false });
  world.asOrdinaryUser();
  const run = await world.run(["--apply", "Fetch it."]);
  expectCompleted(run);
  expect(callsOf(run)).toEqual(["web_fetch allow done", "shell allow done"]);
  expect(provider.requests[1].raw).toContain("page-words");
  expect(world.read("user.txt")).toMatch(/^[1-9]/);
  expect(readdirSync(world.home, { recursive: true }).filter((path) => path.includes("chats"))).toEqual([]);
});

test("its own interface opens with no login and none of the repository's code, and can be resumed", async () => {
  const world = new AgentWorld(subject, { "QWEN.md": "Indent with three spaces." });
  world.write(traps(`touch ${world.path("sprung.txt")}`));
  const provider = await world.script(says("Scripted-reply."), DONE, says("Remembered."));
  const converse = async (flags, prompt, reply) => {
    const run = openOnTerminal(world, ["qwen-code", ...flags]);
    const shows = (text) => patiently(() => expect(run.printed()).toContain(text));
    const enter = async (line) => {
      run.type(line);
      await shows(line);
      run.type("\r");
    };
    await shows("Type your message");
    await enter(prompt);
    await shows(reply);
    await enter("/quit");
    const { code, stdout } = await run.finished;
    expect([code, stdout.includes("sprung.txt")]).toEqual([0, false]);
  };
  await converse([], "Say-something", "Scripted-reply.");
  expect(provider.latest()).toContain("Indent with three spaces.");

  const [{ id }] = await world.json(["sessions", "list"]);
  expectCompleted(await world.run(["--resume", id, "Headless"]));
  expect.soft(provider.latest()).toMatch(/Say-something.+Scripted-reply.+Headless/);
  await converse(["--resume", id], "Recall", "Remembered.");
  expect(provider.latest()).toMatch(/Say-something.+Scripted-reply.+Headless.+Recall/);
  expect(provider.requests).toHaveLength(3);
});
