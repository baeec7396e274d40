import { sql } from "kysely";
import { LIMITS } from "../base/limits.ts";
import { toNanousd } from "../base/money.ts";
import { clipEnd } from "../base/wording.ts";
import { ReusableQuery } from "../store/reusable.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";

/** What a call used, as the session's log has it. */
export interface Charge {
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  cost_usd: number | null;
  estimated: boolean;
}

/** Whom a call is charged to. */
export interface Payer {
  session_id: string;
  day: string;
  agent: string;
  model: string;
  /** A folder, or for a served session its tenant's name. */
  project: string;
  /** For a call through the team gateway, which has a key's id in place of a session's. */
  person?: string;
  accounts: string[];
}

export const USAGE_SUMS = [
  "calls",
  "estimated_calls",
  "unpriced_calls",
  "input_tokens",
  "output_tokens",
  "cache_read_tokens",
  "cache_write_tokens",
  "nanousd",
] as const;

/** For an upsert that adds to the row that is there. */
function adding(table: keyof Tables, columns: readonly string[]) {
  const sum = (column: string) => sql`${sql.ref(`${table}.${column}`)} + ${sql.ref(`excluded.${column}`)}`;
  return Object.fromEntries(columns.map((column) => [column, sum(column)]));
}

/** Ends reservations, and adds what was used to the accounts and to the usage report. */
export class Charges {
  readonly #release = new ReusableQuery();
  readonly #addToAccounts = new ReusableQuery();
  readonly #addToUsage = new ReusableQuery();

  /** A reservation that has gone was charged by whoever ended it, so nothing is charged twice. */
  async settle(store: Store, callId: string, payer: Payer, charge: Charge | undefined): Promise<void> {
    const release = () => store.deleteFrom("reservations").where("call_id", "=", callId);
    const { numAffectedRows } = await this.#release.run(store, [callId], release);
    if (numAffectedRows === 0n || !charge) return;

    const { accounts, person = "", ...place } = payer;
    const { cost_usd, estimated, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens } =
      charge;
    const nanousd = toNanousd(cost_usd ?? 0);
    const rows = accounts.map((name) => ({ name, tokens: input_tokens + output_tokens, nanousd }));
    const addToAccounts = () =>
      store
        .insertInto("accounts")
        .values(rows)
        .onConflict((conflict) =>
          conflict.column("name").doUpdateSet(adding("accounts", ["tokens", "nanousd"])),
        );
    await this.#addToAccounts.run(store, rows.flatMap(Object.values), addToAccounts, rows.length);

    const row: Tables["usage"] = {
      ...place,
      // PostgreSQL refuses a long key, and the reservation could then be ended by no one.
      agent: clipEnd(place.agent, LIMITS.usageNameCharacters),
      model: clipEnd(place.model, LIMITS.usageNameCharacters),
      person,
      calls: 1,
      estimated_calls: Number(estimated),
      unpriced_calls: Number(cost_usd === null),
      input_tokens,
      output_tokens,
      cache_read_tokens,
      cache_write_tokens,
      nanousd,
    };
    const addToUsage = () =>
      store
        .insertInto("usage")
        .values(row)
        .onConflict((conflict) =>
          conflict.columns(["session_id", "day", "agent", "model"]).doUpdateSet(adding("usage", USAGE_SUMS)),
        );
    await this.#addToUsage.run(store, Object.values(row), addToUsage);
  }
}
