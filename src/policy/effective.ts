import { listOf, type Section } from "./grants.ts";
import type { Layer, Policy, Rule } from "./policy.ts";

export interface EffectiveRule extends Rule<string | number | boolean | string[]> {
  /** Such as `files.deny`. */
  key: string;
}

/** Every rule that is in force, with its place. */
export function effectiveRules(policy: Policy): EffectiveRule[] {
  const { layers, files, limits, resources, audit, ui } = policy;
  const withStanding = layers.filter(({ standing }) => standing);
  const across = (from: readonly Layer[], section: Section, key: string) =>
    from.flatMap((layer) => listOf(layer, section, key));
  // These lists intersect, so each is shown whole.
  const allowLists = (section: "models" | "runtimes") =>
    layers.flatMap(({ rules, placeOf }) => {
      const value = rules[section]?.allow;
      return value ? [{ value, source: placeOf([section, "allow"]) }] : [];
    });
  const defaults = layers.flatMap(({ rules, placeOf }) =>
    rules.tools?.default ? [{ value: rules.tools.default, source: placeOf(["tools", "default"]) }] : [],
  );
  const byKey: Record<string, Array<Omit<EffectiveRule, "key"> | undefined>> = {
    "models.allow": allowLists("models"),
    "models.deny": across(layers, "models", "deny"),
    "runtimes.allow": allowLists("runtimes"),
    "runtimes.deny": across(layers, "runtimes", "deny"),
    ...Object.fromEntries(Object.entries(files).map(([key, rules]) => [`files.${key}`, rules])),
    "network.allow": across(withStanding, "network", "allow"),
    "network.ask": across(withStanding, "network", "ask"),
    "network.deny": across(layers, "network", "deny"),
    "tools.default": defaults,
    "tools.allow": across(layers, "tools", "allow"),
    "tools.ask": across(layers, "tools", "ask"),
    "tools.deny": across(layers, "tools", "deny"),
    "sandbox.require": [policy.sandbox],
    "sandbox.memory_mb": [resources.memory_mb],
    "sandbox.processes": [resources.processes],
    ...Object.fromEntries(Object.entries(limits).map(([key, rule]) => [`limits.${key}`, [rule]])),
    "limits.daily_cost_usd": policy.dailyCaps,
    "audit.required": [audit.required],
    "audit.anchor": audit.anchors,
    "ui.image_hosts": ui.image_hosts,
    "ui.destructive": [ui.destructive],
  };
  return Object.entries(byKey).flatMap(([key, rules]) =>
    rules.flatMap((rule) => (rule ? [{ key, value: rule.value, source: rule.source }] : [])),
  );
}
