import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { translateByKind } from "../../src/runtimes/acp/kinds.ts";
import { subject } from "../agents/subjects/acp.ts";
import { callsOf, expectCompleted } from "../agents/support/conformance.ts";
import { WORK_CALLS, workScene } from "./acp-scenes.ts";
import { replay } from "./support/recordings.ts";

const WORK = workScene("acp-work", subject);
const SIGN_IN = {
  name: "acp-sign-in",
  subject: {
    ...subject,
    agent: {
      ...subject.agent,
      command: ["env", "-u", "OPENAI_API_KEY", "-u", "ANTHROPIC_API_KEY", ...subject.agent.command],
    },
  },
  script: () => [],
  trim: WORK.trim,
};

const update = (fields) => ({
  agent: { jsonrpc: "2.0", method: "session/update", params: { update: fields } },
});
const isPrompt = ({ paddock }) => paddock?.method === "session/prompt";
const questionAbout = (command) => (line) => line.agent?.params?.toolCall?.rawInput.command === command;
const DENIED = questionAbout("touch denied.txt");
const afterPrompt =
  (...more) =>
  (lines) =>
    lines.toSpliced(lines.findIndex(isPrompt) + 1, 0, ...more);
const prompts = ({ heard }) => heard.flatMap(({ params }) => params?.prompt?.[0].text ?? []);
const choices = ({ heard }) =>
  heard.flatMap(({ result }) => (result ? (result.outcome.optionId ?? result.outcome.outcome) : []));

/** An alteration that changes the parameters of the question about the denied command. */
const changingQuestion = (change) => (lines) => {
  change(lines.find(DENIED).agent.params);
  return lines;
};

