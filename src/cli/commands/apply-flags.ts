import { PaddockError } from "../../base/errors.ts";

export interface ApplyFlags {
  apply?: boolean;
  accept?: string[];
}

export function requireApplyForAccept({ apply, accept }: ApplyFlags): void {
  if (accept && !apply)
    throw new PaddockError("usage", "--accept has no effect without --apply.", "Add --apply.");
}
