import { stringify } from "yaml";
import { tenantPolicySchema } from "../../access/tenant-policy.ts";
import {
  type Allowance,
  ensureTenant,
  readAllowance,
  readTenant,
  requireServedName,
} from "../../access/tenants.ts";
import { findTenant, setAllowance, setPolicy, showTenant, tenantNames } from "../../app/access/tenants.ts";
import { type App, withApp } from "../../app/app.ts";
import { readConfigFile } from "../../base/config/read.ts";
import { PaddockError } from "../../base/errors.ts";
import { type Host, userPath } from "../../base/host.ts";
import { prefixProblem } from "../../bucket/prefixes.ts";
import { formatDollars } from "../../display/figures.ts";
import { requireSecretName } from "../../vault/entries.ts";
import type { CommandContext } from "../context.ts";
import { named } from "../terminal.ts";
import { type Column, showTable } from "../views/table.ts";

interface Flags {
  json?: boolean;
}

/** `false` clears one. */
interface SetFlags extends Flags {
  dailyCostUsd?: number | false;
  requestsPerMinute?: number | false;
  secrets?: string | false;
  bucketRead?: string | false;
  bucketWrite?: string | false;
  policy?: string | false;
}

const COLUMNS: Column<Awaited<ReturnType<typeof showTenant>>>[] = [
  ["PROJECT", ({ name }) => name],
  ["TODAY", ({ today }) => formatDollars(today.cost_usd)],
  ["DAILY BUDGET", ({ allowance: { daily_cost_usd: usd } }) => (usd ? formatDollars(usd) : "-")],
  ["REQUESTS A MINUTE", ({ allowance }) => String(allowance.requests_per_minute ?? "the server's")],
  ["SECRETS", ({ allowance }) => allowance.secrets.join(", ") || "-"],
];

export async function list({ host, warn, terminal: { out } }: CommandContext, flags: Flags): Promise<number> {
  const projects = await withApp(host, warn, async (app) => {
    const names = await tenantNames(app);
    return Promise.all(names.map(async (name) => showTenant(app, await readTenant(app.store, name))));
  });
  if (flags.json) out.json(projects);
  else if (projects.length > 0) showTable(out, projects, COLUMNS);
  else out.line("There are no projects. `paddock keys create` makes one.");
  return 0;
}

export function show(context: CommandContext, name: string, flags: Flags): Promise<number> {
  return withApp(context.host, context.warn, (app) => report(context, app, name, flags));
}

async function report({ terminal: { out } }: CommandContext, app: App, name: string, { json }: Flags) {
  const tenant = await findTenant(app, name);
  const shown = await showTenant(app, tenant);
  const { policy } = tenant;
  if (json) {
    out.json({ ...shown, policy });
    return 0;
  }
  showTable(out, [shown], COLUMNS);
  const { bucket_read, bucket_write } = shown.allowance;
  if (bucket_read) out.line("It may read the prefixes ", named(bucket_read.join(", ")));
  if (bucket_write) out.line("It may write the prefixes ", named(bucket_write.join(", ")));
  out.line();
  if (Object.keys(policy).length === 0) out.line("It has no policy of its own.");
  else for (const line of stringify({ policy }).trimEnd().split("\n")) out.line(named(line));
  return 0;
}

export function set(context: CommandContext, name: string, flags: SetFlags): Promise<number> {
  requireServedName(name);
  const changes = allowanceChanges(flags);
  const policy = flags.policy === undefined ? undefined : readPolicy(context.host, flags.policy);
  const changesAllowance = Object.keys(changes).length > 0;
  if (!changesAllowance && !policy) {
    throw new PaddockError("usage", "There is nothing to set.", "See `paddock projects set --help`.");
  }
  return withApp(context.host, context.warn, async (app) => {
    // A slip in the name would otherwise leave the real project without its cap, unnoticed.
    if (!(await tenantNames(app)).includes(name))
      app.warn(`The project ${name} is new, and has no keys yet.`);
    for (const secret of changes.secrets ?? []) {
      if (!app.vault.find(secret))
        app.warn(`${secret} cannot be read from the vault. See \`paddock secrets list\`.`);
    }
    await ensureTenant(app.store, name);
    if (changesAllowance)
      await setAllowance(app, name, { ...(await readAllowance(app.store, name)), ...changes });
    if (policy) await setPolicy(app, name, policy);
    return report(context, app, name, flags);
  });
}

function readPolicy(host: Host, file: string | false) {
  return file === false ? {} : readConfigFile(userPath(host, file), tenantPolicySchema).value;
}

/** What is to be cleared is there, as `undefined`. */
function allowanceChanges({ dailyCostUsd, requestsPerMinute, secrets, ...flags }: SetFlags): Allowance {
  const changes: Allowance = {};
  if (dailyCostUsd !== undefined) changes.daily_cost_usd = dailyCostUsd || undefined;
  if (requestsPerMinute !== undefined) changes.requests_per_minute = requestsPerMinute || undefined;
  if (secrets !== undefined) changes.secrets = secrets === false ? undefined : secrets.split(",");
  for (const secret of changes.secrets ?? []) requireSecretName(secret);
  if (flags.bucketRead !== undefined) changes.bucket_read = prefixesIn(flags.bucketRead);
  if (flags.bucketWrite !== undefined) changes.bucket_write = prefixesIn(flags.bucketWrite);
  return changes;
}

function prefixesIn(flag: string | false): string[] | undefined {
  if (flag === false) return undefined;
  return flag.split(",").map((typed) => {
    const prefix = typed.trim();
    const problem = prefixProblem(prefix);
    if (problem) throw new PaddockError("usage", `The prefix "${prefix}" ${problem}.`, "Correct it.");
    return prefix;
  });
}
