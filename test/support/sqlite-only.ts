/** Tests that stay on SQLite under PADDOCK_TEST_STORE=postgres: by the reason, the file, and words of their names. */
export const SQLITE_ONLY = {
  "They make, damage or measure SQLite's own file.": {
    "cli/full-disk.test.ts": [""],
    "cli/sessions.test.ts": ["a store from a newer version, or a damaged one"],
    "guarantees/secrets.test.ts": ["state is readable by its owner only"],
    "server/migration.test.ts": [""],
    "server/mishaps.test.ts": ["a session that met a full disk"],
    "server/prune.test.ts": ["a store from before pruning shrinks too"],
    "vault/vault.test.ts": ["secrets are set, replaced, listed and removed"],
    "workflows/upkeep.test.ts": ["a store from before workflows"],
  },
  "They use `backup` and `restore`, which refuse PostgreSQL.": {
    "agents/restored.test.ts": [""],
    "backends/seatbelt.test.ts": ["a staged turn works in the copy"],
    "chat/undo.test.ts": ["a backup holds what undo needs"],
    "extensions/children.test.ts": ["a backup keeps a session's children"],
    "server/backup.test.ts": [""],
    "server/examples.test.ts": [""],
    "team/shared-policy.test.ts": ["the highest version outlasts"],
    "workflows/commands.test.ts": ["takes an id that every other command takes too"],
    "workflows/upkeep.test.ts": ["a restore repeats nothing by itself"],
  },
  "They handle the home's own keys or anchor. Shared ones are in cluster/shared-keys.test.ts.": {
    "audit/export.test.ts": ["a verifier written from the docs"],
    "audit/trail.test.ts": ["an anchor survives a write that was cut short"],
    "guarantees/audit.test.ts": [
      "verify finds each kind of tampering",
      "an outside anchor shows a chain that was rebuilt",
      "an export verifies on another installation",
      "a missing or replaced key",
      "a kill between a result and its checkpoint",
    ],
    "guarantees/secrets.test.ts": [
      "no provider key or master key is in a sandbox's",
      "a provider's key or the master key is refused",
      "a master key's file",
    ],
    "guarantees/server-keeping.test.ts": [
      "verify accepts a session that Paddock removed",
      "a removal in the middle of a verify",
    ],
    "vault/vault.test.ts": ["the master key", "rotation"],
  },
};

export function needsSqlite(path, name) {
  const files = Object.values(SQLITE_ONLY).flatMap(Object.entries);
  return files.some(
    ([file, phrases]) => path.endsWith(`/test/${file}`) && phrases.some((phrase) => name.includes(phrase)),
  );
}
