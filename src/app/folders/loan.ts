import { join } from "node:path";
import type { BucketFolder } from "../../agents/bucket-folders.ts";
import { explain, PaddockError } from "../../base/errors.ts";
import { fingerprint, newId } from "../../base/ids.ts";
import { removeLargeTree } from "../../base/state-files.ts";
import { clipEnd, count, listSome } from "../../base/wording.ts";
import type { Bucket } from "../../bucket/bucket.ts";
import { FolderCopy, type Reach, TooLarge } from "../../bucket/folder/copy.ts";
import { type Fetched, fetchFolder } from "../../bucket/folder/fetch.ts";
import { fromBytes } from "../../bucket/folder/names.ts";
import { type Stored, storeFolder } from "../../bucket/folder/store.ts";
import { asFolder } from "../../bucket/prefixes.ts";
import type { FolderAction } from "../../gate/action.ts";
import { decideFolderWrite } from "../../gate/folders.ts";
import type { Mount } from "../../sandbox/backend.ts";
import { patiently } from "../../sessions/session-files.ts";
import type { TurnContext } from "../../sessions/turn.ts";
import { READ_WITHOUT_LINKS, withoutLinks } from "../../workspace/no-follow.ts";
import { copiesFolder } from "./places.ts";

const NAME_CHARACTERS_SHOWN = 80;

export interface PlannedFolder extends BucketFolder {
  /** Reaches nothing outside the prefix. */
  bucket: Bucket;
}

export const reach: Reach = (root, path, use) =>
  withoutLinks(root, path, (safePath) => use(safePath, READ_WITHOUT_LINKS));

/** One folder, for one turn. */
export class Loan {
  readonly #copy: FolderCopy;
  readonly #writes: boolean;

  constructor(
    private readonly context: TurnContext,
    readonly folder: PlannedFolder,
  ) {
    const { survey, log } = context;
    const place = join(copiesFolder(survey.project, log.sessionId), fingerprint(folder.prefix));
    this.#copy = new FolderCopy(place, asFolder(folder.prefix), reach);
    this.#writes = folder.writes && this.#mayWrite();
  }

