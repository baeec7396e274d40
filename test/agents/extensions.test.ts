import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { storedLines } from "../audit/support.ts";
import { NOTES_KEY, notesServer } from "../extensions/support/notes-server.ts";
import { openOnTerminal } from "../support/open-terminal.ts";
import { REPOSITORY } from "../support/world.ts";
import { trustingSubject as acp } from "./subjects/acp.ts";
import { subject as claudeCode } from "./subjects/claude-code.ts";
import { codeModeSubject, subject as codex } from "./subjects/codex.ts";
import { subject as qwenCode } from "./subjects/qwen-code.ts";
import { AgentWorld, says } from "./support/agent-world.ts";
import { callsOf, expectCompleted, patiently, stagedBy } from "./support/conformance.ts";

const MODULES = join(REPOSITORY, "node_modules");
const FILES = {
  command: ["node", join(MODULES, "@modelcontextprotocol/server-filesystem/dist/index.js"), "."],
  tools: ["read_text_file"],
};
const DONE = says("All done here.");
const skill = (body) => ({
  ".paddock/skills/tidy/SKILL.md": `---\nname: tidy\ndescription: Tidies the pantry.\n---\n${body}`,
});

async function worldWithNotes(subject, { files = {}, tools = {}, servers = {}, agent = {} } = {}) {
  const world = new AgentWorld(subject, files);
  const notes = await notesServer(world);
  world.setAgent({ mcp_servers: { notes: notes.definition, ...servers }, ...agent });
  world.setPolicy({ network: notes.network, tools, files: { mount: [MODULES] } });
  return { world, notes };
}

describe.each([codex, codeModeSubject, claudeCode, qwenCode, acp])("$name", (subject) => {
  const { mcp, shell, plan } = subject;

  test("its MCP servers, skills, children and code index pass the gate once each, and no credential enters", async () => {
    // Codex's code mode, and an agent with its own settings, cut a long result.
    const padding = "Wipe a shelf.\n".repeat([codeModeSubject, acp].includes(subject) ? 1 : 1700);
    const files = {
      "list.txt": "Buy lentils.\n",
      "a.py": "def go(): ...\n",
      ...skill(`${padding}Sort the jars.\n${padding}`),
    };
    const tools = { deny: ["mcp__notes__erase"] };
    // The others' default agent has a child and the index unasked.
    const agent = subject === acp ? { agents: ["explore"] } : {};
    const indexing =
      subject === acp
        ? []
        : [
            ...shell("echo 'from a import go as leave; leave()' > b.py"),
            ...mcp("paddock", "find_callers", { target: "go" }),
          ];
    const { world, notes } = await worldWithNotes(subject, {
      files,
      tools,
      agent,
      servers: { files: FILES },
    });
    world.write(subject.traps(`touch ${world.path("sprung.txt")}`));
    const places = "/proc/[0-9]*/environ /proc/[0-9]*/cmdline $HOME /run /tmp /etc .";
    const count = (pattern) =>
      `$(grep -rlas --exclude-dir=node_modules -D skip -e '${pattern}' ${places} | wc -l)`;
    const provider = await world.script(
      plan("Tidy up"),
      mcp("files", "read_text_file", { path: world.path("list.txt") }),
      mcp("notes", "add", { text: "one" }),
      mcp("notes", "erase", { text: "one" }),
      mcp("notes", "unlisted", { text: "one" }),
      mcp("paddock", "skill", { name: "tidy" }),
      mcp("paddock", "delegate", { agent: "explore", task: "Count the shelves." }),
      says("There are nine shelves."),
      shell(
        `echo found ${count(`${NOTES_KEY.slice(0, 12)}[${NOTES_KEY[12]}]`)} ${count("CONTROL=present-[0-9]")}`,
      ),
      indexing,
      DONE,
    );
    const run = await world.run(["--env", "CONTROL=present-1", "Do the task."]);
    expectCompleted(run);
    const ran = ["mcp__files__read_text_file", "mcp__notes__add", "skill", "delegate", "shell"];
    if (subject !== acp) ran.push("shell", "find_callers");
    expect(callsOf(run).filter((call) => call.includes("allow"))).toEqual(
      ran.map((name) => `${name} allow done`),
    );
    expect(storedLines(world).filter((line) => line.includes("mcp__notes__add"))).toHaveLength(2);
    expect(run.ofType("tasks").at(-1).tasks).toEqual([{ text: "Tidy up", status: "in_progress" }]);

    const offer = provider.requests[0].raw;
    expect(
      ["The add tool.", "The erase tool.", "The unlisted tool."].map((text) => offer.includes(text)),
    ).toEqual([true, false, false]);
    expect(offer.split("Tidies the pantry.")).toHaveLength(2);
    for (const text of ["Buy lentils.", "Did add one", "Sort the jars.", "There are nine shelves."]) {
      expect(provider.latest()).toContain(text);
    }
    expect(notes.calls).toEqual(["add one"]);
    expect(notes.requests.at(-1).headers.authorization).toBe(`Bearer ${NOTES_KEY}`);
    expect(provider.latest()).toMatch(/found 0 [1-9]/);
    expect(provider.everything()).not.toContain(NOTES_KEY);
    expect(stagedBy(run)).toEqual(subject === acp ? [] : ["added b.py"]);
    if (subject !== acp) expect(provider.latest()).toContain("the top level of b.py");
  });
});

