// A run's progress is stored now and then, so that nobody need read its whole log to show it.
import { setImmediate as nextTurn } from "node:timers/promises";
import { LIMITS } from "../../base/limits.ts";
import { readSmallPage } from "../../events/read-events.ts";
import type { Session } from "../../sessions/session.ts";
import type { Store } from "../../store/store.ts";
import { advance, noProgress, type Progress } from "../progress.ts";
import { JOURNAL_TYPES } from "./journal.ts";

/** Raise it when `Progress` changes. What another version stored is then folded anew from the log. */
const VERSION = 1;
const STORE_EVERY_MS = 1000;
const PAGE_ROWS = 500;

export async function readProgress(store: Store, id: string): Promise<Progress> {
  const row = await store
    .selectFrom("runs")
    .select("progress")
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
  const stored = JSON.parse(row.progress ?? "{}");
  const progress: Progress = stored.version === VERSION ? stored.progress : noProgress();
  for (;;) {
    const page = { afterSeq: progress.seq, rowsMax: PAGE_ROWS, onlyType: JOURNAL_TYPES };
    const events = await readSmallPage(store, id, page, LIMITS.eventPageBytes);
    if (events.length === 0) return progress;
    for (const event of events) advance(progress, event);
    await nextTurn();
  }
}

/** Follows a held run, until `stop`. */
export async function keepProgress({ store, log, id }: Session) {
  await log.flush();
  const progress = await readProgress(store, id);
  let timer: NodeJS.Timeout | undefined;

  /** In a commit of the log's batch, which then stores every event that the progress has taken in. */
  async function write(transaction: Store): Promise<void> {
    const change = { progress: JSON.stringify({ version: VERSION, progress }) };
    await transaction.updateTable("runs").set(change).where("id", "=", id).execute();
  }
  const unsubscribe = log.subscribe((event) => {
    advance(progress, event);
    timer ??= setTimeout(() => {
      timer = undefined;
      log.batch.commit(write).catch(() => {});
    }, STORE_EVERY_MS).unref();
  });

  return {
    write,
    stop() {
      unsubscribe();
      clearTimeout(timer);
    },
  };
}
