import { DEFAULT_TENANT, ensureTenant } from "../../access/tenants.ts";
import { findTenant } from "../../app/access/tenants.ts";
import { withApp } from "../../app/app.ts";
import { settingsOnDemand } from "../../app/service/read-settings.ts";
import { Service } from "../../app/service/service.ts";
import { listSources } from "../../app/triggers/catalogue.ts";
import { type Asker, fireTrigger, setPaused } from "../../app/triggers/control.ts";
import { showTriggers } from "../../app/triggers/list.ts";
import { FILTERED } from "../../app/triggers/start.ts";
import { PaddockError } from "../../base/errors.ts";
import { userName } from "../../base/user-name.ts";
import type { TriggerKind } from "../../workflows/triggers/event.ts";
import type { CommandContext } from "../context.ts";
import { readJsonFlag } from "../json-flag.ts";
import { showTriggerTable } from "../views/triggers.ts";

interface Flags {
  kind?: TriggerKind;
  project?: string;
  json?: boolean;
}

interface FireFlags extends Flags {
  body?: string;
  header?: string[];
}

/** It sees what a server started in this folder would, and takes up no run. */
function asOperator<T>(
  { host, warn }: CommandContext,
  { project = DEFAULT_TENANT }: Flags,
  use: (service: Service, asker: Asker) => Promise<T>,
): Promise<T> {
  return withApp(host, warn, async (app) => {
    if (project === DEFAULT_TENANT) await ensureTenant(app.store, project);
    else await findTenant(app, project);
    return use(new Service(app, settingsOnDemand(app), "library"), { tenant: project, actor: userName() });
  });
}

export async function list(context: CommandContext, flags: Flags): Promise<number> {
  const { out } = context.terminal;
  const triggers = await asOperator(context, flags, async (service) =>
    showTriggers(service, await listSources(service, flags.project)),
  );
  if (flags.json) out.json(triggers);
  else if (triggers.length > 0) showTriggerTable(out, triggers);
  else
    out.line(
      "There are no triggers. Give a workflow in .paddock/workflows/ a schedule or a webhook under `on`.",
    );
  return 0;
}

function pausing(paused: boolean) {
  return async (context: CommandContext, workflow: string, flags: Flags): Promise<number> => {
    const { out } = context.terminal;
    const choice = { workflow, kind: flags.kind };
    const triggers = await asOperator(context, flags, (service, asker) =>
      setPaused(service, asker, choice, paused),
    );
    if (flags.json) out.json(triggers);
    else showTriggerTable(out, triggers);
    return 0;
  };
}

export const pause = pausing(true);
export const resume = pausing(false);

export async function fire(context: CommandContext, workflow: string, flags: FireFlags): Promise<number> {
  const { out } = context.terminal;
  const firing = {
    workflow,
    kind: flags.kind,
    body: flags.body === undefined ? undefined : await readJsonFlag(context, "--body", flags.body),
    headers: flags.header && Object.fromEntries(flags.header.map(splitHeader)),
  };
  const id = await asOperator(context, flags, (service, asker) => fireTrigger(service, asker, firing));
  if (flags.json) out.json({ run_id: id ?? null });
  else if (id === undefined) out.line(`${FILTERED} No run was started.`);
  else {
    out.line(`Run ${id} is queued, for a server on this home to take up.`);
    out.line(`To run it here instead: paddock workflow resume ${id}`);
  }
  return 0;
}

function splitHeader(text: string): [string, string] {
  const [, name, value = ""] = /^([\w-]+):(.*)$/.exec(text) ?? [];
  if (name) return [name, value.trim()];
  throw new PaddockError("usage", "--header must be NAME:VALUE.", "Write it as in x-github-event:issues.");
}
