import type { EventOf } from "../../events/schema.ts";

/** The command repeats what a resumed turn does not keep by itself. */
export function resumeCommand(
  sessionId: string,
  turn: Pick<EventOf<"turn_started">, "env" | "sandbox">,
  command = "run",
): string {
  const flags = [
    ...(turn.env ?? []).map((flag) => `--env ${flag}`),
    ...(turn.sandbox === "none" ? ["--no-sandbox"] : []),
  ];
  return [`paddock ${command} --resume`, sessionId, ...flags].join(" ");
}
