import { type App, withAppForRescue } from "../../app/app.ts";
import { loadConfig } from "../../app/config.ts";
import {
  type Cutoffs,
  cutoffsOf,
  finishing,
  type Pruned,
  prune as pruneStore,
} from "../../app/prune/prune.ts";
import type { Kept } from "../../app/prune/sessions.ts";
import { readSettings } from "../../app/service/read-settings.ts";
import { PaddockError } from "../../base/errors.ts";
import { count } from "../../base/wording.ts";
import { rewriteIfAlone } from "../../store/sqlite-upkeep.ts";
import type { CommandContext } from "../context.ts";
import type { Output } from "../terminal.ts";
import { localTime } from "../views/format.ts";
import { showTable } from "../views/table.ts";

interface PruneFlags {
  olderThan?: string;
  auditOlderThan?: string;
  discardStaged?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

const REASONS: Record<Kept["reason"], string> = {
  running: "It is running.",
  open_run: "It is a workflow's run that has not ended. Cancel it first.",
  open_question: "It is waiting for an answer.",
  staged_work: "It has changes that were never applied. --discard-staged removes it too.",
  ignored_files: "It has ignored files that may be its result. --discard-staged removes it too.",
  failed: "It could not be removed.",
};

export async function prune(context: CommandContext, flags: PruneFlags): Promise<number> {
  const { host, terminal, signal, warn } = context;
  const { dryRun = false, discardStaged } = flags;
  const cutoffs = await chooseCutoffs(host, flags);
  const pruned = await withAppForRescue(host, warn, async (app) => {
    const outcome = await pruneStore(app, cutoffs, { dryRun, discardStaged, signal });
    await finishing(outcome, signal, async () => {
      if (outcome.needs_rewrite) outcome.needs_rewrite = !(await rewriteIfAlone(app.store));
    });
    return { ...outcome, error: app.redactor.value(outcome.error) };
  });
  if (flags.json) terminal.out.json({ dry_run: dryRun, ...pruned });
  else showPruned(terminal.out, pruned, dryRun);
  if (signal.aborted)
    throw new PaddockError("cancelled", "Stopped before the end.", "Run it again for the rest.");
  if (pruned.needs_rewrite) {
    warn(
      "The store will reuse the freed space. To shrink its file, prune once while nothing else has it open.",
    );
  }
  if (pruned.error) warn(pruned.error);
  return pruned.error || pruned.kept.some(({ reason }) => reason === "failed") ? 1 : 0;
}

/** Whoever names one age means only that, so the settings count only when neither is given. */
async function chooseCutoffs(host: App["host"], { olderThan, auditOlderThan }: PruneFlags): Promise<Cutoffs> {
  if (olderThan || auditOlderThan) return { sessions_before: olderThan, audit_before: auditOlderThan };
  const cutoffs = cutoffsOf(readSettings({ host, config: await loadConfig(host) }));
  if (cutoffs.sessions_before || cutoffs.audit_before) return cutoffs;
  throw new PaddockError(
    "usage",
    "Nothing says what is old enough to remove.",
    "Give --older-than 30d, or set server.retention_days in config.yaml.",
  );
}

function showPruned(out: Output, pruned: Pruned, dryRun: boolean): void {
  const { sessions_before, audit_before, removed, kept } = pruned;
  const verb = dryRun ? "Would remove" : "Removed";
  if (sessions_before) {
    out.line(`${verb} ${count(removed.length, "session")}, idle since before ${localTime(sessions_before)}.`);
  }
  if (dryRun) for (const id of removed) out.line(`  ${id}`);
  if (audit_before) {
    const records = count(pruned.audit_entries_removed, "audit record");
    out.line(`${verb} ${records} from before ${localTime(audit_before)}.`);
  }
  if (kept.length === 0) return;
  showTable(out, kept, [
    ["KEPT", ({ id }) => id],
    ["WHY", ({ reason, error }) => [REASONS[reason], error].filter(Boolean).join(" ")],
  ]);
}
