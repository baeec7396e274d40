import { existsSync } from "node:fs";
import { PaddockError } from "../../base/errors.ts";
import { sharesStore } from "../../store/installation.ts";
import type { App } from "../app.ts";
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
