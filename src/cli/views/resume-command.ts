import { shellWord } from "../../base/wording.ts";
import type { EventOf } from "../../events/schema.ts";

export function resumeCommand(
  sessionId: string,
  turn: Pick<EventOf<"turn_started">, "env" | "sandbox" | "trust">,
  command = "run",
): string {
  const flags = flagsToRepeat(turn.env ?? [], turn.sandbox !== "none", turn.trust);
  return [`paddock ${command} --resume`, sessionId, ...flags].join(" ");
}

/** What a resumed turn does not keep by itself. */
export function flagsToRepeat(
  env: readonly string[],
  isSandboxed: boolean,
  trust: string | undefined,
): string[] {
  return [
    ...env.map((flag) => `--env ${flag}`),
    ...(isSandboxed ? [] : ["--no-sandbox"]),
    ...(trust ? [`--trust ${trust}`] : []),
  ];
}

/** What is waiting has yet to apply its work, so the command that resumes it repeats these. */
export function applyFlags(accept: readonly string[] = []): string[] {
  return ["--apply", ...accept.map((path) => `--accept ${shellWord(path)}`)];
}
