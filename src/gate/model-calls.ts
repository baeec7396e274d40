import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, type PaddockError } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { LIMITS } from "../base/limits.ts";
import type { Account } from "../budget/account.ts";
import { dayOf } from "../budget/day.ts";
import { type Fit, fit } from "../budget/fit.ts";
import { Ledger } from "../budget/ledger.ts";
import { chargeAbandoned, type Reservation } from "../budget/reservations.ts";
import type { Decision, EventOf } from "../events/schema.ts";
import { addUsage, NO_USAGE } from "../events/usage.ts";
import type { Store } from "../store/store.ts";
import { abandonedCallEntry } from "./abandoned-call.ts";
import { dailyAccounts, sessionAccount } from "./accounts.ts";
import type { ModelAction } from "./action.ts";
import * as refusals from "./model-refusals.ts";
import { type GateParts, type Ticket, ticket } from "./ticket.ts";

export type ModelResult = Pick<EventOf<"model_result">, "outcome" | "usage" | "error" | "counted">;

export interface ModelTicket extends Ticket<ModelResult> {
  /** Under a budget, the cap that the request must put on its reply. */
  readonly outputTokens: number | undefined;
  /** Set if that is less than was asked for: what a reply that reaches it ends the turn with. */
  readonly ifCutShort: PaddockError | undefined;
}

type NoRoom = Extract<Fit, { kind: "crowded" | "exhausted" }>;

interface Today {
  day: string;
  accounts: Account[];
}

/** A lowered cap may cut the reply short, so a call first waits this long for others to free their room. */
const PATIENCE_MS = 30_000;
const POLL_MS = { first: 5, longest: 200 };
const WORTH_MENTIONING_MS = 2000;

/** The gate's part for model calls: the model rules, the count of steps and the budget. */
export class ModelCalls {
  /** What the turn's calls have used so far. */
  usage = NO_USAGE;
  readonly #ledger = new Ledger();
  #steps = 0;
  #today: Today | undefined;

  constructor(private readonly parts: GateParts) {
    parts.log.batch.join(this.#ledger);
  }

  async admit(action: ModelAction): Promise<ModelTicket> {
    const { log, signal, idle } = this.parts;
    const refusal = this.#refusalOf(action);
    if (refusal) return this.#refuse(action, refusal);
    if (action.purpose === "count") return this.#admitFree(action);

    const startedAt = Date.now();
    let hasMentioned = false;
    for (let pollMs = POLL_MS.first; ; pollMs = Math.min(2 * pollMs, POLL_MS.longest)) {
      const waitedMs = Date.now() - startedAt;
      const attempt = await this.#tryToReserve(action, waitedMs < PATIENCE_MS);
      if ("settle" in attempt) return attempt;
      const { kind, balance } = attempt;
      if (kind === "exhausted") return this.#refuse(action, refusals.capReached(balance, action.demand));
      if (waitedMs > LIMITS.budgetWaitSeconds * 1000) return this.#refuse(action, refusals.capTaken(balance));
      if (waitedMs > WORTH_MENTIONING_MS && !hasMentioned) {
        const message = `Waiting for other calls under ${balance.cap.setting} (${balance.cap.source}) to finish.`;
        log.append({ type: "notice", level: "info", message });
        hasMentioned = true;
      }
      await idle(sleep(pollMs * (0.5 + Math.random())));
      signal.throwIfAborted();
      action.signal?.throwIfAborted();
    }
  }

  /** Enters a turn whose calls cannot be seen as one call with no price, so that no report shows it as free. */
  async noteUnmetered(model: string): Promise<void> {
    const demand = { inputTokens: 0, outputTokens: 0, costUsd: () => null };
    const callId = `model_${newId()}`;
    const action: ModelAction = { kind: "model", callId, purpose: "step", model, aliases: [], demand };
    const entered = await this.parts.log.batch.commit((transaction) =>
      this.#reserve(transaction, action, this.#accountsToday(), { kind: "whole" }),
    );
    entered.settle({ outcome: "done", usage: { ...NO_USAGE, cost_usd: null } });
  }

  #refusalOf({ model, aliases, purpose, demand }: ModelAction): refusals.ModelRefusal | undefined {
    const { policy } = this.parts.terms;
    const byRule = refusals.refusalByRule(policy, [...aliases, model]);
    if (purpose === "count") return byRule;
    if (this.#steps++ >= policy.limits.max_steps.value) return refusals.stepsReached(policy);
    const isUnpriced = demand.costUsd(demand.outputTokens) === null;
    return (
      byRule ??
      (isUnpriced ? refusals.refusalOfUnpriced(policy, model, this.parts.spender.accounts) : undefined)
    );
  }

  async #refuse(action: ModelAction, refusal: refusals.ModelRefusal): Promise<never> {
    const { reason, source } = refusal;
    this.#logCall(action, { verdict: "deny", reason, source }).settle({ outcome: "denied" });
    await this.parts.log.flush();
    throw refusal;
  }

