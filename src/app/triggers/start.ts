import { Problem } from "../../base/problem.ts";
import { clipMiddle } from "../../base/wording.ts";
import type { Alongside, Store } from "../../store/store.ts";
import { inputsFor, type TriggerEvent } from "../../workflows/triggers/event.ts";
import type { App } from "../app.ts";
import { recordAlone } from "../audit/record.ts";
import { startRun } from "../service/runs.ts";
import type { Service } from "../service/service.ts";
import { auditSubject, type Trigger, workflowOf } from "./catalogue.ts";
import { type Outcome, openRunOf, writeOutcome } from "./records.ts";

const REASON_CHARACTERS = 1000;

export const FILTERED = "The trigger's `if` does not hold.";

/** Another server, or another request, has had this event. */
export class Taken extends Error {}

export class Overlap extends Problem {
  constructor(runId: string) {
    const remedy = `Wait for it, cancel it with \`paddock workflow cancel ${runId}\`, or set overlap: allow.`;
    super("conflict", `Its last run, ${runId}, has not ended.`, remedy);
  }
}

interface Start {
  alongside?: Alongside<string>;
  actor?: string;
  /** Takes the event for a run, in that run's transaction. False if it was taken before. */
  claim?(transaction: Store, runId: string): Promise<boolean>;
}

/** Queues the run that an event calls for, and gives its id. Nothing, if the trigger's `if` does not hold. */
export async function startFor(service: Service, trigger: Trigger, event: TriggerEvent, start: Start) {
  // This check only spares the work of preparing a run. The one in the transaction decides.
  await refuseOverlap(service.app.store, trigger);
  const found = await workflowOf(service, trigger);
  const inputs = inputsFor(found.bundle.root, event);
  if (!inputs) return undefined;
  const { tenant, workflow, kind } = trigger;
  const { actor = actorOf(trigger), claim } = start;
  const alongside = async (transaction: Store, runId: string) => {
    if (claim && !(await claim(transaction, runId))) throw new Taken();
    await start.alongside?.(transaction, runId);
    await refuseOverlap(transaction, trigger);
    await writeOutcome(transaction, trigger, { outcome: "started", run_id: runId, reason: null });
  };
  const request = { workflow, found, inputs, trigger: kind, alongside };
  return (await startRun(service, { tenant, actor, roles: ["runner"] }, request)).id;
}

async function refuseOverlap(store: Store, trigger: Trigger): Promise<void> {
  if (trigger.kind !== "schedule" || trigger.on.schedule?.overlap === "allow") return;
  const open = await openRunOf(store, trigger);
  if (open) throw new Overlap(open);
}

export interface NoRun {
  outcome: Exclude<Outcome["outcome"], "started">;
  reason: string;
  /** The tick's time, or the delivery's id. */
  target?: string;
}

/** Records an event that started no run, for `triggers list` and in the audit trail. */
export async function recordNoRun(app: App, trigger: Trigger, { outcome, reason, target }: NoRun) {
  const shown = clipMiddle(app.redactor.text(reason), REASON_CHARACTERS);
  await writeOutcome(app.store, trigger, { outcome, run_id: null, reason: shown });
  await recordAlone(app, {
    kind: "trigger_skipped",
    ...auditSubject(trigger),
    user: actorOf(trigger),
    target,
    outcome,
    reason,
  });
}

function actorOf({ kind, workflow }: Trigger): string {
  return `${kind}:${workflow}`;
}
