import type { Host } from "../../base/host.ts";
import { shellWord } from "../../base/wording.ts";

/** A session whose work is to be reviewed. */
export interface Reviewed {
  id: string;
  /** The hash that `--trust` gave. Without it, a file that the project's policy reveals is not shown or applied. */
  trust: string | undefined;
}

export function reviewedOn(host: Host, id: string): Reviewed {
  return { id, trust: host.trust?.hash };
}

/** What to type to review the work under the rules that it has now. */
export function reviewCommand(
  verb: "diff" | "apply" | "undo",
  { id, trust }: Reviewed,
  ...flags: string[]
): string {
  return ["paddock", verb, id, ...flags, ...(trust ? ["--trust", trust] : [])].map(shellWord).join(" ");
}
