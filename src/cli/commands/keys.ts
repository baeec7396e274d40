import { findKey, keyById, keyName, listKeys, statusOf } from "../../access/keys.ts";
import type { Role } from "../../access/roles.ts";
import { DEFAULT_TENANT } from "../../access/tenants.ts";
import { withApp, withAppForRescue } from "../../app/app.ts";
import { createKey, revokeKey, showKey } from "../../app/keys.ts";
import { findTenant } from "../../app/tenants.ts";
import { PaddockError } from "../../base/errors.ts";
import { Secret } from "../../base/secret.ts";
import type { CommandContext } from "../context.ts";
import { localTime } from "../views/format.ts";
import { showTable } from "../views/table.ts";

interface Flags {
  project?: string;
  json?: boolean;
}

interface CreateFlags extends Flags {
  name: string;
  role: Role[];
  expires?: string;
}

export async function create({ host, warn, terminal }: CommandContext, flags: CreateFlags): Promise<number> {
  const { name, role: roles, project: tenant = DEFAULT_TENANT, expires = null } = flags;
  const fault = keyName.safeParse(name).error?.issues[0]?.message;
  if (fault) throw new PaddockError("usage", `--name ${fault}.`, "Say what the key is for, as in --name ci.");
  const wanted = { tenant, name, roles, expires_at: expires };
  const { key, text } = await withApp(host, warn, (app) => createKey(app, wanted));
  if (flags.json) {
    terminal.out.json({ ...showKey(key), key: text.reveal() });
    return 0;
  }
  // Only the key goes to stdout, so that a script can capture it.
  const until = expires ? `, until ${localTime(expires)}` : "";
  terminal.err.line(
    `Made ${key.id} (${roles.join(", ")}) in project ${tenant}${until}. It is not shown again:`,
  );
  terminal.out.line(text.reveal());
  return 0;
}

export async function list({ host, warn, terminal: { out } }: CommandContext, flags: Flags): Promise<number> {
  const keys = await withApp(host, warn, async (app) => {
    if (flags.project !== undefined) await findTenant(app, flags.project);
    return listKeys(app.store, flags.project);
  });
  const timeOrNever = (time: string | null) => (time ? localTime(time) : "never");
  if (flags.json) out.json(keys.map(showKey));
  else if (keys.length === 0) out.line("There are no keys. Make one with `paddock keys create`.");
  else {
    showTable(out, keys, [
      ["ID", ({ id }) => id],
      ["PROJECT", ({ tenant }) => tenant],
      ["STATUS", statusOf],
      ["ROLES", ({ roles }) => roles.join(",")],
      ["LAST USED", ({ last_used_at }) => timeOrNever(last_used_at)],
      ["EXPIRES", ({ expires_at }) => timeOrNever(expires_at)],
      ["NAME", ({ name }) => name],
    ]);
  }
  return 0;
}

export async function revoke({ host, warn, terminal: { out } }: CommandContext, id: string, flags: Flags) {
  const key = await withAppForRescue(host, warn, async (app) => {
    // Whoever finds a leaked key has its text, and not its id. So what was given is never repeated.
    const found = (await keyById(app.store, id)) ?? (await findKey(app.store, new Secret(id)));
    if (!found) throw new PaddockError("usage", "No key has that id.", "See `paddock keys list`.");
    return revokeKey(app, found);
  });
  if (flags.json) out.json(showKey(key));
  else out.line(`${key.id} (${key.name}) of project ${key.tenant} is revoked.`);
  return 0;
}
