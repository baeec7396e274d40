import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { Secret } from "../../base/secret.ts";
import { missingKey, type Provider } from "../provider.ts";

const SIGN_IN =
  "GOOGLE_APPLICATION_CREDENTIALS at a credentials file, or run `gcloud auth application-default login`";

/** The other fields name the account. */
const SECRET_FIELDS = ["private_key", "client_secret", "refresh_token", "access_token"];

function credentialsFile({ env, userHome }: Host): string {
  const gcloudFolder = env.CLOUDSDK_CONFIG || join(userHome, ".config/gcloud");
  return env.GOOGLE_APPLICATION_CREDENTIALS || join(gcloudFolder, "application_default_credentials.json");
}

/** What is secret in the user's Google credentials, if there are any. */
export function googleSecrets(host: Host): Secret[] {
  return secretsIn(readJson(credentialsFile(host)));
}

function secretsIn(fields: unknown): Secret[] {
  if (typeof fields !== "object" || fields === null) return [];
  return Object.entries(fields).flatMap(([name, value]) =>
    typeof value === "string" && SECRET_FIELDS.includes(name) ? [new Secret(value)] : secretsIn(value),
  );
}

/** Read here, because Google's library takes any file that it cannot parse for a private key. */
export function readGoogleCredentials(provider: Provider, host: Host) {
  const named = host.env.GOOGLE_APPLICATION_CREDENTIALS;
  const file = credentialsFile(host);
  if (!named && !existsSync(file)) throw missingKey(provider, ` (Gemini only), point ${SIGN_IN}`);
  const credentials = readJson(file);
  if (typeof credentials !== "object" || credentials === null) {
    throw new PaddockError("usage", `${file} cannot be read as Google credentials.`, `Point ${SIGN_IN}.`);
  }
  for (const secret of secretsIn(credentials)) provider.redactor.add(secret);
  return { file, credentials };
}

function readJson(file: string): unknown {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    // A parser's message would quote the file.
    return undefined;
  }
}
