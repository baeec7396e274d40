import { PaddockError } from "../../base/errors.ts";
import { shellWord, suggest } from "../../base/wording.ts";
import type { JudgedCall } from "../../gate/decide.ts";
import { RUNTIME_NAMES, type RuntimeName } from "../../policy/model-rules.ts";
import { type Destination, destinationOf } from "../../policy/network/rules.ts";
import { isToolPattern, TOOL_NAMES } from "../../policy/tool-rules.ts";
import { callOf } from "./situation.ts";

/** An action that a person asks about. `text` is its one spelling. */
export type Question = { text: string } & (
  | { kind: "tool"; call: JudgedCall }
  | { kind: "network"; destination: Destination; request?: { method: string; path: string } }
  | { kind: "model"; name: string }
  | { kind: "runtime"; name: RuntimeName }
);

const NEEDS_A_TARGET = [
  "shell",
  "read_file",
  "write_file",
  "edit_file",
  "web_fetch",
  "network",
  "model",
  "runtime",
];
const EXAMPLES =
  "Write, for example, 'shell(git push)', read_file .env, example.com:443 or model PROVIDER/MODEL.";
const ADDRESS = /^(?:[a-z][a-z\d+.-]*:\/\/\S+|(?:[\w.-]+|\[[\da-f:.]+\]):\d+)$/i;
const REQUEST = /^(?:([A-Z]+) +)?(https:\/\/[^\s/?#]+)([/?]\S*)?$/;

/** Takes `KIND(TARGET)`, `KIND TARGET`, `KIND:TARGET`, `[METHOD] URL` or `HOST:PORT`, as one word or as several. */
export function questionOf(words: readonly string[]): Question {
  const typed = words.join(" ").trim();
  const [, method, origin, path] = REQUEST.exec(typed) ?? [];
  if (origin && (method || path)) {
    const request = { method: method ?? "GET", path: path ?? "/" };
    return { text: `network(${typed})`, kind: "network", destination: requireDestination(origin), request };
  }
  if (ADDRESS.test(typed)) return about("network", typed);
  // Several words after `shell` have already been split by the user's own shell.
  if (words[0] === "shell" && words.length > 2)
    return about("shell", words.slice(1).map(shellWord).join(" "));
  const [, kind, inParentheses, after] = /^([\w-]+)(?:\((.*)\)|[\s:](.*))?$/s.exec(typed) ?? [];
  if (kind === undefined) throw new PaddockError("usage", `"${typed}" is not an action.`, EXAMPLES);
  return about(kind, (inParentheses ?? after ?? "").trim());
}

function about(kind: string, target: string): Question {
  const text = target === "" ? kind : `${kind}(${target})`;
  if (target === "" && NEEDS_A_TARGET.includes(kind)) {
    throw new PaddockError("usage", `${kind} needs something to act on.`, EXAMPLES);
  }
  if (kind === "model") return { text, kind, name: target };
  if (kind === "network") return { text, kind, destination: requireDestination(target) };
  if (kind === "runtime") {
    const name = RUNTIME_NAMES.find((each) => each === target);
    if (name) return { text, kind, name };
    throw new PaddockError("usage", `There is no runtime named "${target}".`, suggest(target, RUNTIME_NAMES));
  }
  if (!isToolPattern(kind)) {
    const nearest = suggest(kind, [...new Set([...NEEDS_A_TARGET, ...TOOL_NAMES])]);
    throw new PaddockError("usage", `"${kind}" is no tool or kind of action.`, `${nearest} ${EXAMPLES}`);
  }
  if (kind === "web_fetch") requireDestination(target);
  const field = { shell: "command", web_fetch: "url" }[kind] ?? "path";
  const takesTarget = target !== "" && (NEEDS_A_TARGET.includes(kind) || kind === "grep" || kind === "glob");
  return { text, kind: "tool", call: callOf(kind, takesTarget ? { [field]: target } : {}) };
}

function requireDestination(text: string): Destination {
  const destination = destinationOf(text);
  if (destination) return destination;
  throw new PaddockError(
    "usage",
    `"${text}" is neither a URL nor a host.`,
    "Write a URL, HOST or HOST:PORT.",
  );
}
