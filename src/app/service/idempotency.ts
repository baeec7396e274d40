import type { Caller } from "../../access/roles.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { sha256 } from "../../base/sha256.ts";
import { alone } from "../../store/shared-serial.ts";
import type { Alongside, Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import type { Service } from "./service.ts";

export const REQUEST_LOCKS = "request ";

/**
 * Does something once for an `Idempotency-Key`. A repeat gets the id that the first gave. A failure is not kept.
 * The act calls `keep` with that id in the transaction that does it, so that no crash comes between the two. Only one
 * that is harmless to repeat may leave it to be kept afterwards. With no key there is no `keep`.
 */
export type Once = (act: (keep?: Alongside<string>) => Promise<string>) => Promise<string>;

/** `request` is all that makes two requests the same one. */
export function onceFor(service: Service, caller: Caller, given: string | undefined, request: unknown): Once {
  if (!given) return (act) => act();
  if (given.length > LIMITS.idempotencyKeyCharacters) {
    const message = `The Idempotency-Key is over ${LIMITS.idempotencyKeyCharacters} characters.`;
    throw new Problem("invalid_request", message, "Use a UUID.");
  }
  const { store } = service.app;
  const key = sha256(JSON.stringify([caller.tenant, caller.actor, given]));
  const digest = sha256(JSON.stringify(request));
  // A repeat may come while the first is under way, and to another server.
  return (act) => alone(store, REQUEST_LOCKS + key, () => actOnce(store, { key, digest }, act));
}

type Request = Pick<Tables["idempotency"], "key" | "digest">;

async function actOnce(store: Store, request: Request, act: Parameters<Once>[0]): Promise<string> {
  const earlier = await outcomeOf(store, request);
  if (earlier !== undefined) return earlier;
  let isKept = false;
  const keep = async (transaction: Store, outcome: string) => {
    // This process was cut off, and a repeat has taken the lock over.
    if (!(await add(transaction, request, outcome)))
      throw new Problem("conflict", "Another server has carried out this request.", "Send it again.");
    isKept = true;
  };
  try {
    const outcome = await act(keep);
    if (!isKept) await add(store, request, outcome);
    return outcome;
  } catch (error) {
    const meanwhile = await outcomeOf(store, request).catch(() => undefined);
    if (meanwhile === undefined) throw error;
    return meanwhile;
  }
}

async function outcomeOf(store: Store, { key, digest }: Request): Promise<string | undefined> {
  const row = await store.selectFrom("idempotency").selectAll().where("key", "=", key).executeTakeFirst();
  if (!row || row.digest === digest) return row?.outcome;
  const message = "This Idempotency-Key was used for a different request.";
  throw new Problem("idempotency_mismatch", message, "Use a new key for each request.");
}

async function add(store: Store, request: Request, outcome: string): Promise<boolean> {
  const { numInsertedOrUpdatedRows } = await store
    .insertInto("idempotency")
    .values({ ...request, outcome, created_at: new Date().toISOString() })
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirst();
  return numInsertedOrUpdatedRows === 1n;
}

/** `keep`, for an act whose id is not simply what it makes. */
export function keeping<Made>(
  keep: Alongside<string> | undefined,
  idOf: (made: Made) => string,
): Alongside<Made> | undefined {
  return keep && ((transaction, made) => keep(transaction, idOf(made)));
}

export async function forgetOldKeys(store: Store): Promise<void> {
  const oldest = new Date(Date.now() - LIMITS.idempotencySeconds * 1000).toISOString();
  await store.deleteFrom("idempotency").where("created_at", "<", oldest).execute();
}
