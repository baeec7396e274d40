import { setTimeout as sleep } from "node:timers/promises";
import * as otel from "@opentelemetry/api";
import { parseKeyPairsIntoRecord, W3CTraceContextPropagator } from "@opentelemetry/core";
import { defaultResource, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { version } from "../../package.json";
import type { Environment } from "../base/host.ts";
import { LIMITS } from "../base/limits.ts";
import type { Redactor } from "../base/redactor.ts";
import type { Collector } from "./collector.ts";
import { Exporter } from "./exporter.ts";
import { cleanFields, cleanText, type Fields } from "./fields.ts";

export interface SpanStart {
  name: string;
  /** It stands for a request to another service. */
  isClient?: boolean;
  attributes: Fields;
  at: Date;
}

/** Sends spans in batches, from a bounded queue. It registers no global, since the process may be a user's. */
export class Tracer {
  readonly #exporter: Exporter;
  readonly #provider: BasicTracerProvider;
  readonly #tracer: otel.Tracer;

  constructor(
    private readonly redactor: Redactor,
    collector: Collector,
    env: Environment,
    warn: (message: string) => void,
  ) {
    this.#exporter = new Exporter(redactor, collector, env, warn);
    const about = {
      "service.name": "paddock",
      "service.version": version,
      ...parseKeyPairsIntoRecord(env.OTEL_RESOURCE_ATTRIBUTES),
      ...(env.OTEL_SERVICE_NAME && { "service.name": env.OTEL_SERVICE_NAME }),
    };
    this.#provider = new BasicTracerProvider({
      resource: defaultResource().merge(resourceFromAttributes(attributesOf(redactor, about))),
      spanProcessors: [new BatchSpanProcessor(this.#exporter, { maxQueueSize: LIMITS.queuedSpans })],
    });
    this.#tracer = this.#provider.getTracer("paddock", version);
  }

  /** A `traceparent` that is not valid starts a new trace. A turn's span gives that turn's redactor. */
  start(about: SpanStart, traceparent: string | undefined, redactor = this.redactor): Span {
    const propagator = new W3CTraceContextPropagator();
    const parent = propagator.extract(otel.ROOT_CONTEXT, { traceparent }, otel.defaultTextMapGetter);
    return new Span(redactor, this.#tracer, about, parent);
  }

  /** Sends what is queued, but waits only so long. */
  async close(): Promise<void> {
    // The exporter has told of any failure.
    const flushed = this.#provider.shutdown().catch(() => {});
    const isLate = await Promise.race([flushed, sleep(LIMITS.spanFlushSeconds * 1000, true, { ref: false })]);
    if (isLate) this.#exporter.noteFailure("it did not answer before Paddock stopped");
  }
}

export class Span {
  readonly #span: otel.Span;

  constructor(
    private readonly redactor: Redactor,
    private readonly tracer: otel.Tracer,
    { name, isClient, attributes, at }: SpanStart,
    parent: otel.Context,
  ) {
    const kind = isClient ? otel.SpanKind.CLIENT : otel.SpanKind.INTERNAL;
    const options = { kind, startTime: at, attributes: attributesOf(redactor, attributes) };
    this.#span = tracer.startSpan(cleanText(redactor, name, LIMITS.telemetryNameCharacters), options, parent);
  }

  child(about: SpanStart): Span {
    return new Span(this.redactor, this.tracer, about, otel.trace.setSpan(otel.ROOT_CONTEXT, this.#span));
  }

  set(attributes: Fields): void {
    this.#span.setAttributes(attributesOf(this.redactor, attributes));
  }

  /** With `errorType`, it has failed. */
  end(errorType?: string): void {
    this.set({ "error.type": errorType });
    if (errorType) this.#span.setStatus({ code: otel.SpanStatusCode.ERROR });
    this.#span.end(new Date());
  }
}

function attributesOf(redactor: Redactor, fields: Fields): otel.Attributes {
  return cleanFields(redactor, fields, LIMITS.telemetryNameCharacters);
}
