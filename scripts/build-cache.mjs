// Spares a build the parts whose sources have not changed. It uses nothing but Node, since setup.mjs imports it.
import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";

/** They stand for all of node_modules. npm's own lock file says what is really installed. */
const LOCK_FILES = ["package-lock.json", "node_modules/.package-lock.json"];

/** Of these files and folders under `root`, by name and content. */
export function digestOf(root, paths) {
  const digest = createHash("sha256");
  const add = (path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    digest.update(`\0${path}\0`);
    if (stats?.isDirectory()) for (const name of readdirSync(path).sort()) add(join(path, name));
    else if (stats) digest.update(readFileSync(path));
  };
  for (const path of paths) add(join(root, path));
  return digest.digest("hex");
}

/**
 * Copies to `destination` what `build` writes to a folder, which is kept in .cache/`name`. `build` returns the files
 * that shaped it, and so does this. It is called only if one of them has changed.
 */
export async function buildOrReuse(root, name, destination, build) {
  const kept = join(root, ".cache", name);
  const digestOfInputs = (inputs) =>
    digestOf(root, [...LOCK_FILES, ...inputs.filter((input) => !input.startsWith("node_modules/"))]);
  const recordFile = join(kept, "record.json");
  const record = existsSync(recordFile) ? JSON.parse(readFileSync(recordFile, "utf8")) : undefined;
  if (record && record.digest === digestOfInputs(record.inputs)) {
    cpSync(join(kept, "files"), destination, { recursive: true });
    return record.inputs;
  }

  const fresh = `${kept}.${process.pid}.tmp`;
  const began = Date.now();
  mkdirSync(join(fresh, "files"), { recursive: true });
  try {
    const inputs = await build(join(fresh, "files"));
    cpSync(join(fresh, "files"), destination, { recursive: true });
    writeFileSync(join(fresh, "record.json"), JSON.stringify({ digest: digestOfInputs(inputs), inputs }));
    // A file that was saved during the build is in the digest, and perhaps not in the result.
    if (inputs.some((file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs >= began))
      return inputs;
    rmSync(kept, { recursive: true, force: true });
    renameSync(fresh, kept);
    return inputs;
  } finally {
    rmSync(fresh, { recursive: true, force: true });
  }
}
