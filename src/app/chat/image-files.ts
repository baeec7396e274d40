import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { LIMITS } from "../../base/limits.ts";
import { isWithin, resolveLinks } from "../../base/paths.ts";
import type { ImageRef } from "../../events/chat-events.ts";
import type { TurnSetup } from "../../sessions/turn.ts";
import { rulesFor } from "../../workspace/survey.ts";

const SIGNATURES: Array<[ImageRef["media_type"], RegExp]> = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
];

export function imageTypeOf(bytes: Buffer): ImageRef["media_type"] | undefined {
  const start = bytes.toString("hex", 0, 12);
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

/**
 * An image outside the project, which no sandbox sees. A link is not followed, and the project and Paddock's
 * home are never read this way, since an agent can write there.
 */
export async function readHostImage(path: string, { survey, policy }: TurnSetup) {
  const { host, project } = survey;
  const [folder, name] = [resolveLinks(dirname(path)), basename(path)];
  if ([project.root, resolveLinks(host.home)].some((barred) => isWithin(barred, folder))) return undefined;
  for (let above = folder, rest = name; above !== "/"; above = dirname(above)) {
    if (rulesFor(above, host, project, policy).denies(rest)) return undefined;
    rest = `${basename(above)}/${rest}`;
  }
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const file = await open(`${folder}/${name}`, flags).catch(() => undefined);
  try {
    const stats = await file?.stat();
    if (!file || !stats?.isFile()) return undefined;
    const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(stats.size, LIMITS.imageBytes)));
    return imageTypeOf(buffer) && { bytes: buffer.subarray(0, bytesRead), size: stats.size };
  } finally {
    await file?.close();
  }
}
