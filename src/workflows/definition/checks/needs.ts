import { suggest } from "../../../base/wording.ts";
import type { Report } from "../problems.ts";
import type { Step } from "../types.ts";

interface Node {
  step: Step;
  index: number;
  needs: Node[];
  neededBy: Node[];
  /** How many of its needs are not yet in order. */
  waiting: number;
  /** A bit for each step that it needs, directly or not: at most 12 MB for all of a file's. */
  before: bigint;
}

export interface Graph {
  steps: ReadonlyMap<string, Step>;
  /** Whether `step` needs the one with this id, directly or not. */
  follows(step: Step, id: string): boolean;
}

const CYCLE_STEPS_SHOWN = 12;

/** Checks ids and `needs`. Nothing here recurses, since a chain can be as long as the file. */
export function checkNeeds(steps: Step[], report: Report): Graph {
  const nodes = steps.map(
    (step, index): Node => ({ step, index, needs: [], neededBy: [], waiting: 0, before: 0n }),
  );
  const byId = new Map<string, Node>();
  for (const node of nodes) {
    const first = byId.get(node.step.id);
    if (first)
      report(
        `steps.${node.index}.id`,
        `is "${node.step.id}", as steps.${first.index}.id is. Each step needs its own`,
      );
    else byId.set(node.step.id, node);
  }
  for (const node of nodes) link(node, byId, report);
  putInOrder(nodes);
  reportCycles(nodes, report);
  const byStep = new Map(nodes.map((node) => [node.step, node]));
  return {
    steps: new Map([...byId].map(([id, { step }]) => [id, step])),
    follows(step, id) {
      const [node, other] = [byStep.get(step), byId.get(id)];
      if (!node || !other) return false;
      // Behind a cycle there is no order, and the cycle is the problem to show.
      return node.waiting > 0 || (node.before & bitOf(other)) !== 0n;
    },
  };
}

function link(node: Node, byId: Map<string, Node>, report: Report): void {
  for (const [index, id] of (node.step.needs ?? []).entries()) {
    const needed = byId.get(id);
    if (needed) {
      node.needs.push(needed);
      node.waiting++;
      needed.neededBy.push(node);
    } else {
      const others = [...byId.keys()].filter((other) => other !== node.step.id);
      report(
        `steps.${node.index}.needs.${index}`,
        `is "${id}", which no other step is. ${suggest(id, others)}`,
      );
    }
  }
}

function bitOf({ index }: Node): bigint {
  return 1n << BigInt(index);
}

function putInOrder(nodes: Node[]): void {
  const ordered = nodes.filter(({ waiting }) => waiting === 0);
  for (const node of ordered) {
    const done = node.before | bitOf(node);
    for (const next of node.neededBy) {
      next.before |= done;
      if (--next.waiting === 0) ordered.push(next);
    }
  }
}

/** A step that is still waiting needs another such step, so following those always comes round. */
function reportCycles(nodes: Node[], report: Report): void {
  const seen = new Set<Node>();
  for (const start of nodes.filter(({ waiting }) => waiting > 0)) {
    const trail: Node[] = [];
    let node = start;
    while (!seen.has(node)) {
      seen.add(node);
      trail.push(node);
      node = node.needs.find(({ waiting }) => waiting > 0) as Node;
    }
    if (!trail.includes(node)) continue;
    const ids = trail.slice(trail.indexOf(node)).map(({ step }) => step.id);
    const cut = ids.length - CYCLE_STEPS_SHOWN;
    if (cut > 0) ids.splice(CYCLE_STEPS_SHOWN / 2, cut, `(${cut} more)`);
    report(
      `steps.${node.index}.needs`,
      `makes a cycle, in which each step needs the next: ${[...ids, node.step.id].join(" → ")}`,
    );
  }
}
