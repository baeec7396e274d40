import type { Compilable, CompiledQuery, QueryResult } from "kysely";
import { executeCompiled } from "./shortcut.ts";
import type { Store } from "./store.ts";
import type { Tables } from "./tables.ts";

const ROWS_PER_INSERT = 200;

/**
 * Compiling a query takes as long as running it, which counts for those that run at every step. This one is
 * compiled once for each `shape`, such as its number of rows. `parameters` replace the values that it was built with.
 */
export class ReusableQuery<Row = unknown> {
  readonly #compiled = new Map<number, CompiledQuery<Row>>();

  run(
    store: Store,
    parameters: readonly unknown[],
    build: () => Compilable<Row>,
    shape = 0,
  ): Promise<QueryResult<Row>> {
    const query = this.#compiled.get(shape) ?? build().compile();
    this.#compiled.set(shape, query);
    return executeCompiled(store, { ...query, parameters });
  }
}

/** Inserts rows whose fields always come in the same order. */
export class Inserter<Table extends keyof Tables> {
  readonly #query = new ReusableQuery();

  constructor(private readonly table: Table) {}

  async insert(store: Store, rows: readonly Tables[Table][]): Promise<void> {
    for (let start = 0; start < rows.length; start += ROWS_PER_INSERT) {
      const page: readonly Tables[keyof Tables][] = rows.slice(start, start + ROWS_PER_INSERT);
      const build = () => store.insertInto<keyof Tables>(this.table).values(page);
      // `flatMap` takes several times as long.
      const parameters: unknown[] = [];
      for (const row of page) parameters.push(...Object.values(row));
      await this.#query.run(store, parameters, build, page.length);
    }
  }
}
