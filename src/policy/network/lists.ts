import { capOf, grantingLayers } from "../grants.ts";
import type { Layer, Policy } from "../policy.ts";
import { type ListName, RuleList } from "./rule-list.ts";

/** The network rules that count. */
export interface Lists extends Record<ListName, RuleList> {
  /** The place of the administrator's `network.allow`. */
  cap: string | undefined;
  /** What layers with standing would allow. Under a cap, it only picks the ports to forward. */
  wanted: RuleList;
  /** What layers without standing would allow. It only explains a denial. */
  untrusted: RuleList;
}

const compiled = new WeakMap<readonly Layer[], Lists>();

export function listsOf({ layers }: Policy): Lists {
  const known = compiled.get(layers);
  if (known) return known;
  const granting = grantingLayers(layers, "network", "allow");
  const cap = capOf(layers, "network", "allow");
  const allow = new RuleList(granting, "allow");
  const trusted = layers.filter(({ standing }) => standing);
  const untrusted = layers.filter(({ standing }) => !standing);
  const lists = {
    allow,
    ask: new RuleList(granting, "ask"),
    deny: new RuleList(layers, "deny"),
    wanted: cap ? new RuleList(trusted, "allow") : allow,
    cap: cap?.placeOf(["network", "allow"]),
    untrusted: new RuleList(untrusted, "allow"),
  };
  compiled.set(layers, lists);
  return lists;
}

/** Whether any connection at all could be admitted. */
export function grantsNetwork({ layers }: Policy): boolean {
  return grantingLayers(layers, "network", "allow").some(
    ({ rules }) => rules.network?.allow?.length || rules.network?.ask?.length,
  );
}
