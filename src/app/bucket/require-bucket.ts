import { existsSync } from "node:fs";
import { PaddockError } from "../../base/errors.ts";
import { sharesStore } from "../../store/installation.ts";
import { SNAPSHOTS } from "../../store/pointers.ts";
import type { App } from "../app.ts";
import type { Sharing } from "./copy.ts";
import { notesFolder } from "./places.ts";

/** A process that was not given the installation's bucket would show old copies, and change them unseen. */
export async function requireBucket({ host, store, mirror }: App): Promise<void> {
  if (mirror || !(sharesStore(host) || existsSync(notesFolder(host)))) return;
  const pointers = store.selectFrom("snapshots").select("prefix").where("owner", "is not", null);
  if (!(await pointers.limit(1).executeTakeFirst())) return;
  throw new PaddockError(
    "usage",
    "This installation keeps its workspaces and staged work in a bucket, and none is set.",
    "Give this process the same PADDOCK_S3_ settings as the others.",
  );
}

/** A process with another bucket or prefix would store work where no other finds it, and sweep nothing. */
export async function requireSameBucket({ store, bucket }: Sharing): Promise<void> {
  const stored = store.selectFrom("snapshots").select("prefix").where("snapshot", "is not", null);
  const pointer = await stored.limit(1).executeTakeFirst();
  if (!pointer) return;
  for await (const _object of bucket.list(SNAPSHOTS)) return;
  // The last folder may have been removed and swept meanwhile.
  if (!(await stored.where("prefix", "=", pointer.prefix).executeTakeFirst())) return;
  throw new PaddockError(
    "usage",
    `This installation has stored files, and the bucket has nothing in ${SNAPSHOTS} under s3_prefix.`,
    "Give this process the same s3_endpoint, s3_bucket and s3_prefix as the others. If the files are lost for good, put any object there to go on without them.",
  );
}