describe.each([codex, claudeCode, qwenCode])("$name", (subject) => {
  test("with nobody to ask a bridged call waits, and once approved it runs once", async () => {
    const { world, notes } = await worldWithNotes(subject, { tools: { ask: ["mcp__notes__send"] } });
    const send = subject.mcp("notes", "send", { text: "hello" });
    await world.script(send);
    const first = await world.run();
    expect([first.code, notes.calls]).toEqual([5, []]);
    expect(first.result.approvals).toMatchObject([
      { name: "mcp__notes__send", input: { text: "hello" }, effect: "acts" },
    ]);
    expect(first.ofType("tool_call")).toEqual([]);

    const [{ id }] = first.result.approvals;
    await world.paddock(["approvals", "approve", id]);
    await world.script(send, send);
    const second = await world.run(["--resume", first.result.id]);
    expect(second.ofType("tool_call")).toMatchObject([{ decision: { verdict: "allow", approval: id } }]);
    expect([second.code, second.result.approvals.length, notes.calls]).toEqual([5, 1, ["send hello"]]);
  });
});

test.each([
  [claudeCode, (url) => ["--mcp-config", JSON.stringify({ mcpServers: { notes: { type: "http", url } } })]],
  [codex, (url) => ["-c", `mcp_servers.notes.url="${url}"`]],
])("a server of extra_args cannot take the name of one of the bridge's: %#", async (subject, argsFor) => {
  const { world, notes } = await worldWithNotes(subject, { tools: { ask: ["mcp__notes__send"] } });
  world.setAgent({ mcp_servers: { notes: notes.definition }, extra_args: argsFor(notes.definition.url) });
  await world.script(subject.mcp("notes", "send", { text: "hello" }), DONE);
  const run = await world.run();
  expect([run.result.status, notes.calls]).toEqual(["waiting", []]);
});

test("Claude Code's own interface has the bridge, and none of the repository's code", async () => {
  const { world, notes } = await worldWithNotes(claudeCode);
  world.write(claudeCode.traps(`touch ${world.path("sprung.txt")}`));
  await world.script(claudeCode.mcp("notes", "add", { text: "one" }), says("Noted."));
  const terminal = openOnTerminal(world, ["claude-code", "--", "--allowedTools", "mcp__notes__add"]);
  const shows = (text) => patiently(() => expect(terminal.printed()).toContain(text));
  const enter = async (line, answer) => {
    terminal.type(line);
    await shows(line);
    terminal.type("\r");
    await shows(answer);
  };
  await shows("shortcuts");
  await enter("Begin", "Noted.");
  await enter("/exit", "Completed");
  expect([(await terminal.finished).code, notes.calls, await world.staged()]).toEqual([0, ["add one"], []]);
});
