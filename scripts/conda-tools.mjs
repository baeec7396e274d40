import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export function toolsFolder(name) {
  return fileURLToPath(new URL(`../.cache/${name}`, import.meta.url));
}

/** Installs conda-forge's packages into a folder, unless it has just those already. */
export function installTools(folder, packages) {
  const stamp = join(folder, "installed-from");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === String(packages)) return;
  // micromamba refuses a folder that exists.
  rmSync(folder, { recursive: true, force: true });
  const args = ["create", "--quiet", "--yes", "--prefix", folder, "--channel", "conda-forge", ...packages];
  if (spawnSync("micromamba", args, { stdio: "inherit" }).status !== 0) {
    throw new Error(`micromamba could not install ${packages.join(", ")}. Check that it is on the PATH.`);
  }
  writeFileSync(stamp, String(packages));
}
