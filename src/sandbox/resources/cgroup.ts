import { accessSync, constants, existsSync, mkdirSync, readdirSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, PaddockError } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { isRunning, processName } from "../../base/processes.ts";
import {
  type Amounts,
  CONTROLLERS,
  type Entry,
  type Mechanism,
  MIB,
  prelude,
  RESOURCES,
} from "./mechanism.ts";
import { hasSwap, type OwnCgroup, ownCgroup, SWAP_WEAKNESS } from "./own-cgroup.ts";

const NAME = /^paddock-(\d+-\d+-[\da-f]+)-\w+$/;
const REMOVAL_TRIES = 100;

/** A cgroup for each hierarchy that has a wanted controller and lets this process add one beneath its own. */
export function cgroups(amounts: Amounts): Mechanism[] {
  const parents = new Map<string, { parent: OwnCgroup; amounts: Amounts }>();
  for (const resource of RESOURCES.filter((name) => name in amounts)) {
    const parent = ownCgroup(CONTROLLERS[resource]);
    if (!parent) continue;
    const others = parents.get(parent.folder)?.amounts;
    parents.set(parent.folder, { parent, amounts: { ...others, [resource]: amounts[resource] } });
  }
  return [...parents.values()].flatMap(({ parent, amounts }) => tryCgroup(parent, amounts) ?? []);
}

function tryCgroup(parent: OwnCgroup, amounts: Amounts): Mechanism | undefined {
  let trial: ReturnType<typeof make>;
  try {
    // Version 2 moves a process only for someone who may write to the cgroup above both places.
    if (parent.version === 2) accessSync(join(parent.folder, "cgroup.procs"), constants.W_OK);
    removeAbandoned(parent.folder);
    trial = make(parent, amounts);
  } catch {
    return undefined;
  }
  remove(trial.folder);
  return {
    name: `cgroup v${parent.version}`,
    resources: RESOURCES.filter((resource) => resource in amounts),
    weakness: trial.missesSwap && hasSwap() ? SWAP_WEAKNESS : undefined,
    enter: () => enter(parent, amounts),
  };
}

function enter(parent: OwnCgroup, amounts: Amounts): Entry {
  let folder: string;
  try {
    folder = make(parent, amounts).folder;
  } catch (error) {
    const message = `The sandbox's cgroup cannot be made (${errorMessage(error)}).`;
    throw new PaddockError("refused", message, "Run `paddock doctor` to see what works.");
  }
  // The shell has one thread, and moving a thread spares the kernel a pause that moving a process takes.
  const members = join(folder, parent.version === 1 ? "tasks" : "cgroup.procs");
  return {
    outside: prelude('echo 0 > "$1"', members),
    async leave() {
      // The kernel counts a process for a moment after its end.
      for (let tries = 0; tries < REMOVAL_TRIES && !remove(folder); tries++) await sleep(2);
    },
  };
}

function make({ version, folder: parent }: OwnCgroup, { memory_mb, processes }: Amounts) {
  const folder = join(parent, `paddock-${processName()}-${newId(6)}`);
  mkdirSync(folder);
  // A file that the kernel has not made means that the controller is not enabled here.
  const set = (file: string, value: number) =>
    writeFileSync(join(folder, file), String(value), { flag: "r+" });
  try {
    if (processes !== undefined) set("pids.max", processes);
    if (memory_mb === undefined) return { folder, missesSwap: false };
    set(version === 1 ? "memory.limit_in_bytes" : "memory.max", memory_mb * MIB);
    // Version 1 limits the sum of memory and swap, and version 2 each apart.
    const swapFile = version === 1 ? "memory.memsw.limit_in_bytes" : "memory.swap.max";
    const missesSwap = !existsSync(join(folder, swapFile));
    if (!missesSwap) set(swapFile, version === 1 ? memory_mb * MIB : 0);
    return { folder, missesSwap };
  } catch (error) {
    remove(folder);
    throw error;
  }
}

/** The kernel refuses while any process is inside. */
function remove(folder: string): boolean {
  try {
    rmdirSync(folder);
    return true;
  } catch {
    return !existsSync(folder);
  }
}

function removeAbandoned(parent: string): void {
  for (const name of readdirSync(parent)) {
    const owner = NAME.exec(name)?.[1];
    if (owner && !isRunning(owner)) remove(join(parent, name));
  }
}
