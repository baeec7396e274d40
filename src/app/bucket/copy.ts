import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { ifPresent } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { privateFolder, writeStateFile } from "../../base/state-files.ts";
import { type Bucket, within } from "../../bucket/bucket.ts";
import { LocalFolder, type LocalFolderOptions } from "../../bucket/snapshot/local-folder.ts";
import { readSnapshot } from "../../bucket/snapshot/manifest.ts";
import { restoreSnapshot } from "../../bucket/snapshot/restore.ts";
import { saveSnapshot } from "../../bucket/snapshot/save.ts";
import { advancePointer, type Part, type Pointer } from "../../store/pointers.ts";
import type { Store } from "../../store/store.ts";
import { notesFolder } from "./places.ts";

export interface Sharing {
  host: Host;
  store: Store;
  bucket: Bucket;
}

const noteSchema = z.object({
  /** Where the project is in this home, for clearing up. */
  root: z.string(),
  /** The prefix and the snapshot that the copy was last made equal to. Null while a change is under way. */
  at: z.string().nullable(),
  /** Of a stage: the pointer has the same until another home goes on with the work. */
  claim: z.string().nullish(),
  /** Of a stage: the hash of its state as that snapshot has it. */
  digest: z.string().optional(),
  /** Of a stage that was fetched only to be read: the generations of the session's pointers then. */
  seen: z.string().optional(),
  /** Of a stage: the last try to store the session's files failed. */
  isBehind: z.boolean().optional(),
  /** Of a stage: the parts that the bucket did not take. */
  tooLarge: z.array(z.string()).optional(),
});

type Note = z.infer<typeof noteSchema>;

/** In place of the digest of a stage from before there was a bucket. */
export const NEVER_STORED = "never stored";

/** Whatever is on the disk has never been compared with the bucket. */
export function isUnknown(note: Note | undefined): boolean {
  return note === undefined || note.digest === NEVER_STORED;
}

/** A snapshot that is in the bucket, and not yet pointed at. */
export interface Upload {
  write(transaction: Store): Promise<void>;
  /** Call once that is committed. */
  confirm(): void;
}

export function readNote(host: Host, owner: string, part: Part): Note | undefined {
  const text = ifPresent(() => readFileSync(join(notesFolder(host, owner), `${part}.json`), "utf8"));
  return text === undefined ? undefined : noteSchema.parse(JSON.parse(text));
}

function placeOf({ prefix, snapshot }: Pick<Pointer, "prefix" | "snapshot">): string {
  return prefix + (snapshot ?? "");
}

/** This home's copy of one folder, with a note of which snapshot it is. */
export class Copy {
  constructor(
    private readonly sharing: Sharing,
    private readonly owner: string,
    private readonly part: Part,
    readonly root: string,
  ) {}

  get note(): Note | undefined {
    return readNote(this.sharing.host, this.owner, this.part);
  }

  isAt(pointer: Pointer): boolean {
    return this.note?.at === placeOf(pointer);
  }

  /** Until the next `settle`, what is on the disk counts for nothing. */
  doubt(): void {
    this.amend({ at: null });
  }

  settle(pointer: Pick<Pointer, "prefix" | "snapshot">, more: Partial<Note> = {}): void {
    this.amend({ ...more, at: placeOf(pointer) });
    this.markUse();
  }

  markUse(): void {
    privateFolder(notesFolder(this.sharing.host, this.owner));
    // An empty file takes no room, so a full disk can still be cleared.
    writeFileSync(this.#useFile, "", { mode: 0o600 });
  }

  /** One that has been evicted is not. */
  isIdleFor(ms: number): boolean {
    const stats = ifPresent(() => statSync(this.#useFile));
    return stats !== undefined && Date.now() - stats.mtimeMs > ms;
  }

  forgetUse(): void {
    rmSync(this.#useFile, { force: true });
  }

  get #useFile(): string {
    return join(notesFolder(this.sharing.host, this.owner), `${this.part}.used`);
  }

  amend(change: Partial<Note>): void {
    const earlier = this.note;
    const text = JSON.stringify(noteSchema.parse({ at: null, ...earlier, ...change, root: this.root }));
    if (text === JSON.stringify(earlier)) return;
    writeStateFile(
      join(privateFolder(notesFolder(this.sharing.host, this.owner)), `${this.part}.json`),
      text,
    );
  }

  folder(path: string, includes?: LocalFolderOptions["includes"], bytesMax?: number): LocalFolder {
    const hashesFile = join(notesFolder(this.sharing.host, this.owner), `${this.part}.hashes`);
    return new LocalFolder(path, { hashesFile, includes, bytesMax });
  }

  /** The caller settles it. */
  async download(pointer: Pointer, folder: LocalFolder): Promise<void> {
    const bucket = within(this.sharing.bucket, pointer.prefix);
    const snapshot = pointer.snapshot ? await readSnapshot(bucket, pointer.snapshot) : { entries: [] };
    this.doubt();
    await restoreSnapshot(bucket, snapshot, folder);
  }

  /** With no folder, it is empty. `change` goes into the pointer, and `more` into the note. */
  async upload(
    pointer: Pointer,
    folder: LocalFolder | undefined,
    change: Partial<Pointer> = {},
    more: Partial<Note> = {},
  ): Promise<Upload> {
    const snapshot = folder ? await this.#save(pointer, folder) : null;
    const isSame = snapshot === pointer.snapshot && Object.keys(change).length === 0;
    // The first snapshot of a folder leaves nothing behind.
    const needs_sweep = Number(pointer.generation > 0);
    return {
      write: async (transaction) => {
        if (!isSame) await advancePointer(transaction, pointer, { ...change, snapshot, needs_sweep });
      },
      confirm: () => this.settle({ ...pointer, snapshot }, more),
    };
  }

  /** It builds only on the current snapshot, under the next generation. The sweep relies on both. */
  async #save({ prefix, snapshot, generation }: Pointer, folder: LocalFolder): Promise<string> {
    const bucket = within(this.sharing.bucket, prefix);
    const base = snapshot ? await readSnapshot(bucket, snapshot) : undefined;
    return (await saveSnapshot(bucket, folder, { base, generation: generation + 1 })).id;
  }
}
