import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { fingerprint } from "../../base/ids.ts";
import { privateFolder, writeStateFile } from "../../base/state-files.ts";
import { suggest } from "../../base/wording.ts";
import { trustPlace } from "../../policy/trust.ts";
import { STARTERS } from "../../templates/starters.ts";
import { readTemplate, requireTemplateName, TEMPLATE_FILE, type Template } from "../../templates/template.ts";
import { type Project, projectAt } from "../../workspace/project.ts";
import { rulesFor } from "../../workspace/survey.ts";
import type { PinnedFolder } from "../pinned/folder.ts";
import { loadPolicy } from "../policy/load.ts";
import { namesOn, projectTemplates, TEMPLATE_CACHE, userShelf } from "./store.ts";

export interface FoundTemplate {
  name: string;
  scope: "project" | "user" | "starter";
  /** Where its files are. */
  path: string;
  /** For a project's. */
  pinned?: { folder: PinnedFolder; root: string };
}

export interface LoadedTemplate extends FoundTemplate, Template {
  /** On the host. It exists once the template has been built as it now is. */
  layer: string;
}

/** One for each name: the project's, else the user's, else the starter. */
export function visibleTemplates(host: Host, project?: Project): FoundTemplate[] {
  const { home } = host;
  const found = new Map<string, FoundTemplate>();
  for (const [name, text] of STARTERS) {
    const path = join(home, TEMPLATE_CACHE, "starters", fingerprint(text));
    found.set(name, { name, scope: "starter", path });
  }
  for (const name of namesOn(userShelf(home))) {
    found.set(name, { name, scope: "user", path: join(userShelf(home), name) });
  }
  for (const folder of project ? projectTemplates(trustPlace(host, project.root)) : []) {
    const { path, place } = folder;
    const [name, pinned] = [basename(path), { folder, root: place.projectRoot }];
    if (existsSync(path)) found.set(name, { name, scope: "project", path, pinned });
  }
  return [...found.values()].sort((one, other) => one.name.localeCompare(other.name));
}

export function findTemplate(host: Host, project: Project | undefined, name: string): FoundTemplate {
  requireTemplateName(name);
  const all = visibleTemplates(host, project);
  const found = all.find((template) => template.name === name);
  if (found) return found;
  const names = all.map((template) => template.name);
  throw new PaddockError("usage", `There is no template named "${name}".`, suggest(name, names));
}

/** By its place, so that what one project's policy let a build fetch is not another's. */
export function layersFolder({ home }: Host, { path }: FoundTemplate): string {
  return join(home, TEMPLATE_CACHE, "layers", fingerprint(path));
}

export async function loadTemplate(host: Host, found: FoundTemplate): Promise<LoadedTemplate> {
  if (found.scope === "starter") unpackStarter(found);
  const template = found.pinned ? await readPinned(host, found.path, found.pinned) : readTemplate(found.path);
  return { ...found, ...template, layer: join(layersFolder(host, found), template.hash) };
}

function unpackStarter({ name, path }: FoundTemplate): void {
  const file = join(path, TEMPLATE_FILE);
  if (existsSync(file)) return;
  privateFolder(path);
  writeStateFile(file, STARTERS.get(name) ?? "");
}

/** From the copy that was trusted, without the files that the project's policy hides. */
async function readPinned(host: Host, path: string, { folder, root }: NonNullable<FoundTemplate["pinned"]>) {
  const copy = await folder.verifiedCopy();
  const project = projectAt(host, root);
  const rules = rulesFor(root, host, project, (await loadPolicy({ host }, project)).policy);
  const inProject = (entry: string) => join(copy.pin.target, entry).slice(root.length + 1);
  try {
    const template = readTemplate(
      copy.path,
      (entry, isFolder) => isFolder || !rules.denies(inProject(entry)),
    );
    const placeOf: Template["placeOf"] = (key) => template.placeOf(key).replace(copy.path, path);
    return { ...template, placeOf };
  } catch (error) {
    throw saidOf(path, copy.path, error);
  }
}

/** A fault in a copy, told of the place that the user knows. */
export function saidOf(place: string, copy: string, error: unknown): unknown {
  if (!(error instanceof PaddockError)) return error;
  return new PaddockError(error.kind, error.message.replaceAll(copy, place), error.remedy, { cause: error });
}
