import { userName } from "../base/user-name.ts";
import type { Answer, Approval } from "../events/schema.ts";
import { dropTypedAhead, Questions } from "./ask.ts";
import { type Output, styled, type Terminal } from "./terminal.ts";
import { sessionScopeOf, showCard } from "./views/card.ts";

/** Shows a card on the terminal and reads the answer. */
export async function askPerson(terminal: Terminal, approval: Approval, signal: AbortSignal) {
  const output = terminal.out.isTerminal ? terminal.out : terminal.err;
  await dropTypedAhead();
  const questions = new Questions(output, signal);
  try {
    output.line();
    showCard(output, approval);
    const answer = await readAnswer(output, questions, approval);
    return answer && { ...answer, by: userName() };
  } finally {
    questions.close();
  }
}

async function readAnswer(
  output: Output,
  questions: Questions,
  approval: Approval,
): Promise<Answer | undefined> {
  if (approval.kind === "human") return readDecision(output, questions);
  if (approval.kind === "repeat") return readRepeat(output, questions);
  output.line(styled("dim", `"session" allows ${sessionScopeOf(approval)} from now on.`));
  const choice = await questions.choose("Allow it?", ["once", "session", "deny"]);
  if (choice !== "deny") return choice && { verdict: choice };
  const reason = await questions.line("Why not? The agent will be told (Enter to skip):");
  return { verdict: "denied", reason: reason || undefined };
}

const LATER = "Ctrl-C pauses the run, and leaves the question open.";

async function readDecision(output: Output, questions: Questions): Promise<Answer | undefined> {
  output.line(styled("dim", LATER));
  const choice = await questions.choose("Approve?", ["yes", "no"]);
  const reason = choice && (await questions.line("A reason, for the workflow (Enter for none):"));
  if (reason === undefined) return undefined;
  return { verdict: choice === "yes" ? "once" : "denied", reason: reason || undefined };
}

async function readRepeat(output: Output, questions: Questions): Promise<Answer | undefined> {
  output.line(styled("dim", LATER));
  const choice = await questions.choose("Run it again, fail the run, or go on without it?", [
    "again",
    "fail",
    "skip",
  ]);
  if (choice === "skip") return { verdict: "denied", skip: true };
  return choice && { verdict: choice === "again" ? "once" : "denied" };
}
