// A template's files, and each of its layers, is a part: a snapshot in the bucket, whose hash the store holds.

import { newId } from "../../base/ids.ts";
import { type Bucket, within } from "../../bucket/bucket.ts";
import { inParallel } from "../../bucket/in-parallel.ts";
import { LocalFolder } from "../../bucket/snapshot/local-folder.ts";
import { readSnapshot } from "../../bucket/snapshot/manifest.ts";
import { restoreSnapshot } from "../../bucket/snapshot/restore.ts";
import { saveSnapshot } from "../../bucket/snapshot/save.ts";
import { advancePointer, newPointer, type Pointer } from "../../store/pointers.ts";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";

export type Part = Tables["template_parts"];
export type PartKey = Pick<Part, "template" | "part">;

export class SharedParts {
  constructor(
    private readonly store: Store,
    private readonly bucket: Bucket,
  ) {}

  find(key: PartKey, store = this.store): Promise<Part | undefined> {
    const parts = store.selectFrom("template_parts").selectAll();
    return parts.where("template", "=", key.template).where("part", "=", key.part).executeTakeFirst();
  }

  async templatesWith(part: string): Promise<string[]> {
    const rows = await this.store
      .selectFrom("template_parts")
      .select("template")
      .where("part", "=", part)
      .execute();
    return rows.map(({ template }) => template);
  }

  /** Each has a prefix of its own, so that two machines that store at once spoil nothing of each other's. */
  async put(about: PartKey & Pick<Part, "digest">, folder: LocalFolder): Promise<Part> {
    const prefix = `templates/${newId()}/`;
    const pending = await leaveToSweep(this.store, prefix);
    const { id: snapshot } = await saveSnapshot(within(this.bucket, prefix), folder);
    const part = { ...about, prefix, snapshot };
    const replaced = await this.store.transaction().execute(async (transaction) => {
      // It fails if the sweep has begun on the upload.
      await advancePointer(transaction, pending, {});
      await transaction.deleteFrom("snapshots").where("prefix", "=", prefix).execute();
      const earlier = await this.find(about, transaction);
      if (earlier) await leaveToSweep(transaction, earlier.prefix);
      await transaction
        .insertInto("template_parts")
        .values(part)
        .onConflict((conflict) => conflict.columns(["template", "part"]).doUpdateSet(part))
        .execute();
      return earlier;
    });
    if (replaced) await this.#removeObjects(replaced);
    return part;
  }

  /** Every byte is checked against the snapshot's id. */
  async fetch({ prefix, snapshot }: Part, folder: string): Promise<void> {
    const own = within(this.bucket, prefix);
    await restoreSnapshot(own, await readSnapshot(own, snapshot), new LocalFolder(folder));
  }

  /** The rows go first, so that no machine finds half a template. Gives whether there were any. */
  async remove(template: string): Promise<boolean> {
    await this.bucket.check();
    const parts = await this.store.transaction().execute(async (transaction) => {
      const removal = transaction.deleteFrom("template_parts").where("template", "=", template);
      const removed = await removal.returningAll().execute();
      for (const { prefix } of removed) await leaveToSweep(transaction, prefix);
      return removed;
    });
    for (const part of parts) await this.#removeObjects(part);
    return parts.length > 0;
  }

  async #removeObjects({ prefix }: Part): Promise<void> {
    const keys: string[] = [];
    for await (const { key } of this.bucket.list(prefix)) keys.push(key);
    await inParallel(keys, (key) => this.bucket.remove(key));
    await this.store.deleteFrom("snapshots").where("prefix", "=", prefix).execute();
  }
}

/** So that an upload or a removal that fails half-way leaves nothing for good. */
async function leaveToSweep(store: Store, prefix: string): Promise<Pointer> {
  const pointer = { ...newPointer(undefined, null, "template"), prefix };
  await store.insertInto("snapshots").values(pointer).execute();
  return pointer;
}
