import { join } from "node:path";
import { LOCAL_TENANT } from "../../access/tenants.ts";
import { pathDetails } from "../../audit/from-event.ts";
import { printableLine } from "../../base/control-characters.ts";
import { explain } from "../../base/errors.ts";
import { Problem } from "../../base/problem.ts";
import { actorOf } from "../../base/user-name.ts";
import { listSome } from "../../base/wording.ts";
import { type ApplyOptions, type Choice, chooseChanges } from "../../workspace/apply/apply.ts";
import {
  branchCommit,
  checkedPack,
  createBranch,
  installPack,
  requireFreeName,
} from "../../workspace/branch/install.ts";
import { requireBranchName } from "../../workspace/branch/name.ts";
import { type BranchPlan, planBranch } from "../../workspace/branch/plan.ts";
import { type UserRepository, withUserRepository } from "../../workspace/branch/user-repository.ts";
import { type MadeBranch, type StageState, sameEntry } from "../../workspace/staging/state.ts";
import type { App } from "../app.ts";
import { writingProject } from "../review/recovery.ts";
import type { StagedWork } from "../review/staged-work.ts";
import { withScratch } from "../scratch.ts";
import { areAsPlanned, digestOf, madeAs, settledAs } from "./made-branches.ts";
import { writeCommits } from "./write-commits.ts";

export interface BranchOptions extends Omit<ApplyOptions, "merge"> {
  branch: string;
}

export type BranchReport = MadeBranch["report"] & {
  /** False if an earlier call made it, from the same work. */
  created: boolean;
};

/**
 * Puts the chosen changes on a new branch, with the agent's commits. They stay staged until `settleBranch`.
 * Asked again for the same work, it gives the same answer and makes nothing. Every failure is thrown.
 */
export async function makeBranch(app: App, work: StagedWork, options: BranchOptions): Promise<BranchReport> {
  const { stage, session } = work;
  const name = options.branch;
  requireBranchName(name);
  if (app.redactor.text(name) !== name) {
    throw new Problem("invalid_request", "The branch's name holds a secret.", "Choose another.", {
      param: "branch",
    });
  }
  const accept = work.projectPaths(options.accept ?? []);
  const about = { project: session.project, session: session.id, user: actorOf(app), name };
  await work.govern?.();
  const details = { hunks: options.hunks?.join(","), accept };
  await session.audit.announce({ kind: "branch_requested", ...about, details });
  try {
    const choice = chooseChanges(stage, work.rules, { hunks: options.hunks, accept });
    const findOrMake = async (user: UserRepository): Promise<BranchReport> => {
      const settled = settledAs(stage.read(), name, choice)?.report;
      const isThere = settled && branchCommit(user.repository, name) === settled.commit;
      return isThere ? { ...settled, created: false } : make(app, work, user, name, choice);
    };
    const report = await withScratch(app.host, (scratch) =>
      withUserRepository(app.host, stage.project, join(scratch, "git"), findOrMake),
    );
    const { commit, base, applied, withheld, created } = report;
    const accepted = applied.filter((path) => work.rules.ofFile(path)?.kind === "governing");
    const checkpoint = `${report.checkpoint.seq} ${report.checkpoint.hash}`;
    const made = {
      commit,
      base,
      checkpoint,
      commits: report.commits.length,
      accepted,
      withheld,
      ...pathDetails(applied),
    };
    session.audit.add({
      kind: "branch_made",
      ...about,
      outcome: created ? "created" : "unchanged",
      details: made,
    });
    // The branch is there already, so a failure here is only a warning.
    await session.audit.flush();
    return report;
  } catch (error) {
    session.audit.add({ kind: "branch_failed", ...about, outcome: "failed", reason: explain(error).message });
    throw error;
  }
}

/** An earlier call's commits are used again, also if their branch was deleted, or a crash came before it. */
async function make(app: App, work: StagedWork, user: UserRepository, name: string, choice: Choice) {
  const { stage, session, rules } = work;
  const { redactor } = app;
  const state = stage.read();
  const digest = digestOf(state, choice);
  const known = madeAs(state, name);
  const isThere = known?.digest === digest && branchCommit(user.repository, name) === known.report.commit;
  if (!isThere) requireFreeName(user.repository, name);
  requireSomething(choice);
  const plan = await planBranch(user, stage, choice, { rules, redactor });
  const isSame = known?.digest === digest && (await areAsPlanned(user, known.report, plan, redactor));
  if (isThere && !isSame) throw outdated(name);

  const isOwn = (stage.project.tenant ?? LOCAL_TENANT) === LOCAL_TENANT;
  const { commits, checkpoint } = isSame
    ? known.report
    : await writeCommits(app, session, plan, { name, user, isOwn });
  const pack = isSame ? undefined : await checkedPack(user, plan.objects);
  const { taken, ...contents } = holdingsOf(state, choice, plan);
  const commit = commits.at(-1)?.commit ?? "";
  const report = { branch: name, commit, base: plan.base ?? null, commits, checkpoint, ...contents };
  const write = () => {
    if (pack) installPack(user, pack);
    // The record comes before the ref, so that a crash cannot leave a branch that a second try takes for another's.
    const others = state.branches?.filter((each) => each !== known) ?? [];
    const made = { digest, taken, passedOver: choice.passedOver, report };
    stage.write({ ...state, branches: [...others, made] });
    if (!isThere) createBranch(user.repository, name, commit);
  };
  await writingProject(app, stage.project, write, { sessionId: session.id, log: () => {} });
  return { ...report, created: !isSame };
}

/** What a branch has and lacks. `taken` are the paths that it has whole. */
function holdingsOf({ history }: StageState, choice: Choice, plan: BranchPlan) {
  // The project's file does not change, so one of which only some hunks were taken stays staged whole.
  const whole = choice.selected.filter((file) =>
    file.every(({ change, wanted }) => sameEntry(change.after, wanted)),
  );
  const taken = new Set(whole.flat().map(({ change }) => change.path));
  const omissions = [...choice.leftOut, ...(history?.leftOut ?? []), ...plan.leftOut];
  return {
    taken: [...taken],
    applied: choice.selected.flat().map(({ change }) => change.path),
    merged: plan.merged,
    held: choice.held,
    withheld: plan.withheld.filter((path) => !choice.held.includes(path)),
    // That `.git` is not applied is no news where its commits are.
    left_out: [...new Map(omissions.map((each) => [each.path, each])).values()].filter(
      ({ path }) => path !== ".git",
    ),
    hunks_left: choice.files.filter(({ path }) => !taken.has(path)).flatMap(({ hunks }) => hunks).length,
    commits_lost: history?.lost ?? null,
  };
}

function outdated(name: string): Problem {
  return new Problem(
    "conflict",
    `The branch ${name} was made from these changes, but its base, the file rules or the known secrets have changed since.`,
    "The changes are still staged. Delete that branch, or choose another name.",
    { param: "branch" },
  );
}

function requireSomething({ selected, held }: Choice): void {
  if (selected.length > 0) return;
  if (held.length === 0) {
    throw new Problem(
      "conflict",
      "No changes are staged or chosen, so no branch was made.",
      "Look at the diff.",
    );
  }
  const message = `The changes are all in governing files, so no branch was made: ${printableLine(listSome(held))}.`;
  throw new Problem("refused", message, "Accept the files by name.", { param: "accept" });
}
