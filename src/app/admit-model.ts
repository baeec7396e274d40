import { PaddockError } from "../base/errors.ts";
import { NO_USAGE } from "../events/usage.ts";
import { costCap } from "../gate/accounts.ts";
import { refusalByRule, refusalOfUnpriced } from "../gate/model-refusals.ts";
import type { Model } from "../models/model.ts";
import { modelNames } from "../models/names.ts";
import { decideRuntime, type RuntimeName } from "../policy/model-rules.ts";
import type { Policy } from "../policy/policy.ts";
import type { App } from "./app.ts";
import { openModel } from "./open-model.ts";

export function requireRuntime(policy: Policy, name: RuntimeName): void {
  const ruling = decideRuntime(policy, name);
  if (ruling.verdict === "allow") return;
  const message = `The runtime is refused: ${ruling.reason} (${ruling.source}).`;
  throw new PaddockError("refused", message, "Change that rule.");
}

/** The gate judges every call. Judging the model here too refuses a run before it has changed anything. */
export async function admitModel(app: App, policy: Policy, name: string | undefined): Promise<Model> {
  const byRule = refusalByRule(policy, modelNames(name, app.config, app.host));
  if (byRule) throw byRule;
  const model = await openModel(app, name);
  if (costCap(policy) && (await model.facts()).costUsd(NO_USAGE) === null) {
    throw refusalOfUnpriced(policy, model.name);
  }
  return model;
}
