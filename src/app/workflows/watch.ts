import { sessionUsage } from "../../budget/report.ts";
import type { SessionEvent } from "../../events/schema.ts";
import { readProgress } from "../../workflows/embedded/stored-progress.ts";
import { advance, type Trace, traceAt } from "../../workflows/progress.ts";
import { type StepTree, treeOf } from "../../workflows/step-tree.ts";
import type { RunContext } from "./context.ts";
import { dropAnswered, openQuestions } from "./open-questions.ts";
import { findRun } from "./runs.ts";
import { addSpending, budgetOf, capsOfRun } from "./spending.ts";
import type { RunStatus } from "./status.ts";

export type Glance = Pick<RunStatus, "steps" | "compensations" | "usage" | "budget">;

/** Follows a run that this process holds, from its stored progress on. */
export interface RunWatch {
  id: string;
  workflow: string;
  see(event: SessionEvent): void;
  traceAt(path: string): Trace | undefined;
  /** As the run was taken up. */
  firstTree: StepTree;
  glance(): Promise<Glance>;
}

export async function watchRun({ app, session, bundle, terms }: RunContext): Promise<RunWatch> {
  const { id, store } = session;
  const progress = await readProgress(store, id);
  const caps = await capsOfRun(app, { ...(await findRun(app, id)), terms }, bundle);
  const treeNow = () => treeOf(bundle, progress, { isHeld: true, isOver: false });
  return {
    id,
    workflow: bundle.root.name,
    see(event) {
      if (event.session_id === id) advance(progress, event);
    },
    traceAt: (path) => traceAt(progress, path),
    firstTree: dropAnswered(treeNow(), await openQuestions(store, id)),
    async glance() {
      const tree = treeNow();
      await addSpending(store, id, tree);
      return { ...tree, usage: await sessionUsage(store, id), budget: await budgetOf(store, id, caps) };
    },
  };
}
