import { Counter, Gauge, Histogram, Registry } from "prom-client";

const QUICK_SECONDS = [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60];
const SLOW_SECONDS = [0.1, 0.5, 2, 5, 15, 60, 300, 1800];

/** Every series that one project has, in a registry of its own, so that no scrape can mix two up. */
export function projectSeries(project: string) {
  const registry = new Registry();
  const declared = <Label extends string>(name: string, help: string, labelNames: Label[]) => ({
    name: `paddock_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const counter = <Label extends string>(name: string, help: string, ...labels: Label[]) =>
    new Counter(declared(`${name}_total`, help, labels));
  const gauge = (name: string, help: string) => new Gauge(declared(name, help, []));
  const seconds = <Label extends string>(name: string, help: string, buckets: number[], ...labels: Label[]) =>
    new Histogram({ ...declared(`${name}_seconds`, help, labels), buckets });
  registry.setDefaultLabels({ project });
  return {
    registry,
    requests: counter("http_requests", "Requests that have ended.", "method", "route", "status"),
    requestSeconds: seconds("http_request_duration", "To a reply's end.", QUICK_SECONDS, "method", "route"),
    subscribers: gauge("subscribers", "Requests that stream or wait."),
    turns: counter("turns", "Turns that have ended.", "status"),
    running: gauge("turns_running", "Turns that have a slot."),
    queued: gauge("turns_queued", "Turns that wait for a slot."),
    queueSeconds: seconds("turn_queue_wait", "From a turn's acceptance to its slot.", SLOW_SECONDS),
    turnSeconds: seconds("turn_duration", "From a turn's slot to its end.", SLOW_SECONDS),
    runs: counter("runs", "Workflow runs that have ended.", "status"),
    runsRunning: gauge("runs_running", "Workflow runs that have a slot."),
    steps: counter("run_steps", "Attempts of steps that have finished.", "kind", "status"),
    modelCalls: counter("model_calls", "Model calls that have ended.", "model", "outcome"),
    modelSeconds: seconds("model_call_duration", "Model calls that were allowed.", SLOW_SECONDS, "model"),
    tokens: counter("tokens", "Input includes cache_read and cache_write.", "model", "type"),
    cost: counter("cost_usd", "The cost of model calls that have a price.", "model"),
    toolCalls: counter("tool_calls", "Tool calls that were decided.", "tool", "verdict"),
    toolSeconds: seconds("tool_call_duration", "Tool calls that were not denied.", QUICK_SECONDS, "tool"),
    approvals: counter("approvals", "Questions that were asked, and what became of them.", "event"),
  };
}

export type Series = ReturnType<typeof projectSeries>;
