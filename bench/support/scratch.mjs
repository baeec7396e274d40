import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The folder that outlives a run. It is outside the repository, whose packages and git must not be found. */
export function openScratch() {
  const folder = join(realpathSync(tmpdir()), `paddock-bench-${process.getuid()}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Its name can be guessed, and code is run from it.
  if (lstatSync(folder).uid !== process.getuid()) {
    console.error(`${folder} belongs to another user. Set TMPDIR to a folder of your own.`);
    process.exit(1);
  }
  return folder;
}

export async function withRunFolder(scratch, use) {
  const folder = mkdtempSync(join(scratch, "run-"));
  try {
    return await use(folder);
  } finally {
    // A killed run leaves its overlay's work folder, which has no permissions.
    spawnSync("chmod", ["-R", "u+rwX", folder]);
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A folder that is built once for each `recipe`, and gets its name only when it is whole. */
export async function keptFolder(scratch, name, recipe, build) {
  const digest = createHash("sha256").update(JSON.stringify(recipe)).digest("hex");
  const folder = join(scratch, `${name}-${digest.slice(0, 8)}`);
  if (existsSync(folder)) return folder;
  console.error(`Setting up ${folder}, once.`);
  await withRunFolder(scratch, async (parent) => {
    const unfinished = join(parent, name);
    mkdirSync(unfinished);
    await build(unfinished);
    renameSync(unfinished, folder);
  });
  // Or the disk would still be catching up during the first rounds.
  spawnSync("sync", ["--file-system", folder]);
  return folder;
}
