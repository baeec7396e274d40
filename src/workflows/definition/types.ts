// A definition as its author wrote it, with no defaults filled in. Runs store this, so it may only grow.
import type { Json, JsonObject } from "../../base/json.ts";

/** Seconds, or text such as `5m`. */
type Duration = number | string;

interface Retry {
  /** The first one included. */
  attempts: number;
  delay?: Duration;
  backoff?: number;
  max_delay?: Duration;
}

export const STEP_KINDS = [
  "run",
  "tool",
  "model",
  "agent",
  "set",
  "human",
  "ui",
  "wait",
  "workflow",
  "for_each",
] as const;

export type StepKind = (typeof STEP_KINDS)[number];

/** What a step, a fan-out's `do` and a `compensate` have in common. It has exactly one of the kinds. */
export interface Body {
  description?: string;
  if?: boolean | string;
  retry?: number | Retry;
  timeout?: Duration;
  compensate?: Body;
  idempotent?: boolean;

  run?: string;
  env?: JsonObject;
  stdin?: Json;
  secrets?: string[];
  tool?: { name: string; with?: JsonObject | string };
  agent?: { name: string; prompt: string; schema?: JsonObject };
  /** For those three. `read_only` sees the run's changes; `own` starts from the project and is staged apart. */
  workspace?: "shared" | "read_only" | "own";

  model?: { prompt: string; system?: string; model?: string; schema?: JsonObject };
  set?: Json;
  human?: { message: string };
  ui?: { frame: JsonObject | string };
  wait?: { for?: Duration; until?: string; signal?: string };
  workflow?: { name: string; inputs?: JsonObject };

  for_each?: string | Json[];
  do?: Body;
  as?: string;
  max_items?: number;
  max_concurrent?: number;
  max_total_cost_usd?: number;
  max_total_tokens?: number;

  /** On a fan-out, it holds for each item too. */
  on_error?: "stop" | "continue";
}

export interface Step extends Body {
  id: string;
  needs?: string[];
}

export interface Input {
  type: "string" | "number" | "integer" | "boolean" | "array" | "object";
  /** An input without one is required, unless it says otherwise. It is then null. */
  default?: Json;
  required?: boolean;
  enum?: Json[];
  description?: string;
}

/** The keys of `limits`. A flag or a policy can cap the same two for a run. */
export const RUN_CAPS = ["max_cost_usd", "max_tokens"] as const;

export interface Definition {
  name?: string;
  description?: string;
  inputs?: Record<string, Input>;
  limits?: { max_cost_usd?: number; max_tokens?: number };
  on?: Triggers;
  steps: Step[];
  outputs?: JsonObject;
}

export interface Triggers {
  webhook?: { secret: string; if?: string; inputs?: JsonObject };
  schedule?: ScheduleTrigger;
}

export interface ScheduleTrigger {
  cron: string;
  timezone?: string;
  inputs?: JsonObject;
  missed?: "latest" | "skip";
  overlap?: "skip" | "allow";
}

export interface Workflow {
  name: string;
  /** Its file, or what messages call a stored one. */
  file: string;
  /** Whether the place that it is in can grant anything, such as a secret. */
  standing: boolean;
  definition: Definition;
  /** The line of each body and ceiling, by its keys joined with dots, such as `steps.0.do`. */
  lines: Record<string, number>;
}

/** All that a run keeps of its definition: a workflow, and by name every one that it can reach. */
export interface Bundle {
  root: Workflow;
  children: Record<string, Workflow>;
}

export function workflowsOf({ root, children }: Bundle): Workflow[] {
  return [root, ...Object.values(children)];
}

export function kindOf(body: Body): StepKind {
  return STEP_KINDS.find((kind) => body[kind] !== undefined) as StepKind;
}

/** `file:line` of a key that `lines` has. */
export function placeIn({ file, lines }: Workflow, at: string): string {
  const line = lines[at];
  return line === undefined ? file : `${file}:${line}`;
}
