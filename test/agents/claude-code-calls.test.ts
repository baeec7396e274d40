import { expect, test } from "vitest";
import { connectionsOf, site, trustedCertificate, withNames } from "../network/servers.ts";
import { markedSleep } from "../support/processes.ts";
import { subject } from "./subjects/claude-code.ts";
import { AgentWorld, says, uses } from "./support/agent-world.ts";
import { callsOf, expectCompleted, stagedBy } from "./support/conformance.ts";

const { shell, read, write } = subject;
const DONE = says("All done here.");
const NOTEBOOK = JSON.stringify({
  cells: [{ id: "one", cell_type: "code", source: "old", metadata: {}, outputs: [] }],
  metadata: {},
  nbformat: 4,
  nbformat_minor: 5,
});
const offered = (request) =>
  request.body.tools.map(({ name }) => name).filter((name) => !/^(Task|mcp__paddock__)/.test(name));
const summaries = (run) => run.ofType("tool_call").map(({ name, summary }) => `${name} ${summary}`);

test("each of its tools passes the gate under the native name, and what the gate allows runs", async () => {
  const world = new AgentWorld(subject, { "sub/a.txt": "needle\n", "book.ipynb": NOTEBOOK });
  const sleep = markedSleep();
  const provider = await world.script(
    uses("Glob", { pattern: "*.txt", path: "sub" }),
    uses("Grep", { pattern: "needle" }),
    read("book.ipynb"),
    uses("NotebookEdit", { notebook_path: world.path("book.ipynb"), cell_id: "one", new_source: "new" }),
    // Claude Code by itself would ask the user about this folder.
    write(world.path(".claude/settings.json"), "{}"),
    shell("cd sub"),
    shell('echo "$PWD $HOME"; exit 3'),
    uses("TaskCreate", { subject: "Tidy up", description: "Later" }),
    uses("WebSearch", { query: "needle" }),
    uses("Bash", { command: sleep.command, run_in_background: true }),
    DONE,
  );
  const run = await world.run();
  expectCompleted(run);
  expect(offered(provider.requests[0]).join(" ")).toBe(
    "Agent Bash Edit Glob Grep NotebookEdit Read WebFetch Write",
  );
  expect(summaries(run)).toEqual([
    "glob *.txt in sub",
    "grep needle",
    "read_file book.ipynb",
    "edit_file book.ipynb",
    "write_file .claude/settings.json",
    "shell cd sub",
    'shell echo "$PWD $HOME"; exit 3',
    "WebSearch ",
    `shell ${sleep.command} (background)`,
  ]);
  const unusual = run.ofType("tool_result").filter(({ outcome }) => outcome !== "done");
  const home = (await world.sh("echo $HOME")).stdout.trim();
  expect(unusual).toMatchObject([
    { summary: "exit code 3", output: `Exit code 3\n${world.project} ${home}` },
    { output: expect.stringContaining("No such tool") },
  ]);
  expect(stagedBy(run)).toEqual(["added .claude/settings.json", "modified book.ipynb"]);
  expect([sleep.running(), provider.requests.length]).toEqual([0, provider.script.length]);
});

test("a subagent's calls pass the gate, it uses the turn's model, and its words are not the answer", async () => {
  const policy = { tools: { deny: ["shell(touch*)", "read_file", "edit_file"] } };
  const files = { "note.txt": "unread words\n", "CLAUDE.md": "Indent with three spaces.\n" };
  const world = new AgentWorld(subject, files, { policy, git: true });
  const task = { description: "Help", prompt: "See @note.txt", model: "haiku", isolation: "worktree" };
  const provider = await world.script(
    uses("Agent", { ...task, run_in_background: true }),
    shell("touch denied.txt"),
    shell("echo yes > allowed.txt"),
    says("The subagent's report."),
    DONE,
  );
  const run = await world.run();
  expectCompleted(run);
  expect(callsOf(run)).toEqual(["delegate allow done", "shell deny denied", "shell allow done"]);
  expect(offered(provider.requests[0]).join(" ")).toBe("Agent Bash Glob Grep WebFetch Write");
  expect(provider.requests.map(({ body }) => body.model)).toEqual(Array(5).fill(subject.model));
  expect(provider.requests[1].raw).toMatch(/Indent with three spaces.+You are in a sandbox/);
  expect(provider.everything()).not.toContain("unread words");
  expect(provider.latest()).toContain("The subagent's report.");
  expect(run.ofType("reply").map(({ parts }) => parts[0].text)).toEqual([DONE.text]);
  expect(stagedBy(run)).toEqual(["added allowed.txt"]);
});

test("WebFetch reaches an allowed host and no other, not even to ask Anthropic first", async () => {
  const world = new AgentWorld(subject);
  const docs = await site("The page's words.", { tls: trustedCertificate(world) });
  const host = `docs.example.com:${docs.port}`;
  withNames(world, { docs: "127.0.0.1", other: "127.0.0.1" });
  world.setPolicy({ network: { allow: [host, `127.0.0.1:${docs.port}`] } });
  const provider = await world.script(
    uses("WebFetch", { url: `https://other.example.com:${docs.port}/`, prompt: "Sum up." }),
    uses("WebFetch", { url: `http://${host}/`, prompt: "Sum up." }),
    says("A summary of the page."),
    DONE,
  );
  const run = await world.run();
  expectCompleted(run);
  expect(callsOf(run)).toEqual(["web_fetch deny denied", "web_fetch allow done"]);
  expect(summaries(run)[1]).toBe(`web_fetch https://${host}/`);
  expect(connectionsOf(run.events)).toEqual([expect.stringContaining(`${host} allow`)]);
  expect(provider.requests[2]).toMatchObject({
    raw: expect.stringContaining("The page's words."),
    body: { model: subject.model },
  });
  expect(run.ofType("reply")).toHaveLength(1);
});

test("the rules hold even when extra_args switch its permission prompts off, or add a tool", async () => {
  const agent = {
    extra_args: ["--allowedTools", "Bash", "--permission-mode", "acceptEdits", "--tools=CronList"],
  };
  const world = new AgentWorld(subject, {}, { agent, policy: { tools: { deny: ["shell(touch*)"] } } });
  await world.script(shell("touch denied.txt"), uses("CronList", {}), shell("echo yes > allowed.txt"), DONE);
  const run = await world.run();
  expectCompleted(run);
  expect(callsOf(run)).toEqual(["shell deny denied", "CronList deny failed", "shell allow done"]);
  expect(stagedBy(run)).toEqual(["added allowed.txt"]);
});
