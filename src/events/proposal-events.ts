import * as z from "zod";

/** How the id begins of a call that makes a branch or a pull request between turns. */
export const PROPOSAL_CALL = "proposal_";

export const proposalEvents = [
  z.object({
    type: z.literal("pushed"),
    repository: z.string(),
    branch: z.string(),
    commit: z.string(),
    /** That of the staged changes. */
    digest: z.string(),
  }),
  z.object({
    type: z.literal("pull_request_opened"),
    url: z.string(),
    number: z.number(),
    branch: z.string(),
    base: z.string(),
  }),
] as const;
