import { findKey, type Key, keyById, keyName, listKeys, statusOf } from "../../access/keys.ts";
import type { Role } from "../../access/roles.ts";
import { DEFAULT_TENANT } from "../../access/tenants.ts";
import { urlAt } from "../../app/access/console-url.ts";
import { firstAdminKey } from "../../app/access/first-key.ts";
import { createKey, revokeKey, showKey } from "../../app/access/keys.ts";
import { createLink } from "../../app/access/sign-in.ts";
import { findTenant } from "../../app/access/tenants.ts";
import { type App, withApp, withAppForRescue } from "../../app/app.ts";
import { settingsOnDemand } from "../../app/service/read-settings.ts";
import { serverUrl } from "../../app/service/settings.ts";
import { changeCap, reportPeople } from "../../app/team/people.ts";
import { PaddockError } from "../../base/errors.ts";
import { Secret } from "../../base/secret.ts";
import { formatDollars } from "../../display/figures.ts";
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
  dailyCostUsd?: number;
}

export async function create({ host, warn, terminal }: CommandContext, flags: CreateFlags): Promise<number> {
  const { name, role: roles, project: tenant = DEFAULT_TENANT, expires = null } = flags;
  const fault = keyName.safeParse(name).error?.issues[0]?.message;
  if (fault) throw new PaddockError("usage", `--name ${fault}.`, "Say what the key is for, as in --name ci.");
  const wanted = { tenant, name, roles, expires_at: expires, daily_cost_usd: flags.dailyCostUsd };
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

export async function people(
  { host, warn, terminal: { out } }: CommandContext,
  flags: Flags,
): Promise<number> {
  const reports = await withApp(host, warn, async (app) => {
    if (flags.project !== undefined) await findTenant(app, flags.project);
    return reportPeople(app.store, flags.project);
  });
  if (flags.json) out.json(reports);
  else if (reports.length === 0) out.line("No key may use the gateway. Make one with `paddock keys create`.");
  else {
    showTable(out, reports, [
      ["PROJECT", ({ project }) => project],
      ["TODAY", ({ spent_today_usd }) => formatDollars(spent_today_usd)],
      [
        "DAILY CAP",
        ({ daily_cost_usd }) => (daily_cost_usd === null ? "none" : formatDollars(daily_cost_usd)),
      ],
      ["NAME", ({ name }) => name],
    ]);
  }
  return 0;
}

export async function cap(context: CommandContext, person: string, dollars: number | "none", flags: Flags) {
  const { host, warn, terminal } = context;
  const who = { tenant: flags.project ?? DEFAULT_TENANT, person };
  const report = await withApp(host, warn, (app) => changeCap(app, who, dollars === "none" ? null : dollars));
  const now = dollars === "none" ? "has no daily cap" : `may spend ${formatDollars(dollars)} a day`;
  if (flags.json) terminal.out.json(report);
  else terminal.out.line(`${person} of project ${who.tenant} ${now}.`);
  return 0;
}

export async function link(context: CommandContext, id: string | undefined, flags: Flags & { url?: string }) {
  const { host, warn, terminal } = context;
  const fault = serverUrl.optional().safeParse(flags.url).error?.issues[0]?.message;
  if (fault) throw new PaddockError("usage", `--url ${fault}.`, "Give the URL that `paddock serve` prints.");
  const { key, link, expires_at } = await withApp(host, warn, async (app) => {
    const key = await keyToLink(app, id);
    return { key, ...(await createLink(app, key, flags.url ?? configuredUrl(app))) };
  });
  if (flags.json) terminal.out.json({ link, expires_at, key_id: key.id, project: key.tenant });
  else {
    const whose = `${key.id} (${key.roles.join(", ")}) of project ${key.tenant}`;
    terminal.err.line(`This signs in as ${whose}, once, until ${localTime(expires_at)}:`);
    terminal.out.line(link);
  }
  return 0;
}

async function keyToLink(app: App, id: string | undefined): Promise<Key> {
  const key = await (id === undefined ? firstAdminKey(app) : keyById(app.store, id));
  if (key && statusOf(key) === "active") return key;
  const lack =
    id === undefined ? `The project ${DEFAULT_TENANT} has no admin key.` : "No active key has that id.";
  throw new PaddockError(
    "usage",
    lack,
    "Name one from `paddock keys list`, or make one with `paddock keys create`.",
  );
}

function configuredUrl(app: App): string {
  const settings = settingsOnDemand(app);
  return settings.public_url ?? urlAt(settings);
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
