import { statSync } from "node:fs";
import { join } from "node:path";
import { configNames, findConfigFile } from "../../base/config/optional-file.ts";
import { ifReachable, PaddockError } from "../../base/errors.ts";
import { HOW_TO_TRUST } from "../../base/trust-remedy.ts";
import { isPinned, readPins, trustPlace } from "../../policy/trust.ts";
import { loadBundle, projectWorkflows } from "../../workflows/definition/load.ts";
import type { Bundle } from "../../workflows/definition/types.ts";
import { findProject } from "../../workspace/project.ts";
import { faultOfFolder } from "../workspaces/listed.ts";
import { needsTrust, seesFiles } from "./agents.ts";
import type { Service } from "./service.ts";

/** The project that Paddock was started in, which is the workspace of its own workflows. */
export function startedIn({ app }: Service): string {
  return findProject(app.host).root;
}

/** The operator's workflow files that a tenant sees, by name. A folder that could not be listed serves none. */
export function workflowFiles(service: Service, tenant: string): Map<string, string> {
  const { host } = service.app;
  const projectRoot = startedIn(service);
  if (!seesFiles(tenant) || faultOfFolder(host, projectRoot)) return new Map();
  const folder = projectWorkflows(projectRoot);
  const names = configNames(folder).filter(
    (name) => !needsTrust(service) || isPinned(trustPlace(host, projectRoot), join(folder, name)),
  );
  return new Map(names.map((name) => [name, fileOrName(folder, name)]));
}

/** A name that two files have stays a name, and so fails only whoever loads it. */
function fileOrName(folder: string, name: string): string {
  try {
    return findConfigFile(join(folder, name)) ?? name;
  } catch {
    return name;
  }
}

export async function fileBundle(service: Service, file: string, root = startedIn(service)): Promise<Bundle> {
  const bundle = await loadBundle(service.app.host, root, file);
  requireTrustUnderLock(service, bundle);
  return bundle;
}

/** Every file that it reaches must have been as it was trusted, when it was read. */
export function requireTrustUnderLock(service: Service, bundle: Bundle): void {
  const untrusted = [bundle.root, ...Object.values(bundle.children)].find(({ standing }) => !standing);
  if (!untrusted || !needsTrust(service)) return;
  throw new PaddockError(
    "refused",
    `The workflow ${untrusted.name} is not as it was trusted, and the server has a lock.`,
    `The operator can ${HOW_TO_TRUST}. Then start a new run.`,
  );
}

/** It changes whenever one of these files, or the project's trust, does. */
export function versionOfFiles(service: Service, files: Iterable<string>): string {
  const stamps = [...files].map((file) => {
    const stats = ifReachable(() => statSync(file));
    return [file, stats?.ino, stats?.size, stats?.ctimeMs];
  });
  return JSON.stringify([stamps, readPins(trustPlace(service.app.host, startedIn(service)))]);
}
