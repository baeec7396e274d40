import { PaddockError } from "../../base/errors.ts";
import { readLast } from "../../events/read-events.ts";
import type { TurnEnd } from "../../sessions/turn.ts";
import { hasEnded, type RunRecord, type RunTerms, readBundle } from "../../workflows/embedded/records.ts";
import { projectOfSession } from "../../workspace/project.ts";
import { holding } from "../choose-work.ts";
import { recoverProject } from "../recovery.ts";
import { recordingRefusal } from "../refusals.ts";
import { checkRun } from "./check.ts";
import type { RunContext } from "./context.ts";
import { type DriveOptions, driveRun } from "./drive.ts";
import { findRun } from "./runs.ts";

export interface ResumeOptions
  extends Omit<DriveOptions, "conclude">,
    Pick<RunContext, "sandbox" | "onEvent"> {
  findAgent(name: string, run: RunRecord): ReturnType<RunContext["findAgent"]>;
  /** Given the run's own, which it may only tighten. */
  tighten?(terms: RunTerms, run: RunRecord): Promise<RunTerms>;
  conclude?(context: RunContext): Promise<void>;
}

/** Takes a run up, by its whole id. One that has ended gives its result again, unless it is to be retried. */
export function resumeRun(app: RunContext["app"], id: string, options: ResumeOptions): Promise<TurnEnd> {
  return holding(app, id, async (session) => {
    const run = await findRun(app, id);
    const { sandbox, onEvent, conclude } = options;
    const retry = options.retry && hasEnded(run) && run.status !== "completed";
    const project = projectOfSession(app.host, run);
    const context: RunContext = {
      app,
      project,
      session,
      sandbox,
      onEvent,
      bundle: await readBundle(app.store, id),
      terms: (await options.tighten?.(run.terms, run)) ?? run.terms,
      findAgent: (name) => options.findAgent(name, run),
    };
    if (hasEnded(run) && !retry) return lastResult(context);
    // A run that can no longer start must still be able to end. The gate judges each compensation.
    if (!run.cancel_requested) {
      await recordingRefusal(app, { project: project.root, session: id }, async () => {
        if (sandbox && !run.sandboxed) throw needsFlag(id);
        await recoverProject(app, project);
        await checkRun(context);
      });
    }
    return driveRun(context, run, { ...options, retry, conclude: conclude && (() => conclude(context)) });
  });
}

async function lastResult({ session, onEvent }: RunContext): Promise<TurnEnd> {
  const result = await readLast(session.store, session.id, "result");
  if (!result) throw new Error("A run has ended with no result.");
  onEvent(result);
  const { status, error } = result;
  return {
    result,
    error:
      error && status !== "completed" ? new PaddockError(status, error.message, error.remedy) : undefined,
  };
}

function needsFlag(id: string): PaddockError {
  return new PaddockError(
    "refused",
    `Run ${id} has run with --no-sandbox, and each resume needs that flag again.`,
    `Run \`paddock workflow resume ${id} --no-sandbox\` on the host, or cancel the run.`,
  );
}
