import { explain, PaddockError } from "../../base/errors.ts";
import { readLast } from "../../events/read-events.ts";
import type { TurnEnd } from "../../sessions/turn.ts";
import { workflowsOf } from "../../workflows/definition/types.ts";
import { bodiesOf } from "../../workflows/definition/walk.ts";
import type { RunContext } from "./context.ts";
import { resultOf, storeEnding, withdrawQuestions } from "./ending.ts";

/** A cautious guess: only a replay could say whether a step that has a `compensate` is among the finished. */
export async function mayOweCompensation({ bundle, session }: RunContext): Promise<boolean> {
  const bodies = workflowsOf(bundle).flatMap(bodiesOf);
  if (!bodies.some(({ body }) => body.compensate)) return false;
  return (await readLast(session.store, session.id, "step_finished")) !== undefined;
}

export function cannotCompensate(id: string, cause: unknown): PaddockError {
  const { kind, message } = explain(cause);
  return new PaddockError(
    kind,
    `The run is to be cancelled, and cannot be resumed to compensate its steps: ${message}`,
    `Put that right, or undo nothing: \`paddock workflow cancel ${id} --no-compensate\`, or compensate: false in the API.`,
  );
}

/** Ends a cancelled run that cannot be worked on. Nothing runs, so nothing is compensated. */
export async function abandonRun(context: RunContext, cause: unknown): Promise<TurnEnd> {
  const { id, log } = context.session;
  const error = new PaddockError(
    "cancelled",
    `The run was cancelled without compensating any step, since it could not be resumed: ${explain(cause).message}`,
    "Its finished steps and staged work are kept.",
  );
  const ending = { status: "cancelled", error };
  const result = await resultOf(context, ending);
  await log.batch.commit(async (transaction) => {
    log.appendIn(transaction, { type: "run_cancelled", compensate: false });
    await withdrawQuestions(transaction, context.session);
    log.appendIn(transaction, result);
    await storeEnding(transaction, id, ending);
  });
  return { result, error };
}
