import * as z from "zod";
import type { CallOutcome } from "../external/calls.ts";
import type { ReportedCall } from "../external/reported-call.ts";

// Cursor documents its read, write and `function` calls. The rest are as its users describe them.

const NAME_LENGTH_MAX = 100;

const fields = z.record(z.string(), z.unknown());
const builtIn = z.object({ args: fields.default({}), result: fields.optional() });
const other = z.object({ name: z.string(), arguments: z.unknown().optional(), result: fields.optional() });
const folder = z.string().optional();
const file = z.looseObject({ path: z.string() });

const TOOLS = new Map<string, [ReportedCall["name"], z.ZodType<object>]>([
  ["read", ["read_file", file]],
  ["write", ["write_file", file.transform(({ path, fileText }) => ({ path, content: fileText }))]],
  ["edit", ["edit_file", file]],
  ["delete", ["edit_file", file.transform(({ path }) => ({ path, delete: true }))]],
  ["ls", ["glob", z.object({ path: folder }).transform(({ path }) => ({ pattern: "*", path }))]],
  ["grep", ["grep", z.looseObject({ pattern: z.string(), path: folder })]],
  ["webFetch", ["web_fetch", z.object({ url: z.url() })]],
  [
    "glob",
    [
      "glob",
      z
        .object({ globPattern: z.string(), targetDirectory: folder })
        .transform(({ globPattern, targetDirectory }) => ({ pattern: globPattern, path: targetDirectory })),
    ],
  ],
  [
    "shell",
    [
      "shell",
      z
        .object({ command: z.string(), workingDirectory: folder })
        .transform(({ command, workingDirectory }) => ({ command, cwd: workingDirectory || undefined })),
    ],
  ],
]);

const details = z.object({
  content: z.string().optional(),
  stdout: z.string().optional(),
  stderr: z.string().optional(),
  exitCode: z.number().optional(),
});

export interface CursorCall {
  call: ReportedCall;
  /** There is none until it has completed. */
  outcome: CallOutcome | undefined;
}

/** A call has one key that names its tool, such as `readToolCall`. */
export function readCall(toolCall: Record<string, unknown>): CursorCall {
  const named = other.safeParse(toolCall.function).data;
  if (named) {
    return { call: ownCall(named.name, { arguments: named.arguments }), outcome: outcomeOf(named.result) };
  }
  const key = Object.keys(toolCall).find((each) => each.endsWith("ToolCall")) ?? "unknown";
  const name = key.replace(/ToolCall$/, "");
  const { args = {}, result } = builtIn.safeParse(toolCall[key]).data ?? {};
  const [native, schema] = TOOLS.get(name) ?? [];
  const input = schema?.safeParse(args).data;
  const call = input ? ({ name: native, input } as ReportedCall) : ownCall(name, args);
  return { call, outcome: outcomeOf(result) };
}

/** It has run, so it is recorded even though it has no native name. */
function ownCall(name: string, input: Record<string, unknown>): ReportedCall {
  const ownName: string = `cursor:${name.slice(0, NAME_LENGTH_MAX)}`;
  return { name: ownName, input } as ReportedCall;
}

/** A result has one key too: `success`, or the way in which it failed. */
function outcomeOf(result: Record<string, unknown> | undefined): CallOutcome | undefined {
  if (!result) return undefined;
  const { content, stdout, stderr, exitCode } =
    details.safeParse(result.success ?? result.failure).data ?? {};
  const text = [content, stdout, stderr].filter((part) => part !== undefined);
  const output = text.length > 0 ? text.join("") : JSON.stringify(result);
  return { ok: "success" in result && !exitCode, output, exitCode };
}
