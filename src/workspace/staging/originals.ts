import { constants, readFileSync, writeFileSync } from "node:fs";
import { copyFile, lstat, mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { writeStateFile } from "../../base/state-files.ts";
import { PACKAGE_FOLDERS } from "../../policy/built-in-files.ts";
import { borrowRepository, runBorrowed } from "../git/borrowed.ts";
import { statWithoutLinks } from "../no-follow.ts";
import type { Survey } from "../survey.ts";
import type { Blobs } from "./blobs.ts";
import type { Change } from "./state.ts";

const GIT_LINK_MODE = "120000";
const GIT_EXECUTABLE_MODE = "100755";

/**
 * The project as it was when a turn began. An overlay keeps no such thing, and copying everything would be
 * slow, so it is pieced together: a file that has not changed since is its own original, git has the clean
 * tracked ones, and the rest are copied aside, within a limit, while the model thinks.
 */
export class Originals {
  #listing: Promise<void> | undefined;
  #existed: Set<string> | undefined;
  #tracked: Map<string, { mode: string; object: string }> | undefined;
  #dirty: Set<string> | undefined;

  constructor(
    private readonly folder: string,
    private readonly root: string,
    private readonly startedAt: number,
    private readonly git: string | undefined,
  ) {}

  /** Lists what exists. This much is needed before anything can be written. */
  begin({ scan }: Survey): void {
    writeFileSync(join(this.folder, "files"), scan.files.join("\0"));
  }

  /** Lists what git tracks, once. */
  listTracked({ repository, git: settings }: Survey): Promise<unknown> {
    this.#listing ??= (async () => {
      if (!repository) return;
      borrowRepository(join(this.folder, "git"), repository, settings);
      await this.#saveList("tracked", ["--stage"]);
    })();
    return this.#listing;
  }

  /** Best effort: without it a file that both sides changed is still a conflict, only harder to merge. */
  async keep(survey: Survey, stop: AbortSignal): Promise<void> {
    await this.listTracked(survey);
    const dirtyFlags = ["--modified", "--others", "--exclude-standard"];
    const isListed = survey.repository && (await this.#saveList("dirty", dirtyFlags));
    const isOwn = (path: string) => !path.split("/").some((segment) => PACKAGE_FOLDERS.includes(segment));
    let remaining: number = LIMITS.originalFiles;
    for (const path of isListed ? this.#readList("dirty") : survey.scan.files) {
      if (stop.aborted || remaining === 0) return;
      if (!isOwn(path) || survey.scan.rules.ofFile(path)?.kind === "denied") continue;
      remaining--;
      await this.#copyAside(path).catch(() => {});
    }
  }

  get tracked(): ReadonlyMap<string, { mode: string; object: string }> {
    this.#tracked ??= new Map(
      this.#readList("tracked").map((line) => {
        const tab = line.indexOf("\t");
        const [mode = "", object = ""] = line.slice(0, tab).split(" ");
        return [line.slice(tab + 1), { mode, object }];
      }),
    );
    return this.#tracked;
  }

  async of(path: string, blobs: Blobs): Promise<Pick<Change, "before" | "baseLost">> {
    this.#existed ??= new Set(this.#readList("files"));
    if (!this.#existed.has(path)) return { before: null };
    const current = blobs.capture(this.root, path);
    const stats = statWithoutLinks(this.root, path);
    if (current && stats && stats.ctimeMs <= this.startedAt) return { before: current };

    const before =
      blobs.capture(join(this.folder, "originals"), path) ??
      (await this.#fromGit(path, blobs, current?.mode));
    return before ? { before } : { before: current, baseLost: true };
  }

  /** A repository that git cannot read is treated as a plain folder. */
  async #saveList(name: string, flags: string[]): Promise<boolean> {
    const list = await this.#runGit(["ls-files", "-z", ...flags]).catch(() => undefined);
    if (list) writeStateFile(join(this.folder, name), list, { durable: false });
    return list !== undefined;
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
    const tracked = this.tracked.get(path);
    // With no list of the dirty files, none is known to be clean.
    if (!tracked || !statWithoutLinks(this.folder, "dirty")) return null;
    this.#dirty ??= new Set(this.#readList("dirty"));
    if (this.#dirty.has(path)) return null;
    const isLink = tracked.mode === GIT_LINK_MODE;
    const args = isLink ? ["blob"] : ["--filters", `--path=${path}`];
    const bytes = await this.#runGit(["cat-file", ...args, tracked.object]).catch(() => undefined);
    if (!bytes) return null;
    // Git knows only whether a file is executable.
    const plainMode = currentMode & 0o666;
    const mode = tracked.mode === GIT_EXECUTABLE_MODE ? plainMode | ((plainMode & 0o444) >> 2) : plainMode;
    return blobs.add(bytes, isLink ? "link" : "file", mode);
  }

  #runGit(args: string[]): Promise<Buffer> {
    if (!this.git) return Promise.reject(new Error("git is not installed"));
    return runBorrowed(this.git, join(this.folder, "git"), this.root, args);
  }

  #readList(name: string): string[] {
    const text = ifPresent(() => readFileSync(join(this.folder, name), "utf8")) ?? "";
    return text.split("\0").filter((line) => line !== "");
  }
}
