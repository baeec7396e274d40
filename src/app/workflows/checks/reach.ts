import { unitOf } from "../../../budget/account.ts";
import type { Bundle, Workflow } from "../../../workflows/definition/types.ts";
import { bodiesOf, type PlacedBody } from "../../../workflows/definition/walk.ts";
import type { Ceiling } from "../../../workflows/interpreter/engine.ts";
import { ceilingsWith } from "../../../workflows/interpreter/site.ts";

export interface Reached extends PlacedBody {
  workflow: Workflow;
  ceilings: readonly Ceiling[];
}

/** All that matters of ceilings before a run: whether they cap cost, tokens, both or neither. */
export function unitsOf(ceilings: readonly Ceiling[]): string {
  return [...new Set(ceilings.flatMap(({ caps }) => caps.map(unitOf)))].sort().join();
}

/** Every body that a run can reach. A sub-workflow's come again for each other kind of ceiling that it is under. */
export function* reachOf({ root, children }: Bundle): Generator<Reached> {
  const pending = new Map([["", { workflow: root, above: [] as readonly Ceiling[] }]]);
  // A map's iterator also visits what is added during the loop.
  for (const { workflow, above } of pending.values()) {
    const own = ceilingsWith({ step: "", workflow, ceilings: above }, "limits", workflow.definition.limits);
    const inherited = new Map<string, readonly Ceiling[]>();
    for (const placed of bodiesOf(workflow)) {
      const { body, at } = placed;
      const ceilings = inherited.get(at) ?? own;
      yield { ...placed, workflow, ceilings };
      const { max_total_cost_usd, max_total_tokens } = body;
      const site = { step: "", workflow, ceilings };
      if (body.do)
        inherited.set(`${at}.do`, ceilingsWith(site, at, { max_total_cost_usd, max_total_tokens }));
      if (body.compensate) inherited.set(`${at}.compensate`, ceilings);
      const child = body.workflow && children[body.workflow.name];
      const key = `${body.workflow?.name} ${child && unitsOf(ceilings)}`;
      if (child && !pending.has(key)) pending.set(key, { workflow: child, above: ceilings });
    }
  }
}
