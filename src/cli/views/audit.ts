import type { Verification } from "../../app/audit/verify.ts";
import type { Found } from "../../audit/search.ts";
import { count } from "../../base/wording.ts";
import { fit } from "../lines/fit.ts";
import { named, type Output, styled } from "../terminal.ts";
import { localTime } from "./format.ts";
import { type Column, showTable } from "./table.ts";

/** A table must be measured before it is drawn, so a long trail is shown as several. */
const ROWS_PER_TABLE = 1000;

/** In a narrow window the session, and then the time, give way to this much of what happened. */
const WHAT_COLUMNS_MIN = 32;

const COLUMNS: Column<Found>[] = [
  ["#", ({ seq }) => String(seq)],
  ["KIND", ({ kind }) => fit(kind, 24)],
  ["RESULT", ({ damaged, outcome, verdict }) => (damaged ? "DAMAGED" : fit(outcome ?? verdict ?? "-", 24))],
  ["TIME", ({ at = "" }) => (Number.isNaN(Date.parse(at)) ? "-" : localTime(at))],
  ["SESSION", ({ session }) => fit(session ?? "-", 16)],
  ["WHAT", describe],
];

/** The details that say most, where an entry has them. `--json` has them all. */
const SHOWN_DETAILS = [
  "runtime",
  "interactive",
  "sandbox",
  "workspace",
  "input_tokens",
  "output_tokens",
  "address",
  "port",
  "roles",
  "daily_cost_usd",
  "requests_per_minute",
];

function describe(entry: Found): string {
  const { kind, call, name, target, reason, source, user, tenant, details = {} } = entry;
  const { paths, entries, cost_usd } = details;
  const facts = SHOWN_DETAILS.filter((key) => details[key]).map(
    (key) => `${key}=${JSON.stringify(details[key])}`,
  );
  const cost = typeof cost_usd === "number" && cost_usd > 0 && `cost_usd=${Number(cost_usd.toFixed(9))}`;
  const subject = [kind.startsWith("step_") && call, name, target].filter(Boolean).join(" ");
  const rest = facts.join(" ").replaceAll('"', "");
  const list = Array.isArray(paths)
    ? paths.map((path) => (typeof path === "string" ? path : "?")).join(", ")
    : "";
  const lost = typeof entries === "number" && count(entries, "record");
  const who = [user && `by ${user}`, tenant && `in project ${tenant}`].filter(Boolean).join(" ");
  // What matters most comes first, since a terminal cuts the end.
  return [cost, subject, reason, source, list, lost, rest, who].filter(Boolean).join(" · ");
}

/** Returns how many there were. */
export async function showEntries(out: Output, entries: AsyncIterable<Found>): Promise<number> {
  let total = 0;
  const rows: Found[] = [];
  for await (const entry of entries) {
    total++;
    if (rows.push(entry) < ROWS_PER_TABLE) continue;
    showTable(out, rows.splice(0), COLUMNS, WHAT_COLUMNS_MIN);
    await out.drained();
  }
  if (rows.length > 0) showTable(out, rows, COLUMNS, WHAT_COLUMNS_MIN);
  return total;
}

export function showVerified(out: Output, report: Verification, source: string): void {
  const { entries, checkpoints, anchored_checkpoints, unsigned_entries, key, session, exported_at } = report;
  if (entries === 0 && exported_at === undefined) {
    out.line("The audit trail in ", named(source), " is empty.");
    return;
  }
  const signed = `${count(checkpoints, "checkpoint")}, ${anchored_checkpoints} anchored`;
  out.line(
    styled("green", "Verified"),
    ` ${entryCount(entries)} in `,
    named(source),
    report.partial ? "." : ` (${signed}).`,
  );
  if (report.pruned_entries > 0) {
    out.line(`Pruned from its start, with a signed marker: ${entryCount(report.pruned_entries)}.`);
  }
  if (key) out.line(`Key: ${key}`);
  if (exported_at !== undefined) out.line("Exported and signed at ", named(exported_at), ".");
  if (session !== undefined) out.line("This export is partial: it holds only session ", named(session), ".");
  if (unsigned_entries === 0) out.line("No entries follow the last checkpoint.");
  else {
    const cause = "a run is under way, was killed or could not sign";
    out.line(
      styled(
        "yellow",
        `After the last checkpoint, and not yet signed: ${entryCount(unsigned_entries)}; ${cause}.`,
      ),
    );
  }
}

function entryCount(entries: number): string {
  return entries === 1 ? "1 entry" : `${entries} entries`;
}
