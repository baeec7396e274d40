import { type Destination, isLoopback } from "../../base/addresses.ts";
import type { Layer, Policy, Rule } from "../policy.ts";
import { type ListName, RuleList } from "./rule-list.ts";

/** The network rules that count. */
export interface Lists extends Record<ListName, RuleList> {
  /** The place of the administrator's `network.allow`. */
  cap: string | undefined;
  /** What layers without standing would allow. It only explains a denial. */
  untrusted: RuleList;
}

const compiled = new WeakMap<readonly Layer[], Lists>();

function capOf(layers: readonly Layer[]): Layer | undefined {
  return layers.find(({ kind, rules }) => kind === "administrator" && rules.network?.allow !== undefined);
}

/** An administrator's list already grants all that lies within it, so under one no other grant can add anything. */
function grantingLayers(layers: readonly Layer[]): Layer[] {
  const cap = capOf(layers);
  return cap ? [cap] : layers.filter(({ standing }) => standing);
}

export function listsOf({ layers }: Policy): Lists {
  const known = compiled.get(layers);
  if (known) return known;
  const granting = grantingLayers(layers);
  const untrusted = layers.filter(({ standing }) => !standing);
  const lists = {
    allow: new RuleList(granting, "allow"),
    ask: new RuleList(granting, "ask"),
    deny: new RuleList(layers, "deny"),
    cap: capOf(layers)?.placeOf(["network", "allow"]),
    untrusted: new RuleList(untrusted, "allow"),
  };
  compiled.set(layers, lists);
  return lists;
}

/** Whether any connection at all could be admitted. */
export function grantsNetwork({ layers }: Policy): boolean {
  return grantingLayers(layers).some(
    ({ rules }) => rules.network?.allow?.length || rules.network?.ask?.length,
  );
}

/** The ports of this machine's loopback that allow rules name one by one. */
export function loopbackGrants(policy: Policy): Rule<Destination>[] {
  return listsOf(policy).allow.rules.flatMap(({ host, range, port, source }) => {
    const isOneAddress = range ? range.bits === 128 : host === "localhost";
    if (!isOneAddress || !isLoopback(host) || typeof port !== "number") return [];
    return [{ value: { host, port }, source: source() }];
  });
}
