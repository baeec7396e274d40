import type { App } from "../../app/app.ts";
import { propose } from "../../app/proposals/between-turns.ts";
import { planPullRequest } from "../../app/proposals/pull-request.ts";
import { type PullRequestRequest, pullRequestRequest } from "../../app/proposals/requests.ts";
import type { StagedWork } from "../../app/review/staged-work.ts";
import { PaddockError } from "../../base/errors.ts";
import { count } from "../../base/wording.ts";
import type { ApplyOptions } from "../../workspace/apply/apply.ts";
import type { CommandContext } from "../context.ts";
import { styled } from "../terminal.ts";
import { showBranch } from "../views/branch.ts";
import { askerAt } from "./apply-branch.ts";

export interface PullRequestFlags extends Omit<PullRequestRequest, "base_remote"> {
  baseRemote?: string;
  json?: boolean;
}

export function requestOf(flags: PullRequestFlags): PullRequestRequest {
  const { branch, title, summary, base, remote, baseRemote, draft, closes, refs } = flags;
  const fields = { branch, title, summary, base, remote, base_remote: baseRemote, draft, closes, refs };
  const { data, error } = pullRequestRequest.safeParse(fields);
  if (data) return data;
  const [issue] = error.issues;
  const message = `--${String(issue?.path[0]).replace("_", "-")} cannot be used: ${issue?.message}.`;
  throw new PaddockError("usage", message, "Correct it, or leave it out.");
}

export async function openPullRequest(
  context: CommandContext,
  app: App,
  work: StagedWork,
  { request, json, choose }: { request: PullRequestRequest; json?: boolean; choose(): Promise<ApplyOptions> },
): Promise<void> {
  const { out, isInteractive } = context.terminal;
  // Nobody should go through the hunks only to hear that there is no token.
  if (isInteractive) await planPullRequest(app, work, request);
  const { hunks, accept } = await choose();
  const proposal = await planPullRequest(app, work, { ...request, hunks, accept });
  const report = await propose(app, work, proposal, askerAt(context));
  if (json) return out.json({ id: work.sessionId, ...report });
  showBranch(out, report);
  if (report.hunks_left > 0) out.line(`Still staged: ${count(report.hunks_left, "hunk")}.`);
  out.line(styled("green", report.opened ? "Opened: " : `Already ${report.state}: `), report.url);
}
