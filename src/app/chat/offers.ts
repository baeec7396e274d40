import { DEFAULT_AGENT, fileAgentNames, loadAgent } from "../../agents/agent.ts";
import { explain } from "../../base/errors.ts";
import { refusalByRule } from "../../gate/model-refusals.ts";
import { ratesOf } from "../../models/facts.ts";
import { findListing, listingOf } from "../../models/listing.ts";
import { type ModelFacts, REPLAY_PREFIX } from "../../models/model.ts";
import { knownModels, modelNames, teamProviderOf } from "../../models/names.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Project } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { keyringOf } from "../turn/open-model.ts";

/** Something that a person can switch to. */
export interface Offer {
  name: string;
  note: string;
  refusal?: string;
}

export async function offerModels(app: App, policy: Policy, current: string | undefined): Promise<Offer[]> {
  const names = new Set([...(current ? [current] : []), ...(await knownModels(app.config, app.host))]);
  const offers: Offer[] = [];
  for (const name of names) offers.push(await offerModel(app, policy, name));
  return offers;
}

async function offerModel(app: App, policy: Policy, name: string): Promise<Offer> {
  const { config, host } = app;
  try {
    const written = modelNames(name, config, host);
    const served =
      teamProviderOf(written, config) && (await findListing(written, config, host, keyringOf(app)));
    const names = served ? [...served.aliases, served.name] : written;
    const resolved = names.at(-1) ?? name;
    const notes = resolved === name ? [] : [resolved];
    if (!resolved.startsWith(REPLAY_PREFIX))
      notes.push(...describe(await (served || listingOf(names, config, host, undefined)).facts()));
    const refused = refusalByRule(policy, names);
    return { name, note: notes.join(", "), refusal: refused && `${refused.reason} (${refused.source})` };
  } catch (error) {
    return { name, note: "", refusal: explain(error).message };
  }
}

function describe(facts: ModelFacts): string[] {
  const rates = ratesOf(facts);
  const dollars = (rate: number) => `$${Number(rate.toFixed(3))}`;
  const price = rates
    ? `${dollars(rates.input_usd_per_mtok)} in and ${dollars(rates.output_usd_per_mtok)} out per Mtok`
    : "no known price";
  return facts.isContextGuessed ? [price] : [price, `${Math.round(facts.contextTokens / 1000)}k context`];
}

export function offerAgents({ host }: App, { root }: Project): Promise<Offer[]> {
  const offers = [DEFAULT_AGENT, ...fileAgentNames(host, root).sort()].map(async (name) => {
    try {
      const { definition, standing } = await loadAgent(host, root, name);
      const { runtime = "native", model, mode } = definition;
      const notes = [runtime, model, mode === "read_only" && "read-only", !standing && "not trusted"];
      return { name, note: notes.filter(Boolean).join(", ") };
    } catch (error) {
      return { name, note: explain(error).message };
    }
  });
  return Promise.all(offers);
}
