import { readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "../../base/programs.ts";
import { privateFolder } from "../../base/state-files.ts";
import type { Repository } from "./repository.ts";
import type { GitSettings } from "./settings.ts";

/** Plain values that git needs to read the index and check files out as the user's git would. */
const FORMAT_KEYS: Record<string, RegExp> = {
  "extensions.objectformat": /^sha(1|256)$/,
  "core.autocrlf": /^(true|false|input)$/,
  "core.eol": /^(lf|crlf|native)$/,
  "core.filemode": /^(true|false)$/,
};

type Values = Pick<GitSettings, "values">;

/** Makes a git folder with no config but the format's, and no objects folder yet. */
export function emptyRepository(folder: string, settings: Values): void {
  rmSync(folder, { recursive: true, force: true });
  privateFolder(join(folder, "refs"));
  writeFileSync(join(folder, "HEAD"), "ref: refs/heads/none\n");
  const entries = Object.entries(FORMAT_KEYS).flatMap(([key, allowed]) => {
    const value = settings.values.get(key) ?? "";
    return allowed.test(value) ? [`[${key.replace(".", "]\n")} = ${value}\n`] : [];
  });
  writeFileSync(join(folder, "config"), `[core]\nrepositoryformatversion = 1\n${entries.join("")}`);
}

/** Makes a git folder that borrows the project's index and objects and has none of its config or hooks. */
export function borrowRepository(folder: string, repository: Repository, settings: Values): void {
  emptyRepository(folder, settings);
  symlinkSync(join(repository.commonFolder, "objects"), join(folder, "objects"));
  for (const name of readdirSync(repository.gitFolder)) {
    if (name === "index" || name.startsWith("sharedindex.")) {
      symlinkSync(join(repository.gitFolder, name), join(folder, name));
    }
  }
}

/** Runs git on a borrowed repository. With no config but Paddock's, no filter, monitor or hook can run. */
export function runBorrowed(
  git: string,
  folder: string,
  root: string,
  args: string[],
  stdin?: string,
): Promise<Buffer> {
  return runProgram(git, args, { cwd: root, env: borrowedEnvironment(folder, root), stdin });
}

export function borrowedEnvironment(folder: string, root: string) {
  const guards = { GIT_CONFIG_NOSYSTEM: "1", GIT_OPTIONAL_LOCKS: "0", GIT_NO_REPLACE_OBJECTS: "1" };
  return { GIT_DIR: folder, GIT_WORK_TREE: root, ...guards };
}
