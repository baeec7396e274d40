import { isAbsolute } from "node:path";
import { beneath, resolveLinks } from "../base/paths.ts";
import { type Account, type Cap, unitOf } from "../budget/account.ts";
import type { Layer, Policy, Rule } from "../policy/policy.ts";

function capOf(setting: Cap["setting"], rule: Rule<number> | undefined): Cap[] {
  return rule ? [{ setting, value: rule.value, source: rule.source }] : [];
}

/** Where money is spent: a project's folder, and on a server the tenant that works in it. */
export interface Place {
  root: string;
  /** In the store, if that is not its path. */
  name?: string;
  sharedHome?: string;
  tenant?: string;
}

export function projectScope(root: string): string {
  return `project ${root}`;
}

export function fileScope(path: string): string {
  return `file ${path}`;
}

/** All that a layer governs. Its daily cap spans that. */
function scopeOf({ kind, file }: Pick<Layer, "kind" | "file">, place: Place): string {
  const { root, name = root, sharedHome, tenant } = place;
  if (kind === "administrator" || kind === "user") return "everything";
  if (kind === "tenant") return `tenant ${tenant}`;
  if (kind === "project") return projectScope(name);
  // A stored definition has no file.
  if (!isAbsolute(file)) return `tenant ${tenant} ${file}`;
  const path = resolveLinks(file);
  // Or each machine would have the whole cap, under its own path to the file.
  const inHome = sharedHome === undefined ? undefined : beneath(sharedHome, path);
  return fileScope(inHome ?? path);
}

/** Spending is counted in every scope, capped or not, so that a cap set at noon knows of the morning. */
export function dailyAccounts(policy: Policy, project: Place, day: string): Account[] {
  const always = (["user", "project"] as const).map((kind) => ({ kind, file: "" }));
  const scopes = new Set([...always, ...policy.layers].map((layer) => scopeOf(layer, project)));
  return [...scopes].map((scope) => ({
    name: `${day} ${scope}`,
    caps: policy.dailyCaps
      .filter(({ layer }) => scopeOf(layer, project) === scope)
      .flatMap((rule) => capOf("daily_cost_usd", rule)),
  }));
}

/** It is the person's and not a key's, so that no other key starts the day afresh. */
export function personAccount(tenant: string, person: string, day: string, cap: number | null): Account {
  const rule = cap === null ? undefined : { value: cap, source: `the cap of ${person}` };
  return { name: `${day} person ${tenant} ${person}`, caps: capOf("daily_cost_usd", rule) };
}

export function sessionAccountName(sessionId: string): string {
  return `session ${sessionId}`;
}

export function ceilingAccountName(runId: string, step: string): string {
  return `ceiling ${runId} ${step}`;
}

/** The names of all a run's ceilings, and no others: an id has no space, and "!" comes next after one. */
export function ceilingAccountRange(runId: string): { from: string; before: string } {
  const from = ceilingAccountName(runId, "");
  return { from, before: `${from.trimEnd()}!` };
}

export function sessionAccount({ limits }: Policy, sessionId: string): Account {
  return {
    name: sessionAccountName(sessionId),
    caps: [...capOf("max_cost_usd", limits.max_cost_usd), ...capOf("max_tokens", limits.max_tokens)],
  };
}

/** A cap on cost, if there is any. It cannot be held for a model with no known price. */
export function costCap({ limits, dailyCaps }: Policy, accounts: readonly Account[] = []): Cap | undefined {
  return [
    ...capOf("max_cost_usd", limits.max_cost_usd),
    ...capOf("daily_cost_usd", dailyCaps[0]),
    ...accounts.flatMap(({ caps }) => caps),
  ].find((cap) => unitOf(cap) === "nanousd");
}
