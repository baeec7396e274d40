import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

function folderWith(program, path) {
  return path.split(":").find((folder) => existsSync(join(folder, program)));
}

/** Paddock mounts the toolchains that PATH names, so the caller's own would sway the figures. */
export function cleanPath(fullPath) {
  const needed = ["bwrap", "git", "socat"].flatMap((program) => folderWith(program, fullPath) ?? []);
  return [...new Set([dirname(process.execPath), ...needed, "/usr/bin", "/bin"])].join(":");
}

/** For a program whose Debian package has the same name. */
export function requireProgram(program, path, neededBy) {
  if (folderWith(program, path)) return;
  const missing = `${neededBy} needs ${program}, which is missing.`;
  if (process.getuid() !== 0 || !folderWith("apt-get", path)) {
    throw new Error(`${missing} On Debian or Ubuntu, run: sudo apt-get install ${program}`);
  }
  console.error(`${missing} Installing it with apt-get.`);
  const options = { stdio: ["ignore", 2, 2], env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } };
  execFileSync("apt-get", ["update", "-qq"], options);
  execFileSync("apt-get", ["install", "-qq", "--no-install-recommends", program], options);
}
