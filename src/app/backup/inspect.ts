import { createHash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { Header } from "tar";
import * as z from "zod";
import { badFile } from "../../base/config/source-text.ts";
import { LIMITS } from "../../base/limits.ts";
import { BLOCK_BYTES } from "../../workspace/archive/plain-tar.ts";
import {
  FORMAT,
  FORMAT_VERSION,
  MANIFEST,
  type Manifest,
  manifestSchema,
  SEAL_BYTES,
  sealOf,
} from "./format.ts";

const anyVersion = z.looseObject({ format: z.literal(FORMAT), version: z.number() });

/** Reads a whole backup, and returns its manifest only if no byte has changed. */
export async function inspectBackup(
  handle: FileHandle,
  file: string,
  { sha256, signal }: { sha256?: string; signal: AbortSignal },
): Promise<Manifest> {
  const claimed = await readManifest(handle).catch(() => undefined);
  if (!claimed) {
    throw badFile(file, "is not a backup of Paddock.", "Name a file from `paddock backup`, not compressed.");
  }
  if (claimed.version > FORMAT_VERSION) {
    throw badFile(file, `is in version ${claimed.version} of the format.`, "Upgrade Paddock to restore it.");
  }

  const sealStart = Math.max(1, (await handle.stat()).size - SEAL_BYTES);
  const hash = createHash("sha256");
  for await (const chunk of handle.createReadStream({ start: 0, end: sealStart - 1, autoClose: false })) {
    signal.throwIfAborted();
    hash.update(chunk);
  }
  const seal = await readAt(handle, sealStart, SEAL_BYTES);
  const manifest = manifestSchema.safeParse(claimed).data;
  if (!manifest || !seal.equals(sealOf(hash.copy().digest("hex")))) {
    throw badFile(
      file,
      "was cut short or changed since it was made.",
      "Get another copy, or an earlier backup.",
    );
  }
  if (sha256 !== undefined && hash.update(seal).digest("hex") !== sha256) {
    throw badFile(file, "is not the backup that has that digest.", "Check the digest, or get another copy.");
  }
  return manifest;
}

async function readManifest(handle: FileHandle) {
  const { path, size = 0 } = new Header(await readAt(handle, 0, BLOCK_BYTES));
  if (path !== MANIFEST || size > LIMITS.configFileBytes) return undefined;
  return anyVersion.parse(JSON.parse(String(await readAt(handle, BLOCK_BYTES, size))));
}

async function readAt(handle: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}
