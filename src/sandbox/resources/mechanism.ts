export const RESOURCES = ["memory_mb", "processes"] as const;
export type Resource = (typeof RESOURCES)[number];
export type Amounts = Partial<Record<Resource, number>>;

/** The cgroup controller that holds each. */
export const CONTROLLERS: Record<Resource, string> = { memory_mb: "memory", processes: "pids" };

export const MIB = 1024 * 1024;

/** What one sandbox is started with. Each command ends by replacing itself with its arguments. */
export interface Entry {
  /** Runs on the host, before the sandbox is built. */
  outside?: string[];
  /** Runs first in the sandbox. */
  inside?: string[];
  /** Call once no process of the sandbox is left. */
  leave?(): Promise<void>;
}

/** A way to hold some limits that is known to be open to this process. */
export interface Mechanism {
  name: "cgroup v2" | "cgroup v1" | "systemd scope" | "rlimit" | "none";
  resources: Resource[];
  /** How it falls short of the limit, as the end of a sentence about that limit. */
  weakness?: string;
  enter(): Entry;
}

/** A shell line, which can name its values as $1 and on, as a command that then runs its other arguments. */
export function prelude(line: string, ...values: string[]): string[] {
  return ["/bin/sh", "-c", `${line} || exit 125; shift ${values.length}; exec "$@"`, "sh", ...values];
}
