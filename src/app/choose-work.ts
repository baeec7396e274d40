import { printableLine } from "../base/control-characters.ts";
import { PaddockError } from "../base/errors.ts";
import { findSession, sessionLockName } from "../sessions/records.ts";
import { Session } from "../sessions/session.ts";
import { isLocked } from "../store/locks.ts";
import { findProject, type Project, projectAt } from "../workspace/project.ts";
import { Stage } from "../workspace/staging/stage.ts";
import { surveyProject } from "../workspace/survey.ts";
import type { App } from "./app.ts";
import { loadPolicy } from "./preparation.ts";
import { recoverProject } from "./recovery.ts";
import { recoverStage, StagedWork } from "./staged-work.ts";

/** With no id: the one session that has `changes`, or the session that was `applied` last. */
export type Wanted = "changes" | "applied";

/** Holds the session that the user means, and hands over its staged work. Gives nothing if there is no such session. */
export async function withStagedWork<T>(
  app: App,
  id: string | undefined,
  wanted: Wanted,
  use: (work: StagedWork) => Promise<T>,
) {
  const record = id === undefined ? undefined : await findSession(app.store, id);
  const project = record ? projectAt(app.host, record.project) : findProject(app.host);
  await recoverProject(app, project);
  const sessionId =
    record?.id ?? (wanted === "applied" ? lastApplied(project) : await onlyWithChanges(app, project));
  if (sessionId === undefined) return undefined;

  const session = await Session.hold(app, sessionId);
  try {
    const stage = await recoverStage(app, project, sessionId);
    const { policy } = await loadPolicy(app, project);
    const { scan } = await surveyProject(app.host, project, policy, []);
    return await use(new StagedWork(app, session, stage, scan.rules.with(stage.read().runRules)));
  } finally {
    await session.release();
  }
}

function lastApplied(project: Project): string | undefined {
  const applies = Stage.allOf(project).flatMap((stage) =>
    stage.read().applied.map(({ at }) => ({ at, stage })),
  );
  return applies.sort((a, b) => a.at.localeCompare(b.at)).at(-1)?.stage.sessionId;
}

async function onlyWithChanges(app: App, project: Project): Promise<string | undefined> {
  const finished: string[] = [];
  const running: string[] = [];
  for (const stage of Stage.allOf(project)) {
    const { sessionId } = stage;
    if (stage.hasOpenTurn && (await isLocked(app.store, sessionLockName(sessionId)))) {
      running.push(sessionId);
      continue;
    }
    if (stage.hasOpenTurn) await collectKilledTurn(app, project, sessionId);
    if (stage.read().changes.length > 0) finished.push(sessionId);
  }
  // A running session is chosen only to say that it is running.
  if (finished.length <= 1) return finished[0] ?? running[0];

  const records = await app.store
    .selectFrom("sessions")
    .selectAll()
    .where("id", "in", finished)
    .orderBy("updated_at", "desc")
    .execute();
  const lines = records.map(({ id, title }) => `  ${id}  ${printableLine(title.slice(0, 60))}`);
  throw new PaddockError(
    "usage",
    `Several sessions have staged changes:\n${lines.join("\n")}`,
    "Name one of them after the command.",
  );
}

async function collectKilledTurn(app: App, project: Project, sessionId: string): Promise<void> {
  const session = await Session.hold(app, sessionId);
  try {
    await recoverStage(app, project, sessionId);
  } finally {
    await session.release();
  }
}
