import { join } from "node:path";
import { plainName } from "../base/config/fields.ts";
import { findConfigFile } from "../base/config/optional-file.ts";
import { type ConfigFile, readConfigFile } from "../base/config/read.ts";
import { PaddockError } from "../base/errors.ts";
import { sha256 } from "../base/sha256.ts";
import { FileRules, NO_PATTERNS } from "../policy/file-rules.ts";
import { type Instruction, readDockerfile } from "./dockerfile.ts";
import { type Entry, hashEntries, listTree, readText, type TreeFilter } from "./files.ts";
import { type TemplateFile, templateSchema } from "./schema.ts";

export const TEMPLATE_FILE = "template.yaml";
export const DOCKERFILE = "Dockerfile";

/** A template's folder, read and checked. */
export interface Template extends ConfigFile<TemplateFile> {
  folder: string;
  entries: Entry[];
  /** Of all that a build depends on. A description, a port or a limit is not part of it. */
  hash: string;
  dockerfile?: Instruction[];
}

const BUILT_IN_RULES = new FileRules(NO_PATTERNS);

export function hasSecretName(path: string): boolean {
  return BUILT_IN_RULES.denies(path);
}

/** A name becomes a folder's, so this is all that keeps it in the store. */
export function requireTemplateName(name: string): string {
  const { error } = plainName.safeParse(name);
  if (!error) return name;
  const remedy = `It ${error.issues[0]?.message}, and begin with a letter or a digit.`;
  throw new PaddockError("usage", `${JSON.stringify(name)} cannot be a template's name.`, remedy);
}

export function templateFileIn(folder: string): string | undefined {
  return findConfigFile(join(folder, "template"));
}

/** What a template is made of: neither git's own folder nor a file with a secret's name. */
export function templateEntries(folder: string, filter: TreeFilter = () => true): Entry[] {
  return listTree(folder, (path, isFolder) => {
    const isLeftOut = path.split("/").includes(".git") || (!isFolder && hasSecretName(path));
    return !isLeftOut && filter(path, isFolder);
  });
}

export function readTemplate(folder: string, filter?: TreeFilter): Template {
  // Listed first, so that a link out of the folder is refused before it is read.
  const entries = templateEntries(folder, filter);
  const file = templateFileIn(folder);
  if (!file) {
    const remedy = "`paddock template init` writes one.";
    throw new PaddockError("usage", `There is no ${TEMPLATE_FILE} in ${folder}.`, remedy);
  }
  const { value, placeOf } = readConfigFile(file, templateSchema);
  const hasDockerfile = entries.some(({ path }) => path === DOCKERFILE);
  if (hasDockerfile && value.image !== undefined) {
    const message = `${placeOf(["image"])}: the template has both an image and a ${DOCKERFILE}.`;
    throw new PaddockError("usage", message, "Keep only one.");
  }
  const others = entries.filter(({ path }) => join(folder, path) !== file);
  const { image, packages, setup, env } = value;
  const hash = sha256(JSON.stringify([image, packages, setup, env, hashEntries(folder, others)]));
  return {
    value,
    placeOf,
    folder,
    entries,
    hash,
    dockerfile: hasDockerfile ? dockerfileIn(folder) : undefined,
  };
}

function dockerfileIn(folder: string): Instruction[] {
  const file = join(folder, DOCKERFILE);
  return readDockerfile(file, readText(file));
}
