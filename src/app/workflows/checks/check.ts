import { setImmediate as nextTurn } from "node:timers/promises";
import { explain, PaddockError } from "../../../base/errors.ts";
import { prefixed } from "../../../base/problem.ts";
import { type Policy, requireSandbox } from "../../../policy/policy.ts";
import { type Body, placeIn, RUN_CAPS, workflowsOf } from "../../../workflows/definition/types.ts";
import { requireWorkable } from "../../../workspace/project.ts";
import { policyOfRun, type RunSetting } from "../context.ts";
import { reachOf } from "./reach.ts";
import type { Check } from "./steps.ts";

export interface Findings {
  problems: Array<{ place: string; error: PaddockError }>;
  notes: Array<{ place: string; message: string }>;
}

type Finding = Findings["problems"][number] | Findings["notes"][number];

/** A few milliseconds' worth. */
const BODIES_AT_ONCE = 100;

/** Throws whatever would refuse a step that the definition can reach, before any has run. */
export async function checkRun(setting: RunSetting): Promise<void> {
  for await (const finding of findingsOf(setting)) {
    if ("error" in finding) throw prefixed(finding.place, finding.error);
  }
}

/** All that would refuse a run, and what else its author should know. Each message names its step. */
export async function problemsOf(setting: RunSetting): Promise<Findings> {
  const { problems, notes }: Findings = { problems: [], notes: [] };
  const seen = new Set<string>();
  for await (const finding of findingsOf(setting)) {
    const text = `${finding.place} ${"error" in finding ? finding.error.message : finding.message}`;
    if (seen.has(text)) continue;
    seen.add(text);
    if ("error" in finding) problems.push(finding);
    else notes.push(finding);
  }
  return { problems, notes };
}

async function* findingsOf(setting: RunSetting): AsyncGenerator<Finding> {
  const policy = await admitRun(setting).catch(explain);
  if (policy instanceof PaddockError) return yield { place: setting.bundle.root.file, error: policy };
  yield* limitNotes(setting, policy);
  let checksOf: ReturnType<typeof import("./steps.ts").stepChecks> | undefined;
  /** What many steps have in common, such as an agent or the sandbox, is reported at the first of them. */
  const reported = new Set<unknown>();
  let count = 0;
  for (const reached of reachOf(setting.bundle)) {
    const { ui } = reached.body;
    if (!ui && !hasEffect(reached.body)) continue;
    if (++count % BODIES_AT_ONCE === 0) await nextTurn();
    const [place, step] = [placeIn(reached.workflow, reached.at), `step ${reached.label}`];
    if (ui) {
      const refusal = (await import("./frames.ts")).frameRefusal(ui.frame, policy);
      if (refusal) yield { place, error: prefixed(step, refusal) };
      continue;
    }
    checksOf ??= (await import("./steps.ts")).stepChecks(setting, policy);
    for (const check of checksOf(reached)) {
      const found = await settle(check);
      if (typeof found === "string") yield { place, message: `${step}: ${found}` };
      else if (found && !reported.has(found)) {
        reported.add(found);
        yield { place, error: prefixed(step, found) };
      }
    }
  }
}

async function settle(check: Check): Promise<string | PaddockError | undefined> {
  try {
    return await check();
  } catch (error) {
    return explain(error);
  }
}

async function admitRun(setting: RunSetting): Promise<Policy> {
  const { app, project, sandbox } = setting;
  if (!app.transcripts) {
    const message = "A workflow keeps its inputs and each step's output, and transcripts are off.";
    throw new PaddockError("refused", message, "Set transcripts: true in config.yaml.");
  }
  requireWorkable(app.host, project);
  const policy = await policyOfRun(setting);
  if (!sandbox) requireSandbox(policy, "none");
  return policy;
}

function hasEffect({ run, tool, agent, model }: Body): boolean {
  return (run ?? tool ?? agent ?? model) !== undefined;
}

function* limitNotes({ bundle }: RunSetting, policy: Policy): Generator<Finding> {
  for (const workflow of workflowsOf(bundle)) {
    for (const name of RUN_CAPS) {
      const [value = 0, limit] = [workflow.definition.limits?.[name], policy.limits[name]];
      if (!limit || value <= limit.value) continue;
      const message = `limits.${name} of ${value} is above the ${limit.value} of ${limit.source}, which holds.`;
      yield { place: placeIn(workflow, `limits.${name}`), message };
    }
  }
}
