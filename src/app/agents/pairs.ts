// Which runtimes and providers can work together.
import { PaddockError } from "../../base/errors.ts";
import { suggest } from "../../base/wording.ts";
import { protocolsOf } from "../../models/endpoint.ts";
import type { Listing } from "../../models/listing.ts";
import { PRESETS } from "../../models/presets.ts";
import { PROTOCOLS, type Protocol } from "../../models/protocols.ts";
import { findProvider } from "../../models/provider.ts";
import { RUNTIMES, type Runtime } from "../../runtimes/catalogue.ts";
import type { App } from "../app.ts";
import { providerNames } from "../policy/providers.ts";

type Setting = Pick<App, "config" | "host">;
type Served = { provider: Parameters<typeof protocolsOf>[0]; modelId: string };

/** A provider that suits a runtime. */
interface Partner {
  name: string;
  hasKey: boolean;
  onlyClaude: boolean;
  defaultModel: string | undefined;
}

export function protocolFor(runtime: Runtime, { provider, modelId }: Served): Protocol | undefined {
  const spoken = protocolsOf(provider, modelId);
  return runtime.protocols.find((protocol) => spoken.includes(protocol));
}

export function defaultModelFor(runtime: Runtime, setting: Setting): string {
  const partners = partnersOf(runtime, setting);
  const withKey = partners.filter(({ hasKey }) => hasKey);
  const ready = withKey.find(({ defaultModel }) => defaultModel);
  if (ready) return modelOf(ready);
  const configFile = `${setting.host.home}/config.yaml`;
  if (withKey[0]) {
    const remedy = `Pass --model ${modelOf(withKey[0])}, or set model in ${configFile}.`;
    throw new PaddockError("usage", `There is a key for ${withKey[0].name}, but no model is named.`, remedy);
  }
  const variables = partners.flatMap(({ name, defaultModel }) =>
    defaultModel ? (PRESETS.get(name)?.keyVariables[0] ?? []) : [],
  );
  throw needsKey(runtime, {
    message: `No model is named, and there is no API key for a provider that ${runtime.name} can use: ${namesOf(partners)}.`,
    remedy: `Set ${variables.join(" or ")} in the environment, or set model and providers in ${configFile}.`,
  });
}

/** Most people use these agents with a login, and would wonder why it is not enough. */
export function needsKey(runtime: Runtime, { message, remedy }: { message: string; remedy: string }) {
  const why = `A subscription login cannot be used: it would have to be inside the sandbox, and could not be metered.`;
  return new PaddockError("usage", `${message} ${runtime.title} needs an API key here. ${why}`, remedy);
}

export function mismatch(runtime: Runtime, listing: Listing, setting: Setting): PaddockError {
  const speaks = runtime.protocols.map((protocol) => PROTOCOLS[protocol]).join(" or ");
  const partners = partnersOf(runtime, setting);
  const others = Object.values(RUNTIMES).filter((other) => protocolFor(other, listing));
  const runtimes = ["native", ...others.map(({ name }) => name)].join(", ");
  return new PaddockError(
    "usage",
    `${runtime.title} cannot use ${listing.name}: it speaks ${speaks}, and that model is not served so.`,
    `${runtime.name} works with the providers ${namesOf(partners)}${exampleFrom(partners)}. ${listing.name} works with --runtime ${runtimes}.`,
  );
}

/** The agent's own short names, such as sonnet, end up here. The example must be one that it can use. */
export function unknownModel(runtime: Runtime, name: string, setting: Setting): PaddockError {
  const known = Object.keys({ ...setting.config.aliases, ...setting.config.models });
  const hint = known.length > 0 ? ` ${suggest(name, known)}` : "";
  const remedy = `Name it as PROVIDER/MODEL${exampleFrom(partnersOf(runtime, setting))}.${hint}`;
  return new PaddockError("usage", `Unknown model "${name}".`, remedy);
}

function exampleFrom(partners: readonly Partner[]): string {
  const best = partners.find(({ hasKey }) => hasKey) ?? partners[0];
  return best ? `, as in --model ${modelOf(best)}` : "";
}

function partnersOf(runtime: Runtime, setting: Setting): Partner[] {
  return [...new Set(providerNames(setting.config))].flatMap((name) => {
    const found = providerNamed(name, setting);
    const suits = (modelId: string) => found && protocolFor(runtime, { provider: found.provider, modelId });
    if (!found || !suits("claude")) return [];
    const defaultModel = PRESETS.get(name)?.defaultModel;
    return [{ name, hasKey: found.hasKey, onlyClaude: !suits(""), defaultModel }];
  });
}

function providerNamed(name: string, { config, host }: Setting) {
  try {
    const provider = findProvider(name, config, host);
    return { provider, hasKey: Boolean(provider.key ?? provider.settings.api_key_secret) };
  } catch {
    // It is not set up, as Azure is not without an address.
    const preset = PRESETS.get(name);
    return preset && { provider: preset, hasKey: false };
  }
}

function modelOf({ name, defaultModel }: Partner): string {
  return `${name}/${defaultModel ?? "MODEL"}`;
}

function namesOf(partners: readonly Partner[]): string {
  return partners.map(({ name, onlyClaude }) => (onlyClaude ? `${name} (Claude only)` : name)).join(", ");
}
