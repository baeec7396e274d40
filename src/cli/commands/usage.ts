import { findTenant } from "../../app/access/tenants.ts";
import { withApp } from "../../app/app.ts";
import { reportUsage } from "../../app/sessions/usage.ts";
import { defaultFirstDay } from "../../base/day.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Grouping } from "../../budget/groupings.ts";
import { findProject } from "../../workspace/project.ts";
import type { CommandContext } from "../context.ts";
import { showUsageChart, showUsageCsv } from "../views/usage.ts";

interface UsageFlags {
  by?: Grouping[];
  since?: string;
  until?: string;
  here?: boolean;
  project?: string;
  session?: string;
  csv?: boolean;
  json?: boolean;
}

export async function usage(context: CommandContext, flags: UsageFlags): Promise<number> {
  const { host, terminal } = context;
  const { until, session } = flags;
  const since = flags.since ?? (session ? undefined : defaultFirstDay(until));
  if (since && until && since > until) {
    throw new PaddockError("usage", `--since ${since} is after --until ${until}.`, "Swap them.");
  }
  const filter = { since, until, session, project: flags.here ? findProject(host).root : flags.project };
  const report = await withApp(host, context.warn, async (app) => {
    if (flags.project !== undefined) await findTenant(app, flags.project);
    return reportUsage(app, flags.by ?? ["day"], filter);
  });
  if (flags.json) terminal.out.json(report);
  else if (flags.csv) showUsageCsv(terminal.out, report);
  else showUsageChart(terminal.out, report, host.userHome);
  return 0;
}
