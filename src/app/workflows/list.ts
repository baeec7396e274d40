import { PaddockError } from "../../base/errors.ts";
import { type RunRecord, selectRuns, toRun } from "../../workflows/embedded/records.ts";
import { findProject } from "../../workspace/project.ts";
import type { App } from "../app.ts";

/** The latest runs, newest first: this project's, or with `all` every project's. */
export async function latestRuns(
  app: App,
  { all, limit }: { all: boolean; limit: number },
): Promise<RunRecord[]> {
  const latest = selectRuns(app.store).orderBy("created_at", "desc").limit(limit);
  const rows = await (all ? latest : latest.where("project", "=", findProject(app.host).root)).execute();
  return rows.map(toRun);
}

export async function latestRun(app: App): Promise<RunRecord> {
  const [run] = await latestRuns(app, { all: false, limit: 1 });
  if (run) return run;
  const remedy = "Start one with `paddock workflow run FILE`, or name one of `paddock workflow list --all`.";
  throw new PaddockError("usage", "This project has no runs.", remedy);
}
