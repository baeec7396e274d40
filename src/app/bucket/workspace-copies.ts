import { existsSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { PaddockError } from "../../base/errors.ts";
import { Serial } from "../../base/serial.ts";
import { BucketError } from "../../bucket/bucket.ts";
import { inLine } from "../../bucket/patience.ts";
import { COPY_LOCKS, withLock } from "../../store/locks.ts";
import { findPointer, newPointer, type Pointer } from "../../store/pointers.ts";
import { workspaceIdOf } from "../../store/project-names.ts";
import { journalFile } from "../../workspace/apply/journal-file.ts";
import type { Project } from "../../workspace/project.ts";
import { Copy, type Sharing, type Upload } from "./copy.ts";

/** This home's copies of the workspaces that Paddock made. A folder of the host's is left alone. */
export class WorkspaceCopies {
  readonly #serial = new Serial();

  constructor(private readonly sharing: Sharing) {}

  /** One that is up to date costs a read of the store. */
  async fetch(project: Project): Promise<void> {
    const found = await this.#find(project);
    found?.copy.markUse();
    if (found && !isCurrent(project, found)) await this.alone(project, () => this.#download(project));
  }

  /**
   * Lends `change` the current workspace, and a function that uploads what it has made of it. Unless that upload is
   * confirmed, the change is taken back. `change` gets nothing if the workspace is not in the bucket.
   */
  async change<T>(project: Project, change: (upload?: () => Promise<Upload>) => Promise<T>): Promise<T> {
    if (!(await this.#find(project))) {
      await this.requireOutside(project);
      return change();
    }
    return this.alone(project, async () => {
      const found = await this.#download(project);
      if (!found) throw new PaddockError("failed", "The workspace has been removed.", "Use another.");
      const { copy, pointer } = found;
      copy.doubt();
      return change(() => copy.upload(pointer, copy.folder(project.root)));
    });
  }

  /** For a write that would not be stored, and that the next fetch would therefore take back. */
  async requireOutside({ root }: Project): Promise<void> {
    const [id] = workspaceIdOf(this.sharing.host, root)?.split("/") ?? [];
    if (!id || !(await findPointer(this.sharing.store, id, "workspace"))) return;
    throw new PaddockError(
      "usage",
      `${root} is only a copy of what the bucket has, so nothing can be changed in place there.`,
      "Stage the work at the workspace's root, and apply it.",
    );
  }

  /** Uploads a workspace that the bucket does not have, from `folder`. Its pointer has no owner until it is written. */
  async add(project: Project, id: string, folder = project.root): Promise<Upload> {
    const pointer = newPointer(project.tenant, null, "workspace");
    await this.sharing.store.insertInto("snapshots").values(pointer).execute();
    const copy = new Copy(this.sharing, id, "workspace", project.root);
    return copy.upload(pointer, copy.folder(folder), { owner: id });
  }

  async #find({ root }: Project) {
    const id = workspaceIdOf(this.sharing.host, root);
    const pointer = id === undefined ? undefined : await findPointer(this.sharing.store, id, "workspace");
    return id && pointer ? { pointer, copy: new Copy(this.sharing, id, "workspace", root) } : undefined;
  }

  async #download(project: Project): Promise<{ pointer: Pointer; copy: Copy } | undefined> {
    const found = await this.#find(project);
    if (!found || isCurrent(project, found)) return found;
    const { pointer, copy } = found;
    // The snapshot takes back an interrupted apply, and its journal would take back later ones.
    rmSync(journalFile(project), { force: true });
    try {
      await copy.download(pointer, copy.folder(project.root));
    } catch (error) {
      // Another server may have replaced the snapshot meanwhile, and swept it away.
      const isMissing = error instanceof BucketError && error.fault === "missing";
      if (!isMissing || (await this.#find(project))?.pointer.generation === pointer.generation) throw error;
      return this.#download(project);
    }
    copy.settle(pointer);
    return found;
  }

  /** Among this machine's processes. */
  alone<T>({ root }: Project, use: () => Promise<T>): Promise<T> {
    const ifStuck = new BucketError(
      "unreachable",
      "Another process is fetching the workspace.",
      "Try again shortly.",
    );
    return inLine(this.#serial, root, () =>
      withLock(this.sharing.store, `${COPY_LOCKS}${hostname()} ${root}`, ifStuck, use),
    );
  }
}

function isCurrent({ root }: Project, { copy, pointer }: { pointer: Pointer; copy: Copy }): boolean {
  return copy.isAt(pointer) && existsSync(root);
}
