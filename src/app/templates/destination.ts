import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmdirSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { errorCode, errorMessage, PaddockError } from "../../base/errors.ts";
import { type Host, userPath } from "../../base/host.ts";
import { isWithin, resolveLinks } from "../../base/paths.ts";
import { removeTree } from "../../base/state-files.ts";
import { requireTemplateName } from "../../templates/template.ts";
import { leavesRoot } from "../../workspace/leaves-root.ts";
import { type Project, requireWorkable } from "../../workspace/project.ts";
import { projectShelf, swapIn, userShelf } from "./store.ts";

/** Where a new template goes. */
export interface Destination {
  name: string;
  scope: "project" | "user";
  path: string;
}

export interface Written extends Destination {
  /** Where the one that it replaced is. */
  backup?: string;
}

/** With no project, among the user's own. */
export function destinationOf(host: Host, project: Project | undefined, name: string): Destination {
  requireTemplateName(name);
  if (!project) return { name, scope: "user", path: join(userShelf(host.home), name) };
  requireWorkable(host, project);
  const path = join(projectShelf(project.root), name);
  for (const place of [path, backupsOf(path)]) {
    if (!leavesRoot(project.root, relative(project.root, place))) continue;
    throw new PaddockError(
      "refused",
      `${place} leads out of the project.`,
      "Remove the link on the way to it.",
    );
  }
  return { name, scope: "project", path };
}

export function requireFree({ path }: Destination, force = false): void {
  if (force || !existsSync(path)) return;
  const remedy = "Choose another name, or pass --force to replace it and keep a backup.";
  throw new PaddockError("usage", `${path} already exists.`, remedy);
}

/** A file or folder that the user named, with its links resolved. */
export function sourcePath(host: Host, typed: string): string {
  const path = userPath(host, typed);
  try {
    return realpathSync(path);
  } catch (error) {
    if (/^~[^/]/.test(typed)) {
      const message = `${typed.split("/")[0]} is not the home of a user that your shell knows.`;
      throw new PaddockError("usage", message, "Write the whole path.");
    }
    const problem = SOURCE_PROBLEMS[errorCode(error) ?? ""] ?? `cannot be read (${errorMessage(error)})`;
    throw new PaddockError("usage", `${path} ${problem}.`, "Check the path.");
  }
}

const SOURCE_PROBLEMS: Record<string, string> = { ENOENT: "does not exist", ELOOP: "is a loop of links" };

export function sourceFolder(host: Host, typed: string): string {
  const path = sourcePath(host, typed);
  if (statSync(path).isDirectory()) return path;
  throw new PaddockError("usage", `${path} is not a folder.`, "Name the folder that holds it.");
}

export function requireApart(source: string, { path }: Destination): void {
  if (!isWithin(source, resolveLinks(path))) return;
  const message = `${source} cannot be copied into itself, at ${path}.`;
  throw new PaddockError("usage", message, "Name a folder that holds only the template.");
}

/** `fill` writes a draft beside the destination, which is then renamed, so a failure leaves no half copy. */
export function writeTemplate(destination: Destination, fill: (draft: string) => void): Written {
  const { path } = destination;
  const made = mkdirSync(dirname(path), { recursive: true });
  const scratch = mkdtempSync(join(dirname(path), ".draft-"));
  try {
    const draft = join(scratch, "files");
    mkdirSync(draft);
    fill(draft);
    const backup = existsSync(path) ? nextBackup(destination) : undefined;
    swapIn(draft, path, backup ?? join(scratch, "replaced"));
    return { ...destination, backup };
  } catch (error) {
    removeTree(scratch);
    if (made) removeEmpty(dirname(path), made);
    throw error;
  } finally {
    removeTree(scratch);
  }
}

/** Only what is empty, since another process may have put a template there meanwhile. */
function removeEmpty(shelf: string, outermost: string): void {
  for (let folder = shelf; isWithin(outermost, folder); folder = dirname(folder)) {
    if (readdirSync(folder).length > 0) return;
    rmdirSync(folder);
  }
}

function backupsOf(path: string): string {
  return join(dirname(dirname(path)), "template-backups");
}

function nextBackup({ name, path }: Destination): string {
  const folder = backupsOf(path);
  mkdirSync(folder, { recursive: true });
  const suffixes = readdirSync(folder).flatMap((each) =>
    each.startsWith(`${name}.`) ? each.slice(name.length + 1) : [],
  );
  const numbers = suffixes.filter((suffix) => /^\d+$/.test(suffix)).map(Number);
  return join(folder, `${name}.${Math.max(0, ...numbers) + 1}`);
}
