import type { Agent } from "../../agents/agent.ts";
import { warmUp } from "../../models/http-fetch.ts";
import type { AgentRuntime } from "../../policy/model-rules.ts";
import type { Policy } from "../../policy/policy.ts";
import { RUNTIMES } from "../../runtimes/catalogue.ts";
import type { App } from "../app.ts";
import { admitModel } from "../turn/admit-model.ts";
import { openModel } from "../turn/open-model.ts";
import type { Job } from "../turn/plan-run.ts";
import { meteredModelOf, modelNameOf } from "../turn/worker.ts";

/** Who would do the next turn. */
export interface Cast {
  agent: Agent;
  runtime: AgentRuntime;
  model: string | undefined;
  contextTokens?: number;
}

/** There is none for a runtime that passes no gateway. */
export async function castOf({ agent, runtime, worker }: Job): Promise<Cast> {
  const facts = await meteredModelOf(worker)?.facts();
  return { agent, runtime, model: modelNameOf(worker), contextTokens: facts?.contextTokens };
}

/** Admits the model as a turn would, without the scan of the project, and loads what that turn will need. */
export async function foresee(app: App, policy: Policy, cast: Cast): Promise<Cast> {
  const model = await admit(app, policy, cast);
  const facts = await model?.facts();
  await import("../../sessions/staged-placement.ts");
  return { ...cast, model: model?.name ?? cast.model, contextTokens: facts?.contextTokens };
}

async function admit(app: App, policy: Policy, { runtime, model }: Cast) {
  if (runtime === "native") {
    const opened = await admitModel(app, policy, model, () => openModel(app, model));
    await Promise.all([import("../../runtimes/native/native.ts"), warmUp()]);
    return opened;
  }
  if (RUNTIMES[runtime].protocols.length === 0) return undefined;
  const { admitGatewayModel } = await import("../agents/gateway-model.ts");
  return (await admitGatewayModel(app, RUNTIMES[runtime], { policy, model })).endpoint;
}
