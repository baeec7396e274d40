import { existsSync } from "node:fs";
import type { Host } from "../../base/host.ts";
import { findProgram, runProgram, SYSTEM_PATH } from "../../base/programs.ts";
import { type Amounts, type Mechanism, MIB, prelude, RESOURCES } from "./mechanism.ts";
import { hasSwap, SWAP_WEAKNESS } from "./own-cgroup.ts";

/** Prints the limits of the cgroup that it runs in, a line each. */
const SHOW_LIMITS = `while IFS= read -r line; do case $line in 0::*) own=/sys/fs/cgroup\${line#0::};; esac; done < /proc/self/cgroup
for file in memory.max memory.swap.max pids.max; do value=; read -r value < "$own/$file"; echo "$value"; done`;

/** A scope of systemd's, which it removes by itself. It may hold only some of the limits, or none. */
export async function systemdScope(amounts: Amounts, { env }: Host): Promise<Mechanism | undefined> {
  // It runs outside the sandbox, so it is never taken from the PATH, where an agent may have written.
  const program = findProgram("systemd-run", [...SYSTEM_PATH, "/run/current-system/sw/bin"]);
  const isRoot = process.getuid?.() === 0;
  const userFolder = isRoot ? undefined : env.XDG_RUNTIME_DIR;
  const hasManager = isRoot
    ? existsSync("/run/systemd/system")
    : userFolder && existsSync(`${userFolder}/systemd`);
  if (!program || !hasManager) return undefined;

  let outside: string[];
  let shown: string[];
  try {
    const version = Number(/\d+/.exec(String(await runProgram(program, ["--version"])))?.[0]);
    const scope = [program, ...(isRoot ? [] : ["--user"]), ...scopeFlags(amounts, version), "--"];
    const findManager = userFolder ? prelude('export XDG_RUNTIME_DIR="$1"', userFolder) : [];
    outside = [...findManager, ...scope, ...prelude("unset XDG_RUNTIME_DIR INVOCATION_ID")];
    // Systemd accepts a limit for a controller that it was not given, so only the cgroup itself can tell.
    const [first = "", ...rest] = [...outside, "/bin/sh", "-c", SHOW_LIMITS];
    shown = String(await runProgram(first, rest)).split("\n");
  } catch {
    return undefined;
  }
  const [memory = "", swap, processes = ""] = shown;
  const inForce = { memory_mb: Number.parseInt(memory, 10) / MIB, processes: Number.parseInt(processes, 10) };
  const resources = RESOURCES.filter((resource) => inForce[resource] <= (amounts[resource] ?? -1));
  if (resources.length === 0) return undefined;
  const missesSwap = resources.includes("memory_mb") && swap !== "0" && hasSwap();
  return {
    name: "systemd scope",
    resources,
    weakness: missesSwap ? SWAP_WEAKNESS : undefined,
    enter: () => ({ outside }),
  };
}

function scopeFlags({ memory_mb, processes }: Amounts, version: number): string[] {
  const properties = [
    ...(memory_mb === undefined ? [] : [`MemoryMax=${memory_mb}M`, "MemorySwapMax=0"]),
    ...(processes === undefined ? [] : [`TasksMax=${processes}`]),
    // From this version on, a scope is otherwise stopped when one of its processes runs out of memory.
    ...(version >= 253 ? ["OOMPolicy=continue"] : []),
  ];
  return [
    ...["--scope", "--quiet", "--collect", "--no-ask-password"],
    // The default description is the command line, which would reach the journal.
    "--description=Paddock sandbox",
    ...(version >= 254 ? ["--expand-environment=no"] : []),
    ...properties.map((property) => `--property=${property}`),
  ];
}
