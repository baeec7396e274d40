import type { Caller } from "../../access/roles.ts";
import { type Agent, DEFAULT_AGENT } from "../../agents/agent.ts";
import { findSession } from "../../sessions/records.ts";
import type { TurnTerms } from "../../sessions/turn-terms.ts";
import { projectOfSession } from "../../workspace/project.ts";
import { requireNamedModel } from "../access/tenant-rules.ts";
import type { App } from "../app.ts";
import { recoverProject } from "../review/recovery.ts";
import type { History } from "../turn/history.ts";
import type { Job } from "../turn/plan-run.ts";
import { planJob } from "../turn/plan-run.ts";
import { findAgent, withInstructions } from "./agents.ts";
import { NO_HOST_CHOICES } from "./host-choices.ts";
import type { Service } from "./service.ts";
import type { Draft } from "./sessions.ts";
import { requireWorkspace } from "./workspaces.ts";

const CAPS = ["max_cost_usd", "max_tokens", "max_steps"] as const;

export interface Plan {
  caller: Caller;
  session: Draft;
  /** The session is in the store, and held. */
  isStored: boolean;
  prompt: string;
  terms: TurnTerms;
  /** In place of the one that the terms name. */
  agent?: Agent;
  /** From an earlier plan of the same turn. Without transcripts, the store would lack a part of it. */
  remembered?: History;
  isRehearsal?: boolean;
  signal: AbortSignal;
}

/** Settles all that can refuse a turn of the API, in the very way that `paddock run` does. */
export async function planTurn(service: Service, app: App, plan: Plan): Promise<Job> {
  const { caller, session, prompt, signal } = plan;
  const { agent = DEFAULT_AGENT, instructions, on_ask, ...terms } = plan.terms;
  requireNamedModel(caller, terms.model);
  await requireWorkspace(service, session);
  const project = projectOfSession(app.host, session);
  await recoverProject(app, project);
  return planJob(app, project, plan.isStored ? await findSession(app.store, session.id) : undefined, {
    ...terms,
    prompt,
    agent: withInstructions(plan.agent ?? (await findAgent(service, caller, agent)), instructions),
    resume: plan.isStored ? session.id : undefined,
    remembered: plan.remembered ?? service.pool.historyOf(session.id),
    askedBy: "request",
    inherited: CAPS.filter((name) => plan.isStored && terms[name] === session.setup.terms[name]),
    isRehearsal: plan.isRehearsal,
    onAsk: on_ask,
    signal,
    onEvent: () => {},
    ...NO_HOST_CHOICES,
  });
}

/** Plans a first turn that will never run, to learn whether it could. */
export async function rehearse(
  service: Service,
  caller: Caller,
  session: Draft,
  agent?: Agent,
): Promise<Job> {
  const app = await service.appForTurn(caller, session.project);
  const { signal } = new AbortController();
  const plan = { caller, session, isStored: false, prompt: "…", terms: session.setup.terms, agent, signal };
  return planTurn(service, app, { ...plan, isRehearsal: true });
}
