import { DAY_MS, dayOf } from "../../src/base/day.ts";
import { count } from "../../src/base/wording.ts";
import { formatDollars, formatTokens, NO_PERSON } from "../../src/display/figures.ts";
import type { Result } from "../../src/sdk/api.ts";
import { REFRESH_MS, useRead } from "../api/queries.ts";
import { Chart } from "../parts/chart.tsx";
import { Meter } from "../parts/meter.tsx";
import { Page, Section } from "../parts/page.tsx";
import { useParameter } from "../parts/parameter.ts";
import { Empty, Loaded, Notice } from "../parts/states.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { Name } from "../text/plain.tsx";
import { Caps } from "./caps.tsx";

const PERIODS = { 7: "7 days", 30: "30 days", 90: "90 days" };

type Usage = Result<"getUsage">;

export function SpendPage() {
  const [asked, setPeriod] = useParameter("days", "30");
  const period = Object.hasOwn(PERIODS, asked) ? asked : "30";
  const caps = useRead("getCaps", {}, { everyMs: REFRESH_MS.slow });
  const since = dayOf(Date.now() - (Number(period) - 1) * DAY_MS);
  const usage = useRead(
    "getUsage",
    { query: { by: ["day", "agent", "model", "person"], since } },
    { everyMs: REFRESH_MS.slow, keepsLast: true },
  );
  return (
    <Page
      title="Spend"
      about="Days are in UTC."
      actions={<Tabs label="Period" value={period} onChange={setPeriod} options={PERIODS} />}
    >
      <Loaded from={usage}>
        {(read) =>
          read.total.calls === 0 ? (
            <Empty title="No model was called in this period.">
              Start a session, or choose a longer period.
            </Empty>
          ) : (
            <Spending usage={read} dailyCap={caps.data?.daily[0]?.value} />
          )
        }
      </Loaded>
      <Section title="Caps">
        <Loaded from={caps}>{(read) => <Caps caps={read} />}</Loaded>
      </Section>
    </Page>
  );
}

function costsBy({ data }: Usage, group: "day" | "agent" | "model" | "person"): Map<string, number> {
  const costs = new Map<string, number>();
  for (const row of data) {
    const name = row[group] || (group === "person" ? NO_PERSON : "none");
    costs.set(name, (costs.get(name) ?? 0) + row.costUsd);
  }
  return costs;
}

function Spending({ usage, dailyCap }: { usage: Usage; dailyCap: number | undefined }) {
  const { since, until, total } = usage;
  const length = (Date.parse(until) - Date.parse(since)) / DAY_MS + 1;
  const days = Array.from({ length }, (_, index) => dayOf(Date.parse(since) + index * DAY_MS));
  const byDay = costsBy(usage, "day");
  const totals = {
    Cost: formatDollars(total.costUsd),
    "Model calls": total.calls.toLocaleString("en"),
    "Tokens in": formatTokens(total.inputTokens),
    "Tokens out": formatTokens(total.outputTokens),
  };
  return (
    <>
      <div className="tiles totals">
        {Object.entries(totals).map(([name, figure]) => (
          <p key={name} className="panel">
            <span className="quiet">{name}</span> <strong>{figure}</strong>
          </p>
        ))}
      </div>
      {total.unpricedCalls > 0 && (
        <Notice tone="warning">
          The cost leaves out {count(total.unpricedCalls, "call")} to models with no known price. Set it under
          models in config.yaml.
        </Notice>
      )}
      {total.estimatedCalls > 0 && (
        <p className="quiet">The usage of {count(total.estimatedCalls, "call")} is estimated.</p>
      )}
      <div className="panel">
        <Chart
          kind="bar"
          title="Cost by day"
          labels={days.map((day) => day.slice("2030-".length))}
          series={[{ name: "Cost", values: days.map((day) => byDay.get(day) ?? 0) }]}
          format={formatDollars}
          ceiling={dailyCap === undefined ? undefined : { name: "Today's cap", value: dailyCap }}
        />
      </div>
      <div className="tiles">
        <Shares title="By agent" costs={costsBy(usage, "agent")} total={total.costUsd} />
        <Shares title="By model" costs={costsBy(usage, "model")} total={total.costUsd} />
        {usage.data.some(({ person }) => person) && (
          <Shares title="By person" costs={costsBy(usage, "person")} total={total.costUsd} />
        )}
      </div>
    </>
  );
}

function Shares({ title, costs, total }: { title: string; costs: Map<string, number>; total: number }) {
  return (
    <div className="panel">
      <Section title={title}>
        {[...costs]
          .sort(([, a], [, b]) => b - a)
          .map(([name, cost]) => (
            <Meter
              key={name}
              label={<Name text={name} />}
              value={cost}
              most={total}
              text={formatDollars(cost)}
            />
          ))}
      </Section>
    </div>
  );
}
