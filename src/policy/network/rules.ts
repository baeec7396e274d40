import {
  addressOf,
  canonicalHost,
  type Destination,
  formatDestination,
  LOCALHOST_ADDRESSES,
} from "../../base/addresses.ts";
import { HOW_TO_TRUST } from "../../base/trust-remedy.ts";
import { BUILT_IN, type Policy, type Ruling } from "../policy.ts";
import { reachOf } from "./credentials.ts";
import { type Lists, listsOf } from "./lists.ts";
import { isFor } from "./requests.ts";
import { type HostRule, WEB_PORTS } from "./rule-list.ts";
import { carriedAddress, type Scope, scopeOf } from "./scopes.ts";

export { type Destination, destinationOf, formatDestination } from "../../base/addresses.ts";

/** The narrowest usual rule that covers a destination. */
export function patternFor(destination: Destination): string {
  return WEB_PORTS.includes(destination.port) ? destination.host : formatDestination(destination);
}

/** Judges the name alone, before it is looked up. A host that is an address is judged in full. */
export function decideHost(policy: Policy, { host: spelt, port }: Destination): Ruling {
  const host = canonicalHost(spelt);
  if (host === undefined) return notAHost(spelt);
  const lists = listsOf(policy);
  const destination = { host, port };
  const subject = formatDestination(destination);
  const denial = deniedByRule(lists, destination, subject);
  if (denial) return denial;

  if (host === "localhost") {
    const rulings = LOCALHOST_ADDRESSES.map((address) => decideHost(policy, { host: address, port }));
    const ruling = rulings.find(({ verdict }) => verdict === "allow");
    const denials = LOCALHOST_ADDRESSES.map((address) =>
      deniedByRule(lists, { host: address, port }, subject),
    );
    return ruling ?? denials.find(Boolean) ?? notAllowed(lists, destination, `no rule allows ${subject}`);
  }

  const scope = scopeOfHost(host);
  const allowed = lists.allow.matching(destination).find((rule) => reaches(rule, scope));
  if (allowed) return { verdict: "allow", source: allowed.source() };
  const mayAsk = scope === undefined || scope.kind === "private";
  const asked = mayAsk && lists.ask.matching(destination).find((rule) => reaches(rule, scope));
  if (asked) {
    const reason = `${subject}${credentialsNote(policy, destination)} needs approval`;
    return { verdict: "ask", reason, source: asked.source() };
  }
  const note = scope ? `, whose address is ${scope.kind}` : "";
  return notAllowed(lists, destination, `no rule allows ${subject}${note}`);
}

/** Judges the address that an admitted name resolved to. It never asks. */
export function decideAddress(policy: Policy, destination: Destination, address: string): Ruling {
  const byName = decideHost(policy, destination);
  if (byName.verdict === "deny") return byName;
  const [name, host] = [canonicalHost(destination.host), canonicalHost(address)];
  if (name === undefined || host === undefined) return notAHost(address);
  const admitted: Ruling = { verdict: "allow", source: byName.source };
  if (host === name) return admitted;

  const lists = listsOf(policy);
  const [named, resolved] = [
    { ...destination, host: name },
    { ...destination, host },
  ];
  const subject = `${formatDestination(named)} resolves to ${host}`;
  const denial = deniedByRule(lists, resolved, `${subject}, which`);
  if (denial) return denial;
  const scope = scopeOfHost(host);
  if (!scope) return admitted;
  const allowed = lists.allow.matching(resolved).find((rule) => reaches(rule, scope));
  if (allowed) return { verdict: "allow", source: allowed.source() };

  const problem = `${subject}, which is ${scope.kind}`;
  if (scope.kind !== "private") return notAllowed(lists, resolved, problem);
  const exact = lists[byName.verdict].matching(named).filter((rule) => rule.host === name);
  if (exact.some(({ isPublicOnly }) => !isPublicOnly)) return admitted;
  if (!exact[0]) return notAllowed(lists, named, problem);
  const reason = `${problem}; only the server's operator can allow that, since a project's rules reach only public addresses`;
  return { verdict: "deny", reason, source: exact[0].source() };
}

/** Whoever opens such a host also lends the agent what its secrets can do. */
function credentialsNote({ credentials }: Policy, destination: Destination): string {
  const lent = credentials
    .filter((rule) => isFor(rule, destination))
    .map(({ fields }) => `${fields.secret} for ${reachOf(fields)}`);
  return lent.length > 0 ? `, which gets the secret ${lent.join(" and ")},` : "";
}

function scopeOfHost(host: string): Scope | undefined {
  const address = addressOf(host);
  return address === undefined ? undefined : scopeOf(address);
}

/** What is not public is reached only by a rule that names it, or a range within its scope. */
function reaches(rule: HostRule, scope: Scope | undefined): boolean {
  if (scope === undefined) return true;
  return !rule.isPublicOnly && rule.range !== undefined && rule.range.bits >= scope.bits;
}

function deniedByRule(lists: Lists, { host, port }: Destination, subject: string): Ruling | undefined {
  const address = addressOf(host);
  const carried = address === undefined ? undefined : carriedAddress(address);
  const hosts = carried === undefined ? [host] : [host, carried];
  const [rule] = hosts.flatMap((each) => lists.deny.matching({ host: each, port }));
  if (!rule) return undefined;
  return {
    verdict: "deny",
    reason: `${subject} is denied by the rule "${rule.text}"`,
    source: rule.source(),
  };
}

/** `needed` is what an allow rule would have to name. */
function notAllowed(lists: Lists, needed: Destination, problem: string): Ruling {
  const addition = `add "${patternFor(needed)}" to network.allow`;
  if (lists.cap) {
    return {
      verdict: "deny",
      reason: `${problem}; only the administrator can ${addition}`,
      source: lists.cap,
    };
  }
  const ignored = lists.untrusted.matching(needed).find((rule) => reaches(rule, scopeOfHost(needed.host)));
  const otherwise = ignored ? `, or ${HOW_TO_TRUST}, so that ${ignored.source()} counts` : "";
  // The source follows in brackets, so the reason must end with what that source says, not with the remedy.
  const reason = `${problem}; to allow it, ${addition} in your policy${otherwise}; until then it is denied by default`;
  return { verdict: "deny", reason, source: BUILT_IN };
}

function notAHost(text: string): Ruling {
  return { verdict: "deny", reason: `${JSON.stringify(text)} is not a host`, source: BUILT_IN };
}
