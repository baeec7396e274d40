import { readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { privateFolder } from "../../base/state-files.ts";
import { borrowRepository, emptyRepository } from "../git/borrowed.ts";
import { contentOf, type ObjectFormat, ObjectReader, type ReadObject, Unreadable } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { statWithoutLinks } from "../no-follow.ts";
import type { AgentGit } from "./agent-git.ts";

const PACK_FILE = /^pack-[0-9a-f]+\.(pack|idx)$/;

/**
 * The objects that a turn could see. Of the agent's `.git`, git is shown only regular files that are named as
 * objects or packs, in a repository that has nothing else: no config, alternates, grafts or refs.
 */
export class AgentObjects {
  readonly #users: ObjectReader;
  readonly #agents: ObjectReader;
  readonly #folder: string;
  readonly #shown = new Set<string>();
  #bytesLeft: number = LIMITS.commitsBytes;

  /** No process may be able to change the agent's files while this is open. */
  constructor(
    git: string,
    scratch: string,
    repository: Repository,
    private readonly written: AgentGit,
    format: ObjectFormat,
  ) {
    const settings = { values: new Map([["extensions.objectformat", format]]) };
    this.#folder = join(scratch, "agent");
    borrowRepository(join(scratch, "user"), repository, settings);
    emptyRepository(this.#folder, settings);
    privateFolder(join(this.#folder, "objects"));
    const packs = join(written.folder, "objects/pack");
    const names = statWithoutLinks(written.root, packs)?.isDirectory()
      ? readdirSync(join(written.root, packs))
      : [];
    for (const name of names) if (PACK_FILE.test(name)) this.#show(`objects/pack/${name}`);
    this.#users = new ObjectReader(git, join(scratch, "user"), LIMITS.commitsBytes);
    this.#agents = new ObjectReader(git, this.#folder, LIMITS.commitsBytes);
  }

  async isUsers(id: string): Promise<boolean> {
    return (await this.#users.find(id)) !== undefined;
  }

  /** The user's repository is asked first, so nothing of the agent's can stand in for an object of theirs. */
  readonly read: ReadObject = async (id, type) => {
    let object = await this.#users.find(id);
    if (!object) {
      this.#show(`objects/${id.slice(0, 2)}/${id.slice(2)}`);
      object = await this.#agents.find(id);
    }
    this.#bytesLeft -= object?.content.length ?? 0;
    if (this.#bytesLeft < 0) throw new Unreadable(`they hold over ${formatBytes(LIMITS.commitsBytes)}`);
    const content = contentOf(object, id, type);
    if (type === "blob" || content.length <= LIMITS.gitTreeBytes) return content;
    throw new Unreadable(`the ${type} ${id} is over ${formatBytes(LIMITS.gitTreeBytes)}`);
  };

  async close(): Promise<void> {
    await Promise.all([this.#users.close(), this.#agents.close()]);
  }

  #show(path: string): void {
    const { root, folder } = this.written;
    if (this.#shown.has(path) || !statWithoutLinks(root, join(folder, path))?.isFile()) return;
    this.#shown.add(path);
    privateFolder(dirname(join(this.#folder, path)));
    symlinkSync(join(root, folder, path), join(this.#folder, path));
  }
}
