import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { PaddockError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { fingerprint } from "../base/ids.ts";
import { isWithin, resolveLinks } from "../base/paths.ts";
import { sharesStore } from "../store/installation.ts";
import { projectName, rootOf } from "../store/project-names.ts";

export interface Project {
  /** The git root, or else the folder that the user stands in. */
  readonly root: string;
  /** What the store calls it, which is the same on every machine. */
  readonly name: string;
  /** Paddock's home, if the store is shared with machines that may have theirs at another path. */
  readonly sharedHome?: string;
  /** Paddock's state for this project: caches, staged work, quarantine. */
  readonly stateFolder: string;
  /** Set where the folder is a workspace of a server's project, whose policy then governs it too. */
  readonly tenant?: string;
}

export function findProject(host: Host): Project {
  const userHome = resolveLinks(host.userHome);
  // A repository of dotfiles does not make the whole home folder the project.
  for (let folder = host.cwd; !isWithin(folder, userHome); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return projectAt(host, folder);
  }
  return projectAt(host, host.cwd);
}

/** By its path, or its name in the store. */
export function projectAt(host: Host, place: string): Project {
  const root = rootOf(host, place);
  const label = basename(root)
    .replace(/[^\w.-]/g, "_")
    .slice(0, 40);
  return {
    root,
    name: projectName(host, root),
    sharedHome: sharesStore(host) ? host.home : undefined,
    stateFolder: join(host.home, "projects", `${label}-${fingerprint(root)}`),
  };
}

export function projectOfSession(host: Host, session: { project: string; tenant: string | null }): Project {
  return { ...projectAt(host, session.project), tenant: session.tenant ?? undefined };
}

/** A tenant's workspaces share one, which no other tenant sees even in the same folder. */
export function cacheFolderOf(host: Host, { stateFolder, tenant }: Project): string {
  return tenant === undefined ? join(stateFolder, "cache") : join(host.home, "caches", tenant);
}

export function requirePresent({ root }: Project): void {
  if (existsSync(root)) return;
  throw new PaddockError("usage", `The session's project, ${root}, is gone.`, "Move it back to that path.");
}

/** Whether a folder can be handed to an agent. */
export function isWorkable(host: Host, { root }: Project): boolean {
  return root !== "/" && root !== resolveLinks(host.userHome) && root !== host.home;
}

/** The folder that an agent may have written to. Commands also run in folders such as `/`, where none can have. */
export function guardedRoot(host: Host, project: Project): string | undefined {
  return isWorkable(host, project) ? project.root : undefined;
}

export function requireWorkable(host: Host, project: Project): void {
  if (isWorkable(host, project)) return;
  throw new PaddockError(
    "refused",
    `${project.root} is not a project: the sandbox would see everything in it.`,
    "Change to the project's own folder and try again.",
  );
}

/** Where the messages that were typed in its chats are kept. */
export function inputHistoryFolder({ stateFolder }: Project): string {
  return join(stateFolder, "input-history");
}
