import type { Account } from "../../budget/account.ts";
import { NO_USAGE } from "../../events/usage.ts";
import { costCap } from "../../gate/accounts.ts";
import { refusalByRule, refusalOfUnpriced } from "../../gate/model-refusals.ts";
import type { Model } from "../../models/model.ts";
import { modelNames, teamProviderOf } from "../../models/names.ts";
import type { Policy } from "../../policy/policy.ts";
import type { App } from "../app.ts";

/** The gate judges every call. Judging the model here too refuses a run before it has changed anything. */
export async function admitModel<Opened extends Pick<Model, "name" | "aliases" | "facts">>(
  app: App,
  policy: Policy,
  name: string | undefined,
  open: () => Promise<Opened>,
  accounts?: readonly Account[],
): Promise<Opened> {
  const written = modelNames(name, app.config, app.host);
  // What a name of a team's server resolves to is known only once that has been asked.
  const isServed = teamProviderOf(written, app.config) !== undefined;
  const byRule = refusalByRule(isServed ? denialsOf(policy) : policy, written);
  if (byRule) throw byRule;
  const model = await open();
  const asServed = isServed && refusalByRule(policy, [...model.aliases, model.name]);
  if (asServed) throw asServed;
  if (costCap(policy, accounts) && (await model.facts()).costUsd(NO_USAGE) === null) {
    throw refusalOfUnpriced(policy, model.name, accounts);
  }
  return model;
}

function denialsOf(policy: Policy): Policy {
  const layers = policy.layers.map((layer) => ({
    ...layer,
    rules: { models: { deny: layer.rules.models?.deny } },
  }));
  return { ...policy, layers };
}