  /** Nothing is reserved, but the decision is still stored first. */
  async #admitFree(action: ModelAction): Promise<ModelTicket> {
    const { log, audit } = this.parts;
    const admitted = this.#logCall(action, { verdict: "allow" });
    try {
      await log.flush();
      if (audit.refusal) throw audit.refusal;
    } catch (error) {
      admitted.settle({ outcome: "failed", error: errorMessage(error) });
      throw error;
    }
    return { ...admitted, outputTokens: undefined, ifCutShort: undefined };
  }

  /** The balances are read, the worst case reserved and the decision logged in one transaction. */
  async #tryToReserve(action: ModelAction, isPatient: boolean): Promise<ModelTicket | NoRoom> {
    const { log, audit } = this.parts;
    let admitted: ModelTicket | undefined;
    try {
      const outcome = await log.batch.commit(async (transaction) => {
        // The last call's reservation would otherwise stand in this one's way. No charge is written twice.
        await this.#ledger.write(transaction);
        const today = this.#accountsToday();
        const found = await this.#fit(transaction, action, today.accounts);
        if (found.kind === "exhausted") return found;
        if (found.kind === "crowded" && (isPatient || found.outputTokens === undefined)) return found;
        admitted = await this.#reserve(transaction, action, today, found);
        return admitted;
      });
      if (admitted && audit.refusal) throw audit.refusal;
      return outcome;
    } catch (error) {
      admitted?.settle({ outcome: "failed", error: errorMessage(error) });
      throw error;
    }
  }

  #accountsToday(): Today {
    const { terms, spender, log } = this.parts;
    const day = dayOf(Date.now());
    if (this.#today?.day !== day) {
      const daily = dailyAccounts(terms.policy, spender.project, day);
      this.#today = {
        day,
        accounts: [...daily, ...(spender.accounts ?? []), sessionAccount(terms.policy, log.sessionId)],
      };
    }
    return this.#today;
  }

  /** Only a call that is short of room looks for reservations that a crash left. */
  async #fit(transaction: Store, { demand }: ModelAction, accounts: readonly Account[]): Promise<Fit> {
    const found = fit(demand, await this.#ledger.balances(transaction, accounts));
    const abandoned = found.kind === "whole" ? [] : await chargeAbandoned(transaction);
    if (abandoned.length === 0) return found;
    for (const reservation of abandoned) this.parts.audit.add(abandonedCallEntry(reservation));
    return fit(demand, await this.#ledger.balances(transaction, accounts));
  }

  async #reserve(transaction: Store, action: ModelAction, { day, accounts }: Today, found: Fit) {
    const { spender, log } = this.parts;
    const lowered = "outputTokens" in found ? found.outputTokens : undefined;
    const outputTokens = lowered ?? action.demand.outputTokens;
    const payer = {
      session_id: log.sessionId,
      day,
      agent: spender.agent,
      model: action.model,
      project: spender.project.tenant ?? spender.project.root,
      accounts: accounts.map(({ name }) => name),
    };
    const demand = { ...action.demand, outputTokens };
    const reservation = await this.#ledger.reserve(transaction, action.callId, payer, demand);
    return {
      ...this.#logCall(action, { verdict: "allow" }, reservation, lowered),
      outputTokens: accounts.some(({ caps }) => caps.length > 0) ? outputTokens : undefined,
      ifCutShort: found.kind === "whole" ? undefined : refusals.replyCutShort(found, outputTokens),
    };
  }

  #logCall(action: ModelAction, decision: Decision, reservation?: Reservation, lowered?: number) {
    const { callId: call_id, model, purpose } = action;
    const { log } = this.parts;
    log.append({ type: "model_call", call_id, model, purpose, decision, lowered_output_tokens: lowered });
    return ticket<ModelResult>(decision, (result) => {
      if (reservation) this.#ledger.settle(reservation, result.usage);
      if (result.usage) this.usage = addUsage(this.usage, result.usage);
      log.append({ type: "model_result", call_id, ...result });
    });
  }
}
