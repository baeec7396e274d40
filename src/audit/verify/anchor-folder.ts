import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import { anchorName } from "../anchors.ts";
import { Anchored } from "./anchored.ts";
import { Flaw } from "./flaw.ts";

/**
 * Reads the anchors of one key from a folder that others may share, and returns how many checkpoints they hold.
 * With `installation`, an anchor that it made with another key means that its trail was replaced.
 */
export async function readAnchorFolder(
  anchored: Anchored,
  folder: string,
  keyId: string | undefined,
  installation?: string,
): Promise<number> {
  let found = 0;
  for (const name of ifPresent(() => readdirSync(folder)) ?? []) {
    const [, itsInstallation = "", itsKey = ""] = /^(\w+)-(\w+)\./.exec(name) ?? [];
    if (name !== anchorName(itsInstallation, itsKey)) continue;
    const file = join(folder, name);
    if (itsKey === keyId) {
      found += await anchored.read(file);
    } else if (itsInstallation === installation && (await new Anchored().read(file)) > 0) {
      throw new Flaw(
        `${file} anchors a trail of this installation under another key: that trail was replaced.`,
      );
    }
  }
  return found;
}
