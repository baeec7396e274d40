import { entryOf } from "../audit/from-event.ts";
import { AuditTrail, type TrailOptions } from "../audit/trail.ts";
import { PaddockError } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { EventLog, type EventLogOptions } from "../events/event-log.ts";
import { type Lock, tryLock } from "../store/locks.ts";
import type { Store } from "../store/store.ts";
import { findSession, type SessionRecord, sessionLockName } from "./records.ts";

const TITLE_LENGTH_MAX = 120;
const CANCEL_POLL_MS = 200;

export interface SessionOptions extends EventLogOptions, TrailOptions {
  /** Tells the user something that belongs in no log. */
  warn(message: string): void;
}

/** A session that this process holds. Only its holder may run a turn, append to its log or touch its stage. */
export class Session {
  readonly audit: AuditTrail;
  readonly store: Store;

  private constructor(
    readonly id: string,
    readonly project: string,
    readonly log: EventLog,
    options: SessionOptions,
    private readonly lock: Lock,
  ) {
    this.store = options.store;
    this.audit = new AuditTrail(options, log.batch, options.warn);
    const origin = { session: id, project, transcripts: options.transcripts };
    log.subscribe((event) => {
      const entry = entryOf(event, origin);
      if (entry) this.audit.add(entry);
    });
  }

  static async create(options: SessionOptions, about: Pick<SessionRecord, "project" | "kind" | "title">) {
    const id = newId();
    const lock = await lockOf(options.store, id);
    const now = new Date().toISOString();
    const title = options.transcripts
      ? options.redactor.text(about.title).trim().slice(0, TITLE_LENGTH_MAX)
      : "";
    await options.store
      .insertInto("sessions")
      .values({
        ...about,
        id,
        title,
        status: "running",
        cancel_requested: 0,
        created_at: now,
        updated_at: now,
      })
      .execute();
    return new Session(id, about.project, new EventLog(id, 0, options), options, lock);
  }

  static async hold(options: SessionOptions, id: string): Promise<Session> {
    const { project } = await findSession(options.store, id);
    const lock = await lockOf(options.store, id);
    const session = new Session(id, project, await EventLog.open(id, options), options, lock);
    if (lock.wasAbandoned) {
      // Its lock was what explained the entries that it left unsigned. This one brings a checkpoint over them.
      const reason = "The last process that held this session did not end properly.";
      session.audit.add({ kind: "notice", project, session: id, reason });
    }
    return session;
  }

  async setStatus(status: string): Promise<void> {
    const change = { status, cancel_requested: 0, updated_at: new Date().toISOString() };
    await this.store.updateTable("sessions").set(change).where("id", "=", this.id).execute();
  }

  /** Calls back when another process asks for the turn to stop. Returns the function that ends the watch. */
  watchForCancel(onCancel: () => void): () => void {
    const query = this.store.selectFrom("sessions").select("cancel_requested").where("id", "=", this.id);
    const timer = setInterval(async () => {
      const row = await query.executeTakeFirst().catch(() => undefined);
      if (row?.cancel_requested) onCancel();
    }, CANCEL_POLL_MS);
    return () => clearInterval(timer);
  }

  async release(): Promise<void> {
    await this.audit.close();
    await this.lock.release();
  }
}

async function lockOf(store: Store, id: string): Promise<Lock> {
  const lock = await tryLock(store, sessionLockName(id));
  if (lock) return lock;
  const remedy = `Wait for it, or stop it with \`paddock sessions kill ${id}\`.`;
  throw new PaddockError("failed", `Session ${id} is in use by another process.`, remedy);
}
