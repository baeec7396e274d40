import { constants, readFileSync, writeFileSync } from "node:fs";
import { copyFile, lstat, mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LIMITS } from "../../base/limits.ts";
import { isInPackage } from "../../policy/file-rules.ts";
import type { Indexes } from "../git/indexes.ts";
import { MODES } from "../git/trees.ts";
import { statWithoutLinks } from "../no-follow.ts";
import type { Survey } from "../survey.ts";
import type { Blobs } from "./blobs.ts";
import type { Change } from "./state.ts";

/**
 * The project as it was when a turn began. An overlay keeps no such thing, and copying everything would be
 * slow, so it is pieced together: a file that has not changed since is its own original, git has the clean
 * tracked ones, and the rest are copied aside, within a limit, while the model thinks.
 */
export class Originals {
  #existed: Set<string> | undefined;
  /** How many files have been copied aside. A later turn on the same layer goes on from there. */
  #done = 0;

  constructor(
    private readonly folder: string,
    private readonly root: string,
    private readonly startedAt: number,
    readonly indexes: Indexes,
  ) {}

  /** Lists what exists. This much is needed before anything can be written. */
  begin({ scan }: Survey): void {
    writeFileSync(join(this.folder, "files"), scan.files.join("\0"));
  }

  /** Best effort: without it a file that both sides changed is still a conflict, only harder to merge. */
  async keep(survey: Survey, stop: AbortSignal): Promise<void> {
    await this.indexes.save("dirty", survey);
    let seen = 0;
    for (const path of (survey.repository && this.indexes.dirty) ?? survey.scan.files) {
      if (stop.aborted || seen === LIMITS.originalFiles) return;
      if (isInPackage(path) || survey.scan.rules.denies(path)) continue;
      if (++seen <= this.#done) continue;
      await this.#copyAside(path).catch(() => {});
      this.#done = seen;
    }
  }

  /** Frees the memory of what can be read again. */
  forget(): void {
    this.#existed = undefined;
    this.indexes.forget();
  }

  async of(path: string, blobs: Blobs): Promise<Pick<Change, "before" | "baseLost">> {
    this.#existed ??= new Set(readFileSync(join(this.folder, "files"), "utf8").split("\0"));
    if (!this.#existed.has(path)) return { before: null };
    const current = blobs.capture(this.root, path);
    const stats = statWithoutLinks(this.root, path);
    if (current && stats && stats.ctimeMs <= this.startedAt) return { before: current };

    const copied = blobs.capture(join(this.folder, "originals"), path);
    const before = copied ?? (await this.#fromGit(path, blobs, current?.mode));
    return before ? { before } : { before: current, baseLost: true };
  }

  async #copyAside(path: string): Promise<void> {
    const source = join(this.root, path);
    const stats = await lstat(source);
    if (!stats.isFile() || stats.size > LIMITS.originalFileBytes) return;
    const incoming = join(this.folder, "incoming");
    await copyFile(source, incoming, constants.COPYFILE_FICLONE);
    if ((await lstat(source)).ctimeMs > this.startedAt) return;
    const destination = join(this.folder, "originals", path);
    await mkdir(dirname(destination), { recursive: true });
    await rename(incoming, destination);
  }

  async #fromGit(path: string, blobs: Blobs, currentMode = 0o644): Promise<Change["before"]> {
    const gitMode = this.indexes.tracked.get(path)?.mode;
    const isLink = gitMode === MODES.link;
    const bytes = await this.indexes.content(path, isLink);
    if (!bytes) return null;
    // Git knows only whether a file is executable.
    const plainMode = currentMode & 0o666;
    const mode = gitMode === MODES.executable ? plainMode | ((plainMode & 0o444) >> 2) : plainMode;
    return blobs.add(bytes, isLink ? "link" : "file", mode);
  }
}
