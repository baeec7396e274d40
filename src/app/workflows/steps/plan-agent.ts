import type { Agent } from "../../../agents/agent.ts";
import type { Cap } from "../../../budget/account.ts";
import { RUN_CAPS } from "../../../workflows/definition/types.ts";
import type { Ceiling } from "../../../workflows/interpreter/engine.ts";
import { type Job, planRun } from "../../turn/plan-run.ts";
import type { RunSetting } from "../context.ts";
import { accountsOf } from "./accounts.ts";
import { turnOptions } from "./turn-options.ts";

export interface AgentRequest {
  agent: Agent;
  isReadOnly: boolean;
  ceilings: readonly Ceiling[];
}

/** Settles all that can refuse an agent's step. The job has yet to be given its prompt and its history. */
export async function planAgent(setting: RunSetting, request: AgentRequest): Promise<Job> {
  const { app, project, terms } = setting;
  const { agent, isReadOnly, ceilings } = request;
  const mode = isReadOnly ? "read_only" : "staged";
  const asked = RUN_CAPS.flatMap((name): Cap[] => {
    const value = terms.caps[name];
    return value === undefined ? [] : [{ setting: name, value, source: "given to the run" }];
  });
  const accounts = accountsOf("", [...ceilings, { step: "", caps: asked }]);
  const options = { ...turnOptions(setting), agent, mode, prompt: "…", ceilings: accounts } as const;
  const job = await planRun(app, project, undefined, options);
  return { ...job, prepared: { ...job.prepared, cwd: project.root } };
}
