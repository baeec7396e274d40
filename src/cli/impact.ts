import type { App } from "../app/app.ts";
import { impactOfWork } from "../app/code/change-impact.ts";
import type { StagedWork } from "../app/review/staged-work.ts";
import { reportChange } from "../code-index/report/reports.ts";
import type { Review } from "../workspace/review/review.ts";
import type { Output } from "./terminal.ts";
import { progressOn, showReport } from "./views/code.ts";

/** For `diff --impact` and the chat's `/diff impact`. Progress is drawn on `status`. */
export async function findImpact(
  { status, signal }: { status: Output; signal: AbortSignal },
  app: App,
  work: StagedWork,
  review: Review,
) {
  const watcher = { signal, onProgress: progressOn(status) };
  const answer = await impactOfWork(app, work, review, watcher).finally(() => status.clearStatus());
  const show = (out: Output) => {
    out.line();
    showReport(out, reportChange(answer));
    out.line();
  };
  return { answer, show };
}
