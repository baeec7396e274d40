import { LIMITS } from "../../base/limits.ts";
import { abandonedLocks, COPY_LOCKS, forgetLocks } from "../../store/locks.ts";
import { ORDER_LOCKS } from "../../store/shared-serial.ts";
import type { Store } from "../../store/store.ts";
import { REQUEST_LOCKS } from "./idempotency.ts";
import { WARM_LOCKS } from "./pool.ts";

/** Removes the locks of dead processes that nobody will come for. */
export async function forgetStrayLocks(store: Store): Promise<void> {
  for (const prefix of [REQUEST_LOCKS, ORDER_LOCKS, COPY_LOCKS])
    await forgetLocks(store, await abandonedLocks(store, prefix));
  await forgetLocks(store, await claimsOfLostHomes(store));
}

/** A home takes up its own claims as soon as a process starts in it. */
async function claimsOfLostHomes(store: Store): Promise<string[]> {
  const claims = await abandonedLocks(store, WARM_LOCKS);
  if (claims.length === 0) return [];
  const sessionOf = (claim: string) => claim.slice(claim.lastIndexOf(" ") + 1);
  const recent = await store
    .selectFrom("sessions")
    .select("id")
    .where("id", "in", claims.map(sessionOf))
    .where("updated_at", ">", new Date(Date.now() - LIMITS.lostHomeSeconds * 1000).toISOString())
    .execute();
  const kept = new Set(recent.map(({ id }) => id));
  return claims.filter((claim) => !kept.has(sessionOf(claim)));
}
