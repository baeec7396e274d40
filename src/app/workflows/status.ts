import * as z from "zod";
import { readApproval } from "../../approvals/records.ts";
import { LIMITS } from "../../base/limits.ts";
import { sessionUsage } from "../../budget/report.ts";
import { readLast } from "../../events/read-events.ts";
import { problem } from "../../events/run-events.ts";
import { approval, status, usage } from "../../events/schema.ts";
import { currentStatus } from "../../sessions/records.ts";
import { hasEnded, type RunRecord, readBundle } from "../../workflows/embedded/records.ts";
import { readProgress } from "../../workflows/embedded/stored-progress.ts";
import { awaitedSignals } from "../../workflows/progress.ts";
import { type StepTree, stepTree, treeOf } from "../../workflows/step-tree.ts";
import { projectOfSession } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import type { App } from "../app.ts";
import { countStaged, stagedFiles } from "../review/staged-files.ts";
import { dropAnswered, openQuestions } from "./open-questions.ts";
import { addSpending, budgetLine, budgetOf, capsOfRun } from "./spending.ts";

export { stepOutput, stepOutputSchema } from "./step-output.ts";

export const runSummarySchema = z
  .object({
    id: z.string(),
    workflow: z.string(),
    status: z
      .enum(["queued", "running", "paused", "interrupted", ...status.options])
      .describe("`paused` was stopped by a person, and `interrupted` lost its process."),
    trigger: z.string().nullable().describe("What started it, if no person did."),
    created_at: z.string(),
    updated_at: z.string(),
    ended_at: z.string().nullable(),
    wake_at: z.string().nullable().describe("When a waiting run next has something to do by itself."),
    stalled: problem
      .nullable()
      .describe("Why it is not taken up just now. A server keeps trying, unless the run is paused."),
    usage,
    staged_files: stagedFiles,
  })
  .meta({ id: "RunSummary" });

export const runStatusSchema = runSummarySchema
  .extend({
    ...stepTree.shape,
    cancel_requested: z.boolean(),
    sandboxed: z.boolean().describe("False once it has run with --no-sandbox."),
    budget: z.array(budgetLine).describe("The lowest ceiling on its cost, and on its tokens."),
    approvals: z.array(approval).describe("The oldest open questions, those of its steps' sessions too."),
    open_approvals: z.int(),
    signals: z.array(z.string()).describe("Those that a step waits for."),
    outputs: z.record(z.string(), z.unknown()).nullable().describe("Null until it has ended."),
    error: problem.nullable(),
    children: z
      .array(z.object({ id: z.string(), title: z.string(), staged_files: stagedFiles }))
      .describe("Its steps' sessions that have staged changes of their own."),
  })
  .meta({ id: "RunStatus" });

export type RunSummary = z.infer<typeof runSummarySchema>;
export type RunStatus = z.infer<typeof runStatusSchema>;

export async function runSummary(app: App, run: RunRecord): Promise<RunSummary> {
  const { store } = app;
  const { id, workflow, trigger, created_at, updated_at } = run;
  const status = (await currentStatus(store, run)) as RunSummary["status"];
  const ended_at = hasEnded(run) ? updated_at : null;
  const wake_at = status === "waiting" ? run.wake_at : null;
  const usage = await sessionUsage(store, id);
  const stalled = problem.nullable().parse(JSON.parse(run.stalled ?? "null"));
  const times = { created_at, updated_at, ended_at, wake_at };
  return {
    id,
    workflow,
    status,
    stalled,
    trigger,
    ...times,
    usage,
    staged_files: await countStaged(app, run),
  };
}

export async function runStatus(app: App, run: RunRecord): Promise<RunStatus> {
  const { store } = app;
  const summary = await runSummary(app, run);
  const isOver = hasEnded(run);
  const bundle = await readBundle(store, run.id);
  const progress = await readProgress(store, run.id);
  const tree = treeOf(bundle, progress, { isHeld: summary.status === "running", isOver });
  await addSpending(store, run.id, tree);
  const result = isOver ? await readLast(store, run.id, "result") : undefined;
  return {
    ...summary,
    ...tree,
    cancel_requested: run.cancel_requested === 1,
    sandboxed: run.sandboxed === 1,
    budget: await budgetOf(store, run.id, await capsOfRun(app, run, bundle)),
    ...(await openApprovals(app, run.id, tree)),
    signals: isOver ? [] : await unsentSignals(app, run, awaitedSignals(progress)),
    outputs: result?.outputs ?? null,
    // One that completed may have an error of the command's, such as a conflict in `--apply`.
    error: (run.status !== "completed" && result?.error) || null,
    children: await stagedSteps(app, run),
  };
}

/** One that came after the run was left is as good as taken. */
async function unsentSignals({ store }: App, run: RunRecord, awaited: string[]): Promise<string[]> {
  if (awaited.length === 0 || run.status === "running") return awaited;
  const since = store
    .selectFrom("signals")
    .where("session_id", "=", run.id)
    .where("sent_at", ">", run.updated_at);
  const sent = await since.select("name").distinct().where("name", "in", awaited).execute();
  return awaited.filter((name) => !sent.some((signal) => signal.name === name));
}

/** It also drops from the tree those that have been answered. */
async function openApprovals({ store }: App, id: string, tree: StepTree) {
  const open = await openQuestions(store, id);
  dropAnswered(tree, open);
  const oldest = open.slice(0, LIMITS.pageItems).map((asked) => readApproval(store, asked));
  const approvals = (await Promise.all(oldest)).map((record) => record.approval);
  return { approvals, open_approvals: open.length };
}

async function stagedSteps(app: App, run: RunRecord) {
  const { store, host, mirror } = app;
  const project = projectOfSession(host, run);
  const staged = new Set(Stage.allOf(project).map(({ sessionId }) => sessionId));
  // With a bucket, a step's stage may be on another machine.
  if (!mirror && staged.size === 0) return [];
  const ofRun = store.selectFrom("sessions").select(["id", "title", "status"]).where("parent", "=", run.id);
  const children: RunStatus["children"] = [];
  for (const { id, title, status } of await ofRun.orderBy("created_at").execute()) {
    if (!mirror && !staged.has(id)) continue;
    const staged_files = await countStaged(app, { ...run, id, status });
    if (staged_files !== 0) children.push({ id, title, staged_files });
    if (children.length === LIMITS.pageItems) break;
  }
  return children;
}
