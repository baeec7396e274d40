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
  output.line(styled("dim", `"session" allows ${sessionScopeOf(approval)} from now on.`));
  const choice = await questions.choose("Allow it?", ["once", "session", "deny"]);
  if (choice !== "deny") return choice && { verdict: choice };
  const reason = await questions.line("Why not? The agent will be told (Enter to skip):");
  return { verdict: "denied", reason: reason || undefined };
}
