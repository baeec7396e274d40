import { existsSync } from "node:fs";
import { PaddockError } from "../../base/errors.ts";
import { AgentRecords } from "../../runtimes/external/records.ts";
import { quarantineNotice } from "../../sessions/in-place-placement.ts";
import { Session } from "../../sessions/session.ts";
import { withLock } from "../../store/locks.ts";
import { journalFile } from "../../workspace/apply/journal-file.ts";
import { unmarkMasked } from "../../workspace/git/skipped.ts";
import { type Project, requirePresent } from "../../workspace/project.ts";
import { sweepAbandoned } from "../../workspace/quarantine.ts";
import type { App } from "../app.ts";
import { requireBucket } from "../bucket/require-bucket.ts";

/** Clears up after killed processes. It comes before anything in the project is read, its policy included. */
export async function recoverProject(app: App, project: Project): Promise<void> {
  await requireBucket(app);
  await app.mirror?.workspaces.fetch(project);
  requirePresent(project);
  for (const quarantined of sweepAbandoned(project)) await tell(app, project, quarantineNotice(quarantined));
  await unmarkMasked(app.host, project, "abandoned");
  await rollBackApply(app, project);
  for (const records of AgentRecords.unredacted(project.stateFolder)) {
    // A session that cannot be held is running, and will redact its own.
    const session = await Session.hold(app, records.sessionId).catch(() => undefined);
    if (!session) continue;
    records.redact(app.redactor);
    await session.release();
  }
}

export async function rollBackApply(app: App, project: Project): Promise<void> {
  await requireBucket(app);
  if (existsSync(journalFile(project))) await writingProject(app, project, () => {});
}

/** The held session whose apply or undo a write is, and how to log its outcome. */
export interface Acknowledgement<T> {
  sessionId: string;
  log(outcome: T): void;
}

/** Runs `write` as the project's only writer, once any interrupted apply has been rolled back. */
export async function writingProject<T>(
  app: App,
  project: Project,
  write: () => T | Promise<T>,
  by?: Acknowledgement<T>,
): Promise<T> {
  const { rollBackInterrupted } = await import("../../workspace/apply/journal.ts");
  const message = `Another apply is writing to ${project.name}.`;
  const ifStuck = new PaddockError("failed", message, "Try again when it has finished.");
  const writeAfresh = async () => {
    const sessionId = rollBackInterrupted(project);
    if (sessionId)
      await tell(app, project, `An interrupted apply or undo of session ${sessionId} was rolled back.`);
    return write();
  };
  return withLock(app.store, `project ${project.name}`, ifStuck, async () => {
    if (app.mirror) return app.mirror.writing(project, writeAfresh, by);
    const outcome = await writeAfresh();
    by?.log(outcome);
    return outcome;
  });
}

async function tell(app: App, project: Project, message: string): Promise<void> {
  app.warn(message);
  const { recordAlone } = await import("../audit/record.ts");
  await recordAlone(app, { kind: "notice", project: project.root, reason: message });
}
