import { listSome } from "../base/wording.ts";
import type { NetworkParts } from "../gateway/network.ts";
import { reachOf } from "../policy/network/credentials.ts";
import { grantsNetwork, listsOf } from "../policy/network/lists.ts";

const RULES_SHOWN = 40;

const CLOSED = "There is no network, so nothing can be installed or downloaded; work with what is here.";
const PROXIED =
  "The network is reached only through the proxy in HTTPS_PROXY, which curl, git, package managers and Node's fetch use by themselves. DNS, ping and ssh do not work.";
const OWN_LOOPBACK =
  "localhost is the sandbox's own, but for any port of it that is allowed below, which leads to the user's machine.";
const SHARED_HOST = "No command can listen on a port or connect to localhost. /tmp is closed: use $TMPDIR.";
const HEADINGS = {
  allow: "Allowed hosts",
  ask: "Other hosts that the user may be asked to approve",
  deny: "Denied hosts",
} as const;

/** The lines of the system prompt that say what can be reached. They depend only on the policy and the flags. */
export function describeNetwork(
  { policy, publish, sharesHost }: NetworkParts,
  sandboxed: boolean,
  toolNames: readonly string[],
): string[] {
  if (!sandboxed) {
    if (!toolNames.includes("web_fetch")) return [];
    if (!grantsNetwork(policy)) return ["The user's policy allows web_fetch no host."];
    return ["The user's policy limits web_fetch.", ...describeRules(policy)];
  }
  const published = publish.map(
    ({ port, hostPort }) =>
      `While this turn lasts, the user can open a server that you run on port ${port} at 127.0.0.1:${hostPort}.`,
  );
  const proxied = sharesHost ? PROXIED : `${PROXIED} ${OWN_LOOPBACK}`;
  const reach = grantsNetwork(policy)
    ? [proxied, ...describeRules(policy), ...describeCredentials(policy)]
    : [CLOSED];
  return [...reach, ...(sharesHost ? [SHARED_HOST] : published)];
}

function describeCredentials({ credentials }: NetworkParts["policy"]): string[] {
  if (credentials.length === 0) return [];
  const hosts = credentials.map(({ fields }) => `${fields.host} (${reachOf(fields)})`);
  return [`The proxy signs in for you over HTTPS, so look for no token, at: ${listSome(hosts, RULES_SHOWN)}`];
}

function describeRules(policy: NetworkParts["policy"]): string[] {
  const lists = listsOf(policy);
  const lines = (["allow", "ask", "deny"] as const).flatMap((name) => {
    const patterns = lists[name].rules.map(({ text }) => text);
    return patterns.length > 0 ? [`${HEADINGS[name]}: ${listSome(patterns, RULES_SHOWN)}`] : [];
  });
  return [...lines, "Any other host is refused. If you need one, name it in your answer."];
}
