// What a session's stage remembers of its branches, so that asking again makes nothing twice.
import type { Redactor } from "../../base/redactor.ts";
import { sha256 } from "../../base/sha256.ts";
import type { Choice } from "../../workspace/apply/apply.ts";
import type { BranchPlan } from "../../workspace/branch/plan.ts";
import type { UserRepository } from "../../workspace/branch/user-repository.ts";
import { holdsSecret } from "../../workspace/commits/holds-secret.ts";
import { parseCommit } from "../../workspace/git/commit-object.ts";
import type { MadeBranch, StageState } from "../../workspace/staging/state.ts";

/** What makes two requests the same work: every chosen byte, and the agent's commits. */
export function digestOf({ history }: StageState, { selected }: Choice): string {
  return sha256(JSON.stringify([selected, history?.commits ?? []]));
}

export function madeAs({ branches }: StageState, name: string): MadeBranch | undefined {
  return branches?.find(({ report }) => report.branch === name);
}

export function madeAt({ branches }: StageState, commit: string): MadeBranch | undefined {
  return branches?.find(({ report }) => report.commit === commit);
}

/** Whether the changes of the branch with this tip have left the stage. */
export function isSettled({ applied }: StageState, commit: string): boolean {
  return applied.some(({ branch }) => branch?.commit === commit);
}

/** With no changes chosen, a name stands for the work that has gone to that branch. */
export function settledAs(state: StageState, name: string, { selected }: Choice): MadeBranch | undefined {
  const made = madeAs(state, name);
  return selected.length === 0 && made && isSettled(state, made.report.commit) ? made : undefined;
}

/** Whether earlier commits are still what would be made: a rule or a secret may have been added since. */
export async function areAsPlanned(
  user: UserRepository,
  { base, commits }: MadeBranch["report"],
  plan: BranchPlan,
  redactor: Redactor,
): Promise<boolean> {
  const trees = plan.commits.map(({ tree }) => tree);
  if (trees.at(-1) !== plan.tree) trees.push(plan.tree);
  if (base !== (plan.base ?? null) || commits.length !== trees.length) return false;
  for (const [index, { commit }] of commits.entries()) {
    const found = await user.objects.find(commit);
    if (!found) return false;
    const { tree, author, message } = parseCommit(commit, found.content);
    if (tree !== trees[index] || holdsSecret(redactor, Buffer.from(`${author}\n${message}`))) return false;
  }
  return true;
}
