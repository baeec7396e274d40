import type { IOType } from "node:child_process";
import { openSync, readdirSync, readFileSync } from "node:fs";
import { ifPresent } from "../../base/errors.ts";

/** Node itself marks those below this as closing on exec, and more only until the first gap. */
const FIRST_UNMARKED = 16;
const O_CLOEXEC = 0o2000000;

type Slot = IOType | "ipc" | number;

let strays: number[] | undefined;
let nothing: number | undefined;

/** A child's descriptors, with `/dev/null` in the place of each stray. */
export function coveringStrays(slots: readonly Slot[]): Slot[] {
  strays ??= findStrays();
  const covered = [...slots];
  for (const descriptor of strays.filter((each) => each >= slots.length)) {
    nothing ??= openSync("/dev/null", "r");
    while (covered.length < descriptor) covered.push("ignore");
    covered[descriptor] = nothing;
  }
  return covered;
}

/** The descriptors that Paddock's parent left open, and that a child would inherit. One to a folder is a way out. */
function findStrays(): number[] {
  return readdirSync("/proc/self/fd")
    .map(Number)
    .filter((descriptor) => descriptor >= FIRST_UNMARKED && isInherited(descriptor));
}

function isInherited(descriptor: number): boolean {
  const facts = ifPresent(() => readFileSync(`/proc/self/fdinfo/${descriptor}`, "latin1"));
  const flags = facts && /^flags:\s*(\d+)/m.exec(facts)?.[1];
  return flags ? (Number.parseInt(flags, 8) & O_CLOEXEC) === 0 : false;
}
