// What a run and its fan-outs have spent, for those who watch. Calls under way are not counted.
import * as z from "zod";
import { toUsd } from "../../base/money.ts";
import { type Cap, unitOf } from "../../budget/account.ts";
import { ceilingAccountName, sessionAccount, sessionAccountName } from "../../gate/accounts.ts";
import { askedSource } from "../../policy/policy.ts";
import type { Store } from "../../store/store.ts";
import { type Bundle, placeIn, RUN_CAPS } from "../../workflows/definition/types.ts";
import type { RunRecord } from "../../workflows/embedded/records.ts";
import { nodesOf, type StepTree } from "../../workflows/step-tree.ts";
import { projectOfSession } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { policyOfRun } from "./context.ts";

export const budgetLine = z.object({
  setting: z.enum(RUN_CAPS),
  value: z.number(),
  source: z.string().describe("The file and line, or the flag, that set it."),
  spent: z.number(),
});

export type BudgetLine = z.infer<typeof budgetLine>;

/** Those of its definition, its flags and today's policy. */
export async function capsOfRun(app: App, run: RunRecord, { root }: Bundle): Promise<Cap[]> {
  const { terms } = run;
  // A policy file that has gone or is broken must not hide the run.
  const policy = await policyOfRun({ app, project: projectOfSession(app.host, run), terms }).catch(() => {});
  const own = RUN_CAPS.flatMap((setting) => [
    { setting, value: root.definition.limits?.[setting], source: placeIn(root, `limits.${setting}`) },
    { setting, value: terms.caps[setting], source: askedSource(setting, {}) },
  ]);
  const ofPolicy = policy ? sessionAccount(policy, run.id).caps : [];
  return [...ofPolicy, ...own].filter((cap): cap is Cap => cap.value !== undefined);
}

export async function budgetOf(store: Store, runId: string, caps: readonly Cap[]): Promise<BudgetLine[]> {
  const { tokens, cost_usd } = await spentOn(store, sessionAccountName(runId));
  return RUN_CAPS.flatMap((setting) => {
    const [cap] = caps.filter((each) => each.setting === setting).sort((a, b) => a.value - b.value);
    return cap ? { ...cap, setting, spent: unitOf(cap) === "tokens" ? tokens : cost_usd } : [];
  });
}

export async function addSpending(store: Store, runId: string, tree: StepTree): Promise<void> {
  for (const node of nodesOf(tree)) {
    if (node.items) node.spent = await spentOn(store, ceilingAccountName(runId, node.path));
  }
}

async function spentOn(store: Store, name: string) {
  const account = await store.selectFrom("accounts").selectAll().where("name", "=", name).executeTakeFirst();
  return { tokens: account?.tokens ?? 0, cost_usd: toUsd(account?.nanousd ?? 0) };
}
