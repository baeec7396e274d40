import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { missingKey, type Provider } from "../provider.ts";

const SIGN_IN =
  "GOOGLE_APPLICATION_CREDENTIALS at a credentials file, or run `gcloud auth application-default login`";

/** Read here, because Google's library takes any file that it cannot parse for a private key. */
export function readGoogleCredentials(provider: Provider, { env, userHome }: Host) {
  const gcloudFolder = env.CLOUDSDK_CONFIG || join(userHome, ".config/gcloud");
  const named = env.GOOGLE_APPLICATION_CREDENTIALS;
  const file = named || join(gcloudFolder, "application_default_credentials.json");
  if (!named && !existsSync(file)) throw missingKey(provider, ` (Gemini only), point ${SIGN_IN}`);
  const credentials = readJson(file);
  if (typeof credentials !== "object" || credentials === null) {
    throw new PaddockError("usage", `${file} cannot be read as Google credentials.`, `Point ${SIGN_IN}.`);
  }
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
