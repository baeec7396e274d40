// A rotation writes the new key beside the key file, commits, and only then puts it in that file's place.
// Wherever it stops, the key that the stored secrets name is in one of the two.
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorMessage, PaddockError } from "../base/errors.ts";
import { flushToDisk, writeStateFile } from "../base/state-files.ts";
import { MasterKey } from "./envelope.ts";
import { fileSource, NEW_KEY_VARIABLE, readKey } from "./master-key.ts";

/** What follows the key file's name in that of a pending key, or of one that was half written. */
const PENDING_ENDING = /^\.[\da-f]{16}\.pending(\.\d+\.tmp)?$/;

function pendingFile(file: string, keyId: string): string {
  return `${file}.${keyId}.pending`;
}

export function writeKeyFile(file: string, key: MasterKey): void {
  try {
    writeStateFile(file, `${Buffer.from(key.hex.reveal(), "hex").toString("base64")}\n`);
    flushToDisk(dirname(file));
  } catch (error) {
    throw new PaddockError(
      "failed",
      `A master key cannot be written in ${dirname(file)} (${errorMessage(error)}). The vault is unchanged.`,
      `Make room or permission there. To rotate a key that Paddock may not replace, give the new one in ${NEW_KEY_VARIABLE} or ${NEW_KEY_VARIABLE}_FILE.`,
    );
  }
}

export function writePendingKey(file: string, key: MasterKey): void {
  writeKeyFile(pendingFile(file, key.id), key);
}

export function readPendingKey(file: string, keyId: string): MasterKey | undefined {
  try {
    return new MasterKey(readKey(fileSource(pendingFile(file, keyId))));
  } catch {
    // There was none, or it has just become the key file.
    return undefined;
  }
}

/** Call only under the store's write lock, once it is safely on disk that the vault is under this key. */
export function settleKeyFile(file: string, key: MasterKey): void {
  const folder = dirname(file);
  if (existsSync(pendingFile(file, key.id))) {
    renameSync(pendingFile(file, key.id), file);
    flushToDisk(folder);
  }
  const stem = basename(file);
  for (const name of readdirSync(folder)) {
    if (name.startsWith(stem) && PENDING_ENDING.test(name.slice(stem.length))) rmSync(join(folder, name));
  }
}
