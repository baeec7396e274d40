import { PaddockError } from "../../base/errors.ts";
import { userPath } from "../../base/host.ts";
import type { Recorder } from "../../models/recording.ts";
import { findSession, type SessionRecord } from "../../sessions/records.ts";
import { Session } from "../../sessions/session.ts";
import { findProject, projectOfSession } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { recoverProject } from "../review/recovery.ts";
import { planJob, type RunOptions } from "./plan-run.ts";
import { type RunReport, runJob } from "./run-job.ts";

/** One turn of an agent: in a new session, or with `resume` in an earlier one. */
export async function runAgent(app: App, options: RunOptions): Promise<RunReport> {
  const record = options.resume === undefined ? undefined : await findSession(app.store, options.resume);
  if (record?.tenant) throw belongsToApi(record);
  const project = record ? projectOfSession(app.host, record) : findProject(app.host);
  await recoverProject(app, project);
  let session = record && (await Session.hold(app, record.id));
  try {
    const job = await planJob(app, project, record, options);
    const recorder = await recorderFor(app, options);
    try {
      await session?.setStatus("running");
      const title = options.opening ? `open ${job.runtime}` : options.prompt;
      session ??= await Session.create(app, { project: project.root, kind: "agent", title });
      return await runJob(app, session, job, { recorder });
    } finally {
      recorder?.close();
    }
  } finally {
    await session?.release();
  }
}

function belongsToApi({ id, tenant }: SessionRecord): PaddockError {
  return new PaddockError(
    "usage",
    `Session ${id} was made through the API or the SDK, in the project ${tenant}.`,
    "Send its next turn the same way. `paddock diff` and `apply` do work on it.",
  );
}

async function recorderFor(app: App, { record }: RunOptions): Promise<Recorder | undefined> {
  if (record === undefined) return undefined;
  const { Recorder } = await import("../../models/recording.ts");
  if (app.transcripts) return new Recorder(userPath(app.host, record), app.redactor);
  throw new PaddockError(
    "usage",
    "--record would keep conversation text, and transcripts are off.",
    "Set transcripts: true in config.yaml.",
  );
}
