import { explain, PaddockError } from "../../base/errors.ts";
import type { TurnEnd } from "../../sessions/turn.ts";
import type { RunContext } from "./context.ts";
import { resultOf, storeEnding, withdrawQuestions } from "./drive.ts";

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
    log.append({ type: "run_cancelled", compensate: false });
    await withdrawQuestions(transaction, context.session);
    log.append(result);
    await storeEnding(transaction, id, ending);
  });
  return { result, error };
}
