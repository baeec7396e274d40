import { printableLine } from "../../base/control-characters.ts";
import { Problem } from "../../base/problem.ts";
import type { Redactor } from "../../base/redactor.ts";
import { listSome } from "../../base/wording.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import type { Choice } from "../apply/apply.ts";
import type { Conflict } from "../apply/plan.ts";
import { holdsSecret } from "../commits/holds-secret.ts";
import type { Stage } from "../staging/stage.ts";
import { Base, startingPoints } from "./base.ts";
import { NewObjects } from "./new-objects.ts";
import { type Replayed, replay } from "./replay.ts";
import { planTip, type Tip } from "./tip.ts";
import type { UserRepository } from "./user-repository.ts";

export interface BranchPlan extends Replayed {
  base: string | undefined;
  /** The base's tree with the chosen changes and nothing else, whatever the agent's commits hold. */
  tree: string;
  merged: string[];
  objects: NewObjects;
}

/** Works out a branch's trees. The repository is only read. */
export async function planBranch(
  user: UserRepository,
  stage: Stage,
  choice: Choice,
  { rules, redactor }: { rules: FileRules; redactor: Redactor },
): Promise<BranchPlan> {
  const state = stage.read();
  const chosen = new Map(choice.selected.flat().map((selected) => [selected.change.path, selected]));
  const committed = state.history?.commits.flatMap(({ changes }) => changes.map(({ path }) => path)) ?? [];
  const paths = [...new Set([...chosen.keys(), ...committed])];
  let conflicts: Conflict[] = [];
  for (const commit of await startingPoints(user, state.workedOn)) {
    const base = await Base.at(user, stage.blobs, commit, paths);
    base.conversion.requirePlain([...chosen.keys()]);
    const objects = new NewObjects(user.format);
    const tip = await planTip(base, choice.selected);
    const editor = await base.editor(objects);
    conflicts = [...tip.conflicts, ...obstructed(await editor.edit(tip.edits))];
    if (conflicts.length > 0) continue;
    await requireNoNewSecret(base, tip, redactor);
    const tree = editor.write();
    if (tree === (await base.editor(objects)).write()) throw nothingNew();
    const isPartial = choice.passedOver || state.passedOver === true;
    const replayed = await replay({ base, state, rules, redactor, chosen, tip, isPartial }, objects);
    return { ...replayed, base: commit, tree, merged: tip.merged, objects };
  }
  const listed = listSome(
    conflicts.map(({ path, reason }) => `${path} (${reason})`),
    10,
  );
  throw new Problem(
    "conflict",
    `Conflict, so no branch was made: ${printableLine(listed)}.`,
    "A branch takes none of your uncommitted work. Commit what the changes build on, or leave their hunks out.",
  );
}

function obstructed(obstacles: ReadonlyMap<string, string>): Conflict[] {
  return [...obstacles].map(([path, reason]) => ({
    path,
    cause: "obstructed",
    reason,
    mergeable: false,
    clean: false,
  }));
}

function nothingNew(): Problem {
  const message = "The changes make no difference to what is committed, so no branch was made.";
  return new Problem("conflict", message, "Apply them to the files, or discard them.");
}

/** A commit is for good, and is made to be pushed. */
async function requireNoNewSecret(base: Base, { edits }: Tip, redactor: Redactor): Promise<void> {
  const found: string[] = [];
  for (const [path, version] of edits) {
    if (!version?.load || !holdsSecret(redactor, version.load())) continue;
    const stored = await base.fileAt(path);
    if (!stored || !holdsSecret(redactor, await base.user.objects.read(stored.id, "blob"))) found.push(path);
  }
  if (found.length === 0) return;
  const message = `A secret that Paddock knows would be committed in ${printableLine(listSome(found))}.`;
  throw new Problem("refused", message, "Have the agent take it out, or leave those hunks out.");
}
