import type { Account } from "../budget/account.ts";
import { NO_USAGE } from "../events/usage.ts";
import { costCap } from "../gate/accounts.ts";
import { refusalByRule, refusalOfUnpriced } from "../gate/model-refusals.ts";
import type { Model } from "../models/model.ts";
import { modelNames } from "../models/names.ts";
import type { Policy } from "../policy/policy.ts";
import type { App } from "./app.ts";

/** The gate judges every call. Judging the model here too refuses a run before it has changed anything. */
export async function admitModel<Opened extends Pick<Model, "name" | "facts">>(
  app: App,
  policy: Policy,
  name: string | undefined,
  open: () => Promise<Opened>,
  accounts?: readonly Account[],
): Promise<Opened> {
  const byRule = refusalByRule(policy, modelNames(name, app.config, app.host));
  if (byRule) throw byRule;
  const model = await open();
  if (costCap(policy, accounts) && (await model.facts()).costUsd(NO_USAGE) === null) {
    throw refusalOfUnpriced(policy, model.name, accounts);
  }
  return model;
}
