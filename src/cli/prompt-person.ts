import { frameIn } from "../approvals/frames.ts";
import { userName } from "../base/user-name.ts";
import { isOfWorkflow, sessionScopeOf } from "../display/card.ts";
import type { Answer, Approval } from "../events/schema.ts";
import { type Asker, dropTypedAhead, withQuestions } from "./ask.ts";
import { FILL_HINT, fillFrame } from "./frames/fill.ts";
import { showWrapped } from "./lines/wrap.ts";
import { type Output, styled, type Terminal } from "./terminal.ts";
import { showCard } from "./views/card.ts";

const LATER = "Ctrl-C pauses the run, and leaves the question open.";

/** Shows a card on the terminal and reads the answer. */
export async function askPerson(terminal: Terminal, approval: Approval, signal: AbortSignal) {
  const output = terminal.out.isTerminal ? terminal.out : terminal.err;
  await dropTypedAhead();
  return withQuestions(output, signal, (asker) => putCard(output, asker, approval, signal));
}

export async function putCard(
  output: Output,
  asker: Asker,
  approval: Approval,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  output.line();
  showCard(output, approval);
  const frame = frameIn(approval);
  for (const hint of hintsOf(approval)) showWrapped(output, [styled("dim", hint)]);
  const answer = await (frame
    ? fillFrame(output, asker, frame, signal)
    : readAnswer(asker, approval, signal));
  return answer && { ...answer, by: userName() };
}

function hintsOf(approval: Approval): string[] {
  if (approval.kind === "frame") return approval.drawn_by?.kind === "step" ? [FILL_HINT, LATER] : [FILL_HINT];
  return [isOfWorkflow(approval) ? LATER : `"session" allows ${sessionScopeOf(approval)} from now on.`];
}

async function readAnswer(
  asker: Asker,
  { kind }: Approval,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  // One that cannot be read must not be asked about as a call is.
  if (kind === "frame") return undefined;
  if (kind === "human") return readDecision(asker, signal);
  if (kind === "repeat") return readRepeat(asker, signal);
  const choice = await asker.choose("Allow it?", ["once", "session", "deny"], signal);
  if (choice !== "deny") return choice && { verdict: choice };
  const reason = await asker.askLine("Why not? The agent will be told (Enter to skip):", signal);
  return { verdict: "denied", reason: reason || undefined };
}

async function readDecision(asker: Asker, signal: AbortSignal): Promise<Answer | undefined> {
  const choice = await asker.choose("Approve?", ["yes", "no"], signal);
  const reason = choice && (await asker.askLine("A reason, for the workflow (Enter for none):", signal));
  if (reason === undefined) return undefined;
  return { verdict: choice === "yes" ? "once" : "denied", reason: reason || undefined };
}

async function readRepeat(asker: Asker, signal: AbortSignal): Promise<Answer | undefined> {
  const question = "Run it again, fail the run, or go on without it?";
  const choice = await asker.choose(question, ["again", "fail", "skip"], signal);
  if (choice === "skip") return { verdict: "denied", skip: true };
  return choice && { verdict: choice === "again" ? "once" : "denied" };
}
