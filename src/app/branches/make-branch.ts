import { join } from "node:path";
import { LOCAL_TENANT } from "../../access/tenants.ts";
import { pathDetails } from "../../audit/from-event.ts";
import { printableLine } from "../../base/control-characters.ts";
import { explain } from "../../base/errors.ts";
import { Problem } from "../../base/problem.ts";
import { sha256 } from "../../base/sha256.ts";
import { actorOf } from "../../base/user-name.ts";
import { listSome } from "../../base/wording.ts";
import { type ApplyOptions, type Choice, chooseChanges } from "../../workspace/apply/apply.ts";
import { startingPoints } from "../../workspace/branch/base.ts";
import {
  branchCommit,
  checkedPack,
  createBranch,
  installPack,
  requireFreeName,
} from "../../workspace/branch/install.ts";
import { requireBranchName } from "../../workspace/branch/name.ts";
import { planBranch } from "../../workspace/branch/plan.ts";
import { type UserRepository, withUserRepository } from "../../workspace/branch/user-repository.ts";
import { type MadeBranch, type StageState, sameEntry } from "../../workspace/staging/state.ts";
import type { App } from "../app.ts";
import { writingProject } from "../recovery.ts";
import { withScratch } from "../scratch.ts";
import type { StagedWork } from "../staged-work.ts";
import { isSettled } from "./settle-branch.ts";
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
      const earlier = await sameBranch(app, work, user, name, choice);
      return { ...(earlier ?? (await make(app, work, user, name, choice))), created: !earlier };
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

function digestOf({ changes, history }: StageState, { selected }: Choice): string {
  return sha256(JSON.stringify([changes, selected, history?.commits ?? []]));
}

/** The answer of an earlier call for this work. If its branch was deleted, or a crash came first, that is made again. */
async function sameBranch(app: App, work: StagedWork, user: UserRepository, name: string, choice: Choice) {
  const state = work.stage.read();
  const made = state.branches?.find(({ report }) => report.branch === name);
  if (!made) return undefined;
  const { commit } = made.report;
  const found = branchCommit(user.repository, name);
  if (choice.selected.length === 0)
    return found === commit && isSettled(state, commit) ? made.report : undefined;
  if (made.digest !== digestOf(state, choice)) return undefined;
  if (found === commit) return made.report;
  requireFreeName(user.repository, name);
  const isCurrent = (await startingPoints(user, state.workedOn)).includes(made.report.base ?? undefined);
  if (!isCurrent || !(await user.objects.find(commit))) return undefined;
  await writingProject(app, work.stage.project, () => createBranch(user.repository, name, commit));
  return made.report;
}

async function make(app: App, work: StagedWork, user: UserRepository, name: string, choice: Choice) {
  const { stage, session, rules } = work;
  requireFreeName(user.repository, name);
  requireSomething(choice);
  const plan = await planBranch(user, stage, choice, { rules, redactor: app.redactor });
  const { tenant = LOCAL_TENANT } = stage.project;
  const { commits, checkpoint } = await writeCommits(app, session, plan, {
    name,
    user,
    isOwn: tenant === LOCAL_TENANT,
  });
  const pack = await checkedPack(user, plan.objects);

  const state = stage.read();
  const selected = choice.selected.flat();
  // The project's file does not change, so one of which only some hunks were taken stays staged whole.
  const whole = choice.selected.filter((file) =>
    file.every(({ change, wanted }) => sameEntry(change.after, wanted)),
  );
  const takenPaths = new Set(whole.flat().map(({ change }) => change.path));
  const omissions = [...choice.leftOut, ...(state.history?.leftOut ?? []), ...plan.leftOut];
  const report: MadeBranch["report"] = {
    branch: name,
    commit: commits.at(-1)?.commit ?? "",
    base: plan.base ?? null,
    commits,
    checkpoint,
    applied: selected.map(({ change }) => change.path),
    merged: plan.merged,
    held: choice.held,
    withheld: plan.withheld.filter((path) => !choice.held.includes(path)),
    // That `.git` is not applied is no news where its commits are.
    left_out: [...new Map(omissions.map((each) => [each.path, each])).values()].filter(
      ({ path }) => path !== ".git",
    ),
    hunks_left: choice.files.filter(({ path }) => !takenPaths.has(path)).flatMap(({ hunks }) => hunks).length,
    commits_lost: state.history?.lost ?? null,
  };
  const made = {
    digest: digestOf(state, choice),
    taken: [...takenPaths],
    passedOver: choice.passedOver,
    report,
  };
  const write = () => {
    installPack(user, pack);
    // The record comes before the ref, so that a crash cannot leave a branch that a second try takes for another's.
    const others = state.branches?.filter((each) => each.report.branch !== name) ?? [];
    stage.write({ ...state, branches: [...others, made] });
    createBranch(user.repository, name, report.commit);
  };
  await writingProject(app, stage.project, write, { sessionId: session.id, log: () => {} });
  return report;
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
