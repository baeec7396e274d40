import { mergeEntries } from "../apply/merge.ts";
import { type Conflict, causeOf } from "../apply/plan.ts";
import { MODES, modeOf } from "../git/trees.ts";
import type { Selected } from "../review/review.ts";
import type { Entry } from "../staging/state.ts";
import type { Base } from "./base.ts";
import type { Edits } from "./tree-editor.ts";

const REASONS = {
  changed: "the changes overlap edits of yours",
  removed: "it is not committed",
  added: "another file is committed there",
};

export interface Tip {
  edits: Edits;
  /** The base has another version than the agent began with, so only the agent's hunks were carried over. */
  merged: string[];
  conflicts: Conflict[];
}

/** The chosen changes, as edits to the base. Each inner list is one file of the review: for a rename, two paths. */
export async function planTip(base: Base, files: readonly Selected[][]): Promise<Tip> {
  const tip: Tip = { edits: new Map(), merged: [], conflicts: [] };
  for (const file of files) {
    for (const selected of file) await planPath(base, selected, file.length > 1, tip);
  }
  return tip;
}

async function planPath(
  base: Base,
  { change, wanted }: Selected,
  isRename: boolean,
  tip: Tip,
): Promise<void> {
  const { path } = change;
  const stored = await base.fileAt(path);
  const before = change.before && (await base.cleaned(path, change.before));
  const after = wanted && (await base.cleaned(path, wanted));
  const isStored = (entry: Entry | null) => (entry ? base.versionOf(entry).id : undefined) === stored?.id;
  const take = (entry: Entry | null) => {
    const version = entry ? base.versionOf(entry) : undefined;
    // A mode that the agent did not change may be the user's own edit, or the disk's.
    const keepsMode =
      stored && before && after && modeOf(before) === modeOf(after) && isSameKind(stored.mode, after);
    tip.edits.set(path, version && keepsMode ? { ...version, mode: stored.mode } : version);
  };
  const isFromBase = !change.baseLost && (isStored(before) || isStored(change.before));
  // The other half of a rename would publish a file that the user has not committed.
  if (isFromBase || (isStored(after) && !(isRename && !after))) return take(after);

  const content = stored && (await base.user.objects.read(stored.id, "blob"));
  const type = stored?.mode === MODES.link ? "link" : "file";
  const yours = content ? base.blobs.add(content, type, before?.mode ?? 0o644) : null;
  const result = isRename ? undefined : mergeEntries({ ...change, before }, yours, after, base.blobs);
  if (result?.clean) {
    tip.merged.push(path);
    return take(result.entry);
  }
  const cause = causeOf(before, yours);
  const submodule = await base.submoduleAbove(path);
  const reason = submodule === undefined ? REASONS[cause] : `${submodule} is a submodule`;
  tip.conflicts.push({ path, cause, reason, mergeable: false, clean: false });
}

function isSameKind(mode: string, { type }: Entry): boolean {
  return (mode === MODES.link) === (type === "link");
}
