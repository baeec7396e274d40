import { rmSync, statfsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "./errors.ts";

/** Enough to open the store and log a discard. */
const RESERVE_BYTES = 512 * 1024;

function reserveFile(home: string): string {
  return join(home, "reserve");
}

export function freeBytes(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

/** Sets space aside, so that staged work which fills the disk can still be discarded. */
export function keepReserve(home: string): void {
  const isWhole = statSync(reserveFile(home), { throwIfNoEntry: false })?.size === RESERVE_BYTES;
  if (isWhole || freeBytes(home) < 2 * RESERVE_BYTES) return;
  writeFileSync(reserveFile(home), Buffer.alloc(RESERVE_BYTES), { mode: 0o600 });
}

export function spendReserveIfFull(home: string): void {
  const free = ifPresent(() => freeBytes(home));
  if (free !== undefined && free < RESERVE_BYTES) rmSync(reserveFile(home), { force: true });
}
