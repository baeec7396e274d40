import type { ReactNode } from "react";
import { formatDollars, formatTokens } from "../../src/display/figures.ts";
import type { Result } from "../../src/sdk/api.ts";
import { Meter } from "../parts/meter.tsx";
import { Empty } from "../parts/states.tsx";
import { Name } from "../text/plain.tsx";

export function formatCap(setting: string, amount: number): string {
  return setting === "max_tokens" ? `${formatTokens(amount)} tokens` : formatDollars(amount);
}

interface CapMeterProps {
  label: ReactNode;
  /** The limit's key in the policy, which tells tokens from dollars. */
  setting: string;
  spent: number;
  cap: number;
}

export function CapMeter({ label, setting, spent, cap }: CapMeterProps) {
  const text = `${formatCap(setting, spent)} of ${formatCap(setting, cap)}`;
  return <Meter isCap label={label} value={spent} most={cap} text={text} />;
}

export function Caps({ caps: { daily, session, today } }: { caps: Result<"getCaps"> }) {
  if (daily.length + session.length === 0) {
    return (
      <Empty title="No cap is set.">Set daily_cost_usd or max_cost_usd under limits in the policy.</Empty>
    );
  }
  return (
    <div className="panel stack">
      {daily.map(({ value, source, shared, spentUsd }) => (
        <CapMeter
          key={source}
          label={
            <>
              {shared ? "Today, this project's part of a shared cap" : "Today"} <Source of={source} />
            </>
          }
          setting="daily_cost_usd"
          spent={spentUsd ?? today.costUsd}
          cap={value}
        />
      ))}
      {session.map(({ setting, value, source }) => (
        <p key={setting} className="meter meter-words">
          <span>
            Each session or run <Source of={source} />
          </span>
          <span>{formatCap(setting, value)}</span>
        </p>
      ))}
    </div>
  );
}

function Source({ of }: { of: string }) {
  return (
    <span className="quiet">
      (<Name text={of} />)
    </span>
  );
}
