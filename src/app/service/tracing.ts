import { findCollector } from "../../telemetry/collector.ts";
import { runSpans } from "./run-spans.ts";
import type { Service } from "./service.ts";
import { turnSpans } from "./turn-spans.ts";

/** Where no collector is named, OpenTelemetry's SDK is not even loaded. */
export async function startTracing(service: Service): Promise<void> {
  const { host, redactor, warn } = service.app;
  const collector = findCollector(service.settings.otlp_endpoint, host.env, warn);
  if (!collector) return;
  const { Tracer } = await import("../../telemetry/tracer.ts");
  const tracer = new Tracer(redactor, collector, host.env, warn);
  service.runner.observers.push(turnSpans(tracer));
  service.supervisor.observers.push(runSpans(tracer));
  service.closers.push(() => tracer.close());
}
