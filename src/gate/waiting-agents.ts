// A run's agents each have a gate, and find room only by polling. Its `model` steps would always be there first.
import type { Account } from "../budget/account.ts";
import type { ModelAction } from "./action.ts";
import type { Waiter } from "./call-queue.ts";
import type { Round } from "./round.ts";

/** One process holds all of a run. */
const waiting = new Map<ModelAction, { account: string; sinceMs: number }>();

export function keepPlace({ action, sinceMs }: Waiter, { name }: Account): void {
  waiting.set(action, { account: name, sinceMs });
}

export function leavePlace(action: ModelAction): void {
  waiting.delete(action);
}

/** A step that has begun waits for no agent, since its own timeout is running. */
export function isBehindAgent({ action, sinceMs }: Waiter, round: Round): boolean {
  if (waiting.size === 0 || !action.step || action.step.hasBegun) return false;
  const names = round.accountsOf(action).map(({ name }) => name);
  return [...waiting.values()].some((agent) => agent.sinceMs < sinceMs && names.includes(agent.account));
}
