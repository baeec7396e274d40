import type { CommandContext } from "../context.ts";
import { repeated } from "../flag-values.ts";

export const JSON_FLAG = ["--json", "print JSON instead of text"] as const;
export const POLICY_FLAG = ["--policy <file>", "add a policy file (repeatable)", repeated] as const;
/** `main` acts on it, for whichever command declares it. */
export const TRUST_FLAG = [
  "--trust <hash>",
  "trust the project's files this once, if they have the hash that `paddock trust` printed",
] as const;
export const ACCEPT_FLAG = [
  "--accept <path>",
  "also apply this governing file (repeatable)",
  repeated,
] as const;

/** A command's body is imported only when it runs, so that each loads just what it uses. */
export type Perform = (body: (context: CommandContext) => Promise<number>) => Promise<void>;

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}
