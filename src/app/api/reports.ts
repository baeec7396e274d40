import * as z from "zod";
import { KNOWN_KINDS } from "../../audit/kinds.ts";
import { recorded } from "../../audit/recorded.ts";
import { tenantPage } from "../../audit/tenant-page.ts";
import { section } from "../../base/config/fields.ts";
import { DAY_MS, dayOf, defaultFirstDay } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { sumUsage, type UsageRow } from "../../budget/report.ts";
import { checkTrail } from "../service/trail-check.ts";
import { commaList, pageOf, pageQuery, timestamp, wholeNumber } from "./fields.ts";
import { operation } from "./operation.ts";

const day = z.iso.date("must be a day such as 2030-03-01");
const sessionId = z.string().min(1).optional().describe("Only this session's, even one that was removed.");

const usageSums = z.object({
  calls: z.int(),
  estimated_calls: z.int(),
  unpriced_calls: z.int().describe("`cost_usd` leaves these out."),
  input_tokens: z.int(),
  output_tokens: z.int(),
  cache_read_tokens: z.int(),
  cache_write_tokens: z.int(),
  cost_usd: z.number(),
});

const group = z.string().optional();

const entryResource = recorded
  .omit({ v: true, project: true, tenant: true, export: true, key: true, prev: true, sig: true })
  .extend({ damaged: z.boolean().describe("It no longer matches its own hash.") });

const finding = z.object({
  ok: z.boolean().describe("The whole trail verifies, with the entries of every project."),
  checked_at: z.string(),
  key: z.string().nullable().describe("The id of the key that signs it."),
  entries: z.int().describe("The project's own. With a problem, the count stops before it."),
  unsigned_entries: z.int().describe("Those of them that follow the last checkpoint."),
  last_checkpoint: z.object({ seq: z.int(), at: z.string() }).nullable(),
  has_losses: z.boolean().describe("Some entries, of any project, could not be written."),
  warnings: z.int().describe("How many `paddock audit verify` has for the operator."),
  problem: z.object({ entry: z.int().nullable(), message: z.string(), remedy: z.string() }).nullable(),
});

function requirePeriod(since: string, until: string): void {
  const days = (Date.parse(until) - Date.parse(since)) / DAY_MS + 1;
  if (days >= 1 && days <= LIMITS.usageDays) return;
  const remedy = `Give a since that is not after until, for at most ${LIMITS.usageDays} days.`;
  throw new Problem("invalid_request", `${since} to ${until} cannot be reported.`, remedy, {
    param: "since",
  });
}

// A mistyped filter is an error, since it must not look like a clean record.
export const REPORT_OPERATIONS = {
  getUsage: operation({
    method: "GET",
    path: "/api/usage",
    summary: "Sum what the project's model calls used.",
    permission: "read",
    query: section({
      by: commaList(z.enum(["day", "agent", "model", "person"]))
        .default(["day"])
        .describe("Parted by commas."),
      since: day.optional().describe("The first day, in UTC. By default the period is 30 days."),
      until: day.optional().describe("The last day. By default, today."),
      session: sessionId,
    }),
    result: z.object({
      since: z.string(),
      until: z.string(),
      data: z.array(
        usageSums.extend({
          day: group,
          agent: group,
          model: group,
          person: group.describe("Empty but for the team gateway's calls."),
        }),
      ),
      total: usageSums,
    }),
    async handle({ service, caller, query }) {
      const { store } = service.app;
      const { session, until = dayOf(Date.now()), since = defaultFirstDay(until) } = query;
      requirePeriod(since, until);
      const filter = { project: caller.tenant, session, since, until };
      const [total] = await sumUsage(store, [], filter);
      const data = await sumUsage(store, [...new Set(query.by)], filter);
      return { since, until, data, total: total as UsageRow };
    },
  }),
  verifyAudit: operation({
    method: "GET",
    path: "/api/audit/verify",
    summary: "Say whether the audit trail verifies. A recent check stands for a new one.",
    permission: "read",
    result: z.object({
      checking: z.boolean().describe("A check is under way. Ask again for its result."),
      next_check_at: z.string().nullable().describe("From then on, a request starts another."),
      result: finding.nullable().describe("Of the last check that ended."),
    }),
    handle: ({ service, caller }) => checkTrail(service, caller),
  }),
  listAudit: operation({
    method: "GET",
    path: "/api/audit",
    summary:
      "Read the project's entries of the audit trail. A page may be short, or empty, with more to come.",
    permission: "read",
    query: section({
      ...pageQuery.shape,
      after: wholeNumber.optional().describe("The `next` of the page before, or an entry's `seq`."),
      session: sessionId,
      kind: commaList(z.enum(KNOWN_KINDS)).optional().describe("Parted by commas."),
      verdict: z.enum(["allow", "ask", "deny"]).optional(),
      since: timestamp.optional(),
      until: timestamp.optional().describe("This time itself is left out."),
      grep: z.string().min(1).optional().describe("Text in any field, in any case."),
    }),
    result: pageOf(entryResource).extend({ next: z.int().nullable().describe("Send it as `after`.") }),
    async handle({ service, caller, query: { after, limit, order, kind, grep, ...rest } }) {
      const filter = { ...rest, kinds: kind, text: grep, tenant: caller.tenant };
      const { entries, next } = await tenantPage(service.app.store, filter, { after, limit, order });
      return { data: entries.map((entry) => entryResource.parse(entry)), has_more: next !== null, next };
    },
  }),
};
