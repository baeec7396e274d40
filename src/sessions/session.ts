import { entryOf } from "../audit/from-event.ts";
import { AuditTrail, type TrailOptions } from "../audit/trail.ts";
import { newId } from "../base/ids.ts";
import { Problem } from "../base/problem.ts";
import { actorOf } from "../base/user-name.ts";
import { EventLog, type EventLogOptions } from "../events/event-log.ts";
import { type Lock, tryLock } from "../store/locks.ts";
import { projectName, rootOf } from "../store/project-names.ts";
import type { Store } from "../store/store.ts";
import { findSession, type SessionRecord, sessionLockName } from "./records.ts";
import type { SessionFiles, SessionMirror } from "./session-files.ts";

const TITLE_LENGTH_MAX = 120;

export interface SessionOptions extends EventLogOptions, TrailOptions {
  /** Tells the user something that belongs in no log. */
  warn(message: string): void;
  /** The key that is acting, in place of the account on the host. */
  actor?: string;
  mirror?: SessionMirror;
}

/** A session of the API has a tenant and a setup, and may exist before its first turn. */
export type NewSession = Pick<SessionRecord, "project" | "kind" | "title"> &
  Partial<Pick<SessionRecord, "id" | "status" | "tenant" | "setup" | "parent">>;

/** A session that this process holds. Only its holder may run a turn, append to its log or touch its stage. */
export class Session {
  readonly audit: AuditTrail;
  readonly store: Store;
  readonly id: string;
  /** Its path on this machine. */
  readonly project: string;
  /** Only with a bucket. */
  readonly files: SessionFiles | undefined;

  private constructor(
    record: SessionRecord,
    readonly log: EventLog,
    options: SessionOptions,
    private readonly lock: Lock,
  ) {
    const { id, tenant, parent } = record;
    const project = rootOf(options.host, record.project);
    this.id = id;
    this.project = project;
    this.store = log.store;
    this.audit = new AuditTrail(options, log.batch, options.warn);
    this.audit.tenant = tenant ?? undefined;
    this.audit.parent = parent ?? undefined;
    const user = () => actorOf(options);
    const origin = { session: id, project, transcripts: options.transcripts, user };
    log.subscribe((event) => {
      const entry = entryOf(event, origin);
      if (entry) this.audit.add(entry);
    });
    this.files = options.mirror?.attach(this, record);
  }

  /** `alongside` is stored in the same transaction. If it throws, there is no session. */
  static async create(
    options: SessionOptions,
    about: NewSession,
    alongside?: (transaction: Store, session: Session) => Promise<void>,
  ) {
    const { store } = options;
    const { id = newId(), status = "running", tenant = null, setup = null, parent = null } = about;
    const lock = await lockOf(store, id);
    const now = new Date().toISOString();
    const title = titleOf(options, about.title);
    const record = {
      ...about,
      id,
      project: projectName(options.host, about.project),
      title,
      status,
      tenant,
      setup,
      parent,
      created_at: now,
      updated_at: now,
      cancel_requested: 0,
    };
    const session = new Session(record, new EventLog(id, 0, options, lock.fence), options, lock);
    const insert = async (into: Store) => {
      await into.insertInto("sessions").values(record).execute();
      await options.mirror?.create(into, record);
      await alongside?.(into, session);
    };
    try {
      await (alongside || options.mirror ? session.log.batch.commit(insert) : insert(store));
    } catch (error) {
      session.files?.release();
      await lock.release();
      throw error;
    }
    return session;
  }

  static async hold(options: SessionOptions, id: string): Promise<Session> {
    const record = await findSession(options.store, id);
    const lock = await lockOf(options.store, id);
    const log = await EventLog.open(id, options, lock.fence).catch(async (error) => {
      await lock.release();
      throw error;
    });
    const session = new Session(record, log, options, lock);
    if (lock.wasAbandoned) {
      // Its lock was what explained the entries that it left unsigned. This one brings a checkpoint over them.
      const reason = "The last process that held this session did not end properly.";
      session.audit.add({ kind: "notice", project: session.project, session: id, reason });
    }
    return session;
  }

  /** Throws if another process has taken it over, which a holder otherwise learns only when it writes. */
  async requireHeld(): Promise<void> {
    const { fence } = this.lock;
    if (fence && (await this.store.executeQuery(fence.check)).rows.length === 0) throw fence.refusal();
  }

  async setStatus(status: string): Promise<void> {
    const change = { status, cancel_requested: 0, updated_at: new Date().toISOString() };
    await this.store.updateTable("sessions").set(change).where("id", "=", this.id).execute();
  }

  async release(): Promise<void> {
    this.files?.release();
    await this.audit.close();
    await this.lock.release();
  }
}

export function titleOf({ transcripts, redactor }: EventLogOptions, text: string): string {
  return transcripts ? redactor.text(text).trim().slice(0, TITLE_LENGTH_MAX) : "";
}

async function lockOf(store: Store, id: string): Promise<Lock> {
  const lock = await tryLock(store, sessionLockName(id));
  if (lock) return lock;
  const remedy = `Wait for it, or stop it with \`paddock sessions kill ${id}\`.`;
  throw new Problem("busy", `Session ${id} is in use by another process.`, remedy);
}
