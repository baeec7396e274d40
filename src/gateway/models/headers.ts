import type { IncomingHttpHeaders } from "node:http";

/** Those that say how to read a request, or help to route it to its cache. None names an account or a price. */
export const TO_PROVIDER = [
  "accept",
  "anthropic-beta",
  "anthropic-version",
  "originator",
  "session-id",
  "user-agent",
  "x-codex-beta-features",
  "x-codex-turn-state",
  "x-openai-internal-codex-responses-lite",
];

/** The others may name the user's organisation, or set a cookie. */
export const TO_AGENT = [
  "content-type",
  "request-id",
  "retry-after",
  "retry-after-ms",
  "x-codex-turn-state",
  "x-request-id",
  "x-should-retry",
];

export function pickHeaders(headers: IncomingHttpHeaders, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    names.flatMap((name) => (name in headers ? [[name, String(headers[name])]] : [])),
  );
}
