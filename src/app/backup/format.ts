// A backup is a plain tar: the manifest, the home's files under `home/`, and last the seal.
import * as z from "zod";
import { encodeHeader, paddingAfter } from "../../workspace/archive/blocks.ts";
import { BLOCK_BYTES } from "../../workspace/archive/plain-tar.ts";

export const FORMAT = "paddock-backup";
export const FORMAT_VERSION = 1;
export const MANIFEST = "manifest.json";
export const CONTENT = "home";

export const manifestSchema = z.object({
  format: z.literal(FORMAT),
  version: z.literal(FORMAT_VERSION),
  created_at: z.iso.datetime(),
  /** Where the home was, since the store names folders in it. */
  home: z.string().startsWith("/"),
  sessions: z.number(),
  secrets: z.number(),
  has_master_key: z.boolean(),
});
export type Manifest = z.infer<typeof manifestSchema>;

/** The archive's last bytes: a member with the SHA-256 of all before it, and the two blocks that end a tar. */
export function sealOf(sha256: string): Buffer {
  const content = Buffer.from(`${sha256}\n`);
  const header = encodeHeader({
    path: "seal",
    type: "File",
    mode: 0o600,
    mtime: new Date(0),
    size: content.length,
  });
  return Buffer.concat([header, content, paddingAfter(content.length), Buffer.alloc(2 * BLOCK_BYTES)]);
}

export const SEAL_BYTES = 4 * BLOCK_BYTES;

/** In a home: the folders with what a restore replaced. */
export const REPLACED_PREFIX = "replaced-";
/** What `doctor --fix` installs, and a volume's own folder. No backup has them, and a restore leaves them in place. */
export const LEFT_ALONE = ["tools", "runtimes", "lost+found"];
