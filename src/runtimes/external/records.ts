import { isUtf8 } from "node:buffer";
import { lstatSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Redactor } from "../../base/redactor.ts";
import { privateFolder, removeTree } from "../../base/state-files.ts";

const MARKS = "agents-at-work";
/** A mask changes a file's length, which would break a database. */
const DATABASE = /\.(db|sqlite3?)(-wal|-shm|-journal)?$/;
/** A file system's clock may lag. */
const CLOCK_SLACK_MS = 1000;

/** Other agents' own records of one session. They hold whatever commands printed, so they are redacted. */
export class AgentRecords {
  #sinceMs = 0;

  constructor(
    private readonly stateFolder: string,
    readonly sessionId: string,
  ) {}

  /** Those of a project whose turns are running, or were killed. */
  static unredacted(stateFolder: string): AgentRecords[] {
    const ids = ifPresent(() => readdirSync(join(stateFolder, MARKS))) ?? [];
    return ids.map((id) => new AgentRecords(stateFolder, id));
  }

  folderOf(runtime: string): string {
    return join(this.stateFolder, "agents", this.sessionId, runtime);
  }

  /** There while the records may hold a secret. */
  get markFile(): string {
    return join(this.stateFolder, MARKS, this.sessionId);
  }

  /** Call before an agent may write. */
  open(): void {
    this.#sinceMs = Date.now() - CLOCK_SLACK_MS;
    writeFileSync(join(privateFolder(join(this.stateFolder, MARKS)), this.sessionId), "", { mode: 0o600 });
  }

  /** No link is followed, and no process of the agent may be left to plant one. */
  redact(redactor: Redactor): void {
    this.#redact(this.folderOf(""), redactor);
    rmSync(this.markFile, { force: true });
  }

  remove(): void {
    removeTree(this.folderOf(""));
    rmSync(this.markFile, { force: true });
  }

  #redact(path: string, redactor: Redactor): void {
    try {
      const stats = lstatSync(path);
      if (stats.isDirectory()) for (const name of readdirSync(path)) this.#redact(join(path, name), redactor);
      if (!stats.isFile() || stats.ctimeMs < this.#sinceMs) return;
      if (stats.size > LIMITS.agentRecordBytes || DATABASE.test(path)) return;
      const bytes = readFileSync(path);
      const encoding = isUtf8(bytes) ? "utf8" : "latin1";
      const text = bytes.toString(encoding);
      const redacted = redactor.text(text);
      if (redacted === text) return;
      writeFileSync(path, redacted, encoding);
      // Which conversation is resumed goes by these.
      utimesSync(path, stats.atime, stats.mtime);
    } catch {
      // The agent has made it unreachable. It could as well have disguised the secret.
    }
  }
}
