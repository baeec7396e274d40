import * as z from "zod";
import { errorText } from "../../base/errors.ts";
import { TRIGGER_KINDS } from "../../workflows/triggers/event.ts";
import { DEFAULT_ZONE, Schedule } from "../../workflows/triggers/schedule.ts";
import type { Service } from "../service/service.ts";
import { type Source, STORED, secretOf, type Trigger, triggersOf, workflowOf } from "./catalogue.ts";
import { outcomeSchema, readTrigger } from "./records.ts";
import { webhookPath } from "./webhooks.ts";

export const triggerResource = z.object({
  project: z.string(),
  workflow: z.string(),
  source: z.enum(["file", "stored"]),
  kind: z.enum(TRIGGER_KINDS).nullable().describe("Null for a workflow that cannot be read."),
  cron: z.string().nullable(),
  timezone: z.string().nullable(),
  path: z.string().nullable().describe("Where a webhook's deliveries go."),
  state: z.enum(["active", "paused", "blocked"]),
  reason: z.string().nullable().describe("What blocks it, even while it is paused."),
  next_tick: z.string().nullable(),
  last: outcomeSchema.nullable().describe("What came of its last tick, signed delivery or firing."),
});

export type ShownTrigger = z.infer<typeof triggerResource>;

export async function showTriggers(service: Service, sources: readonly Source[]): Promise<ShownTrigger[]> {
  const shown: ShownTrigger[] = [];
  for (const source of sources) {
    if (!source.on) shown.push(service.app.redactor.value(showSource(source)));
    for (const trigger of triggersOf(source)) shown.push(await showTrigger(service, trigger));
  }
  return shown;
}

function showSource({ tenant, workflow, folder, obstacle }: Source): ShownTrigger {
  return {
    project: tenant,
    workflow,
    source: folder === STORED ? "stored" : "file",
    kind: null,
    cron: null,
    timezone: null,
    path: null,
    state: "blocked",
    reason: obstacle ?? null,
    next_tick: null,
    last: null,
  };
}

export async function showTrigger(service: Service, trigger: Trigger): Promise<ShownTrigger> {
  const { kind, tenant, workflow, on } = trigger;
  const record = await readTrigger(service.app.store, trigger);
  const schedule = kind === "schedule" ? on.schedule : undefined;
  const reason = trigger.obstacle ?? (await tryOut(service, trigger).then(() => null, errorText));
  const state = record?.paused ? "paused" : reason ? "blocked" : "active";
  const next =
    schedule && state === "active" ? new Schedule(schedule).next(Date.now()) : Number.POSITIVE_INFINITY;
  return service.app.redactor.value<ShownTrigger>({
    ...showSource(trigger),
    kind,
    cron: schedule?.cron ?? null,
    timezone: schedule ? (schedule.timezone ?? DEFAULT_ZONE) : null,
    path: schedule ? null : webhookPath({ project: tenant, workflow }),
    state,
    reason,
    next_tick: Number.isFinite(next) ? new Date(next).toISOString() : null,
    last: record?.last_outcome ? outcomeSchema.parse(JSON.parse(record.last_outcome)) : null,
  });
}

/** The operator may have taken back something that a stored workflow needs, or not yet have set a secret. */
async function tryOut(service: Service, trigger: Trigger): Promise<void> {
  if (trigger.folder === STORED) await workflowOf(service, trigger);
  if (trigger.kind === "webhook") await secretOf(service, trigger);
}
