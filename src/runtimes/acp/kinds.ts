import * as z from "zod";
import { shellWord } from "../../base/wording.ts";
import type { ReportedCall } from "../external/reported-call.ts";
import type { Translation } from "./dialect.ts";
import type { ToolCall } from "./messages.ts";
import { RawInput } from "./raw-input.ts";

const COMMAND_FIELDS = ["command", "cmd", "script"];
const PATH_FIELDS = ["path", "file_path", "filePath", "absolute_path"];
/** The rules treat this as they do any command that is named by a variable: each `shell(...)` rule may apply. */
const UNKNOWN_COMMAND = "$UNREPORTED_COMMAND";
const UNKNOWN_ARGUMENTS = "$UNREPORTED_ARGUMENTS";
const UNKNOWN_PATH = "(not reported)";
const NAME_LENGTH_MAX = 64;
const SWITCH_REFUSED = "Not run: another mode might not ask before each call, so the mode cannot be changed.";

const words = z.array(z.string());

/** A call of any agent, from what the protocol says of it. Where that is too little, the stricter reading holds. */
export function translateByKind(call: ToolCall): Translation {
  const [first = other(call), ...more] = nativeCalls(call, new RawInput(call.rawInput));
  return { calls: [first, ...more], problem: call.kind === "switch_mode" ? SWITCH_REFUSED : undefined };
}

function nativeCalls(call: ToolCall, raw: RawInput): ReportedCall[] {
  switch (call.kind) {
    case "execute":
      return [command(call, raw)];
    case "read":
      return pathsOf(call, raw).map((path) => ({ name: "read_file", input: { path, ...raw.rest() } }));
    case "edit":
      return edits(call, raw);
    case "delete":
    case "move":
      return pathsOf(call, raw).map((path) => ({
        name: call.kind === "move" ? "write_file" : "edit_file",
        input: { path, action: call.kind, ...raw.rest() },
      }));
    case "search":
      return searches(call, raw);
    case "fetch":
      return [
        { name: "web_fetch", input: { url: raw.text("url", "uri") ?? `(${call.title})`, ...raw.rest() } },
      ];
    default:
      return unclassed(call, raw);
  }
}

/** The kind is optional, so a call that has none may still show a command or a diff. */
function unclassed(call: ToolCall, raw: RawInput): ReportedCall[] {
  const commands = COMMAND_FIELDS.some((name) => raw.has(name)) ? [command(call, raw)] : [];
  return [other(call), ...commands, ...(diffsOf(call).length > 0 ? edits(call, raw) : [])];
}

function command({ title }: ToolCall, raw: RawInput): ReportedCall {
  const given = raw.take(z.union([z.string(), words]), ...COMMAND_FIELDS);
  const start = Array.isArray(given) ? given.map(shellWord).join(" ") : given;
  // A title cannot stand in for the command: it may be shortened, or written by the model.
  const parts = start ? [start, ...argumentsIn(raw)] : [UNKNOWN_COMMAND, shellWord(title ?? "")];
  const cwd = raw.text("cwd", "workdir", "directory");
  return { name: "shell", input: { command: parts.join(" "), cwd, ...raw.rest() } };
}

function argumentsIn(raw: RawInput): string[] {
  if (!raw.has("args")) return [];
  return raw.take(words, "args")?.map(shellWord) ?? [UNKNOWN_ARGUMENTS];
}

function diffsOf({ content }: ToolCall) {
  return (content ?? []).filter(({ type }) => type === "diff");
}

function pathsOf(call: ToolCall, raw: RawInput): string[] {
  const shown = [...(call.locations ?? []), ...diffsOf(call)].flatMap(({ path }) => path ?? []);
  const given = raw.takeAll(z.string(), PATH_FIELDS);
  const isShown = (path: string) => shown.some((each) => each.endsWith(`/${path}`));
  const paths = new Set([...shown, ...given.filter((path) => !isShown(path))]);
  return paths.size > 0 ? [...paths] : [`${UNKNOWN_PATH} ${call.title ?? ""}`.trim()];
}

function edits(call: ToolCall, raw: RawInput): ReportedCall[] {
  const paths = pathsOf(call, raw);
  const content = raw.text("content");
  const rest = raw.rest();
  return paths.map((path) => {
    const diffs = diffsOf(call).filter((diff) => diff.path === path);
    const created = diffs.find(({ oldText }) => !oldText);
    if (content !== undefined || created) {
      return { name: "write_file", input: { path, content: content ?? created?.newText, ...rest } };
    }
    // A diff may hold the whole file, twice. The tool's own arguments say the same in brief.
    const changes = diffs.map(({ oldText, newText }) => ({ old_text: oldText, new_text: newText }));
    return { name: "edit_file", input: { path, ...(rest.details ? rest : { changes }) } };
  });
}

/** The protocol has one kind for both, so unless the tool's name tells, a search must be allowed as both. */
function searches({ name, title }: ToolCall, raw: RawInput): ReportedCall[] {
  const input = {
    pattern: raw.text("pattern", "query") ?? title ?? "",
    path: raw.text(...PATH_FIELDS),
    ...raw.rest(),
  };
  const both = ["grep", "glob"] as const;
  const named = both.filter((tool) => name?.toLowerCase().includes(tool));
  return (named.length > 0 ? named : both).map((tool) => ({ name: tool, input }));
}

function other({ name, title, kind, rawInput }: ToolCall): ReportedCall {
  // A title often goes on to the call's arguments.
  const word = /[\w-]+/.exec(name?.replace(/[^\w-]/g, "_") ?? title ?? kind ?? "")?.[0] ?? "tool";
  return {
    name: `mcp__acp__${word.slice(0, NAME_LENGTH_MAX)}`,
    input: rawInput ? { arguments: rawInput } : { title },
  };
}
