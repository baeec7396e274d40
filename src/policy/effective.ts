import { grantedList, listOf, type Section } from "./grants.ts";
import { forwardsOf } from "./network/forwards.ts";
import { listsOf } from "./network/lists.ts";
import type { ListName } from "./network/rule-list.ts";
import type { Layer, Policy, Rule } from "./policy.ts";

export interface EffectiveRule extends Rule<string | number | boolean | string[]> {
  /** Such as `files.deny`. */
  key: string;
}

/** The rules of one network list that are in force. Beneath a cap, only one that forwards a port is. */
export function hostRules(policy: Policy, name: ListName): Rule[] {
  const rules = listsOf(policy)[name].rules.map(({ text, source }) => ({ value: text, source: source() }));
  if (name !== "allow") return rules;
  const forwards = forwardsOf(policy).map(({ text, source }) => ({ value: text, source }));
  return [...rules, ...forwards.filter(({ value }) => !rules.some((rule) => rule.value === value))];
}

/** Every rule that is in force, with its place. */
export function effectiveRules(policy: Policy): EffectiveRule[] {
  const { layers, files, limits, resources, audit, ui } = policy;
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
    "models.provider_tools": grantedList(layers, "models", "provider_tools"),
    "runtimes.allow": allowLists("runtimes"),
    "runtimes.deny": across(layers, "runtimes", "deny"),
    ...Object.fromEntries(Object.entries(files).map(([key, rules]) => [`files.${key}`, rules])),
    "network.allow": hostRules(policy, "allow"),
    "network.ask": hostRules(policy, "ask"),
    "network.deny": hostRules(policy, "deny"),
    "network.credentials": policy.credentials,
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
