import type { Json, JsonObject } from "../../base/json.ts";
import type { Step } from "../definition/types.ts";
import { render } from "../expressions/render.ts";
import type { Scope } from "../expressions/scope.ts";
import { completed, type Failure, isFailure, type Outcome, WITHDRAWN } from "./outcome.ts";
import { expressionFailure } from "./plan.ts";
import { ceilingsWith, type RunBody, type Site } from "./site.ts";

/** Runs the steps of the site's workflow, each as soon as all that it needs are done. */
export async function runSteps(runBody: RunBody, inputs: JsonObject, site: Site): Promise<Outcome> {
  const { branch } = site;
  const { definition } = site.workflow;
  const steps: Record<string, JsonObject> = {};
  const scope: Scope = { inputs, steps, run: site.scope.run };
  const within = { ...site, scope, ceilings: ceilingsWith(site, "limits", definition.limits) };
  const prefix = site.step === "" ? "" : `${site.step}/`;
  const ends = new Map(definition.steps.map(({ id }) => [id, latch()]));
  let isWhole = true;

  async function runStep(step: Step, index: number): Promise<void> {
    for (const need of step.needs ?? []) await ends.get(need)?.opened;
    if (branch.isStopped) isWhole = false;
    else {
      const outcome = await runBody(step, { ...within, step: prefix + step.id, at: `steps.${index}` });
      steps[step.id] = entryOf(outcome);
    }
    ends.get(step.id)?.open();
  }
  await Promise.all(definition.steps.map(runStep));

  const { output, failure: ofOutputs } = outputsOf(site, scope);
  const failure = branch.failure ?? (isWhole ? ofOutputs : WITHDRAWN);
  return failure ? { ...failure, output } : completed(output);
}

/** What `steps.ID` is in an expression. */
function entryOf(outcome: Outcome): JsonObject {
  const { status, output } = outcome;
  if (isFailure(outcome)) return { status, output, error: outcome.error.message, errors: [] };
  return { status, output, error: null, errors: outcome.errors ?? [] };
}

/** Those that can be worked out, so that a failed run still gives what it has. */
function outputsOf({ workflow }: Site, scope: Scope): { output: Json; failure?: Failure } {
  const entries: Array<[string, Json]> = [];
  let failure: Failure | undefined;
  for (const [name, template] of Object.entries(workflow.definition.outputs ?? {})) {
    try {
      entries.push([name, render(template, scope)]);
    } catch (error) {
      const cause = expressionFailure(error);
      const message = `The output ${name} of ${workflow.file} failed. ${cause.error.message}`;
      failure ??= { ...cause, error: { ...cause.error, message } };
    }
  }
  return { output: Object.fromEntries(entries), failure };
}

function latch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
