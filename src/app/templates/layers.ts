import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { privateFolder } from "../../base/state-files.ts";
import { copyEntries } from "../../templates/files.ts";
import { readTemplate } from "../../templates/template.ts";
import type { LoadedTemplate } from "./find.ts";
import { imageOf } from "./images.ts";
import { withScratch } from "./scratch.ts";
import { swapIn } from "./store.ts";

interface Making {
  /** Works on a copy of the template's files. `scratch` is for whatever else it must write. */
  fill?(draft: string, scratch: string): Promise<void>;
  replaces?: boolean;
}

export function isBuilt(template: LoadedTemplate): boolean {
  return template.dockerfile ? Boolean(imageOf(template)) : existsSync(template.layer);
}

/** A layer appears whole, by a rename, or not at all. */
export async function makeLayer(host: Host, template: LoadedTemplate, { fill, replaces }: Making = {}) {
  await withScratch(host, async (scratch) => {
    const draft = privateFolder(join(scratch, "layer"));
    copyEntries(template.folder, template.entries, draft);
    if (readTemplate(draft).hash !== template.hash) {
      throw new PaddockError("failed", `${template.path} changed while it was read.`, "Try again.");
    }
    await fill?.(draft, scratch);
    privateFolder(dirname(template.layer));
    // Another process may have built the same meanwhile, and its sandboxes may be using that.
    if (!replaces && isBuilt(template)) return;
    try {
      swapIn(draft, template.layer, join(scratch, "replaced"));
    } catch (error) {
      if (replaces || !isBuilt(template)) throw error;
    }
  });
}
