import { lstatSync } from "node:fs";
import { join } from "node:path";
import { findConfigFile } from "../../base/config/optional-file.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { privateFolder } from "../../base/state-files.ts";
import { findProject, guardedRoot } from "../../workspace/project.ts";
import { importablePlaces } from "../import/places.ts";
import { jsonSchemaOf } from "./json-schemas.ts";
import { createFile, ownFolder } from "./new-files.ts";
import { findRegistries, type Registry } from "./registries.ts";
import { SCHEMA_FILE, starterPolicy } from "./starter.ts";
import { PACKAGE_TOOLS, type Traits, traitsOf } from "./traits.ts";

export interface InitOptions {
  user?: boolean;
  force?: boolean;
}

export interface InitReport {
  file: string;
  schema: string;
  registries: Registry[];
  needs_trust: boolean;
  /** Other agents' settings, which --import would read. */
  importable: string[];
}

const ANY_PROJECT: Traits = {
  tools: PACKAGE_TOOLS,
  commands: [],
  releases: [],
  secretFolders: [],
  infrastructure: [],
};

export async function writeStarter(
  host: Host,
  { user = false, force = false }: InitOptions,
): Promise<InitReport> {
  const project = findProject(host);
  const root = guardedRoot(host, project);
  if (!user && root === undefined) {
    const remedy = "Change to the project's own folder, or pass --user to write your own policy.";
    throw new PaddockError("usage", `${project.root} is not a project.`, remedy);
  }
  const folder = user ? privateFolder(host.home) : ownFolder(join(project.root, ".paddock"));
  const file = join(folder, "policy.yaml");
  const existing = findConfigFile(join(folder, "policy"));
  if (existing && !(force && existing === file)) {
    const remedy =
      existing === file ? "Edit it, or pass --force to replace it." : "Edit it, or remove it first.";
    const offer =
      importablePlaces(host, root).length > 0 ? " To add other agents' settings, pass --import." : "";
    throw new PaddockError("usage", `${existing} already exists.`, remedy + offer);
  }

  const traits = user ? ANY_PROJECT : traitsOf(project.root);
  const registries = await findRegistries(host, root, traits.tools);
  const mode = user ? 0o600 : 0o666;
  const schema = join(folder, SCHEMA_FILE);
  createFile(file, starterPolicy(traits, registries, user), mode, force);
  if (force || !lstatSync(schema, { throwIfNoEntry: false }))
    createFile(schema, jsonSchemaOf("policy"), mode, force);
  return {
    file,
    schema,
    registries,
    needs_trust: !user && registries.some(({ hosts }) => hosts.length > 0),
    importable: importablePlaces(host, user ? undefined : root),
  };
}
