import { distance } from "fastest-levenshtein";
import { sql } from "kysely";
import { PaddockError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Store } from "../store/store.ts";

export function listSecrets(store: Store) {
  return store.selectFrom("secrets").select(["name", "created_at", "updated_at"]).orderBy("name").execute();
}

/** Every command asks this, so it skips the query builder. */
export async function readSealed(store: Store) {
  const query = sql<{ name: string; sealed: string }>`select name, sealed from secrets`;
  return (await query.execute(store)).rows;
}

/** What was given is not repeated, since it may be the value. */
export function requireSecretName(name: string): void {
  if (/^[A-Za-z_]\w*$/.test(name) && name.length <= LIMITS.secretNameCharacters) return;
  throw new PaddockError(
    "usage",
    "That is not a secret's name.",
    `Name it like a variable, such as NPM_TOKEN: up to ${LIMITS.secretNameCharacters} letters, digits and underscores, with no digit first.`,
  );
}

export function noSuchSecret(name: string, names: readonly string[], remedy = ""): PaddockError {
  const nearest = names.find((other) => distance(name.toUpperCase(), other.toUpperCase()) <= 2);
  const hint = nearest ? `Did you mean ${nearest}? ` : "";
  const message = `The vault has no secret named ${name}.`;
  return new PaddockError("usage", message, hint + (remedy || "See `paddock secrets list`."));
}
