import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import { writeStateFile } from "../../base/state-files.ts";
import type { Survey } from "../survey.ts";
import { borrowRepository, runBorrowed } from "./borrowed.ts";

export interface TrackedFile {
  /** Git's mode, such as 100644. */
  mode: string;
  object: string;
  /** Its repository's place in the list. */
  repository: number;
}

const LISTS = { tracked: ["--stage"], dirty: ["--modified", "--others", "--exclude-standard"] };
type ListName = keyof typeof LISTS;

/** What the project's repositories, submodules included, held when a turn began. It is saved in `folder`. */
export class Indexes {
  readonly #saving = new Map<ListName, Promise<void>>();
  #tracked: Map<string, TrackedFile> | undefined;
  #dirty: Set<string> | undefined;

  constructor(
    private readonly folder: string,
    private readonly root: string,
    /** Each repository's path in the project, with a closing slash; the project's own is empty. */
    private readonly prefixes: readonly string[],
    private readonly git: string | undefined,
  ) {}

  /** Asks git for a list, once. A repository that git cannot read is treated as a plain folder. */
  save(name: ListName, survey: Survey): Promise<void> {
    const saving = this.#saving.get(name) ?? this.#save(name, survey);
    this.#saving.set(name, saving);
    return saving;
  }

  get tracked(): ReadonlyMap<string, TrackedFile> {
    if (this.#tracked) return this.#tracked;
    const tracked = new Map<string, TrackedFile>();
    const outermostFirst = [...this.prefixes.entries()].sort(([, a], [, b]) => a.length - b.length);
    for (const [repository, prefix] of outermostFirst) {
      // A clone that merely lies in the project, such as one in a build folder, is no part of it.
      if (prefix !== "" && this.prefixes.includes("") && !tracked.has(prefix.slice(0, -1))) continue;
      for (const line of this.#read("tracked", repository) ?? []) {
        const tab = line.indexOf("\t");
        const [mode = "", object = ""] = line.slice(0, tab).split(" ");
        tracked.set(prefix + line.slice(tab + 1), { mode, object, repository });
      }
    }
    this.#tracked = tracked;
    return tracked;
  }

  /** The files that git cannot give back: changed or untracked, and not ignored. Nothing if that is unknown. */
  get dirty(): ReadonlySet<string> | undefined {
    if (this.#dirty) return this.#dirty;
    const lists = this.prefixes.map((prefix, index) =>
      this.#read("dirty", index)?.map((path) => prefix + path),
    );
    if (lists.length === 0 || lists.includes(undefined)) return undefined;
    this.#dirty = new Set(lists.flatMap((list) => list ?? []));
    return this.#dirty;
  }

  /** Frees the memory of the lists, which can be read again. */
  forget(): void {
    this.#tracked = undefined;
    this.#dirty = undefined;
  }

  /** A clean tracked file as it would be checked out. */
  async content(path: string, isLink: boolean): Promise<Buffer | undefined> {
    const file = this.tracked.get(path);
    if (!file || (this.dirty?.has(path) ?? true)) return undefined;
    const inRepository = path.slice(this.prefixes[file.repository]?.length);
    const how = isLink ? ["blob"] : ["--filters", `--path=${inRepository}`];
    return this.#run(file.repository, ["cat-file", ...how, file.object]);
  }

  async #save(name: ListName, survey: Survey): Promise<void> {
    if (name === "dirty") await this.save("tracked", survey);
    for (const [index, { repository }] of survey.checkouts.entries()) {
      if (name === "tracked") borrowRepository(this.#file("git", index), repository, survey.git);
      const list = await this.#run(index, ["ls-files", "-z", ...LISTS[name]]);
      if (list) writeStateFile(this.#file(name, index), list, { durable: false });
    }
  }

  async #run(repository: number, args: string[]): Promise<Buffer | undefined> {
    if (!this.git) return undefined;
    const workTree = join(this.root, this.prefixes[repository] ?? "");
    return runBorrowed(this.git, this.#file("git", repository), workTree, args).catch(() => undefined);
  }

  #read(name: ListName, repository: number): string[] | undefined {
    const text = ifPresent(() => readFileSync(this.#file(name, repository), "utf8"));
    return text?.split("\0").filter((line) => line !== "");
  }

  #file(name: string, repository: number): string {
    return join(this.folder, `${name}-${repository}`);
  }
}
