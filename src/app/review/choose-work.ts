import { setTimeout as sleep } from "node:timers/promises";
import { LOCAL_TENANT } from "../../access/tenants.ts";
import { printableLine } from "../../base/control-characters.ts";
import { spendReserveIfFull } from "../../base/disk-reserve.ts";
import { PaddockError } from "../../base/errors.ts";
import { currentStatus, findSession, principalOf, sessionLockName } from "../../sessions/records.ts";
import { Session } from "../../sessions/session.ts";
import { isLocked } from "../../store/locks.ts";
import { hasEnded, readRun } from "../../workflows/embedded/records.ts";
import { findProject, type Project, projectOfSession } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import { surveyProject } from "../../workspace/survey.ts";
import type { App } from "../app.ts";
import { governReview } from "../audit/record.ts";
import { loadPolicy } from "../policy/load.ts";
import { recoverProject, rollBackApply } from "./recovery.ts";
import { logReview, recoverStage, StagedWork } from "./staged-work.ts";

/** With no id: the one session that has `changes`, or the session that was `applied` last. */
export type Wanted = "changes" | "applied";

/** Another `diff` or `apply` holds a session only briefly, so it is worth waiting for. */
const BRIEF_HOLD_MS = 3000;

/** Holds the session that the user means, and hands over its staged work. Gives nothing if there is no such session. */
export async function withStagedWork<T>(
  app: App,
  id: string | undefined,
  wanted: Wanted,
  use: (work: StagedWork) => Promise<T>,
) {
  const { project, named } = await locate(app, id);
  await recoverProject(app, project);
  if (!named && wanted === "changes") await collectKilledTurns(app, project);
  const sessionId =
    named ?? (wanted === "applied" ? await lastApplied(app, project) : await onlyWithWork(app, project));
  if (sessionId === undefined) return undefined;

  return holding(app, sessionId, async (session) => use(await stagedWorkOf(app, project, session)));
}

/** Under today's file rules, and those that its turns ran with. */
export async function stagedWorkOf(app: App, project: Project, session: Session): Promise<StagedWork> {
  const stage = await recoverStage(app, project, session.id);
  const { policy } = await loadPolicy(app, project);
  const { scan } = await surveyProject(app.host, project, policy, []);
  const govern = () => governReview(app, session);
  return new StagedWork(app, session, stage, scan.rules.with(stage.read().runRules), govern);
}

export interface Discarded {
  id: string;
  discarded: string[];
  /** There was also a turn whose work had not been collected, so its files are not listed. */
  interrupted: boolean;
}

/** It must work when little else does, so it collects nothing, and no policy or full disk can refuse it. */
export async function discardWork(app: App, id: string | undefined): Promise<Discarded | undefined> {
  spendReserveIfFull(app.host.home);
  const { project, named } = await locate(app, id);
  await rollBackApply(app, project);
  const withKept = async () =>
    (await stagesOf(app, project)).own.find((stage) => stage.read().kept.length > 0)?.sessionId;
  const sessionId = named ?? (await onlyWithWork(app, project)) ?? (await withKept());
  if (sessionId === undefined) return undefined;

  return holding(app, sessionId, async (session) => {
    await session.files?.take();
    const stage = new Stage(project, sessionId);
    const outcome = {
      id: sessionId,
      discarded: stage.read().changes.map(({ path }) => path),
      interrupted: stage.hasOpenTurn,
    };
    stage.discard();
    await session.files?.store();
    if (outcome.discarded.length > 0 || outcome.interrupted) {
      await governReview(app, session, { mayRefuse: false });
      await logReview(session, { type: "discarded", paths: outcome.discarded });
      await warnIfOpenRun(app, sessionId);
    }
    return outcome;
  });
}

async function warnIfOpenRun({ store, warn }: App, id: string): Promise<void> {
  const run = await readRun(store, id);
  if (!run || hasEnded(run)) return;
  warn(
    `Run ${id} has not ended. Its finished steps do not run again, so it would go on without their changes. \`paddock workflow cancel ${id}\` ends it.`,
  );
}

