import { randomUUID } from "node:crypto";
import { inject } from "vitest";
import { openBucket } from "../../../src/app/bucket/open-bucket.ts";
import { relayTo } from "./relay.ts";
import { ACCESS_KEY_ID, BUCKET, SECRET_ACCESS_KEY } from "./s3-server.ts";

/** A prefix of the test's own. `env` gives it to Paddock, and `bucket` is a client of that prefix. */
export function testBucket(endpoint = inject("s3Endpoint")) {
  const env = {
    PADDOCK_S3_BUCKET: BUCKET,
    PADDOCK_S3_ENDPOINT: endpoint,
    PADDOCK_S3_PREFIX: `test-${randomUUID()}`,
    PADDOCK_S3_ACCESS_KEY_ID: ACCESS_KEY_ID,
    PADDOCK_S3_SECRET_ACCESS_KEY: SECRET_ACCESS_KEY,
  };
  const bucket = bucketOf(env);
  const keys = async (prefix = "") => {
    const found = [];
    for await (const { key } of bucket.list(prefix)) found.push(key);
    return found;
  };
  return { env, bucket, keys };
}

export function bucketOf(env) {
  return openBucket({ host: { env }, config: {} });
}

/** The same behind a `relay`, which the test may take `down` and bring `up`. */
export async function relayedBucket() {
  const relay = await relayTo(new URL(inject("s3Endpoint")).port);
  return { ...testBucket(`http://${relay.address}`), relay };
}
