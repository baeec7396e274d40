import { printableLine } from "../../base/control-characters.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { clipEnd } from "../../base/wording.ts";

/** Git's own rules, and the names that it would later take for something else. */
const FAULTS: Array<[RegExp, string]> = [
  [/^$/, "it is empty"],
  [/^-/, "it starts with -"],
  [/[\p{C}\s~^:?*[\\]/u, "it has a space, a control character or one of ~ ^ : ? * [ \\"],
  [/\.\.|@\{/, "it has .. or @{"],
  [/^\/|\/\/|[/.]$/, "it has an empty part, or ends with a dot"],
  [/(^|\/)\.|\.lock(\/|$)/i, "a part starts with a dot or ends with .lock"],
  [/^(@|HEAD|[0-9a-f]{40}|[0-9a-f]{64})$|^refs\//i, "git would take it for something else"],
];

export function requireBranchName(name: string): void {
  const isLong = Buffer.byteLength(name) > LIMITS.branchNameBytes;
  const fault = isLong
    ? `it is over ${LIMITS.branchNameBytes} bytes`
    : FAULTS.find(([pattern]) => pattern.test(name))?.[1];
  if (fault === undefined) return;
  const message = `"${printableLine(clipEnd(name, 80))}" cannot be a branch's name: ${fault}.`;
  throw new Problem("invalid_request", message, "Choose one such as fix/login.", { param: "branch" });
}
