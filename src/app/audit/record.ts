import { existsSync } from "node:fs";
import type { AuditEntry } from "../../audit/entry.ts";
import { AuditTrail } from "../../audit/trail.ts";
import { actorOf } from "../../base/user-name.ts";
import type { Session } from "../../sessions/session.ts";
import { Batch } from "../../store/batch.ts";
import {
  findProject,
  guardedRoot,
  type Project,
  projectAt,
  projectOfSession,
} from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "../policy/load.ts";

/** Whose policy applies. */
type Subject = Pick<AuditEntry, "project" | "session" | "tenant">;

/** Records something that a person did outside a turn, such as setting a secret. It warns, and never throws. */
export function recordAlone(app: App, ...entries: AuditEntry[]): Promise<void> {
  return record(app, entries, { mayRefuse: false });
}

/** Records something that a person is about to do. Under `audit.required`, throws a refusal if it could not. */
export function recordBefore(app: App, ...entries: AuditEntry[]): Promise<void> {
  return record(app, entries, { mayRefuse: true });
}

/** Signs the marker for something that is about to be removed, or throws. */
export function attestAlone(app: App, marker: AuditEntry): Promise<void> {
  return withTrail(app, marker, { mayRefuse: true }, (trail) =>
    trail.attest({ user: actorOf(app), ...marker }),
  );
}

function record(app: App, entries: AuditEntry[], options: { mayRefuse: boolean }): Promise<void> {
  const withUser = entries.map((entry) => ({ user: actorOf(app), ...entry }));
  return withTrail(app, entries[0] ?? {}, options, (trail) => trail.announce(...withUser));
}

/** A trail that belongs to no session, under the policy of its subject. */
async function withTrail(
  app: App,
  subject: Subject,
  options: { mayRefuse: boolean },
  write: (trail: AuditTrail) => Promise<void>,
): Promise<void> {
  const trail = new AuditTrail(app, new Batch(app.store), app.warn);
  try {
    await govern(app, trail, subject, options);
    await write(trail);
  } finally {
    await trail.close();
  }
}

/** For an apply, undo or discard between turns. */
export function governReview(app: App, session: Session, options = { mayRefuse: true }): Promise<void> {
  return govern(app, session.audit, { project: session.project, session: session.id }, options);
}

/** What may not be refused is still recorded, and anchored as far as the policy can be read. */
async function govern(app: App, trail: AuditTrail, subject: Subject, { mayRefuse }: { mayRefuse: boolean }) {
  try {
    const project = await projectOf(app, subject);
    trail.tenant = project.tenant;
    const policyFiles = subject.session ? await policyFilesOf(app, subject.session) : [];
    const { audit } = (await loadPolicy(app, project, { policyFiles })).policy;
    const settings = mayRefuse ? audit : { ...audit, required: undefined };
    // No sandbox ever gets the user's home folder, so an anchor may be there even if the user stands in it.
    await trail.govern(settings, guardedRoot(app.host, project));
  } catch (error) {
    if (mayRefuse) throw error;
  }
}

async function projectOf({ host, store }: App, { project, session = "", tenant }: Subject): Promise<Project> {
  const record = await store.selectFrom("sessions").selectAll().where("id", "=", session).executeTakeFirst();
  if (record) return projectOfSession(host, record);
  if (project !== undefined) return { ...projectAt(host, project), tenant };
  // What concerns a tenant alone is under no folder's policy, least of all the one that the server stands in.
  return tenant === undefined ? findProject(host) : { ...projectAt(host, host.home), tenant };
}

/** The `--policy` files of the session's last turn go on governing its record, while they exist. */
export async function policyFilesOf(app: App, sessionId: string): Promise<string[]> {
  const { readLastTurn } = await import("../../events/read-events.ts");
  const turn = await readLastTurn(app.store, sessionId);
  return turn?.policy_files.filter((file) => existsSync(file)) ?? [];
}
