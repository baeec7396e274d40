import { PaddockError } from "../../base/errors.ts";
import { googleSecrets } from "../../models/apis/google-credentials.ts";
import { PROVIDER_VARIABLES, providerSecrets } from "../../models/presets.ts";
import { masterKeySecrets } from "../../vault/master-key.ts";
import type { App } from "../app.ts";
import { configuredKeys, installationSecrets, redactorOf, SERVER_TOKEN } from "./known-secrets.ts";

const PROVIDER_KEY = "a provider's key";

/** Refuses a provider's key, the master key or a secret of the server's, under any name and in any spelling that can be redacted. */
export function refuseKeys(
  app: App,
  env: Record<string, string>,
  granted: readonly string[],
  use = "enter a sandbox",
): void {
  const refusal = (name: string, what: string) =>
    new PaddockError("refused", `${name} holds ${what}, and none may ${use}.`, "Leave it out.");
  const { host, config, vault } = app;
  const variables = configuredKeys(config, "api_key_env");
  const keyNames = [...PROVIDER_VARIABLES, ...variables, ...configuredKeys(config, "api_key_secret")];
  const grantedKey = granted.find((name) => keyNames.includes(name));
  if (grantedKey) throw refusal(grantedKey, PROVIDER_KEY);
  // It may be too short for a redactor to know.
  if (env.PADDOCK_TOKEN && env.PADDOCK_TOKEN === host.env.PADDOCK_TOKEN)
    throw refusal("PADDOCK_TOKEN", SERVER_TOKEN);

  const barred = Object.entries({
    [PROVIDER_KEY]: [
      ...providerSecrets(host.env, variables),
      ...keyNames.flatMap((name) => vault.find(name) ?? []),
      ...googleSecrets(host),
    ],
    "a master key": [...masterKeySecrets(host), ...vault.keySecrets],
    ...installationSecrets(host.env),
  }).map(([what, secrets]) => ({ what, redactor: redactorOf(secrets) }));
  for (const [name, value] of Object.entries(env)) {
    const held = barred.find(({ redactor }) => redactor.text(value) !== value);
    if (held) throw refusal(name, held.what);
  }
}