  get mount(): Mount {
    return { kind: "bind", target: this.folder.path, source: this.#copy.root, writable: this.#writes };
  }

  /** For the model. */
  get note(): string {
    const terms = this.#writes
      ? "Files that you write or delete there are stored when your turn ends, with no review. Links are not."
      : "Read-only.";
    return `- ${this.folder.path}: ${terms}`;
  }

  /** `unsentSince` is the fetch of an earlier turn that stored nothing, on whichever machine. */
  async fetch(unsentSince: string | undefined): Promise<void> {
    const { gate, log } = this.context;
    const { path } = this.folder;
    if (unsentSince !== undefined && unsentSince !== this.#copy.lentBy) {
      log.warn(
        `An earlier turn ended before it stored ${path}, and this machine lacks what it changed there.`,
      );
    }
    const action = this.#action(this.#writes ? "write" : "read");
    const { leftOut } = await gate.transfer(action, async () => {
      const fetched = await this.#update();
      if (this.#writes) this.#copy.lentBy = action.callId;
      this.#copy.save();
      return fetched;
    });
    if (leftOut.length > 0)
      log.warn(`${path} lacks the objects that no file can stand for: ${names(leftOut)}.`);
  }

  async end(): Promise<void> {
    if (this.#writes) await this.#store().catch((error) => Promise.reject(this.#notStored(error)));
    // A child agent or a step seldom has another turn, and a fan-out has many of them.
    const isChild = this.context.setup.session.audit.parent !== undefined;
    if (isChild && this.#copy.lentBy === undefined) await removeLargeTree(this.#copy.folder);
  }

  #mayWrite(): boolean {
    const { policy, workspace, log } = this.context;
    const ruling = decideFolderWrite({ policy, workspace }, this.folder.name);
    if (ruling.verdict === "allow") return true;
    if (workspace.mode !== "read_only")
      log.warn(`${this.folder.path} is read-only in this turn: ${ruling.reason} (${ruling.source}).`);
    return false;
  }

  async #update(): Promise<Fetched> {
    const { log, signal } = this.context;
    const { path, bucket, name } = this.folder;
    const copy = this.#copy;
    const changes = await copy.changes().catch((error) => {
      if (!(error instanceof TooLarge && copy.lentBy)) throw error;
      // Only an agent can say what should go.
      log.warn(
        `${path} is too large to be stored, and is not brought up to date until some of it is removed.`,
      );
    });
    if (!changes) return { files: 0, bytes: 0, leftOut: [] };
    const unsent = copy.lentBy ? changes.written.size + changes.removed.length : 0;
    if (unsent > 0) {
      const when = this.#writes ? "when this turn ends" : "by the next turn that may write";
      log.warn(`An earlier turn left ${count(unsent, "change")} in ${path}, to be stored ${when}.`);
    }
    let tries = 0;
    const fetch = async () =>
      fetchFolder(bucket, copy, tries++ === 0 ? changes : await copy.changes(), signal);
    return patiently(this.context.setup.session, signal, fetch).catch((thrown) => {
      signal.throwIfAborted();
      const { kind, message, remedy } = explain(thrown);
      throw new PaddockError(kind, `The folder ${name} was not fetched. ${message}`, remedy, {
        cause: thrown,
      });
    });
  }

  async #store(): Promise<void> {
    const { gate, log, signal } = this.context;
    const { path, prefix, bucket } = this.folder;
    const changes = await this.#copy.changes();
    // Whoever stops a turn does not want its half-done work published.
    if (changes.written.size + changes.removed.length > 0) signal.throwIfAborted();
    const action = {
      ...this.#action("store"),
      written: [...changes.written.keys()],
      removed: changes.removed,
    };
    const id = newId();
    const store = () => storeFolder(bucket, this.#copy, changes, { id, signal });
    const stored = await gate.transfer(action, () => patiently(this.context.setup.session, signal, store));
    // Should the process die between these, the next turn finds the copy lent and nothing changed.
    await log.flush();
    this.#copy.lentBy = undefined;
    this.#copy.save();
    if (changes.unfit.length > 0)
      log.warn(
        `Not stored from ${path}, as no object can stand for them: ${names(changes.unfit.map(fromBytes))}.`,
      );
    this.#warnOfConflicts(stored);
    const message = `Stored ${count(stored.files, "change")} from ${path} in ${prefix}.`;
    if (stored.files > 0) log.append({ type: "notice", level: "info", message });
  }

  #warnOfConflicts({ conflicts }: Stored): void {
    if (conflicts.length === 0) return;
    const { prefix } = this.folder;
    const kept = conflicts.flatMap(({ kept_at }) => (kept_at ? `${prefix}/${kept_at}` : []));
    const paths = names(conflicts.map(({ path }) => path));
    const versions = kept.length > 0 ? ` What the agent wrote is at ${listSome(kept)}.` : "";
    this.context.log.warn(`Changed in ${prefix} meanwhile, and so left as they are: ${paths}.${versions}`);
  }

  #notStored(thrown: unknown): PaddockError {
    const { signal } = this.context;
    const { kind, message, remedy } = explain(signal.aborted ? signal.reason : thrown);
    return new PaddockError(
      kind,
      `The changes in ${this.folder.path} were not all stored. ${message}`,
      `${remedy} They are kept in ${this.#copy.root}, and the session's next turn on this machine stores them.`,
      { cause: thrown },
    );
  }

  #action(purpose: FolderAction["purpose"]): FolderAction {
    const { name, prefix } = this.folder;
    return { kind: "folder", callId: `call_${newId()}`, name, prefix, purpose };
  }
}

function names(paths: readonly string[]): string {
  return listSome(paths.map((path) => JSON.stringify(clipEnd(path, NAME_CHARACTERS_SHOWN))));
}
