import type { Approval } from "../../events/schema.ts";
import type { NextStep } from "../views/staged.ts";

/** The commands that close a frame, each with its purpose. */
export function frameSteps({ id }: Pick<Approval, "id">): NextStep[] {
  return [
    [`paddock approvals answer ${id}`, "fill it in; or add --action and --value"],
    [`paddock approvals deny ${id}`, "or dismiss it"],
  ];
}
