import type { Host } from "../base/host.ts";
import type { Terminal } from "./terminal.ts";

/** What every command is given. A command returns its exit code. */
export interface CommandContext {
  host: Host;
  terminal: Terminal;
  /** Fires on Ctrl-C, SIGTERM, a closed terminal or a closed pipe. */
  signal: AbortSignal;
  warn(message: string): void;
}
