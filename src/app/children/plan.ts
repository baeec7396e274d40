import { type Agent, placeOfAgent } from "../../agents/agent.ts";
import { PaddockError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { prefixed } from "../../base/problem.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import type { Delegate } from "../../tools/delegate.ts";
import { requireReportedCalls } from "../agents/fit.ts";
import { requireRuntime } from "../agents/runtime-rules.ts";
import { hookedToolsOf } from "../extensions/hooked-tools.ts";
import type { Planning } from "../extensions/plan.ts";
import { openModel } from "../turn/open-model.ts";
import type { Job } from "../turn/plan-run.ts";
import type { Lineage } from "../turn/preparation.ts";
import { modelNameOf, type Worker } from "../turn/worker.ts";
import type { Found } from "./find.ts";

interface Plan {
  /** Each task gives it a prompt, a history and the worker. */
  job: Omit<Job, "history" | "worker">;
  /** The name of the worker's model. */
  model: string | undefined;
  openWorker(): Promise<Worker>;
}

/** A child agent, with all that could refuse it settled. */
export interface Child extends Delegate, Plan {
  /** The built-in `explore` only reads files, under the parent's very rules, so it needs no sandbox of its own. */
  borrowsSandbox: boolean;
  /** Set where they protect more than those of the workspace that it is lent. */
  ownRules: FileRules | undefined;
}

export async function planChild(parent: Planning, found: Found, planned: Lineage["planned"]): Promise<Child> {
  const { name, agent, isBuiltIn } = found;
  const plan = await planOf(parent, found, planned).catch((error) => {
    throw error instanceof PaddockError ? prefixed(`The child agent ${name}`, error) : error;
  });
  const { rules } = plan.job.prepared.survey.scan;
  return {
    ...plan,
    name,
    description: agent.definition.description,
    effect: effectOf(plan.job),
    borrowsSandbox: isBuiltIn,
    ownRules: rules === parent.prepared.survey.scan.rules ? undefined : rules,
  };
}

async function planOf(
  parent: Planning,
  { agent, isBuiltIn }: Found,
  planned: Lineage["planned"],
): Promise<Plan> {
  const { app, project, prepared, worker } = parent;
  const depth = parent.options.lineage?.depth ?? 0;
  const runtime = agent.definition.runtime ?? "native";
  const hookedIn = parent.options.lineage?.hookedIn ?? (await placeOfCallHooks(parent.agent));
  if (hookedIn) requireReportedCalls(runtime, hookedIn);
  // Another runtime may not be able to use the parent's model.
  const mayShareModel = runtime === parent.runtime || (runtime === "native" && parent.runtime !== "cursor");
  const { sandbox, env, signal, ceilings, askedBy, isRehearsal } = parent.options;
  const inherited = { sandbox, env, signal, ceilings, askedBy, isRehearsal, mode: parent.mode };
  const options = {
    ...inherited,
    agent,
    prompt: "…",
    policyFiles: [],
    publish: [],
    apply: false,
    accept: [],
    onEvent: () => {},
    model: agent.definition.model ?? (mayShareModel ? modelNameOf(worker) : undefined),
    lineage: { above: prepared, depth: depth + 1, hookedIn, hookedTools: hookedToolsOf(parent), planned },
  };
  if (isBuiltIn && mayShareModel) {
    return besideParent(parent, {
      options,
      agent,
      runtime,
      mode: "read_only",
      prepared,
      caps: {},
      extensions: [],
    });
  }
  if (++planned.count > LIMITS.plannedChildren) {
    const message = `${placeOfAgent(parent.agent)} takes the agents that a turn can reach past ${LIMITS.plannedChildren}.`;
    throw new PaddockError("usage", message, "Name fewer under agents.");
  }
  const job = await parent.planRun(app, project, undefined, options);
  // A recording's replies are given in order, whoever asks.
  const isSameModel =
    "model" in worker && "model" in job.worker && worker.model.name === job.worker.model.name;
  return withWorker(job, isSameModel && agent.definition.model === undefined ? worker : job.worker);
}

function withWorker(job: Plan["job"], worker: Worker): Plan {
  return { job, model: modelNameOf(worker), openWorker: async () => worker };
}

/** The built-in `explore` has its parent's rules and model, so a turn that never delegates pays nothing for it. */
function besideParent({ app, worker, prepared }: Planning, job: Plan["job"]): Plan {
  if ("model" in worker) return withWorker(job, worker);
  requireRuntime(prepared.policy, "native", job.agent, app.host.home);
  const model = modelNameOf(worker);
  // Beneath another runtime, only this child needs the provider's package, which is slow to load.
  return { job, model, openWorker: async () => ({ model: await openModel(app, model) }) };
}

async function placeOfCallHooks(agent: Agent): Promise<string | undefined> {
  if (!agent.definition.hooks) return undefined;
  const { bindsCalls } = await import("../../agents/hooks.ts");
  return bindsCalls(agent.definition.hooks) ? placeOfAgent(agent) : undefined;
}

/** The calls that a child makes are each judged too. */
function effectOf({ mode, agent }: Plan["job"]): Child["effect"] {
  if (mode === "read_only") return "reads";
  const { mcp_servers, http_tools, plugins, bucket_folders = {} } = agent.definition;
  if (Object.values(bucket_folders).some((folder) => folder.mode === "write")) return "acts";
  return (mcp_servers ?? http_tools ?? plugins) ? "acts" : "runs";
}
