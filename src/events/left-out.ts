import * as z from "zod";

/** A change that was made in the sandbox and can never be applied. */
export const leftOut = z.object({
  path: z.string(),
  reason: z.enum(["git", "ignored", "denied", "read_only", "unsupported"]),
});
