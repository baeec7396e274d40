import { PaddockError } from "../../base/errors.ts";
import { teamProviders } from "../../models/names.ts";
import { PROVIDER_ANCHOR } from "../../policy/anchor-places.ts";
import type { Rule } from "../../policy/policy.ts";
import type { Config } from "../config-schema.ts";

/** A policy only picks among the servers in `config.yaml`, so none can have a person's key sent elsewhere. */
export function anchorProviderName({ value, source }: Rule, config: Config): string {
  const plain = (url: string) => new URL(url).href.replace(/\/+$/, "");
  const found = teamProviders(config).find((name) => {
    if (value.startsWith(PROVIDER_ANCHOR)) return value === PROVIDER_ANCHOR + name;
    const url = config.providers?.[name]?.base_url;
    return url !== undefined && plain(url) === plain(value);
  });
  if (found) return found;
  throw new PaddockError(
    "usage",
    `The audit anchor ${value} (${source}) is none of the Paddock servers in config.yaml.`,
    "Add it under providers, with api: paddock, its base_url and your key.",
  );
}
