import { expect, test } from "vitest";
import { translate } from "../../src/runtimes/qwen-code/tools.ts";
import { subject } from "../agents/subjects/qwen-code.ts";
import { callsOf, expectCompleted } from "../agents/support/conformance.ts";
import { WORK_CALLS, workScene } from "./acp-scenes.ts";
import { replay } from "./support/recordings.ts";

test("a recorded turn gives the native events", async () => {
  const run = await replay(workScene("qwen-code-work", subject));
  expectCompleted(run);
  expect([run.result.text, callsOf(run, { reads: true })]).toEqual(["The sum is fixed.", WORK_CALLS]);
  expect(
    run
      .ofType("tool_call")
      .map(({ input }) => input)
      .slice(0, 4),
  ).toEqual([
    { path: "sum.js" },
    { path: "sum.js", old_text: "a - b", new_text: "a + b" },
    { command: "touch denied.txt" },
    { command: "echo ran" },
  ]);
});

test("a call's input holds all that decides what it does, and a tool that is not known may not run", () => {
  const call = (toolName, rawInput, more = {}) =>
    translate({ toolCallId: "1", _meta: { toolName }, rawInput, ...more });
  const shell = {
    command: "make",
    directory: "/p/app",
    is_background: true,
    timeout: 5,
    description: "Builds",
  };
  expect(call("run_shell_command", shell).calls).toEqual([
    { name: "shell", input: { command: "make", cwd: "/p/app", background: true, details: { timeout: 5 } } },
  ]);
  expect(call("read_file", { file_path: "/p/a\\ b" }, { locations: [{ path: "/p/a b" }] }).calls).toEqual([
    { name: "read_file", input: { path: "/p/a b" } },
  ]);
  expect(call("mcp__docs__find", { q: 1 })).toEqual({
    calls: [{ name: "mcp__docs__find", input: { arguments: { q: 1 } } }],
  });
  expect(call("monitor", { command: "make" }).problem).toBe("Not run: monitor is not available here.");
});
