import { errorText } from "../../base/errors.ts";
import type { Service } from "../service/service.ts";
import type { Mirror } from "./mirror.ts";
import { requireSameBucket } from "./require-bucket.ts";
import { storeHome } from "./store-home.ts";
import { sweepBucket } from "./sweep-bucket.ts";
import { sweepHome } from "./sweep-home.ts";

/** A service's part in keeping the bucket whole and tidy. */
export async function startMirror(service: Service, mirror: Mirror): Promise<void> {
  const { app, settings, closing } = service;
  await requireSameBucket(mirror.sharing);
  await storeHome(app, mirror).catch((error) =>
    app.warn(`Some of this home's files are not in the bucket yet. ${errorText(error)}`),
  );
  const intervalMs = settings.s3_sweep_seconds * 1000;
  service.every(intervalMs, () => sweepBucket(mirror.sharing, closing));
  service.every(intervalMs, () => sweepHome(service, mirror));
}
