import { LIMITS } from "../base/limits.ts";
import type { Store } from "./store.ts";
import type { Tables } from "./tables.ts";

export interface Revision<Content> extends Omit<Tables["definitions"], "data"> {
  /** None, for a removal. */
  content: Content | undefined;
}

export type RevisionKey = Pick<Tables["definitions"], "tenant" | "name">;

/** The numbered revisions of one kind of definition, by tenant and name. */
export class Revisions<Content> {
  constructor(
    private readonly table: "definitions" | "workflows",
    private readonly parse: (stored: unknown) => Content,
  ) {}

  /** The newest first. */
  async read(store: Store, key: RevisionKey, most: number = LIMITS.definitionRevisions, below?: number) {
    const all = this.#rows(store, key).selectAll();
    const older = below === undefined ? all : all.where("revision", "<", below);
    const rows = await older.orderBy("revision", "desc").limit(most).execute();
    return rows.map(
      ({ data, ...row }): Revision<Content> => ({
        ...row,
        content: data === null ? undefined : this.parse(JSON.parse(data)),
      }),
    );
  }

  async latest(store: Store, key: RevisionKey): Promise<Revision<Content> | undefined> {
    return (await this.read(store, key, 1))[0];
  }

  /** When the oldest revision that is still kept was written. */
  async firstWritten(store: Store, key: RevisionKey): Promise<string | undefined> {
    const oldest = this.#rows(store, key).select("created_at").orderBy("revision").limit(1);
    return (await oldest.executeTakeFirst())?.created_at;
  }

  /** The number of each name's latest revision, a removal too, in every tenant. It reads only the index. */
  heads(store: Store) {
    return store
      .selectFrom(this.table)
      .select(({ fn }) => ["tenant", "name", fn.max("revision").as("revision")])
      .groupBy(["tenant", "name"]);
  }

  /** Of those that have not been removed. */
  async names(store: Store, tenant: string): Promise<string[]> {
    const rows = await store
      .selectFrom(this.table)
      .select("name")
      .where("tenant", "=", tenant)
      .where(({ eb, refTuple }) =>
        eb(
          refTuple("tenant", "name", "revision"),
          "in",
          this.heads(store).where("tenant", "=", tenant).$asTuple("tenant", "name", "revision"),
        ),
      )
      .where("data", "is not", null)
      .execute();
    return rows.map(({ name }) => name);
  }

  /** Whether it was added. It is not if another writer has taken that number. */
  async add(store: Store, { content, ...row }: Revision<Content>): Promise<boolean> {
    const { numInsertedOrUpdatedRows } = await store
      .insertInto(this.table)
      .values({ ...row, data: content ? JSON.stringify(content) : null })
      .onConflict((conflict) => conflict.doNothing())
      .executeTakeFirst();
    await store
      .deleteFrom(this.table)
      .where("tenant", "=", row.tenant)
      .where("name", "=", row.name)
      .where("revision", "<=", row.revision - LIMITS.definitionRevisions)
      .execute();
    return numInsertedOrUpdatedRows === 1n;
  }

  #rows(store: Store, { tenant, name }: RevisionKey) {
    return store.selectFrom(this.table).where("tenant", "=", tenant).where("name", "=", name);
  }
}
