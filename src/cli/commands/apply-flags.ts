import { PaddockError } from "../../base/errors.ts";
import { shellWord } from "../../base/wording.ts";

export interface ApplyFlags {
  apply?: boolean;
  accept?: string[];
}

export function requireApplyForAccept({ apply, accept }: ApplyFlags): void {
  if (accept && !apply)
    throw new PaddockError("usage", "--accept has no effect without --apply.", "Add --apply.");
}

/** What is waiting has yet to apply its work, so the command that resumes it repeats these. */
export function applyFlags({ apply, accept = [] }: ApplyFlags): string[] {
  return apply ? ["--apply", ...accept.map((path) => `--accept ${shellWord(path)}`)] : [];
}
