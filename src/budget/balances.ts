import { toNanousd } from "../base/money.ts";
import { type Account, type Amount, unitOf } from "./account.ts";
import type { Balance } from "./fit.ts";
import type { Reservation } from "./reservations.ts";

interface Reader {
  spent(names: string[]): Promise<Array<Amount & { name: string }>>;
  reservations(): Promise<Reservation[]>;
}

const NOTHING: Amount = { tokens: 0, nanousd: 0 };

/** Where accounts stand within one transaction. Each row is read once, however many calls are fitted. */
export class Balances {
  readonly #spent = new Map<string, Amount>();
  #reserved: Map<string, Amount> | undefined;

  constructor(private readonly reader: Reader) {}

  async of(accounts: readonly Account[]): Promise<Balance[]> {
    const capped = accounts.filter(({ caps }) => caps.length > 0);
    if (capped.length === 0) return [];
    await this.#read(capped.map(({ name }) => name));
    return capped.flatMap((account) => {
      const spent = this.#spent.get(account.name) ?? NOTHING;
      const reserved = this.#reserved?.get(account.name) ?? NOTHING;
      return account.caps.map((cap) => ({
        account,
        cap,
        spent: spent[unitOf(cap)],
        reserved: reserved[unitOf(cap)],
      }));
    });
  }

  /** Takes in a reservation that has just been stored. */
  add({ payer, worstCase }: Reservation): void {
    if (!this.#reserved) return;
    for (const name of payer.accounts) {
      const { tokens, nanousd } = this.#reserved.get(name) ?? NOTHING;
      this.#reserved.set(name, {
        tokens: tokens + worstCase.input_tokens + worstCase.output_tokens,
        nanousd: nanousd + toNanousd(worstCase.cost_usd ?? 0),
      });
    }
  }

  /** For when reservations have been charged. */
  forget(): void {
    this.#spent.clear();
    this.#reserved = undefined;
  }

  async #read(names: string[]): Promise<void> {
    const unread = names.filter((name) => !this.#spent.has(name));
    if (unread.length === 0) return;
    for (const name of unread) this.#spent.set(name, NOTHING);
    for (const row of await this.reader.spent(unread)) this.#spent.set(row.name, row);
    if (this.#reserved) return;
    this.#reserved = new Map();
    for (const reservation of await this.reader.reservations()) this.add(reservation);
  }
}
