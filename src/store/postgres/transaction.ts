import type { Client, QueryResult } from "pg";
import { errorCode } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { InDoubt, Overtaken, Unavailable } from "../shared.ts";
import { isRefusal, unreachable } from "./client.ts";
import { Journal, type Statement } from "./journal.ts";
import { CHANNEL, type Link, Lost } from "./link.ts";
import { findReceipt, HAS_RECEIPTS, leaveReceipt, MAKE_RECEIPTS } from "./receipts.ts";

/** Any two numbers would do. These spell "padd" and "ock". */
const WRITE_LOCK = "select pg_advisory_xact_lock(1885430884, 7299947)";
const LOCK_TIMEOUT = "55P03";
const ADDS_EVENTS = 'insert into "events"';

/** What outlasts one transaction. */
export interface Writing {
  link: Link;
  commits: number;
  hasReceipts: boolean;
}

/** Runs `attempt` again whenever the connection breaks under it. */
export async function despiteLosses<T>(link: Link, attempt: (client: Client) => Promise<T>): Promise<T> {
  for (let losses = 0; losses < LIMITS.databaseAttempts; losses++) {
    try {
      return await attempt(await link.ready());
    } catch (error) {
      if (!(error instanceof Lost)) throw error;
    }
  }
  throw unreachable(link.address, "the connection keeps breaking");
}

/**
 * Holds the write lock, as every write does. Its caller may have acted on what it read, so it cannot simply be run
 * again when the connection breaks. Its statements are sent again instead, and it goes on if they come out the same.
 */
export class Transaction {
  readonly #journal = new Journal();
  readonly #link: Link;
  /** The connection on which it has begun. */
  #client: Client | undefined;
  /** Whether that has had all of the journal, and nothing else. */
  #isCurrent = false;
  /** How much of the journal still held, when not all did. */
  #overtakenAt: number | undefined;
  #hasWritten = false;
  #hasEvents = false;

  constructor(private readonly writing: Writing) {
    this.#link = writing.link;
  }

  begin(): Promise<void> {
    return despiteLosses(this.#link, (client) => this.#catchUp(client));
  }

  run(statement: Statement): Promise<QueryResult> {
    return despiteLosses(this.#link, async (client) => {
      await this.#catchUp(client);
      // A refused statement undoes the whole transaction, where in SQLite the caller may go on.
      this.#isCurrent = false;
      const result = await this.#link.send(client, statement.text, statement.values);
      this.#isCurrent = true;
      this.#journal.add(statement, result);
      if (result.command !== "SELECT" && result.rowCount !== 0) {
        this.#hasWritten = true;
        this.#hasEvents ||= statement.text.startsWith(ADDS_EVENTS);
      }
      return result;
    });
  }

  async commit(): Promise<void> {
    const number = ++this.writing.commits;
    let isInDoubt = false;
    try {
      await despiteLosses(this.#link, async (client) => {
        if (isInDoubt && (await this.#wasCommitted(client, number))) return this.rollBack();
        isInDoubt = false;
        await this.#catchUp(client);
        await this.#link.send(client, this.#ending(number)).catch((error) => {
          isInDoubt = this.#hasWritten && error instanceof Lost;
          throw error;
        });
        this.writing.hasReceipts ||= this.#hasWritten;
      });
    } catch (error) {
      if (!isInDoubt) throw error;
      // Whatever kept the receipt from being read, a refusal included.
      const { message, remedy } =
        error instanceof Unavailable ? error : unreachable(this.#link.address, error);
      throw new InDoubt("failed", `${message} The last change may have been stored.`, remedy);
    }
    this.#client = undefined;
  }

  async rollBack(): Promise<void> {
    const client = this.#client;
    this.#client = undefined;
    // A broken connection has rolled back by itself.
    if (client) await this.#link.send(client, "rollback").catch(() => {});
  }

  /** Runs `work` again, from this point of the transaction, if only what it read itself has been overtaken. */
  async repeating(work: () => Promise<void>): Promise<void> {
    const start = this.#journal.length;
    for (let attempts = 1; ; attempts++) {
      try {
        return await work();
      } catch (error) {
        const mayRepeat = this.#overtakenAt !== undefined && this.#overtakenAt >= start;
        if (!mayRepeat || attempts === LIMITS.databaseAttempts) throw error;
        this.#overtakenAt = undefined;
        this.#journal.cutTo(start);
      }
    }
  }

  #ending(number: number): string {
    if (!this.#hasWritten) return "commit";
    return [
      ...(this.writing.hasReceipts ? [] : [MAKE_RECEIPTS]),
      leaveReceipt(this.#link.presence.owner, number),
      ...(this.#hasEvents ? [`notify ${CHANNEL}`] : []),
      "commit",
    ].join("; ");
  }

  /** Once the write lock has come free, the commit has either happened or never will. */
  async #wasCommitted(client: Client, number: number): Promise<boolean> {
    await this.#lock(client);
    if (!this.writing.hasReceipts) return false;
    const { rowCount } = await this.#link.send(client, findReceipt(this.#link.presence.owner, number));
    return rowCount === 1;
  }

  async #lock(client: Client): Promise<void> {
    this.#client = client;
    this.#isCurrent = false;
    try {
      await this.#link.send(client, `begin; ${WRITE_LOCK}; savepoint start`);
      this.writing.hasReceipts ||= (await this.#link.send(client, HAS_RECEIPTS)).rows[0].found;
    } catch (error) {
      await this.rollBack();
      if (errorCode(error) !== LOCK_TIMEOUT) throw error;
      const message = `Another process has kept the database locked for ${LIMITS.databaseRetrySeconds} seconds.`;
      throw new Unavailable("failed", message, "Try again. PostgreSQL's pg_locks shows which it is.");
    }
  }

  async #catchUp(client: Client): Promise<void> {
    if (this.#overtakenAt !== undefined) throw new Overtaken();
    if (client !== this.#client) await this.#lock(client);
    else if (this.#isCurrent) return;
    else await this.#link.send(client, "rollback to start");
    const held = await this.#journal.replay(({ text, values }) =>
      this.#link
        .send(client, text, values)
        .catch((error) => (isRefusal(error) ? undefined : Promise.reject(error))),
    );
    this.#isCurrent = held === this.#journal.length;
    if (this.#isCurrent) return;
    this.#overtakenAt = held;
    throw new Overtaken();
  }
}
