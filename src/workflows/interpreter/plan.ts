import type { Json, JsonObject } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { TRUST_REMEDY } from "../../base/trust-remedy.ts";
import { clipMiddle } from "../../base/wording.ts";
import { instantMs, PAUSE_RULE, pauseMs } from "../definition/duration.ts";
import { opensPullRequest } from "../definition/grants.ts";
import { bindInputs } from "../definition/inputs.ts";
import type { Body, Bundle, Workflow } from "../definition/types.ts";
import { holds, render, renderText } from "../expressions/render.ts";
import { ExpressionError, type Scope } from "../expressions/scope.ts";
import type { Work } from "./engine.ts";
import { completed, ended, type Failure, failed, type Outcome, SKIPPED } from "./outcome.ts";
import type { Site } from "./site.ts";

/** A body with its expressions worked out. */
export type Plan = Work | Composite;

export type Composite =
  { type: "items"; items: Json[] } | { type: "steps"; workflow: Workflow; inputs: JsonObject };

const VALUE_SHOWN_MAX = 200;

export function planOf(body: Body, site: Site, bundle: Bundle): Plan {
  try {
    return body.if === undefined || holds(body.if, site.scope)
      ? planKind(body, site, bundle)
      : known(SKIPPED);
  } catch (error) {
    return known(expressionFailure(error));
  }
}

export function expressionFailure(error: unknown): Failure {
  if (!(error instanceof ExpressionError)) throw error;
  return failed(error.message, "Correct the expression, or the values that it was given.");
}

function planKind(body: Body, { scope, workflow }: Site, bundle: Bundle): Plan {
  const { run, tool, agent, model, human, wait, workspace = "shared", secrets = [] } = body;
  const refusal = standingRefusal(body, workflow);
  if (refusal) return known(refusal);
  if (run !== undefined) {
    const variables = Object.entries(body.env ?? {}).map(([name, value]) => [name, asText(value, scope)]);
    const stdin = body.stdin === undefined ? undefined : asText(body.stdin, scope);
    return { type: "run", script: run, env: Object.fromEntries(variables), stdin, secrets, workspace };
  }
  if (tool) return { type: "tool", name: tool.name, input: render(tool.with ?? {}, scope), workspace };
  if (agent) return { type: "agent", ...agent, prompt: renderText(agent.prompt, scope), workspace };
  if (model) {
    const system = model.system === undefined ? undefined : renderText(model.system, scope);
    return { type: "model", ...model, prompt: renderText(model.prompt, scope), system };
  }
  if (human) return { type: "human", message: renderText(human.message, scope) };
  if (body.ui) return { type: "ui", frame: render(body.ui.frame, scope) };
  if (wait) return planWait(wait, scope);
  if (body.workflow) return planSteps(body.workflow, scope, bundle);
  if (body.for_each !== undefined) return planItems(render(body.for_each, scope), body);
  return known(completed(render(body.set ?? null, scope)));
}

export function standingRefusal(body: Body, { file, standing }: Workflow): Failure | undefined {
  if (standing || !(body.secrets?.length || opensPullRequest(body))) return undefined;
  const need = opensPullRequest(body)
    ? "opens a pull request with your token"
    : "asks for secrets from the vault";
  const remedy = `Keep it and the run's other workflows in the project's .paddock/workflows/. ${TRUST_REMEDY}`;
  return ended("refused", `${file} ${need}, and it or a workflow that runs with it is not trusted.`, remedy);
}

function planWait({ for: time, until, signal }: NonNullable<Body["wait"]>, scope: Scope): Work {
  if (signal !== undefined) return { type: "signal", name: renderText(signal, scope) };
  if (until !== undefined) {
    const text = renderText(until, scope);
    const atMs = instantMs(text);
    if (atMs !== undefined) return { type: "date", atMs };
    return misfit("wait.until", text, "a time with a zone, such as 2030-01-31T09:00:00Z");
  }
  const value = render(time ?? null, scope);
  const ms = pauseMs(value);
  return ms === undefined ? misfit("wait.for", value, PAUSE_RULE) : { type: "delay", ms };
}

function planSteps({ name, inputs = {} }: NonNullable<Body["workflow"]>, scope: Scope, bundle: Bundle): Plan {
  const workflow = bundle.children[name] as Workflow;
  const bound = bindInputs(workflow.definition, render(inputs, scope) as JsonObject);
  if ("problem" in bound)
    return known(failed(bound.problem, `Give it the inputs that ${workflow.file} takes.`));
  return { type: "steps", workflow, inputs: bound.inputs };
}

function planItems(items: Json, { max_items = LIMITS.defaultItems }: Body): Plan {
  if (!Array.isArray(items)) return misfit("for_each", items, "a list");
  if (items.length <= max_items) return { type: "items", items };
  const message = `It has ${items.length} items, and max_items is ${max_items}. None was started.`;
  return known(ended("limit", message, `Give it fewer, or raise max_items, up to ${LIMITS.items}.`));
}

function asText(template: Json, scope: Scope): string {
  const value = render(template, scope);
  return typeof value === "string" ? value : JSON.stringify(value);
}

function misfit(key: string, value: Json, wanted: string): Work {
  const shown = clipMiddle(JSON.stringify(value), VALUE_SHOWN_MAX);
  return known(failed(`Its ${key} is ${shown}.`, `It must be ${wanted}.`));
}

export function known(outcome: Outcome): Work {
  return { type: "known", outcome };
}
