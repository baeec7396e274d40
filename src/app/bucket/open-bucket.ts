import { PaddockError } from "../../base/errors.ts";
import { Secret } from "../../base/secret.ts";
import { type Bucket, within } from "../../bucket/bucket.ts";
import { asFolder } from "../../bucket/prefixes.ts";
import type { S3Options } from "../../bucket/s3/options.ts";
import { S3Bucket } from "../../bucket/s3/s3-bucket.ts";
import type { App } from "../app.ts";
import { settingsOnDemand } from "../service/read-settings.ts";
import { variableOf } from "../service/settings.ts";

type Sources = Pick<App, "host" | "config">;

/** The installation's own part of the bucket. Nothing is sent yet. */
export function openBucket(sources: Sources): Bucket {
  const prefix = ownPrefix(sources);
  return within(new S3Bucket(s3OptionsOf(sources), prefix), prefix);
}

/** Empty, or with a final slash. */
export function ownPrefix(sources: Sources): string {
  return asFolder(settingsOnDemand(sources).s3_prefix);
}

export function s3OptionsOf(sources: Sources): S3Options {
  const settings = settingsOnDemand(sources);
  const required = (name: "s3_bucket" | "s3_access_key_id" | "s3_secret_access_key") => {
    const value = settings[name];
    if (value !== undefined) return value;
    const remedy = "Set it. Paddock reads no AWS_ variable, file or instance role.";
    throw new PaddockError("usage", `A bucket needs ${variableOf(name)}, which is not set.`, remedy);
  };
  const token = settings.s3_session_token;
  return {
    bucket: required("s3_bucket"),
    endpoint: settings.s3_endpoint,
    region: settings.s3_region,
    accessKeyId: required("s3_access_key_id"),
    secretAccessKey: new Secret(required("s3_secret_access_key")),
    sessionToken: token === undefined ? undefined : new Secret(token),
    retrySeconds: settings.s3_retry_seconds,
    env: sources.host.env,
  };
}
