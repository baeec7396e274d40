import * as z from "zod";
import { errorText, PaddockError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { parseJsonBody } from "../../base/parse-json-body.ts";
import { Problem } from "../../base/problem.ts";
import type { Secret } from "../../base/secret.ts";
import type { Store } from "../../store/store.ts";
import { deliveryId, isPing, payloadOf } from "../../workflows/triggers/delivery.ts";
import { deliveryEvent } from "../../workflows/triggers/event.ts";
import { type Delivery, signatureFault } from "../../workflows/triggers/signature.ts";
import type { Service } from "../service/service.ts";
import { findSource, secretOf, type Trigger, triggersOf } from "./catalogue.ts";
import { claimDelivery, deliveryKey, runOfDelivery } from "./deliveries.ts";
import { readTrigger } from "./records.ts";
import { FILTERED, recordNoRun, startFor } from "./start.ts";

export const receiptSchema = z.object({
  outcome: z.enum(["started", "duplicate", "filtered", "ping"]),
  run_id: z.string().nullable(),
});

export type Receipt = z.infer<typeof receiptSchema>;

export interface Address {
  project: string;
  workflow: string;
}

export function webhookPath({ project, workflow }: Address): string {
  return `/api/webhooks/${project}/${encodeURIComponent(workflow)}`;
}

/** The trigger that a delivery was signed for, or else why it is not believed. It writes nothing. */
export async function authenticate(service: Service, address: Address, delivery: Delivery) {
  const source = await findSource(service, address.project, address.workflow);
  if (source?.obstacle) return { fault: source.obstacle };
  const trigger = source && triggersOf(source).find(({ kind }) => kind === "webhook");
  if (!trigger) return { fault: "There is no such workflow with a webhook." };
  let secret: Secret;
  try {
    secret = await secretOf(service, trigger);
  } catch (error) {
    if (!(error instanceof PaddockError)) throw error;
    return { fault: errorText(error) };
  }
  const fault = signatureFault(delivery, secret, Date.now());
  return fault ? { fault } : { trigger };
}

/** Only a run uses up a delivery's id, so one that failed can be sent again. */
export async function receive(service: Service, trigger: Trigger, delivery: Delivery): Promise<Receipt> {
  const { app } = service;
  if (isPing(delivery.headers)) return { outcome: "ping", run_id: null };
  let id: string | undefined;
  try {
    id = deliveryId(delivery.headers);
    return (await repeatOf(app.store, trigger, id)) ?? (await start(service, trigger, id, delivery));
  } catch (error) {
    // Whatever stopped this copy, one that came at the same time may have its run.
    const repeat = id && (await repeatOf(app.store, trigger, id));
    if (repeat) return repeat;
    await recordNoRun(app, trigger, { outcome: "refused", reason: errorText(error), target: id });
    throw error;
  }
}

async function repeatOf(store: Store, trigger: Trigger, id: string): Promise<Receipt | undefined> {
  const run_id = await runOfDelivery(store, deliveryKey(trigger, id));
  return run_id === undefined ? undefined : { outcome: "duplicate", run_id };
}

async function start(service: Service, trigger: Trigger, id: string, delivery: Delivery): Promise<Receipt> {
  const { app } = service;
  if ((await readTrigger(app.store, trigger))?.paused) {
    throw new Problem("conflict", "The trigger is paused.", "Deliver the event again once it is resumed.");
  }
  const event = deliveryEvent(id, parseJsonBody(payloadOf(delivery)) as Json, delivery.headers);
  const claim = (transaction: Store, runId: string) =>
    claimDelivery(transaction, deliveryKey(trigger, id), runId);
  const run_id = await startFor(service, trigger, event, { claim });
  if (run_id) return { outcome: "started", run_id };
  await recordNoRun(app, trigger, { outcome: "filtered", reason: FILTERED, target: id });
  return { outcome: "filtered", run_id: null };
}
