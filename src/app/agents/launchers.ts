// What stands on the PATH in place of a program: a version manager's shim, or a package manager's script.
import { execFile } from "node:child_process";
import { closeSync, openSync, readSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Host } from "../../base/host.ts";
import { LIMITS } from "../../base/limits.ts";
import { resolveLinks } from "../../base/paths.ts";
import { findProgram, isInProject, pathFolders } from "../../base/programs.ts";

const HEAD_BYTES = 16 * 1024;
const SHIM_SCRIPT = /^exec "?((?:[^"\n]*\/)?(?:asdf|nodenv))"? exec /m;
/** The last word before the arguments, as in pnpm's scripts and that of Claude Code's local install. */
const PACKAGE_SCRIPT = /^\s*exec .*"((?:\$basedir)?\/[^"$]*\/node_modules\/[^"$]+)" +"\$@"/m;
const MANAGER_VARIABLES = /^(HOME|(ASDF|MISE|NODENV|VOLTA|XDG)_\w+)$/;

/** The start of a file, or nothing if it may only be run. */
export function headOf(file: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    const buffer = Buffer.alloc(HEAD_BYTES);
    return buffer.toString("utf8", 0, readSync(descriptor, buffer));
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** The user's PATH, without what an agent could have written. */
export function trustedFolders({ env }: Host, projectRoot: string | undefined): string[] {
  return pathFolders(env).filter((folder) => !isInProject(projectRoot, folder));
}

/** The program that a launcher would start, or `path` itself if it is none. A shim may lead to nothing. */
export async function behindLauncher(
  path: string,
  host: Host,
  projectRoot: string | undefined,
): Promise<string | undefined> {
  const manager = managerOf(path);
  const program = manager ? await ask(manager, basename(path), host, projectRoot) : path;
  if (!program) return undefined;
  const real = resolveLinks(program);
  const head = headOf(real);
  const target = head.startsWith("#!") ? PACKAGE_SCRIPT.exec(head)?.[1] : undefined;
  return target ? resolve(target.replace("$basedir", () => dirname(real))) : program;
}

function managerOf(path: string): string | undefined {
  const real = resolveLinks(path);
  if (basename(real) === "mise") return real;
  if (basename(real) === "volta-shim") return join(dirname(real), "volta");
  return basename(dirname(path)) === "shims" ? SHIM_SCRIPT.exec(headOf(real))?.[1] : undefined;
}

/** It is asked in the user's home: in the project, a shim would start whatever the project's files name. */
async function ask(manager: string, name: string, host: Host, projectRoot: string | undefined) {
  const folders = trustedFolders(host, projectRoot);
  const program = findProgram(
    basename(manager),
    manager.includes("/") ? [dirname(manager)] : folders,
    projectRoot,
  );
  if (!program) return undefined;
  const own = Object.entries(host.env).filter(([variable]) => MANAGER_VARIABLES.test(variable));
  const answer = await promisify(execFile)(program, ["which", name], {
    cwd: host.userHome,
    env: { ...Object.fromEntries(own), PATH: folders.join(":") },
    timeout: LIMITS.agentQuerySeconds * 1000,
  }).catch(() => undefined);
  return /^\/.*/.exec(answer?.stdout ?? "")?.[0];
}
