// What a model is told of things that happened between its replies. Each is a sentence with no capital or full stop.
import { listSome } from "../base/wording.ts";
import type { Answer, EventOf } from "../events/schema.ts";
import { replyText } from "../frames/reply.ts";

export const INTERACTIVE_NOTE =
  "the user has worked in an agent's terminal interface, so files may have changed";

export function connectionNote(destination: string, answer: Answer): string {
  return answerNote(`the connection to ${destination}`, answer, "Retry the call that it was denied in");
}

export function callNote(call: string, answer: Answer): string {
  return answerNote(
    `the call "${call}"`,
    answer,
    "Make it again, exactly as it was, after any read that it needs",
  );
}

export function frameNote(call: string, answer: Answer): string {
  return `your frame has been shown, so do not make the call "${call}" again. Its result: ${replyText(answer)}`;
}

export function childNote(input: unknown): string {
  return `a child agent stopped to wait for the user. To let it go on from there, call delegate again with exactly ${JSON.stringify(input)}`;
}

function answerNote(subject: string, { verdict, reason }: Answer, retry: string): string {
  if (verdict === "expired") return `nobody approved ${subject} in time. Carry on without it`;
  if (verdict === "denied")
    return `the user denied ${subject}${reason ? ` (${reason})` : ""}. Carry on without it`;
  return `the user approved ${subject} ${verdict === "once" ? "for one call" : "for this session"}. ${retry}`;
}

/** This one goes on from "the user". */
export function reviewNote(
  event: EventOf<"applied" | "branched" | "undone" | "discarded" | "reverted">,
): string {
  const paths = listSome(event.paths, 20) || "the project";
  if (event.type === "reverted")
    return `took back your latest turn of changes to ${paths}. Those files are as they were before that turn`;
  if (event.type === "discarded") return `discarded your staged changes to ${paths}`;
  if (event.type === "branched") {
    return `put your changes to ${paths} on the git branch ${event.branch}. What is no longer staged is not in your files, unless that branch is checked out`;
  }
  if (event.type === "undone") {
    return `took your changes to ${paths} back out of the project, so they are staged again`;
  }
  if (event.hunks_left === 0) return `applied your changes to ${paths}`;
  return `applied changes to ${paths}, but not all that you made. The rest is still staged, and you still see it`;
}
