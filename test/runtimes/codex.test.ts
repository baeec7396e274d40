import { expect, test } from "vitest";
import { scriptOf } from "../../src/runtimes/codex/native-calls.ts";
import { adding, subject } from "../agents/subjects/codex.ts";
import { says } from "../agents/support/agent-world.ts";
import { callsOf } from "../agents/support/conformance.ts";
import { refusal } from "../support/wire/common.ts";
import { replay } from "./support/recordings.ts";

const NOISE = /^(account|remoteControl|serverRequest|thread\/(started|status|tokenUsage|readState))/;
const trim = (message) => (NOISE.test(message.method) ? undefined : message);

const WORK = {
  name: "codex-work",
  subject,
  files: { "a.txt": "old\n" },
  policy: { tools: { deny: ["shell(touch*)"] } },
  script: () => [
    { ...subject.shell(`echo "it's" here; exit 3`)[0], reasoning: "Look first.", text: "Looking." },
    subject.shell("touch no"),
    subject.patch("*** Update File: a.txt", "@@", "-old", "+new", ...adding("b.txt", "b")),
    says("All is done."),
  ],
  trim,
};

const FAILURE = {
  name: "codex-failure",
  subject,
  script: () => [refusal(409, { error: { message: "Wait." } }), refusal(422, { error: { message: "Odd." } })],
  trim,
};

const indexOf = (lines, method, type = undefined) =>
  lines.findIndex(({ agent }) => agent?.method === method && agent.params.item?.type === type);
const answersIn = ({ heard }) => heard.filter(({ method }) => method === undefined);

test("a recorded turn gives the native events, whatever unknown things come between", async () => {
  const run = await replay(WORK, (lines) => {
    const at = indexOf(lines, "item/started", "commandExecution");
    const { threadId } = lines[at].agent.params;
    const unknown = [
      { agent: { method: "weather/changed", params: null } },
      { agent: { method: "item/completed", params: { threadId, item: { type: "poem" } } } },
      { agent: { method: "turn/completed", params: { threadId: "other", turn: { status: "failed" } } } },
      { agent: { id: "x", method: "item/tool/requestUserInput", params: {} } },
      { paddock: {} },
    ];
    return lines.toSpliced(at, 0, ...unknown);
  });
  expect(run.result).toMatchObject({ status: "completed", text: "All is done." });
  const joined = (type) => run.ofType(type).reduce((all, { text }) => all + text, "");
  expect([joined("reasoning_delta"), joined("text_delta")]).toEqual(["Look first.", "Looking.All is done."]);
  expect(callsOf(run)).toEqual([
    "shell allow failed",
    "shell deny denied",
    "edit_file allow done",
    "write_file allow done",
  ]);
  expect(run.ofType("tool_call")[0].input).toEqual({ command: `echo "it's" here; exit 3` });
  expect(run.ofType("tool_result")[0]).toMatchObject({ output: "it's here\n", summary: "exit code 3" });
  const answers = answersIn(run).map(({ result, error }) => result?.decision ?? error.code);
  expect(answers).toEqual([-32601, "accept", "decline", "accept"]);
  expect(JSON.stringify(run.heard)).toMatch(/inject_items.*touch no.*Denied by policy.*"decline"/);
});

test("a malformed question ends the turn, and is never accepted", async () => {
  const run = await replay(WORK, (lines) => {
    lines[indexOf(lines, "item/commandExecution/requestApproval")].agent.params.command = ["ls"];
    return lines;
  });
  expect(run.result.error.message).toMatch(/^Codex sent a malformed question about a command: command is/);
  expect([run.code, answersIn(run)]).toEqual([1, []]);
});

test("a thread that would not ask is given no prompt", async () => {
  const run = await replay(WORK, (lines) => {
    lines.find(({ agent }) => agent?.result?.thread).agent.result.approvalPolicy = "never";
    return lines;
  });
  expect(run.result.error.message).toMatch("would not ask before its calls");
  expect(run.heard.map(({ method }) => method)).not.toContain("turn/start");
});

test("a forbidden command that starts unasked ends the turn", async () => {
  const run = await replay(WORK, (lines) => {
    const { item } = lines[indexOf(lines, "item/started", "commandExecution")].agent.params;
    Object.assign(item, { id: "unasked", command: "/bin/bash -c 'touch no'", processId: "1" });
    return lines;
  });
  expect([run.code, run.result.error.message]).toEqual([3, expect.stringContaining("ran it unasked")]);
});

test("a Codex that goes in the middle of a turn is reported", async () => {
  const run = await replay(WORK, (lines) => lines.slice(0, indexOf(lines, "item/started", "fileChange")));
  expect(run.result.error.message).toBe("Codex ended with exit code 0 before it had finished.");
});

test("a refusal that Codex would retry is cut short, and reported in its words", async () => {
  const run = await replay(FAILURE);
  expect(run.heard.filter(({ method }) => method === "turn/interrupt")).toHaveLength(1);
  expect(run.result.error.message).toMatch(/^Codex reported an error: unexpected status 422.*Odd/);
});

test("only a plain call of the system's bash is unwrapped", () => {
  expect(scriptOf("/bin/bash -c ls")).toBe("ls");
  expect(scriptOf(`/usr/bin/bash -lc 'echo "$A" '"'b'"`)).toBe(`echo "$A" 'b'`);
  const others = [
    "./bash -c ls",
    "/tmp/bin/bash -c ls",
    "/bin/sh -c ls",
    "/bin/bash -c ls more",
    "/bin/bash -x ls",
    "/bin/bash -c ls; rm a",
    "/bin/bash -c ls > a",
    '/bin/bash -c "$A"',
    "BASH_ENV=a /bin/bash -c ls",
  ];
  expect(others.map(scriptOf)).toEqual(others);
});
