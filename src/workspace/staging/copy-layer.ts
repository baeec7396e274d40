import { lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../../base/errors.ts";
import { ancestorsOf } from "../../base/paths.ts";
import { ON_MACOS } from "../../base/platform.ts";
import { runProgram, systemProgram } from "../../base/programs.ts";
import { unlockFolders } from "../../base/state-files.ts";
import { type Mount, readOnly } from "../../sandbox/backend.ts";
import type { Project } from "../project.ts";
import type { Found, Scan } from "../scan.ts";
import { hasLossyName, listFiles } from "../walk.ts";
import { clearWay, type Layer, makeTree } from "./layer.ts";

const PATHS_PER_COPY = 400;
const COPIES_AT_ONCE = 2;

/** `harmless` is what it says of a file that the user cannot read or name, or that has just been removed. */
const GNU_CP = {
  // Owners are not kept: root's sandbox has no power over another user's files.
  flags: ["-R", "--no-dereference", "--preserve=mode,timestamps", "--reflink=auto"],
  harmless: /cannot (open|stat) .*(Permission denied|No such file)|: File name too long$/,
};
const BSD_CP = {
  flags: ["-R", "-P", "-p"],
  // Only a source is named by a relative path.
  harmless: /^\S*cp: [^/].*: (Permission denied|No such file or directory)$|: File name too long$/,
};
const CP = ON_MACOS ? BSD_CP : GNU_CP;

/** A whole copy of the project, less what is denied, for where an overlay cannot be mounted. */
export class CopyLayer implements Layer {
  readonly tree: string;
  readonly #fingerprintFile: string;
  readonly #root: string;

  constructor(folder: string, project: Project) {
    this.#root = project.root;
    this.tree = join(folder, "copy");
    this.#fingerprintFile = join(folder, "fingerprints.json");
  }

  /** Denied files are never copied at all. Only the folders that lead to one are copied piece by piece. */
  async create(scan: Scan): Promise<void> {
    makeTree(this.tree, this.#root);
    const denied = new Set(scan.denied.map(({ path }) => path));
    const partial = new Set(["", ...scan.denied.flatMap(({ path }) => ancestorsOf(path))]);
    for (const path of denied) clearWay(this.tree, path, this.#root);
    const jobs = [...partial].flatMap((folder) => {
      const paths = readdirSync(join(this.#root, folder))
        .map((name) => join(folder, name))
        .filter((path) => !denied.has(path) && !partial.has(path) && !hasLossyName(path));
      const size = Math.min(PATHS_PER_COPY, Math.ceil(paths.length / COPIES_AT_ONCE));
      const batches: Array<{ folder: string; paths: string[] }> = [];
      while (paths.length > 0) batches.push({ folder, paths: paths.splice(0, size) });
      return batches;
    });
    const worker = async () => {
      for (let job = jobs.pop(); job; job = jobs.pop()) await this.#copy(job.folder, job.paths);
    };
    // Every copy must have ended before a failure is cleared up.
    const outcomes = await Promise.allSettled(Array.from({ length: COPIES_AT_ONCE }, worker));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
    unlockFolders(this.tree);
  }

  async markDeleted(): Promise<void> {}

  seal(): void {
    const fingerprints = listFiles(this.tree).map((path) => [path, this.#fingerprint(path)]);
    writeFileSync(this.#fingerprintFile, JSON.stringify(fingerprints));
    // File times advance in ticks. A write in the same tick as the copy would leave its fingerprint as it is.
    const sealedAt = lstatSync(this.#fingerprintFile).ctimeMs;
    const tick = `${this.#fingerprintFile}.tick`;
    do writeFileSync(tick, "tick");
    while (lstatSync(tick).ctimeMs <= sealedAt);
  }

  mounts(_scan: Scan, locked: readonly Found[]): Mount[] {
    const copied = locked.filter(({ path }) => lstatSync(join(this.tree, path), { throwIfNoEntry: false }));
    return [
      { kind: "bind", target: this.#root, source: this.tree, writable: true },
      ...copied.map(({ path }) => readOnly(join(this.#root, path), join(this.tree, path))),
    ];
  }

  async touched(): Promise<string[]> {
    const unseen = new Map<string, string>(JSON.parse(readFileSync(this.#fingerprintFile, "utf8")));
    const written = listFiles(this.tree).filter((path) => {
      const before = unseen.get(path);
      unseen.delete(path);
      return before !== this.#fingerprint(path);
    });
    return [...written, ...unseen.keys()];
  }

  release(): void {}

  /** Unlike the modification time, a process cannot set the change time back. */
  #fingerprint(path: string): string {
    const stats = lstatSync(`${this.tree}/${path}`, { throwIfNoEntry: false });
    return `${stats?.ino} ${stats?.ctimeMs}`;
  }

  async #copy(folder: string, paths: string[]): Promise<void> {
    const args = [...CP.flags, "--", ...paths, `${join(this.tree, folder)}/`];
    await runProgram(systemProgram("cp"), args, { cwd: this.#root }).catch((error) => {
      const fault = errorMessage(error)
        .split("\n")
        .find((line) => !CP.harmless.test(line));
      if (fault !== undefined) throw new Error(fault);
    });
  }
}
