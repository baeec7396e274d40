import { setImmediate as nextTurn } from "node:timers/promises";
import { cutsBefore, removeHead } from "../../audit/head.ts";
import { MARKERS } from "../../audit/line.ts";
import type { Cut } from "../../audit/recorded.ts";
import { firstSeq } from "../../audit/rows.ts";
import { PaddockError } from "../../base/errors.ts";
import type { App } from "../app.ts";
import { interruptible } from "../audit/interruptible.ts";
import { attestAlone } from "../audit/record.ts";
import { verifyTrail } from "../audit/verify.ts";
import type { Pruning } from "./pruning.ts";

/** Removes the audit entries from before a time, and returns how many. */
export async function pruneTrail(app: App, before: string, { dryRun, signal }: Pruning): Promise<number> {
  const first = await firstSeq(app.store);
  let cut: Cut | undefined;
  for await (const later of interruptible(cutsBefore(app.store, before), signal)) cut = later;
  if (!cut) return 0;

  // The marker would vouch for whatever was done to the entries that go.
  const { problem } = await verifyTrail(app, { signal });
  if (problem) {
    const message = `The audit trail was not pruned, because it does not verify. ${problem.message}`;
    throw new PaddockError("failed", message, "Keep it as evidence, and run `paddock audit verify`.");
  }
  if (!dryRun) {
    const reason = `entries up to ${cut.seq}, from before ${before}`;
    await attestAlone(app, { kind: MARKERS.head, reason, details: cut });
    for await (const _step of removeHead(app.store, first, cut)) await nextTurn();
  }
  return cut.seq - first + 1;
}
