import { type MigrateOptions, migrateStore } from "../../app/cluster/migrate.ts";
import type { CommandContext } from "../context.ts";
import { named } from "../terminal.ts";
import { showTable } from "../views/table.ts";

export async function migrate(
  { host, terminal: { out }, warn }: CommandContext,
  flags: MigrateOptions & { json?: boolean },
): Promise<number> {
  const migrated = await migrateStore(host, flags);
  const { store, from, version, latest, migrations, lost } = migrated;
  if (flags.json) out.json(migrated);
  else {
    const change = from === version ? "is at" : `went from version ${from} to`;
    out.line("The store in ", named(store), ` ${change} version ${version} of ${latest}.`);
  }
  if (flags.status && !flags.json) {
    showTable(out, migrations, [
      ["VERSION", (migration) => String(migration.version)],
      ["NAME", ({ name }) => name],
      ["STATUS", ({ applied }) => (applied ? "applied" : "pending")],
    ]);
  }
  if (lost.length > 0) {
    warn(`Removed ${lost.join("; ")}. Any other command of this Paddock takes the store up again.`);
  }
  return 0;
}
