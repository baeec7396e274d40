import { Problem } from "../../base/problem.ts";
import { Secret } from "../../base/secret.ts";
import type { App } from "../app.ts";
import type { Forge } from "./forge.ts";

type Keeper = Pick<App, "vault"> & { host: Pick<App["host"], "env"> };

/** The user's token for a forge, or else a tenant's own. A tenant is never lent the user's. */
export function tokenFor(keeper: Keeper, forge: Forge, tenant: string | undefined): Secret {
  const found = tenant === undefined ? usersToken(keeper, forge) : tenantsToken(keeper, forge, tenant);
  const token = found.reveal().trim();
  if (/^[\x21-\x7e]+$/.test(token)) return new Secret(token);
  const message = `The token for ${forge.host} is empty, or has characters that no token has.`;
  throw new Problem("invalid_request", message, "Set it again.");
}

function tenantsToken({ vault }: Keeper, forge: Forge, tenant: string): Secret {
  const { project_secrets = {} } = forge.settings;
  const name = Object.hasOwn(project_secrets, tenant) ? project_secrets[tenant] : undefined;
  // The vault's own error would list the names of other projects' secrets.
  const token = name === undefined ? undefined : vault.find(name);
  if (token) return token;
  throw new Problem(
    "refused",
    `The project has no token for ${forge.host}.`,
    "The operator can put one in the vault, and name it in config.yaml under that forge's project_secrets.",
  );
}

function usersToken({ vault, host }: Keeper, forge: Forge): Secret {
  const { token_env, token_secret } = forge.settings;
  if (token_secret) return vault.require(token_secret);
  const { secrets, variables } = token_env ? { secrets: [], variables: [token_env] } : forge.usual;
  const stored = secrets.flatMap((name) => vault.find(name) ?? []);
  const [token] = [
    ...stored,
    ...variables.flatMap((name) => (host.env[name] ? new Secret(host.env[name]) : [])),
  ];
  if (token) return token;
  const ways = [
    ...secrets.slice(-1).map((name) => `store one with \`paddock secrets set ${name}\``),
    ...variables.slice(-1).map((name) => `set the variable ${name}`),
  ];
  const remedy = ways.join(", or ") || "name one in config.yaml, as that forge's token_secret or token_env";
  throw new Problem("invalid_request", `There is no token for ${forge.host}.`, `To give it one, ${remedy}.`);
}
