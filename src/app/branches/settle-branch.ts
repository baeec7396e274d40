import { stateAfterLanding } from "../../workspace/apply/apply.ts";
import { planTransition } from "../../workspace/apply/plan.ts";
import type { App } from "../app.ts";
import { writingProject } from "../review/recovery.ts";
import type { StagedWork } from "../review/staged-work.ts";
import { isSettled, madeAt } from "./made-branches.ts";

/**
 * Takes what a branch has out of the stage. `undo` stages it again. Call it after `makeBranch`, without letting the
 * session go between them. A second call does nothing.
 */
export async function settleBranch(app: App, { stage, session }: StagedWork, { commit }: { commit: string }) {
  const state = stage.read();
  const made = madeAt(state, commit);
  if (!made || isSettled(state, commit)) return;
  const { branch, applied: paths, hunks_left } = made.report;
  const taken = new Set(made.taken);
  const record = {
    transition: planTransition(stage.project.root, []),
    changes: state.changes.filter(({ path }) => taken.has(path)),
    branch: { name: branch, commit },
  };
  const remaining = state.changes.filter(({ path }) => !taken.has(path));
  const write = () => {
    stage.write({ ...stateAfterLanding(state, remaining, record), passedOver: made.passedOver });
    stage.prune();
  };
  const log = () => void session.log.append({ type: "branched", branch, commit, paths, hunks_left });
  await writingProject(app, stage.project, write, { sessionId: session.id, log });
  await session.audit.flush();
}
