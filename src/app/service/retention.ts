import { count } from "../../base/wording.ts";
import type { Service } from "./service.ts";

const PAUSE_MS = 3600 * 1000;

/** A chore that prunes by the settings when it is first called, and then every hour. */
export function retentionChore(service: Service): () => Promise<void> {
  const { retention_days, audit_retention_days } = service.settings;
  let dueAt = 0;
  return async () => {
    if (!(retention_days || audit_retention_days) || Date.now() < dueAt) return;
    dueAt = Date.now() + PAUSE_MS;
    await pruneBySettings(service).catch((error) => {
      if (!service.closing.aborted) throw error;
    });
  };
}

async function pruneBySettings(service: Service): Promise<void> {
  const { cutoffsOf, prune } = await import("../prune/prune.ts");
  const app = service.appFor({ actor: "retention" });
  const { kept } = await prune(app, cutoffsOf(service.settings), {
    signal: service.closing,
    inOrder: (id, step) =>
      service.serial.run(id, async () => {
        await service.pool.evict(id);
        return step().finally(() => service.feed.wake(id));
      }),
  });
  const failed = kept.filter(({ reason }) => reason === "failed");
  const [first] = failed;
  if (first)
    app.warn(`${count(failed.length, "old session")} could not be removed. ${first.id}: ${first.error}`);
}
