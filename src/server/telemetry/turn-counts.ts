import type { TurnObserver } from "../../app/service/observers.ts";
import type { Redactor } from "../../base/redactor.ts";
import type { EventOf, SessionEvent, Usage } from "../../events/schema.ts";
import { type Metrics, OTHER } from "../../telemetry/metrics.ts";
import type { Series } from "../../telemetry/series.ts";
import { toolNamed } from "../../tools/tools.ts";

const TOKEN_TYPES = ["input", "output", "cache_read", "cache_write"] as const;

/** Counts each turn, and what it does, in its project's series. */
export function turnCounts(metrics: Metrics): TurnObserver {
  return ({ turn, redactor }) => {
    const series = metrics.of(turn.tenant);
    const countCalls = callCounts(metrics, turn.tenant, redactor);
    let state = turn.started_at === null ? series.queued : series.running;
    let startedAt: number | undefined;
    state.inc();

    function start(): void {
      state.dec();
      state = series.running;
      state.inc();
      startedAt = Date.parse(turn.started_at ?? turn.created_at);
      series.queueSeconds.observe((startedAt - Date.parse(turn.created_at)) / 1000);
    }

    return {
      see(event) {
        if (event.type === "turn_started") start();
        else countCalls(event);
      },
      end(status) {
        state.dec();
        series.turns.inc({ status });
        if (startedAt !== undefined) series.turnSeconds.observe(secondsSince(startedAt));
      },
    };
  };
}

/** Counts model calls, tool calls and questions, of one session or of several. */
export function callCounts(
  metrics: Metrics,
  tenant: string,
  redactor: Redactor,
): (event: SessionEvent) => void {
  const series = metrics.of(tenant);
  const calls = new Map<string, { model: string; at: number }>();

  function settle({ session_id, call_id, outcome, usage }: SessionEvent & EventOf<"model_result">): void {
    const key = `${session_id} ${call_id}`;
    const call = calls.get(key);
    if (!call) return;
    const { model, at } = call;
    calls.delete(key);
    series.modelCalls.inc({ model, outcome });
    if (outcome !== "denied") series.modelSeconds.observe({ model }, secondsSince(at));
    if (usage) countUsage(series, model, usage);
  }

  return (event) => {
    switch (event.type) {
      case "model_call":
        if (event.purpose === "count") return;
        calls.set(`${event.session_id} ${event.call_id}`, {
          model: metrics.modelLabel(tenant, event.model, redactor),
          at: Date.now(),
        });
        return;
      case "model_result":
        return settle(event);
      case "tool_call":
        return series.toolCalls.inc({ tool: toolLabel(event.name), verdict: event.decision.verdict });
      case "tool_result":
        if (event.outcome === "denied") return;
        return series.toolSeconds.observe({ tool: toolLabel(event.name) }, event.duration_ms / 1000);
      case "approval_requested":
        return series.approvals.inc({ event: "asked" });
      case "approval_answered":
        return series.approvals.inc({ event: APPROVAL_EVENTS[event.answer.verdict] });
      case "approval_withdrawn":
        return series.approvals.inc({ event: "withdrawn" });
    }
  };
}

const APPROVAL_EVENTS = { once: "approved", session: "approved", denied: "denied", expired: "expired" };

/** A model can make up any name. */
function toolLabel(name: string): string {
  return toolNamed(name)?.name ?? OTHER;
}

function countUsage({ tokens, cost }: Series, model: string, usage: Usage): void {
  for (const type of TOKEN_TYPES) tokens.inc({ model, type }, usage[`${type}_tokens`]);
  if (usage.cost_usd !== null) cost.inc({ model }, usage.cost_usd);
}

function secondsSince(time: number): number {
  return (Date.now() - time) / 1000;
}
