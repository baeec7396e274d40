import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import { LIMITS } from "../../base/limits.ts";
import type { ApplyOptions } from "../../workspace/apply/apply.ts";

const line = (lengthMax: number) =>
  z
    .string()
    .trim()
    .min(1)
    .max(lengthMax)
    .regex(/^\P{Cc}*$/u, "must be one line");

const name = line(255);
const issues = z.array(z.int().min(1)).max(LIMITS.pullRequestIssues).optional();

export const branchRequest = section({
  branch: name.optional().describe("The new branch's name. By default, paddock/ and the session's id."),
});

export const pullRequestRequest = section({
  ...branchRequest.shape,
  title: line(LIMITS.pullRequestTitleCharacters).optional().describe("By default, the task's first line."),
  summary: z
    .string()
    .max(LIMITS.pullRequestSummaryCharacters)
    .optional()
    .describe("Shown as plain text, in place of the agent's last answer."),
  base: name
    .optional()
    .describe(
      "The branch to merge into. By default the one that the workspace tracks, or else the default one.",
    ),
  remote: name.optional().describe("The remote to push to. By default, the one that `git push` would use."),
  base_remote: name.optional().describe("From a fork: the remote that gets the pull request."),
  draft: z.boolean().optional(),
  closes: issues.describe("The issues that merging it closes."),
  refs: issues.describe("Issues that it only names."),
});

/** Only a person chooses hunks or accepts a governing file, so a workflow's step has neither. */
type Selection = Pick<ApplyOptions, "hunks" | "accept">;

export type BranchRequest = z.infer<typeof branchRequest> & Selection;
export type PullRequestRequest = z.infer<typeof pullRequestRequest> & Selection;
