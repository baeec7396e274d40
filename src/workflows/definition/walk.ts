import type { Json } from "../../base/json.ts";
import { ExpressionError } from "../expressions/scope.ts";
import { OPEN, splitTemplate, wholeExpression } from "../expressions/template.ts";
import type { Body, Workflow } from "./types.ts";

export interface PlacedBody {
  body: Body;
  /** As in `Workflow.lines`. */
  at: string;
  /** Such as `label`, `label[]` for its `do`, and `post:compensate`. */
  label: string;
}

/** Every step, `do` and `compensate`, each before those that it holds. */
export function bodiesOf({ definition }: Workflow): PlacedBody[] {
  return definition.steps.flatMap((step, index) => bodiesIn(step, `steps.${index}`, step.id));
}

function bodiesIn(body: Body, at: string, label: string): PlacedBody[] {
  return [
    { body, at, label },
    ...(body.do ? bodiesIn(body.do, `${at}.do`, `${label}[]`) : []),
    ...(body.compensate ? bodiesIn(body.compensate, `${at}.compensate`, `${label}:compensate`) : []),
  ];
}

/** Whether any text in it, a key too, holds `${{`. */
export function hasExpression(value: Json): boolean {
  if (typeof value === "string") return value.includes(OPEN);
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some((entry) => entry.some(hasExpression));
}

/** Only such a text can give anything but text. One that cannot be read might, and is reported as it is. */
export function isOneExpression(text: string): boolean {
  try {
    return wholeExpression(splitTemplate(text)) !== undefined;
  } catch (error) {
    if (error instanceof ExpressionError) return true;
    throw error;
  }
}
