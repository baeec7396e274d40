/** These take staged work out for review. A person or a workflow's step calls them, and no agent can. */
export const BRANCH_TOOL = "create_branch";
export const PULL_REQUEST_TOOL = "open_pull_request";

export function isProposalTool(name: string): boolean {
  return name === BRANCH_TOOL || name === PULL_REQUEST_TOOL;
}
