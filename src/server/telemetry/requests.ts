import type { IncomingMessage } from "node:http";
import { KEY_PREFIX } from "../../access/keys.ts";
import type { Problem } from "../../base/problem.ts";
import type { Log } from "../../telemetry/log.ts";
import { type Metrics, NO_PROJECT, OTHER } from "../../telemetry/metrics.ts";
import type { Exchange } from "../exchange.ts";

/** What proxies log for a client that left before it had an answer. */
const CLIENT_LEFT = 499;
const WELL_FORMED_ID = /^[\w.:=-]{1,128}$/;
/** Asked every few seconds, by machines. */
const PROBES = ["/health", "/health/ready", "/metrics"];

/** Logs and counts a request once it has ended. Its path is a client's text, so only its route is named. */
export function watchRequest(log: Log, metrics: Metrics, exchange: Exchange): void {
  const { request, response } = exchange;
  const startedAt = performance.now();
  response.once("close", () => {
    const { id, caller, problem, route = OTHER } = exchange;
    const elapsedMs = performance.now() - startedAt;
    const status = response.headersSent ? response.statusCode : CLIENT_LEFT;
    const series = metrics.of(caller?.tenant ?? NO_PROJECT);
    const labels = { method: route === OTHER ? OTHER : request.method, route };
    series.requests.inc({ ...labels, status });
    series.requestSeconds.observe(labels, elapsedMs / 1000);

    const stack = stackOf(problem);
    const usualLevel = status === 200 && PROBES.includes(route) ? "debug" : "info";
    log.write(stack ? "error" : usualLevel, "request", {
      request_id: id,
      client_request_id: clientIdOf(request),
      method: request.method,
      route,
      status,
      duration_ms: Number(elapsedMs.toFixed(1)),
      project: caller?.tenant,
      key_id: caller?.actor,
      code: problem?.code,
      stack,
    });
  });
}

function clientIdOf({ headers }: IncomingMessage): string | undefined {
  const id = headers["x-request-id"]?.toString() ?? "";
  // Only the hashes of keys are kept, so the redactor cannot know them.
  return WELL_FORMED_ID.test(id) && !id.includes(KEY_PREFIX) ? id : undefined;
}

/** Only of a failure that is the server's. Any other's message may quote the request. */
function stackOf(problem: Problem | undefined): string | undefined {
  if (problem?.code !== "internal" && problem?.code !== "unavailable") return undefined;
  const thrown = problem.cause;
  return (thrown instanceof Error && thrown.stack) || problem.message;
}
