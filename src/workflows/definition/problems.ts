import { badFiles, problemLine } from "../../base/config/problems.ts";
import { LIMITS } from "../../base/limits.ts";
import { placeIn, type Workflow } from "./types.ts";

/** `at` is a key as in `Workflow.lines`, and `problem` goes on from it: "must be text". */
export type Report = (at: string, problem: string) => void;

/** What is wrong with a bundle. It ends the checks once it has enough to show. */
export class Problems {
  readonly #lines = new Set<string>();

  in(workflow: Workflow): Report {
    return (at, problem) => {
      this.#lines.add(problemLine(placeIn(workflow, nearestKnown(workflow, at)), [at], problem));
      if (this.#lines.size > LIMITS.workflowProblems) this.throwIfAny();
    };
  }

  throwIfAny(): void {
    if (this.#lines.size > 0) throw badFiles([...this.#lines], LIMITS.workflowProblems);
  }
}

function nearestKnown({ lines }: Workflow, at: string): string {
  const keys = at.split(".", LIMITS.workflowNesting);
  while (keys.length > 0 && !Object.hasOwn(lines, keys.join("."))) keys.pop();
  return keys.join(".");
}