async function locate(app: App, id: string | undefined): Promise<{ project: Project; named?: string }> {
  if (id === undefined) return { project: findProject(app.host) };
  const record = await findSession(app.store, id);
  if (record.kind === "child") {
    const message = `Session ${record.id} is a child agent's, so its changes are staged with its parent's.`;
    throw new PaddockError("usage", message, `Name ${(await principalOf(app.store, record)).id} instead.`);
  }
  return { project: projectOfSession(app.host, record), named: record.id };
}

/** Holds a session, after waiting a little for a holder that runs no turn. */
export async function holdSoon(app: App, sessionId: string): Promise<Session> {
  const deadline = Date.now() + BRIEF_HOLD_MS;
  for (;;) {
    try {
      return await Session.hold(app, sessionId);
    } catch (error) {
      if (Date.now() > deadline || (await isRunning(app, sessionId))) throw error;
      await sleep(25);
    }
  }
}

export async function holding<T>(
  app: App,
  sessionId: string,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  const session = await holdSoon(app, sessionId);
  try {
    return await use(session);
  } finally {
    await session.release();
  }
}

async function isRunning(app: App, sessionId: string): Promise<boolean> {
  return (await currentStatus(app.store, await findSession(app.store, sessionId))) === "running";
}

/** The work that came through a server's key is someone else's, and is touched only when it is named. */
async function stagesOf({ store }: App, project: Project): Promise<{ own: Stage[]; served: Stage[] }> {
  const here = store.selectFrom("sessions").select("id").where("project", "in", [project.root, project.name]);
  const ids = new Set((await here.where("tenant", "!=", LOCAL_TENANT).execute()).map(({ id }) => id));
  const all = Stage.allOf(project);
  const isServed = ({ sessionId }: Stage) => ids.has(sessionId);
  return { own: all.filter((stage) => !isServed(stage)), served: all.filter(isServed) };
}

async function lastApplied(app: App, project: Project): Promise<string | undefined> {
  const applies = (await stagesOf(app, project)).own.flatMap((stage) =>
    stage.read().applied.map(({ at }) => ({ at, stage })),
  );
  return applies.sort((a, b) => a.at.localeCompare(b.at)).at(-1)?.stage.sessionId;
}

/** One that cannot be collected stays a candidate, and says why when it is chosen. */
export async function collectKilledTurns(app: App, project: Project): Promise<void> {
  for (const { sessionId, hasOpenTurn } of Stage.allOf(project)) {
    if (!hasOpenTurn || (await isLocked(app.store, sessionLockName(sessionId)))) continue;
    await holding(app, sessionId, () => recoverStage(app, project, sessionId)).catch(() => {});
  }
}

/** A session that is running counts too: guessing between it and another could discard the wrong work. */
async function onlyWithWork(app: App, project: Project): Promise<string | undefined> {
  const hasWork = (stage: Stage) => stage.hasOpenTurn || stage.read().changes.length > 0;
  const { own, served } = await stagesOf(app, project);
  const isOwn = own.some(hasWork);
  const ids = (isOwn ? own : served).filter(hasWork).map(({ sessionId }) => sessionId);
  if (ids.length === 0) return undefined;
  if (isOwn && ids.length === 1) return ids[0];

  const records = await app.store
    .selectFrom("sessions")
    .selectAll()
    .where("id", "in", ids)
    .orderBy("updated_at", "desc")
    .execute();
  const lines = records.map(({ id, title }) => `  ${id}  ${printableLine(title.slice(0, 60))}`);
  const which = isOwn ? "Several sessions" : "Only sessions that came through the server";
  const message = `${which} have staged changes, or are still running:\n${lines.join("\n")}`;
  throw new PaddockError("usage", message, "Name one of them after the command.");
}
