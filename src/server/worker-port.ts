import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { requirePermission } from "../access/roles.ts";
import { urlAt } from "../app/access/console-url.ts";
import { showProblem } from "../app/api/resources.ts";
import { readinessReply } from "../app/service/readiness.ts";
import type { Service } from "../app/service/service.ts";
import { asProblem, Problem } from "../base/problem.ts";
import type { Metrics } from "../telemetry/metrics.ts";
import { Doorkeeper } from "./doorkeeper.ts";
import { sendJson } from "./send.ts";
import { cannotListen } from "./server.ts";
import { PROMETHEUS_TEXT, prometheus } from "./telemetry/protocol.ts";

const NO_ROUTE = new Problem(
  "not_found",
  "A worker answers only GET /health, /health/ready and /metrics.",
  "Send anything else to a server.",
);

/** All that a worker serves. Its metrics need a key, and show what a server's would to that key. */
export async function openWorkerPort(service: Service, metrics: Metrics) {
  const { host, worker_port: port, metrics_project } = service.settings;
  const doorkeeper = new Doorkeeper(service);

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = request.method === "GET" ? request.url?.split("?")[0] : undefined;
    const isDraining = service.closing.aborted;
    // A worker that is draining is alive, and must not be killed for it.
    if (path === "/health") return sendJson(response, 200, { status: isDraining ? "draining" : "ok" });
    if (path === "/health/ready" || path === "/ready") {
      const { status, body } = await readinessReply(service.readiness, isDraining);
      return sendJson(response, status, body);
    }
    if (path !== "/metrics") throw NO_ROUTE;
    const caller = await doorkeeper.admit(request, prometheus);
    requirePermission(caller, "read");
    const { tenant } = caller;
    const text = await (tenant === metrics_project ? metrics.wholeText() : metrics.projectText(tenant));
    response.writeHead(200, { "content-type": PROMETHEUS_TEXT }).end(text);
  }

  const http = createServer((request, response) => {
    answer(request, response).catch((error) => {
      const problem = asProblem(error);
      sendJson(response, problem.status, service.app.redactor.value(showProblem(problem)));
    });
  });
  await once(http.listen({ host, port }), "listening").catch((cause) => {
    throw cannotListen(host, port, cause);
  });
  const bound = http.address() as AddressInfo;
  return {
    url: urlAt({ host: bound.address, port: bound.port }),
    close: () => http.close().closeAllConnections(),
  };
}
