import { PaddockError } from "../base/errors.ts";
import { toUsd } from "../base/money.ts";
import { type Account, type Cap, unitOf } from "../budget/account.ts";
import { amountOf, type Balance, type Demand, type Fit, floorOf } from "../budget/fit.ts";
import { decideModel } from "../policy/model-rules.ts";
import type { Policy } from "../policy/policy.ts";
import { costCap } from "./accounts.ts";

/** Why a model call is not made: what the turn ends with, and the rule that the log names. */
export class ModelRefusal extends PaddockError {
  constructor(
    kind: "usage" | "refused" | "limit",
    readonly reason: string,
    readonly source: string,
    remedy: string,
  ) {
    super(
      kind,
      `${kind === "limit" ? "The turn stopped" : "The model is refused"}: ${reason} (${source}).`,
      remedy,
    );
  }
}

/** `names` go from the one that was requested to the resolved one. */
export function refusalByRule(policy: Policy, names: readonly string[]): ModelRefusal | undefined {
  const ruling = decideModel(policy, names);
  if (ruling.verdict === "allow") return undefined;
  return new ModelRefusal(
    "refused",
    ruling.reason,
    ruling.source,
    "Choose another with --model, or change that rule.",
  );
}

export function refusalOfUnpriced(
  policy: Policy,
  model: string,
  accounts?: readonly Account[],
): ModelRefusal | undefined {
  const cap = costCap(policy, accounts);
  if (!cap) return undefined;
  const instead = cap.setting === "max_total_cost_usd" ? "max_total_tokens" : "max_tokens";
  return new ModelRefusal(
    "usage",
    `${model} has no known price, so ${cap.setting} cannot be held`,
    cap.source,
    `Set input_usd_per_mtok and output_usd_per_mtok for ${model} under models in config.yaml (0 for a free one), or cap ${instead} instead.`,
  );
}

export function stepsReached({ limits }: Policy): ModelRefusal {
  const { value, source } = limits.max_steps;
  return new ModelRefusal(
    "limit",
    `max_steps of ${value} is reached`,
    source,
    "Resume the session, or raise that limit.",
  );
}

const CROWDED_REMEDY = "Resume the session: there is room again once those calls have finished.";

function remedyFor({ setting }: Cap): string {
  return setting === "daily_cost_usd"
    ? "Resume the session after midnight UTC, or raise that cap."
    : "Raise that cap, and resume the session.";
}

export class CapRefusal extends ModelRefusal {
  constructor(
    readonly balance: Balance,
    what: string,
    /** There would have been room but for other calls. */
    readonly isCrowded = false,
  ) {
    const { cap } = balance;
    super(
      "limit",
      `${cap.setting} of ${cap.value} ${what}`,
      cap.source,
      isCrowded ? CROWDED_REMEDY : remedyFor(cap),
    );
  }
}

export function capReached(balance: Balance, demand: Demand): ModelRefusal {
  const { cap, spent } = balance;
  const unit = unitOf(cap);
  const format = (amount: number) =>
    unit === "tokens" ? `${amount} tokens` : `$${Number(toUsd(amount).toPrecision(4))}`;
  const needed = amountOf(demand, floorOf(demand))[unit];
  return new CapRefusal(
    balance,
    `has no room for the next call, with ${format(spent)} used and up to ${format(needed)} needed`,
  );
}

export function capTaken(balance: Balance): ModelRefusal {
  return new CapRefusal(balance, "is all reserved by other calls, which have not finished", true);
}

export function replyCutShort(
  { kind, balance }: Exclude<Fit, { kind: "whole" }>,
  outputTokens: number,
): ModelRefusal {
  const what = `left room for a reply of ${outputTokens} tokens`;
  if (kind !== "crowded") return new CapRefusal(balance, `${what}, and it was cut short`);
  return new CapRefusal(balance, `${what} beside other calls, and it was cut short`, true);
}
