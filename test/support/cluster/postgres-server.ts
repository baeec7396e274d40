// The real PostgreSQL on a free loopback port. Nothing here needs vitest, so that the benchmarks can use it too.
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { clusterTool } from "../../../scripts/cluster-tools.mjs";
import { freePort } from "../ports.ts";

export const DATABASE_PASSWORD = "test-database-password-0123";

const SIGNALS = { fast: "SIGINT", immediate: "SIGQUIT" };

/** PostgreSQL will not run as root. In a user namespace root has another name, and can still read its own files. */
function commandOf(name, args) {
  if (process.getuid() !== 0) return [clusterTool(name), args];
  return ["/usr/bin/unshare", ["--map-user=65534", "--map-group=65534", clusterTool(name), ...args]];
}

/** The rows of one statement, on a connection of its own. Numbers of 64 bits come as text. */
export async function query(url, text, values = undefined) {
  const client = new pg.Client({ connectionString: url, ssl: false });
  client.on("error", () => {});
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** The URL of a new, empty database beside the one at `url`. Its user is no superuser. */
export async function createDatabase(url) {
  const made = new URL(url);
  made.pathname = `paddock_${randomUUID().replaceAll("-", "")}`;
  await query(url, `create database ${made.pathname.slice(1)} owner paddock`);
  made.username = "paddock";
  return made.href;
}

export class Postgres {
  /** `settings` are PostgreSQL's own. The locale does not sort by bytes, as most real ones do not. */
  static async create(settings = {}) {
    const folder = mkdtempSync(join(tmpdir(), "paddock-postgres-"));
    const server = Object.assign(new Postgres(), { folder, settings });
    server.write("password", DATABASE_PASSWORD);
    const access = ["--username=postgres", "--auth=scram-sha-256", "--pwfile=password"];
    const locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"];
    const args = ["--pgdata=data", "--no-sync", ...access, ...locale];
    await promisify(execFile)(...commandOf("initdb", args), server.#options);
    server.port = await freePort();
    server.url = `postgres://postgres:${DATABASE_PASSWORD}@127.0.0.1:${server.port}/postgres`;
    await server.start();
    await query(server.url, `create role paddock login password '${DATABASE_PASSWORD}'`);
    return server;
  }

  get #options() {
    return { cwd: this.folder, env: { PATH: "/usr/bin:/bin", TZ: "UTC" } };
  }

  /** Gives the server a file that only it can read, and returns its path. */
  write(name, content) {
    const file = join(this.folder, name);
    writeFileSync(file, content, { mode: 0o600 });
    return file;
  }

  async start() {
    const settings = {
      listen_addresses: "127.0.0.1",
      port: this.port,
      unix_socket_directories: "",
      max_connections: 200,
      shared_buffers: "32MB",
      dynamic_shared_memory_type: "mmap",
      fsync: "off",
      ...this.settings,
    };
    const args = Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
    const options = { ...this.#options, stdio: ["ignore", "ignore", "pipe"] };
    this.child = spawn(...commandOf("postgres", ["-D", "data", ...args]), options);
    this.exited = once(this.child, "exit");
    this.log = "";
    this.child.stderr.on("data", (chunk) => {
      this.log = (this.log + chunk).slice(-20_000);
    });
    while (!(await query(this.url, "select").catch(() => false))) {
      if (this.child.exitCode !== null) throw new Error(`PostgreSQL did not start: ${this.log}`);
      await sleep(50);
    }
  }

  /** `immediate` is as a crash: the next start recovers from the write-ahead log. */
  async stop(mode = "fast") {
    this.child.kill(SIGNALS[mode]);
    await this.exited;
  }

  async restart(mode = "fast") {
    await this.stop(mode);
    await this.start();
  }

  newDatabase() {
    return createDatabase(this.url);
  }

  async remove() {
    await this.stop("immediate");
    rmSync(this.folder, { recursive: true, force: true });
  }
}
