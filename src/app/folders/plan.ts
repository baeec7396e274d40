import { placeOfAgent } from "../../agents/agent.ts";
import { type BucketFolder, bucketFoldersOf } from "../../agents/bucket-folders.ts";
import { PaddockError } from "../../base/errors.ts";
import { ON_MACOS } from "../../base/platform.ts";
import { within } from "../../bucket/bucket.ts";
import { asFolder, overlap } from "../../bucket/prefixes.ts";
import { S3Bucket } from "../../bucket/s3/s3-bucket.ts";
import type { Extension } from "../../sessions/extension.ts";
import { ownPrefix, s3OptionsOf } from "../bucket/open-bucket.ts";
import type { Planning } from "../extensions/plan.ts";
import { withFolders } from "./turn.ts";

export async function planFolders(planning: Planning): Promise<Extension | undefined> {
  const { app, agent, prepared, options } = planning;
  const folders = bucketFoldersOf(agent.definition.bucket_folders);
  if (folders.length === 0 || options.chat?.compaction) return undefined;
  const cause = `${placeOfAgent(agent)} sets bucket_folders`;
  if (!app.bucket) {
    const remedy = "Set PADDOCK_S3_BUCKET, PADDOCK_S3_ACCESS_KEY_ID and PADDOCK_S3_SECRET_ACCESS_KEY.";
    throw new PaddockError("usage", `${cause}, and no bucket is set.`, remedy);
  }
  if (ON_MACOS || prepared.backend.strength === "none") {
    const remedy = "Run it on Linux, without --no-sandbox.";
    throw new PaddockError("refused", `${cause}, which need a sandbox that can mount them.`, remedy);
  }
  for (const folder of folders) requireApart(planning, folder);
  const whole = new S3Bucket(s3OptionsOf(app));
  const planned = folders.map((folder) => ({ ...folder, bucket: within(whole, asFolder(folder.prefix)) }));
  return { around: (context, work) => withFolders(context, planned, work), start: () => ({}) };
}

function requireApart({ app, project, prepared }: Planning, { name, prefix, path }: BucketFolder): void {
  if (overlap(ownPrefix(app), prefix)) {
    const message = `The prefix of the folder ${name}, ${prefix}, would reach Paddock's own objects.`;
    const remedy = "Name one beside s3_prefix, which must not be empty.";
    throw new PaddockError("refused", message, remedy);
  }
  const taken = [project.root, ...prepared.view.mounts.map(({ target }) => target)];
  if (taken.some((target) => overlap(target, path))) {
    const message = `The folder ${name} cannot be at ${path}, which overlaps another that the sandbox is shown.`;
    throw new PaddockError("usage", message, "Give it another path.");
  }
}
