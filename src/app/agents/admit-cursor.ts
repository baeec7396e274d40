import { PaddockError } from "../../base/errors.ts";
import { Secret } from "../../base/secret.ts";
import { decideHost } from "../../policy/network/rules.ts";
import type { Policy } from "../../policy/policy.ts";
import type { ExternalAgent } from "../../runtimes/external/lodging.ts";
import type { App } from "../app.ts";

const KEY_NAME = "CURSOR_API_KEY";
const API = { host: "api2.cursor.sh", port: 443 };
const HOSTS = '["*.cursor.sh", "*.cursorapi.com"]';
const EXPERIMENTAL =
  `The runtime cursor is experimental. Its use of models is not metered, so no cap on cost, tokens or steps ` +
  `binds it, and its own key, ${KEY_NAME}, is inside the sandbox, where its commands can read it.`;

/** Cursor passes no gateway: it gets its own key, and needs a way to its own servers. */
export function admitCursor(
  app: App,
  { policy, model }: { policy: Policy; model: string | undefined },
  agent: Omit<ExternalAgent, "model">,
): ExternalAgent {
  const key = findKey(app);
  app.redactor.addGiven(key);
  requireHosts(policy);
  const program = { ...agent.program, warnings: [EXPERIMENTAL, ...agent.program.warnings] };
  return { ...agent, program, model: undefined, ownAccount: { key, model } };
}

function findKey({ host, vault }: App): Secret {
  const given = host.env[KEY_NAME]?.trim();
  const key = given ? new Secret(given) : vault.find(KEY_NAME);
  if (key) return key;
  if (vault.lockedBy) return vault.require(KEY_NAME);
  throw new PaddockError(
    "usage",
    "Cursor needs an API key: a subscription login does not reach the sandbox.",
    `Make one in Cursor's dashboard. Set ${KEY_NAME}, or store it with \`paddock secrets set ${KEY_NAME}\`.`,
  );
}

function requireHosts(policy: Policy): void {
  const ruling = decideHost(policy, API);
  if (ruling.verdict !== "deny") return;
  throw new PaddockError(
    "refused",
    `Cursor could not reach its servers: the policy denies ${API.host} (${ruling.source}).`,
    `It needs network.allow: ${HOSTS} in your policy, and no rule that denies those.`,
  );
}
