import { type Destination, isLoopback } from "../../base/addresses.ts";
import type { Policy, Rule } from "../policy.ts";
import { listsOf } from "./lists.ts";
import { decideHost } from "./rules.ts";

export interface Forward extends Rule<Destination> {
  /** The rule, as it was written. */
  text: string;
}

/** The ports of this machine's loopback that allow rules name one by one, and that the whole policy allows. */
export function forwardsOf(policy: Policy): Forward[] {
  return listsOf(policy).wanted.rules.flatMap(({ host, range, port, source, text }) => {
    const isOneAddress = range ? range.bits === 128 : host === "localhost";
    if (!isOneAddress || !isLoopback(host) || typeof port !== "number") return [];
    const value = { host, port };
    return decideHost(policy, value).verdict === "allow" ? [{ value, source: source(), text }] : [];
  });
}
