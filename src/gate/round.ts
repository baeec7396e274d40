import type { Account } from "../budget/account.ts";
import type { Balances } from "../budget/balances.ts";
import { type Balance, type Fit, fit } from "../budget/fit.ts";
import type { Ledger } from "../budget/ledger.ts";
import { chargeAbandoned, type Reservation } from "../budget/reservations.ts";
import type { Policy } from "../policy/policy.ts";
import type { Store } from "../store/store.ts";
import { abandonedCallEntry } from "./abandoned-call.ts";
import { sessionAccount } from "./accounts.ts";
import type { ModelAction } from "./action.ts";
import type { GateParts } from "./ticket.ts";

type RoundParts = Pick<GateParts, "spender" | "log" | "audit">;

/** A policy's daily accounts. */
export interface Today {
  day: string;
  policy: Policy;
  accounts: Account[];
}

/** One transaction, in which any number of a gate's calls are fitted under their caps and reserved. */
export class Round {
  readonly policy: Policy;
  readonly #balances: Balances;
  readonly #own: Account;
  readonly #awaited = new Set<string>();
  #hasSwept = false;

  constructor(
    private readonly parts: RoundParts,
    private readonly ledger: Ledger,
    private readonly transaction: Store,
    private readonly today: Today,
  ) {
    this.#balances = ledger.balancesIn(transaction);
    this.policy = today.policy;
    this.#own = sessionAccount(today.policy, parts.log.sessionId);
  }

  /** Where two leave the same room, a refusal names the first, so the session's own comes last. */
  accountsOf(action: ModelAction): Account[] {
    return [...this.today.accounts, ...sharedAccounts(this.parts, action), this.#own];
  }

  /** Whether only the steps of the call's own run, or the children of its parent, draw on it. */
  isOfRun(account: Account, { step }: ModelAction): boolean {
    return account.of !== undefined || (step !== undefined && account === this.#own);
  }

  /** Later calls on this account wait their turn, or small ones could starve a large one. */
  holdBack({ name }: Account): void {
    this.#awaited.add(name);
  }

  isBehindAnother(action: ModelAction): boolean {
    return this.#awaited.size > 0 && this.accountsOf(action).some(({ name }) => this.#awaited.has(name));
  }

  /** Only a call that is short of room looks for reservations that a crash left. */
  async fit(action: ModelAction): Promise<Fit> {
    const balances = (await this.#balances.of(this.accountsOf(action))).map((balance) =>
      this.isOfRun(balance.account, action) ? withCrashMargin(balance) : balance,
    );
    const found = fit(action.demand, balances);
    if (found.kind === "whole" || this.#hasSwept) return found;
    this.#hasSwept = true;
    const abandoned = await chargeAbandoned(this.transaction);
    if (abandoned.length === 0) return found;
    const { audit } = this.parts;
    audit.batch.tie(this.transaction, () => {
      for (const reservation of abandoned) audit.add(abandonedCallEntry(reservation));
    });
    this.#balances.forget();
    return this.fit(action);
  }

  async reserve(action: ModelAction, outputTokens: number): Promise<Reservation> {
    const { spender, log } = this.parts;
    const payer = {
      session_id: log.sessionId,
      day: this.today.day,
      agent: spender.agent,
      model: action.model,
      project: spender.project.tenant ?? spender.project.root,
      person: spender.person,
      accounts: this.accountsOf(action).map(({ name }) => name),
    };
    const demand = { ...action.demand, outputTokens };
    const reservation = await this.ledger.reserve(this.transaction, action.callId, payer, demand);
    this.#balances.add(reservation);
    return reservation;
  }
}

/** A crash charges every call under way its worst case. If they could fill a ceiling, no resume could finish. */
function withCrashMargin(balance: Balance): Balance {
  return { ...balance, reserved: balance.reserved + Math.ceil(balance.reserved / 3) };
}

/** What a call draws on, beside its session and the day. */
export function sharedAccounts({ spender }: RoundParts, { step }: ModelAction): readonly Account[] {
  return step?.accounts ?? spender.accounts ?? [];
}
