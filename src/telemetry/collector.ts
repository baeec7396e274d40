import * as z from "zod";
import type { Environment } from "../base/host.ts";

export const collectorUrl = z.url({ protocol: /^https?$/, error: "must be an http or https URL" });

/** Where spans go, and how. */
export interface Collector {
  url: string;
  protocol: "http/json" | "http/protobuf";
}

/** The variable for traces alone beats the one for every signal. */
export function otlpVariables(env: Environment, name: string): Record<"own" | "shared", string | undefined> {
  return {
    own: env[`OTEL_EXPORTER_OTLP_TRACES_${name}`]?.trim() || undefined,
    shared: env[`OTEL_EXPORTER_OTLP_${name}`]?.trim() || undefined,
  };
}

/**
 * The collector that the setting or else the standard variables name, if any. Those may be meant for another
 * program, so one that cannot be followed gets a warning and stops nothing.
 */
export function findCollector(
  setting: string | undefined,
  env: Environment,
  warn: (message: string) => void,
): Collector | undefined {
  const endpoints = otlpVariables(env, "ENDPOINT");
  const url = tracesUrl(setting) ?? endpoints.own ?? tracesUrl(endpoints.shared);
  const isOff = env.OTEL_SDK_DISABLED?.toLowerCase() === "true" || env.OTEL_TRACES_EXPORTER === "none";
  if (url === undefined || isOff) return undefined;
  if (!collectorUrl.safeParse(url).success) {
    warn("No spans are sent: the OTEL_EXPORTER_OTLP endpoint is no http or https URL. Correct it.");
    return undefined;
  }
  const protocols = otlpVariables(env, "PROTOCOL");
  const protocol = protocols.own ?? protocols.shared ?? "http/protobuf";
  if (protocol === "http/json" || protocol === "http/protobuf") return { url, protocol };
  warn(`No spans are sent: the OTEL_EXPORTER_OTLP protocol is ${protocol}. Use http/protobuf or http/json.`);
  return undefined;
}

function tracesUrl(base: string | undefined): string | undefined {
  return base?.replace(/\/?$/, "/v1/traces");
}
