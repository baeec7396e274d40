// What a person does to a workflow's triggers.

import type { Caller } from "../../access/roles.ts";
import { newId } from "../../base/ids.ts";
import type { Json } from "../../base/json.ts";
import { notFound, Problem } from "../../base/problem.ts";
import type { Alongside } from "../../store/store.ts";
import { deliveryEvent, type TriggerKind, tickEvent } from "../../workflows/triggers/event.ts";
import type { Headers } from "../../workflows/triggers/signature.ts";
import { wholeSecond } from "../../workflows/triggers/zone.ts";
import { recordAlone, recordBefore } from "../audit/record.ts";
import type { Service } from "../service/service.ts";
import { auditSubject, findSource, type Trigger, triggersOf } from "./catalogue.ts";
import { type ShownTrigger, showTrigger } from "./list.ts";
import { readTrigger, writeTrigger } from "./records.ts";
import { startFor } from "./start.ts";

export type Asker = Pick<Caller, "tenant" | "actor">;

export interface Choice {
  workflow: string;
  kind?: TriggerKind;
}

export interface Firing extends Choice {
  body?: Json;
  headers?: Headers;
}

export async function setPaused(service: Service, asker: Asker, choice: Choice, paused: boolean) {
  const app = service.appFor(asker);
  const shown: ShownTrigger[] = [];
  for (const trigger of await findTriggers(service, asker, choice)) {
    const wasPaused = Boolean((await readTrigger(app.store, trigger))?.paused);
    if (paused && !wasPaused) {
      // Nothing may stand in the way of stopping.
      await writeTrigger(app.store, trigger, { paused: 1 });
      await recordAlone(app, { kind: "trigger_paused", ...auditSubject(trigger) });
    } else if (wasPaused && !paused) {
      await recordBefore(app, { kind: "trigger_resumed", ...auditSubject(trigger) });
      await writeTrigger(app.store, trigger, { paused: 0, since: new Date().toISOString() });
    }
    shown.push(await showTrigger(service, trigger));
  }
  return shown;
}

/** It works while the trigger is paused, and uses up no tick. Nothing, if the trigger's `if` does not hold. */
export async function fireTrigger(
  service: Service,
  asker: Asker,
  firing: Firing,
  alongside?: Alongside<string>,
): Promise<string | undefined> {
  const { workflow, body = {}, headers = {} } = firing;
  const isDelivery = firing.body !== undefined || firing.headers !== undefined;
  if (isDelivery && firing.kind === "schedule") {
    throw new Problem("invalid_request", "A schedule takes no body or headers.", "Leave them out.");
  }
  const [trigger] = await findTriggers(service, asker, {
    workflow,
    kind: isDelivery ? "webhook" : firing.kind,
  });
  await recordBefore(service.appFor(asker), { kind: "trigger_fired", ...auditSubject(trigger) });
  const event =
    trigger.kind === "schedule"
      ? tickEvent(wholeSecond(Date.now()))
      : deliveryEvent(`fired_${newId()}`, body, headers);
  return startFor(service, trigger, event, { actor: asker.actor, alongside });
}

/** The schedule comes first. */
async function findTriggers(service: Service, { tenant }: Asker, { workflow, kind }: Choice) {
  const source = await findSource(service, tenant, workflow);
  if (source?.obstacle && !source.on) {
    throw new Problem("invalid_request", `The workflow ${workflow} cannot be read.`, source.obstacle);
  }
  const [first, ...rest] = (source ? triggersOf(source) : []).filter((each) => !kind || each.kind === kind);
  if (first) return [first, ...rest] satisfies [Trigger, ...Trigger[]];
  const { message } = notFound(`${kind ?? "trigger"} for a workflow`, workflow);
  throw new Problem("not_found", message, "List the triggers, and check the name and the project.");
}
