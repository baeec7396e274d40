import { closeSync, existsSync, openSync, realpathSync, statSync } from "node:fs";
import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import { errorMessage } from "../base/errors.ts";
import { newQueue, OneConnection, type Queue } from "./one-connection.ts";
import { connect, type Database, type Statement } from "./sqlite-module.ts";

export const BUSY_TIMEOUT_MS = 15_000;
const BIG_LOG_BYTES = 512 * 1024;
const BEGIN = CompiledQuery.raw("begin immediate");
const COMMIT = CompiledQuery.raw("commit");

function openDatabase(file: string): Database {
  // SQLite gives its other files the mode of this one. Closing a descriptor drops the process's locks on
  // the file, so an existing one is left alone.
  const isNew = !existsSync(file);
  if (isNew) closeSync(openSync(file, "a", 0o600));
  const database = connect(file, { readOnly: false });
  database.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}`);
  // So that space can be given back in small steps. It cannot be switched on later without a rewrite.
  if (isNew) database.exec("pragma auto_vacuum = incremental");
  useWriteAheadLog(database);
  // A checkpoint stalls the turn for two syncs, so they are made rarer than the default.
  database.exec("pragma synchronous = normal; pragma foreign_keys = on; pragma wal_autocheckpoint = 4000");
  return database;
}

/**
 * The last connection to close folds the write-ahead log into the database and deletes it, and the next
 * process makes a new one: four syncs that would dominate a short command. A read-only connection cannot
 * do that, so one is made to be the last, unless the log has grown.
 */
function closeDatabase(database: Database, file: string): void {
  let reader: Database | undefined;
  try {
    if (statSync(`${file}-wal`).size < BIG_LOG_BYTES) reader = connect(file, { readOnly: true });
    reader?.exec("pragma user_version");
  } catch {
    // Then the log is folded in, as usual.
  }
  database.close();
  reader?.close();
}

/** The switch ignores the busy timeout, so processes that create the store together must retry. */
function useWriteAheadLog(database: Database): void {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      database.exec("pragma journal_mode = wal");
      return;
    } catch (error) {
      if (!errorMessage(error).includes("locked") || Date.now() > deadline) throw error;
    }
  }
}

class SqliteConnection implements DatabaseConnection {
  readonly #statements = new Map<string, { statement: Statement; returnsRows: boolean }>();

  constructor(readonly database: Database) {}

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    const { statement, returnsRows } = this.#statements.get(sql) ?? this.#prepare(sql);
    if (returnsRows) return { rows: statement.all(...parameters) as Row[] };
    return { rows: [], numAffectedRows: BigInt(statement.run(...parameters).changes) };
  }

  #prepare(sql: string) {
    const statement = this.database.prepare(sql);
    const prepared = { statement, returnsRows: statement.columns().length > 0 };
    this.#statements.set(sql, prepared);
    return prepared;
  }

  streamQuery(): never {
    throw new Error("Read large results a page at a time.");
  }
}

const queues = new Map<string, Queue>();

/**
 * SQLite waits for a lock by blocking the thread. A second connection of this process would so keep the first from
 * ever ending its transaction, and they take turns instead.
 */
function queueOf(file: string): Queue {
  const path = realpathSync.native(file);
  const queue = queues.get(path) ?? newQueue();
  queues.set(path, queue);
  return queue;
}

class SqliteDriver extends OneConnection<SqliteConnection> implements Driver {
  constructor(private readonly file: string) {
    super(new SqliteConnection(openDatabase(file)), queueOf(file));
  }

  async beginTransaction(connection: DatabaseConnection): Promise<void> {
    // Taking the write lock first lets SQLite wait for other processes, where an upgrade would fail at once.
    await connection.executeQuery(BEGIN);
  }

  async commitTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(COMMIT);
  }

  async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    // On a full disk SQLite has rolled back already, and a second try would hide that error.
    if (this.connection.database.isTransaction) await connection.executeQuery(CompiledQuery.raw("rollback"));
  }

  async destroy(): Promise<void> {
    closeDatabase(this.connection.database, this.file);
  }
}

export function sqliteDialect(file: string): Dialect {
  return {
    createDriver: () => new SqliteDriver(file),
    createAdapter: () => new SqliteAdapter(),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createIntrospector: (database) => new SqliteIntrospector(database),
  };
}
