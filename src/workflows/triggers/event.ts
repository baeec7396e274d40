import type { Json, JsonObject } from "../../base/json.ts";
import { Problem } from "../../base/problem.ts";
import { placeIn, type Workflow } from "../definition/types.ts";
import { holds, render } from "../expressions/render.ts";
import { ExpressionError } from "../expressions/scope.ts";
import type { Headers } from "./signature.ts";

export const TRIGGER_KINDS = ["schedule", "webhook"] as const;
export type TriggerKind = (typeof TRIGGER_KINDS)[number];

/** What a trigger's expressions see as `event`. */
export type TriggerEvent =
  { type: "schedule"; scheduled_at: string } | { type: "webhook"; id: string; body: Json; headers: Headers };

/** Wide, since proxies add credentials under names of their own. */
const CREDENTIAL_HEADER =
  /signature|auth|cookie|token|secret|passw|credential|key|jwt|assertion|oidc|session/;

export function tickEvent(tick: number): TriggerEvent {
  return { type: "schedule", scheduled_at: new Date(tick).toISOString() };
}

export function deliveryEvent(id: string, body: Json, given: Headers): TriggerEvent {
  const named = Object.entries(given).map(([name, value]) => [name.toLowerCase(), value] as const);
  const headers = Object.fromEntries(named.filter(([name]) => !CREDENTIAL_HEADER.test(name)));
  return { type: "webhook", id, body, headers };
}

/** The inputs of the run that an event starts. Nothing, if the trigger's `if` does not hold. */
export function inputsFor(workflow: Workflow, event: TriggerEvent): JsonObject | undefined {
  const { on = {} } = workflow.definition;
  const condition = event.type === "webhook" ? on.webhook?.if : undefined;
  try {
    if (!holds(condition ?? true, { event })) return undefined;
    return render(on[event.type]?.inputs ?? {}, { event }) as JsonObject;
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    const remedy = `See on.${event.type} in ${placeIn(workflow, `on.${event.type}`)}.`;
    throw new Problem("invalid_request", error.message, remedy);
  }
}
