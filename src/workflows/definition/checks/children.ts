import { parse } from "node:path";
import { LIMITS } from "../../../base/limits.ts";
import type { Problems } from "../problems.ts";
import { isStored } from "../revisions.ts";
import type { Workflow } from "../types.ts";
import { bodiesOf } from "../walk.ts";
import { checkGiven } from "./given-inputs.ts";

export type FindWorkflow = (name: string) => Promise<Workflow | undefined>;

/** Finds every workflow that `root` can reach, once each, and checks the calls between them. */
export async function gatherChildren(root: Workflow, find: FindWorkflow, problems: Problems) {
  const children = new Map<string, Workflow>();
  /** The levels of nesting that each has, its own sub-workflows' included. */
  const depths = new Map<string, number>();

  async function visit(workflow: Workflow, callers: string[]): Promise<number> {
    const report = problems.in(workflow);

    async function depthOfCall(name: string, at: string): Promise<number> {
      if (callers.includes(name)) {
        const cycle = [...callers.slice(callers.indexOf(name)), name];
        report(at, `makes a cycle of workflows: ${cycle.join(" → ")}`);
      } else if (!children.has(name)) await gather(name, at);
      return 1 + (depths.get(name) ?? 0);
    }

    async function gather(name: string, at: string): Promise<void> {
      if (children.size === LIMITS.workflowChildren) {
        return report(at, `is one too many: a workflow can reach ${LIMITS.workflowChildren} others`);
      }
      const child = await find(name);
      if (!child) return report(at, `is "${name}", but no such workflow was found`);
      children.set(name, child);
      depths.set(name, await visit(child, [...callers, name]));
    }

    let deepest = 0;
    for (const { body, at } of bodiesOf(workflow)) {
      // Each key after `steps.N` is a `do` or a `compensate`.
      let depth = at.split(".").length - 2;
      if (body.workflow) {
        depth += await depthOfCall(body.workflow.name, `${at}.workflow.name`);
        const child = children.get(body.workflow.name);
        if (child) checkGiven(child, body.workflow.inputs, `${at}.workflow`, report);
      }
      if (workflow === root && depth > LIMITS.workflowDepth && deepest <= LIMITS.workflowDepth) {
        report(at, `nests for_each, compensate and sub-workflows over ${LIMITS.workflowDepth} deep`);
      }
      deepest = Math.max(deepest, depth);
    }
    return deepest;
  }

  // A file is called by its own name, whatever its `name` says.
  await visit(root, [isStored(root) ? root.name : parse(root.file).name]);
  return Object.fromEntries(children);
}
