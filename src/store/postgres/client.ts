import { Client, type ClientConfig, DatabaseError } from "pg";
import { errorCode, errorMessage } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Unavailable } from "../shared.ts";
import { type Address, placeOf } from "./address.ts";
import { PARSERS } from "./values.ts";

const SILENCE_MS = LIMITS.databaseSilenceSeconds * 1000;

/** With these PostgreSQL ends the session of a machine that has vanished, or that stalls in a transaction. */
const SESSION_SETTINGS = {
  tcp_keepalives_idle: LIMITS.databaseSilenceSeconds / 2,
  tcp_keepalives_interval: 1,
  tcp_keepalives_count: LIMITS.databaseSilenceSeconds / 2,
  tcp_user_timeout: SILENCE_MS,
  idle_in_transaction_session_timeout: SILENCE_MS,
  idle_session_timeout: 0,
  // A role's own limit would fail a wait for the write lock, and with it a lock's release or a look at a receipt.
  statement_timeout: 0,
  lock_timeout: LIMITS.databaseRetrySeconds * 1000,
  // A writer must see all that was committed while it waited for the lock.
  default_transaction_isolation: "'read committed'",
};

export const SET_UP = Object.entries(SESSION_SETTINGS)
  .map(([name, value]) => `set ${name} = ${value}`)
  .join("; ");

/** `pg` takes whatever is missing or empty from PG* variables and ~/.pgpass, so nothing is. */
function configOf(address: Address): ClientConfig & { replication: string } {
  const { host, port, user, database } = address;
  return {
    host,
    port,
    user,
    database,
    password: () => address.password,
    ssl: address.tls,
    sslnegotiation: "postgres",
    options: address.options || " ",
    replication: "false",
    application_name: address.applicationName,
    client_encoding: "utf8",
    connectionTimeoutMillis: SILENCE_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: SILENCE_MS / 2,
    types: PARSERS,
  };
}

export async function connectClient(address: Address): Promise<Client> {
  const client = new Client(configOf(address));
  // Queries fail with the same error.
  client.on("error", () => {});
  try {
    await client.connect();
    return client;
  } catch (error) {
    cutOff(client);
    const hasNoTls = errorMessage(error).includes("does not support SSL");
    if (hasNoTls && address.mayBePlain) return connectClient({ ...address, tls: false, mayBePlain: false });
    throw error;
  }
}

export function cutOff(client: Client): void {
  client.connection.stream.destroy();
}

/** Whether PostgreSQL refused a statement, and the session goes on. */
export function isRefusal(error: unknown): error is DatabaseError {
  // The severity is in the server's language, so the codes of a session's end are named.
  return error instanceof DatabaseError && !/^(08|57P|25P0[34]|25006)/.test(error.code ?? "");
}

function remedyFor(error: unknown, { user, database }: Address): string {
  const code = errorCode(error) ?? "";
  if (code.startsWith("28") || /password/i.test(errorMessage(error)))
    return `Check the password of ${user} in PADDOCK_DATABASE_URL, and that pg_hba.conf lets this machine in.`;
  if (code === "3D000") return `Create it with \`createdb --owner ${user} ${database}\`.`;
  if (code === "25006") return "Name the primary in PADDOCK_DATABASE_URL, and not a standby.";
  if (/SSL|TLS|certificate/i.test(errorMessage(error)))
    return "Check sslmode and sslrootcert in PADDOCK_DATABASE_URL, and the server's certificate.";
  return "Check that PostgreSQL is running, and the host and port in PADDOCK_DATABASE_URL.";
}

export function unreachable(address: Address, error: unknown): Unavailable {
  // A name with several addresses fails with no message.
  const cause = errorMessage(error) || errorCode(error);
  const message = `The database at ${placeOf(address)} cannot be reached (${cause}).`;
  return new Unavailable("failed", message, remedyFor(error, address));
}
