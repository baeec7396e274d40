import { auditKeySecrets } from "../../audit/given-key.ts";
import type { Environment, Host } from "../../base/host.ts";
import { isMaskable, Redactor } from "../../base/redactor.ts";
import { Secret } from "../../base/secret.ts";
import { upstreamSecrets } from "../../base/upstream.ts";
import { percentDecoded } from "../../base/urls.ts";
import { providerSecrets } from "../../models/presets.ts";
import type { VaultContents } from "../../vault/contents.ts";
import { keysInVariables, masterKeySecrets } from "../../vault/master-key.ts";
import type { Config } from "../config-schema.ts";
import { KNOWN_FORGES } from "../forges/known.ts";

const redactors = new WeakMap<Environment, Redactor>();

/** One for all that runs in an environment, so that even an uncaught error meets every secret learnt so far. */
export function redactorFor(env: Environment): Redactor {
  const known = redactors.get(env);
  if (known) return known;
  const redactor = redactorOf([
    ...providerSecrets(env, []),
    ...keysInVariables(env),
    ...upstreamSecrets(env),
    ...Object.values(installationSecrets(env)).flat(),
  ]);
  redactors.set(env, redactor);
  return redactor;
}

export const SERVER_TOKEN = "the server's token";

/** The secrets among Paddock's own settings, by what each is called. All are redacted, and barred from sandboxes. */
export function installationSecrets(env: Environment): Record<string, Secret[]> {
  return {
    // A key's id opens nothing, and is often a plain word.
    "the bucket's key": secretsOf(env.PADDOCK_S3_SECRET_ACCESS_KEY, env.PADDOCK_S3_SESSION_TOKEN),
    "the audit key": auditKeySecrets(env),
    "the database's password": urlPasswords(env.PADDOCK_DATABASE_URL ?? ""),
    [SERVER_TOKEN]: secretsOf(env.PADDOCK_TOKEN),
    // To know Slack's URL is to be able to post.
    "a secret of the approval webhook": secretsOf(
      env.PADDOCK_APPROVAL_WEBHOOK_URL,
      env.PADDOCK_APPROVAL_WEBHOOK_SECRET?.replace("whsec_", ""),
    ),
    "the API key for Temporal": secretsOf(env.PADDOCK_TEMPORAL_API_KEY),
  };
}

function secretsOf(...values: Array<string | undefined>): Secret[] {
  return values.flatMap((value) => (value ? new Secret(value) : []));
}

export function redactorOf(secrets: readonly Secret[]): Redactor {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.add(secret);
  return redactor;
}

/** The variables and the secrets that `config.yaml` names as providers' keys. */
export function configuredKeys(config: Config, setting: "api_key_env" | "api_key_secret"): string[] {
  return Object.values(config.providers ?? {}).flatMap((provider) => provider[setting] ?? []);
}

function forgeTokens(env: Environment, { forges = {} }: Config): Secret[] {
  const named = Object.values(forges).flatMap(({ token_env }) => token_env ?? []);
  const names = [...KNOWN_FORGES.flatMap(({ tokenNames }) => tokenNames), ...named];
  return secretsOf(...names.map((name) => env[name]));
}

/** Teaches the environment's redactor all that the user's files and vault make known. */
export function learnSecrets(host: Host, config: Config, vault: VaultContents): Redactor {
  const redactor = redactorFor(host.env);
  const stored = vault.secrets;
  const secrets = [
    ...providerSecrets(host.env, configuredKeys(config, "api_key_env")),
    ...forgeTokens(host.env, config),
    ...masterKeySecrets(host),
    ...vault.keySecrets,
    ...stored,
    ...stored.flatMap((secret) => urlPasswords(secret.reveal())),
  ];
  for (const secret of secrets) redactor.add(secret);
  return redactor;
}

const SECRET_NAME = /SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(^|_)(PASS|PWD|PAT)$/i;
const KEY_NAME = /(TOKEN|(^|_|API)KEY)$/i;
/** What a sort key or a cache key is. */
const PLAIN_WORD = /^[a-z_]{1,20}$/;

/** The secrets in a variable that a run brings with it, judged by its name and by any URL in it. */
export function secretsInVariable(name: string, value: string): Secret[] {
  const isSecret = SECRET_NAME.test(name) || (KEY_NAME.test(name) && !PLAIN_WORD.test(value));
  return [...(isSecret ? [new Secret(value)] : []), ...urlPasswords(value)];
}

/** The same for a header, without a scheme such as Bearer. */
export function secretsInHeader(name: string, value: string): Secret[] {
  if (/^(authorization|cookie)$/i.test(name)) return [new Secret(value.replace(/^\w+ +/, ""))];
  return secretsInVariable(name.replaceAll("-", "_"), value);
}

function urlPasswords(text: string): Secret[] {
  return [...text.matchAll(/:\/\/([^\s:/]*):([^\s/]+)@/g)].flatMap(([, user, written = ""]) => {
    const passwords = [written, percentDecoded(written)].map((password) => new Secret(password));
    // One that is too short to mask on its own is known by its place.
    return passwords.every(isMaskable) ? passwords : [new Secret(`://${user}:${written}@`)];
  });
}
