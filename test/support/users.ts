import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { installCopy } from "./hosts.ts";
import { REPOSITORY, requireProgram } from "./world.ts";

export const IS_ROOT = process.getuid() === 0;
export const NOBODY = "65534";

/** Run by root, the tests become an ordinary user. That user gets a copy of all that may lie in root's home. */
export function asOrdinaryUser(world) {
  if (!IS_ROOT) return;
  const installed = join(world.base, "installed");
  const packages = ["@photostructure/sqlite", "node-gyp-build", `@vscode/ripgrep-linux-${process.arch}`];
  for (const path of ["dist", ...packages.map((name) => `node_modules/${name}`)]) {
    cpSync(join(REPOSITORY, path), join(installed, path), { recursive: true });
  }
  for (const program of [process.execPath, requireProgram("bwrap")]) installCopy(program, installed);
  execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, world.base]);
  world.env.PATH = `${installed}/bin:/usr/bin:/bin`;
  const setpriv = [requireProgram("setpriv"), "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"];
  world.command = [...setpriv, join(installed, "bin/node"), join(installed, "dist/paddock.cjs")];
}
