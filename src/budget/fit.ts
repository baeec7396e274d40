import { LIMITS } from "../base/limits.ts";
import { toNanousd } from "../base/money.ts";
import { type Account, type Amount, type Cap, ceilingOf, unitOf } from "./account.ts";

/** The most that a model call can use. */
export interface Demand {
  inputTokens: number;
  outputTokens: number;
  /** With all of that input and this much output. Null when the model has no known price. */
  costUsd(outputTokens: number): number | null;
}

/** Where a cap stands, in its own unit. */
export interface Balance {
  account: Account;
  cap: Cap;
  spent: number;
  /** By calls that are under way. */
  reserved: number;
}

export type Fit =
  | { kind: "whole" }
  | { kind: "lowered"; outputTokens: number; balance: Balance }
  /** There is more room if other calls settle for less than they reserved. `outputTokens` would fit now. */
  | { kind: "crowded"; outputTokens: number | undefined; balance: Balance }
  | { kind: "exhausted"; balance: Balance };

export function amountOf(demand: Demand, outputTokens: number): Amount {
  return { tokens: demand.inputTokens + outputTokens, nanousd: toNanousd(demand.costUsd(outputTokens) ?? 0) };
}

export function floorOf(demand: Demand): number {
  return Math.min(LIMITS.outputFloorTokens, demand.outputTokens);
}

/** How much of a call fits under every cap at once. */
export function fit(demand: Demand, balances: readonly Balance[]): Fit {
  const now = tightest(demand, balances, ({ spent, reserved }) => spent + reserved);
  if (!now) return { kind: "whole" };
  const later = tightest(demand, balances, ({ spent }) => spent);
  const floor = floorOf(demand);
  if (later && later.outputTokens < floor) return { kind: "exhausted", balance: later.balance };
  if (later?.outputTokens === now.outputTokens) return { kind: "lowered", ...later };
  return { ...now, kind: "crowded", outputTokens: now.outputTokens < floor ? undefined : now.outputTokens };
}

/** The cap that leaves room for the shortest reply, if any leaves less than the whole. */
function tightest(demand: Demand, balances: readonly Balance[], taken: (balance: Balance) => number) {
  const fitted = balances.map((balance) => {
    // What costs nothing fits even where a cap was set below what had been spent.
    const room = Math.max(0, ceilingOf(balance.cap) - taken(balance));
    return { balance, outputTokens: longestReply(demand, unitOf(balance.cap), room) };
  });
  const [shortest] = fitted.sort((a, b) => a.outputTokens - b.outputTokens);
  return shortest && shortest.outputTokens < demand.outputTokens ? shortest : undefined;
}

/** Found by halving, since prices need not be linear. It is -1 if the input alone is too much. */
function longestReply(demand: Demand, unit: keyof Amount, room: number): number {
  const fits = (outputTokens: number) => amountOf(demand, outputTokens)[unit] <= room;
  if (fits(demand.outputTokens)) return demand.outputTokens;
  let [longestThatFits, shortestThatFails] = [-1, demand.outputTokens];
  while (shortestThatFails - longestThatFits > 1) {
    const middle = Math.floor((longestThatFits + shortestThatFails) / 2);
    if (fits(middle)) longestThatFits = middle;
    else shortestThatFails = middle;
  }
  return longestThatFits;
}
