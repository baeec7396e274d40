import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Host, userPath } from "../../base/host.ts";
import { copyEntries } from "../../templates/files.ts";
import { BLANK_TEMPLATE, STARTERS } from "../../templates/starters.ts";
import { readTemplate, TEMPLATE_FILE, templateEntries, templateFileIn } from "../../templates/template.ts";
import { findProject } from "../../workspace/project.ts";
import {
  destinationOf,
  requireApart,
  requireFree,
  sourceFolder,
  type Written,
  writeTemplate,
} from "./destination.ts";
import { undeniedIn } from "./source.ts";

export interface InitOptions {
  user?: boolean;
  force?: boolean;
  /** A folder, or else a starter's name. */
  from?: string;
}

export async function initTemplate(
  host: Host,
  name: string,
  { user, force, from }: InitOptions,
): Promise<Written> {
  const destination = destinationOf(host, user ? undefined : findProject(host), name);
  const starter = from === undefined || existsSync(userPath(host, from)) ? undefined : STARTERS.get(from);
  const source = from === undefined || starter ? undefined : sourceFolder(host, from);
  if (source) requireApart(source, destination);
  requireFree(destination, force);
  const filter = source ? await undeniedIn(host, source) : undefined;
  return writeTemplate(destination, (draft) => {
    const isTemplate = source && templateFileIn(source);
    if (source) {
      const entries = isTemplate ? readTemplate(source, filter).entries : templateEntries(source, filter);
      copyEntries(source, entries, draft);
    }
    if (!isTemplate) writeFileSync(join(draft, TEMPLATE_FILE), starter ?? BLANK_TEMPLATE);
  });
}
