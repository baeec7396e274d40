// Rules and files that are valid, and cannot do what their author most likely meant.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { distance } from "fastest-levenshtein";
import { addressOf } from "../../base/addresses.ts";
import { configStem } from "../../base/config/optional-file.ts";
import { ifPresent } from "../../base/errors.ts";
import type { ModelSettings } from "../../models/settings.ts";
import { listOf } from "../../policy/grants.ts";
import { parsePattern } from "../../policy/network/patterns.ts";
import { scopeOf } from "../../policy/network/scopes.ts";
import type { Layer } from "../../policy/policy.ts";
import { prefixReading, shellPatternOf } from "../../policy/shell/pattern.ts";
import { matchesWildcard } from "../../policy/wildcards.ts";
import { providerNames } from "./providers.ts";

export function idleRules(layer: Layer, settings: ModelSettings): string[] {
  const check = (
    section: "tools" | "models" | "network",
    list: string,
    doubt: (rule: string) => string | undefined,
  ) =>
    listOf(layer, section, list).flatMap(({ value, source }) => {
      const problem = doubt(value);
      return problem ? [`${section}.${list} "${value}" (${source}) ${problem}.`] : [];
    });
  return [
    ...["allow", "ask", "deny"].flatMap((list) => check("tools", list, (rule) => colonDoubt(rule, list))),
    ...["allow", "deny"].flatMap((list) => check("models", list, (rule) => modelDoubt(rule, list, settings))),
    ...check("network", "ask", askDoubt),
  ];
}

function colonDoubt(rule: string, list: string): string | undefined {
  const pattern = shellPatternOf(rule) ?? "";
  const meant = prefixReading(pattern);
  // Scripts do have names such as test:unit.
  if (meant === undefined || / run \S+$/.test(pattern)) return undefined;
  const effect =
    list === "allow" ? "allows only commands with that colon" : "is read with and without its colon";
  return `${effect}. For any arguments, write shell(${meant})`;
}

function modelDoubt(rule: string, list: string, settings: ModelSettings): string | undefined {
  const pattern = rule.toLowerCase();
  const [start = "", ...rest] = pattern.split("*");
  const spansProvider =
    rest.length > 0 && providerNames(settings).some((name) => name.toLowerCase().startsWith(start));
  if (/\/|^replay:/.test(pattern) || spansProvider) return undefined;
  const isAlias = Object.keys(settings.aliases ?? {}).some((name) =>
    matchesWildcard(pattern, name.toLowerCase()),
  );
  if (!isAlias)
    return `names no provider or alias, so it matches no model. Write PROVIDER/${rule} or */${rule}`;
  return list === "allow"
    ? "names an alias, but allow is matched with the resolved PROVIDER/MODEL"
    : undefined;
}

function askDoubt(rule: string): string | undefined {
  const pattern = parsePattern(rule);
  if (typeof pattern === "string") return undefined;
  const address = addressOf(pattern.host === "localhost" ? "127.0.0.1" : pattern.host);
  const scope = address === undefined ? undefined : scopeOf(address);
  const isWider = scope && pattern.range && pattern.range.bits < scope.bits;
  if (!scope || scope.kind === "private" || isWider) return undefined;
  return `can never ask, since that address is ${scope.kind}. It stays closed unless network.allow names it`;
}

export function misnamedPolicies(folder: string): string[] {
  const isNear = (name: string) =>
    /^\.?polic(y|ies)(\.\w+){0,2}$/.test(name) || distance(name, "policy.yaml") <= 2;
  return (ifPresent(() => readdirSync(folder)) ?? [])
    .filter(
      (name) => configStem(name) !== "policy" && name !== "policy.schema.json" && isNear(name.toLowerCase()),
    )
    .map((name) => `${join(folder, name)} is not read. A policy is named policy.yaml.`);
}
