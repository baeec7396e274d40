import { ExportResultCode, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import type { SpanExporter } from "@opentelemetry/sdk-trace-base";
import { errorCode, errorMessage } from "../base/errors.ts";
import type { Environment } from "../base/host.ts";
import type { Redactor } from "../base/redactor.ts";
import { Secret } from "../base/secret.ts";
import { type Collector, otlpVariables } from "./collector.ts";

const CREDENTIAL_HEADER = /auth|key|token|secret|pass/i;
/** A header such as `x-scope-orgid=production` must not get that word masked in every conversation. */
const PLAIN_WORD = /^[a-z]{1,20}$/;

/** The official exporter, which says once for each outage that spans are being lost. */
export class Exporter implements SpanExporter {
  readonly #inner: SpanExporter;
  #isFailing = false;

  constructor(
    redactor: Redactor,
    private readonly collector: Collector,
    env: Environment,
    private readonly warn: (message: string) => void,
  ) {
    const { own, shared } = otlpVariables(env, "HEADERS");
    const [ownHeaders, sharedHeaders] = [parseKeyPairsIntoRecord(own), parseKeyPairsIntoRecord(shared)];
    for (const secret of [ownHeaders, sharedHeaders].flatMap(secretsIn)) redactor.add(secret);
    redactor.add(new Secret(new URL(collector.url).password));
    const options = { url: collector.url, headers: { ...sharedHeaders, ...ownHeaders } };
    this.#inner =
      collector.protocol === "http/json" ? new JsonExporter(options) : new ProtobufExporter(options);
  }

  export: SpanExporter["export"] = (spans, done) => {
    this.#inner.export(spans, (result) => {
      if (result.code === ExportResultCode.SUCCESS) this.#isFailing = false;
      else this.noteFailure(errorCode(result.error) ?? errorMessage(result.error));
      done(result);
    });
  };

  noteFailure(cause: string): void {
    if (this.#isFailing) return;
    this.#isFailing = true;
    const { origin } = new URL(this.collector.url);
    this.warn(`Spans are being lost: ${origin} does not take them (${cause}). Check the collector.`);
  }

  shutdown(): Promise<void> {
    return this.#inner.shutdown();
  }
}

/** Of `Bearer KEY`, the key is a secret by itself too. */
function secretsIn(headers: Record<string, string>): Secret[] {
  return Object.entries(headers)
    .filter(([name, value]) => CREDENTIAL_HEADER.test(name) || !PLAIN_WORD.test(value))
    .flatMap(([, value]) => [new Secret(value), new Secret(value.slice(value.indexOf(" ") + 1))]);
}