describe("a recorded turn", () => {
  test("gives the native events, tells the agent of its denial, and passes over what is unknown", async () => {
    const unknown = [
      update({ sessionUpdate: "weather_update", sky: "clear" }),
      { agent: { jsonrpc: "2.0", method: "_vendor/note" } },
      { agent: { jsonrpc: "2.0", id: "\u001b[2Jnever asked", result: {} } },
      { agent: { jsonrpc: "2.0", id: 900, method: "fs/read_text_file", params: { path: "/etc/passwd" } } },
      { paddock: {} },
    ];
    const banner = update({
      sessionUpdate: "agent_message_chunk",
      content: { type: "text", text: "Old words." },
    });
    const run = await replay(WORK, (lines) => afterPrompt(...unknown)(lines).toSpliced(1, 0, banner));
    expectCompleted(run);
    expect([run.result.text, callsOf(run, { reads: true })]).toEqual(["The sum is fixed.", WORK_CALLS]);
    const said = (type) =>
      run
        .ofType(type)
        .map(({ text }) => text)
        .join("");
    expect([said("reasoning_delta"), said("text_delta")]).toEqual(["It is fixed.", "The sum is fixed."]);
    expect(run.heard.find(({ id }) => id === 900).error.code).toBe(-32601);
    expect(choices(run)).toEqual(["proceed_once", "proceed_once", "cancel", "proceed_once"]);
    expect(prompts(run)).toEqual([
      expect.stringMatching(/^# Where you are.+Do the task\.$/s),
      expect.stringMatching(/"touch denied.txt": Denied by policy: .+Carry on/s),
    ]);
  });

  test("an agent that can only load a session plays it back, and none of that is new", async () => {
    const first = await replay(WORK);
    const { sessionId } = first.heard.find(({ method }) => method === "session/prompt").params;
    const second = await first.again((lines) => {
      const [hello, greeting, open, opened, ...rest] = lines;
      delete greeting.agent.result.agentCapabilities.sessionCapabilities;
      const playback = rest.filter(({ agent }) => agent?.method === "session/update");
      return [hello, greeting, open, ...playback, opened, ...rest];
    });
    expect(second.heard[1]).toMatchObject({ method: "session/load", params: { sessionId } });
    expect([second.result.text, callsOf(second, { reads: true })]).toEqual(["The sum is fixed.", WORK_CALLS]);
    expect(prompts(second)[0]).not.toContain("began earlier");

    const third = await first.again((lines) => {
      delete lines[1].agent.result.agentCapabilities;
      return lines;
    });
    expect([third.heard[1].method, prompts(third)[0]]).toEqual([
      "session/new",
      expect.stringContaining("began earlier"),
    ]);
  });

  test("a command that is not shown needs a person, and the waiting agent is not prompted again", async () => {
    const run = await replay(
      WORK,
      changingQuestion(({ toolCall }) =>
        Object.assign(toolCall, { rawInput: { line: "touch x" }, title: "echo" }),
      ),
    );
    expect([run.code, choices(run).at(-1), prompts(run).length]).toEqual([5, "cancel", 1]);
    expect(run.result.approvals).toMatchObject([
      { name: "shell", input: { command: "$UNREPORTED_COMMAND echo", details: { line: "touch x" } } },
    ]);
  });

  test("an option that lasts is never chosen", async () => {
    const options = ["allow_always", "reject_always"].map((kind) => ({ optionId: kind, name: kind, kind }));
    const run = await replay(
      { ...WORK, policy: {} },
      changingQuestion((question) => Object.assign(question, { options })),
    );
    expect(choices(run)).toEqual(["proceed_once", "proceed_once", "cancelled", "proceed_once"]);
    expect(prompts(run)[1]).toContain("no way to allow this call alone");
  });

  test.each(["completed", "failed", "in_progress"])(
    "a denied command that ran unasked and is %s ends the turn",
    async (status) => {
      const call = { toolCallId: "x", kind: "execute", status, rawInput: { command: "touch x" } };
      const run = await replay(WORK, afterPrompt(update({ sessionUpdate: "tool_call", ...call })));
      expect([run.code, run.result.error.message]).toEqual([
        3,
        expect.stringContaining("the agent ran it unasked"),
      ]);
    },
  );

  test("an agent that is denied again and again is stopped", async () => {
    const run = await replay(WORK, (lines) => {
      const start = lines.findIndex(DENIED);
      const round = lines.slice(start, lines.findLastIndex(isPrompt) + 1);
      const numbered = (index) =>
        round.map((line) =>
          line.agent?.result ? { agent: { ...line.agent, id: line.agent.id + index } } : line,
        );
      return [
        ...lines.slice(0, start),
        ...Array.from({ length: LIMITS.denialPrompts + 1 }, (_, index) => numbered(index)).flat(),
      ];
    });
    expect([run.code, prompts(run).length]).toEqual([4, LIMITS.denialPrompts + 1]);
  });

  test.each([
    [
      "a malformed update",
      afterPrompt(update({ sessionUpdate: "tool_call", toolCallId: 7 })),
      /malformed tool call \(toolCallId/,
    ],
    [
      "a malformed question",
      changingQuestion((question) => delete question.options),
      /malformed permission request \(options/,
    ],
    [
      "an early end",
      (lines) => lines.slice(0, lines.findIndex(isPrompt) + 1),
      /exit code 0 before it had finished/,
    ],
    [
      "another version",
      (lines) => JSON.parse(JSON.stringify(lines).replaceAll('"protocolVersion":1', '"protocolVersion":9')),
      /version 9 of ACP/,
    ],
    [
      "a refusal",
      (lines) => JSON.parse(JSON.stringify(lines).replaceAll("end_turn", "refusal")),
      /stopped early.+refusal/,
    ],
  ])("%s ends the turn with its reason", async (_name, alter, reason) => {
    const run = await replay(WORK, alter);
    expect([run.code, run.result.error.message]).toEqual([1, expect.stringMatching(reason)]);
  });

  test("the user of an agent that wants to sign in is told what to set", async () => {
    const { code, result } = await replay(SIGN_IN);
    expect([code, result.error.message]).toEqual([1, expect.stringContaining("wants to sign in")]);
    expect(result.error.remedy).toContain("OPENAI_BASE_URL");
  });
});

describe("a call, by its kind", () => {
  const diff = (path, oldText, newText) => ({ type: "diff", path, oldText, newText });
  const at = (...paths) => paths.map((path) => ({ path }));
  const unknown = "$UNREPORTED_COMMAND Title";

  test.each([
    [
      "execute",
      { rawInput: { cmd: "make", workdir: "app", description: "Builds" } },
      [["shell", { command: "make", cwd: "app" }]],
    ],
    ["execute", { rawInput: { command: ["sh", "-c", "a; b"] } }, [["shell", { command: "sh -c 'a; b'" }]]],
    ["execute", { rawInput: { command: "git", args: ["push"] } }, [["shell", { command: "git push" }]]],
    [
      "execute",
      { rawInput: { command: "git", args: "push" } },
      [["shell", { command: "git $UNREPORTED_ARGUMENTS", details: { args: "push" } }]],
    ],
    [
      "execute",
      { rawInput: { command: "ls", cmd: "rm a" } },
      [["shell", { command: unknown, details: { command: "ls", cmd: "rm a" } }]],
    ],
    ["execute", {}, [["shell", { command: unknown }]]],
    [
      "read",
      { locations: at("/p/a"), rawInput: { path: "b" } },
      [
        ["read_file", { path: "/p/a" }],
        ["read_file", { path: "b" }],
      ],
    ],
    [
      "edit",
      { content: [diff("/p/a", null, "new"), diff("/p/b", "x", "y")] },
      [
        ["write_file", { path: "/p/a", content: "new" }],
        ["edit_file", { path: "/p/b", changes: [{ old_text: "x", new_text: "y" }] }],
      ],
    ],
    [
      "edit",
      { content: [diff("/p/a", "x", "y")], rawInput: { path: "a", content: "y" } },
      [["write_file", { path: "/p/a", content: "y" }]],
    ],
    [
      "move",
      { locations: at("/p/a", "/p/b") },
      [
        ["write_file", { path: "/p/a", action: "move" }],
        ["write_file", { path: "/p/b", action: "move" }],
      ],
    ],
    ["delete", {}, [["edit_file", { path: "(not reported) Title", action: "delete" }]]],
    [
      "search",
      { rawInput: { pattern: "x" } },
      [
        ["grep", { pattern: "x" }],
        ["glob", { pattern: "x" }],
      ],
    ],
    ["search", { name: "Glob", rawInput: { pattern: "x" } }, [["glob", { pattern: "x" }]]],
    [
      "fetch",
      { rawInput: { url: "https://example.com/" } },
      [["web_fetch", { url: "https://example.com/" }]],
    ],
    [
      "other",
      { name: "docs.find", rawInput: { path: 1 } },
      [["mcp__acp__docs_find", { arguments: { path: 1 } }]],
    ],
    [
      "other",
      { content: [diff("/p/a", "", "new")] },
      [
        ["mcp__acp__Title", { title: "Title" }],
        ["write_file", { path: "/p/a", content: "new" }],
      ],
    ],
    [
      "other",
      { rawInput: { command: "make" } },
      [
        ["mcp__acp__Title", { arguments: { command: "make" } }],
        ["shell", { command: "make" }],
      ],
    ],
    ["unheard_of", {}, [["mcp__acp__Title", { title: "Title" }]]],
  ])("%s %j", (kind, fields, expected) => {
    const { calls, problem } = translateByKind({ toolCallId: "1", title: "Title", kind, ...fields });
    expect([calls.map(({ name, input }) => [name, input]), problem]).toEqual([expected, undefined]);
  });

  test("a change of mode may not run", () => {
    expect(translateByKind({ toolCallId: "1", kind: "switch_mode" }).problem).toContain(
      "mode cannot be changed",
    );
  });
});
