import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import type { Client } from "pg";
import { LIMITS } from "../../base/limits.ts";
import type { Store } from "../store.ts";

const GRACE_MS = LIMITS.databaseGraceSeconds * 1000;
const POLL_MS = 50;
/** A key, and when the process first connected. What follows tells one holding of a lock from the next. */
const OWNER = /^pg-(\d{1,15})-(\d{1,15})\b/;

const PRESENT = `select pid, (classid::bigint << 32) | objid::bigint as key from pg_locks
  where locktype = 'advisory' and objsubid = 1
  and database = (select oid from pg_database where datname = current_database())`;

interface Process {
  key: number;
  born: number;
}

const inMs = (time: string) => `(extract(epoch from ${time}) * 1000)::bigint`;

/**
 * A process lives for as long as its connection holds an advisory lock, whose key is in its name. It writes over
 * that same connection, so it cannot write while it counts as dead. All times are by PostgreSQL's clock.
 */
export class Presence {
  readonly #key = randomInt(1, 2 ** 47);
  /** The keys that have been waited for in vain. */
  readonly #gone = new Set<number>();
  #bornMs: number | undefined;
  #returned: { atMs: number; graceEnds: number } | undefined;

  get owner(): string {
    return `pg-${this.#key}-${this.#bornMs}`;
  }

  async enter(client: Client): Promise<void> {
    const { rows } = await client.query(
      `select pg_advisory_lock_shared(${this.#key}), ${inMs("clock_timestamp()")} as now`,
    );
    const atMs: number = rows[0].now;
    if (this.#bornMs === undefined) {
      this.#bornMs = atMs;
      return;
    }
    this.#returned = { atMs, graceEnds: performance.now() + GRACE_MS };
    // PostgreSQL may not know yet that the last connection is gone, and that one may hold the write lock.
    await client.query(
      `select pg_terminate_backend(pid) from (${PRESENT}) present where key = ${this.#key} and pid <> pg_backend_pid()`,
    );
  }

  /** Just after a restart of PostgreSQL, or an outage that this process saw, older ones get time to come back. */
  async living(store: Store, owners: readonly string[]): Promise<string[]> {
    const known = owners.flatMap((owner) => {
      const [, key, born] = OWNER.exec(owner) ?? [];
      return key ? [{ owner, key: Number(key), born: Number(born) }] : [];
    });
    const returned = this.#returned;
    const excusedBefore = returned && performance.now() < returned.graceEnds ? returned.atMs : 0;
    const doubted = known.filter(({ key, born }) => key !== this.#key && born >= excusedBefore);
    const absent = new Set((await this.#absentAmong(store, doubted)).map(({ key }) => key));
    return known.filter(({ key }) => !absent.has(key)).map(({ owner }) => owner);
  }

  /**
   * A broken connection looks like a death, so each absence is waited out once. That may be under the write lock,
   * which a process does not need in order to come back.
   */
  async #absentAmong(store: Store, asked: Process[]): Promise<Process[]> {
    const deadline = performance.now() + LIMITS.databaseReturnSeconds * 1000;
    let absent = asked;
    while (absent.length > 0) {
      const isLastLook = performance.now() >= deadline;
      const present = new Set(await presentAmong(store, absent));
      for (const key of present) this.#gone.delete(key);
      absent = absent.filter(({ key }) => !present.has(key));
      if (isLastLook || absent.every(({ key }) => this.#gone.has(key))) break;
      await sleep(POLL_MS);
    }
    for (const { key } of absent) this.#gone.add(key);
    return absent;
  }
}

async function presentAmong(store: Store, asked: Process[]): Promise<number[]> {
  const [started, now] = [sql.raw(inMs("pg_postmaster_start_time()")), sql.raw(inMs("clock_timestamp()"))];
  const [keys, births] = [asked.map(({ key }) => key), asked.map(({ born }) => born)];
  const { rows } = await sql<{ key: number }>`select key
    from unnest(${keys}::bigint[], ${births}::bigint[]) as asked (key, born)
    where key in (select key from (${sql.raw(PRESENT)}) present)
    or (born < ${started} and ${now} < ${started} + ${GRACE_MS})`.execute(store);
  return rows.map(({ key }) => key);
}

export async function areOthersPresent(store: Store): Promise<boolean> {
  const others = sql`select from (${sql.raw(PRESENT)}) present where pid <> pg_backend_pid()`;
  return (await others.execute(store)).rows.length > 0;
}
