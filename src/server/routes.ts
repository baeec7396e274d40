import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Hono } from "hono";
import { readinessReply } from "../app/service/readiness.ts";
import type { Service } from "../app/service/service.ts";
import type { Address } from "../app/triggers/webhooks.ts";
import { Problem } from "../base/problem.ts";
import { clipMiddle } from "../base/wording.ts";
import { addRoute, type Routes } from "./add-route.ts";
import { addConsoleRoutes } from "./console/routes.ts";
import { SANDBOX_HEADER } from "./e2b/access.ts";
import { SANDBOX_HEALTH } from "./e2b/inside.ts";
import { e2bInside } from "./e2b/protocol.ts";
import type { Exchange } from "./exchange.ts";
import { openApiDocument } from "./openapi.ts";
import { ownApi } from "./own/protocol.ts";
import { PROTOCOLS, protocolAt } from "./protocols.ts";
import { sendJson } from "./send.ts";
import { answerWebhook, WEBHOOK_ROUTE } from "./webhooks.ts";

const PATH_SHOWN_MAX = 200;
const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/** Every route but `/health`, the console's and the webhooks' is behind `Exchange.guarded`, and so is every path that is none. */
export function buildRoutes(service: Service): Routes {
  const routes: Routes = new Hono();
  addRoute(routes, "GET", "/health", (exchange) => answerHealth(service, exchange));
  addRoute(routes, "GET", "/health/ready", async ({ response }) => {
    const { status, body } = await readinessReply(service.readiness, service.runner.isDraining);
    sendJson(response, status, body);
  });
  addRoute(routes, "GET", "/api/openapi.json", (exchange) =>
    exchange.guarded(ownApi, async () => sendJson(exchange.response, 200, openApiDocument())),
  );
  addRoute(routes, "POST", WEBHOOK_ROUTE, (exchange, request) =>
    exchange.keyless(ownApi, (parts) => answerWebhook(parts, exchange, request.param() as Address)),
  );
  addConsoleRoutes(routes);
  for (const { protocol, operation } of fixedPathsFirst()) {
    addRoute(routes, operation.method, operation.path, (exchange, request) =>
      exchange.guarded(protocol, (caller) => {
        const input = { params: request.param(), query: singleValues(request.queries()) };
        return exchange.perform(caller, protocol, operation, input);
      }),
    );
  }
  routes.notFound(async ({ env: { exchange }, req }) => {
    const protocol = protocolAt(req.path);
    await exchange.guarded(protocol, async () => {
      const path = clipMiddle(req.path, PATH_SHOWN_MAX);
      if (protocol.unknownRoute) throw protocol.unknownRoute(`${req.method} ${path}`);
      const allowed = METHODS.filter((method) => routes.router.match(method, req.path)[0].length > 0);
      if (allowed.length === 0)
        throw new Problem("not_found", `There is no route ${path}.`, "See /api/openapi.json.");
      exchange.response.setHeader("allow", allowed.join(", "));
      const remedy = `Use ${allowed.join(" or ")}.`;
      throw new Problem("method_not_allowed", `${path} takes no ${req.method}.`, remedy);
    });
    return RESPONSE_ALREADY_SENT;
  });
  return routes;
}

/** E2B's client asks after one sandbox at the same path. */
async function answerHealth({ runner: { isDraining } }: Service, exchange: Exchange): Promise<void> {
  if (exchange.request.headers[SANDBOX_HEADER] === undefined) {
    return sendJson(exchange.response, isDraining ? 503 : 200, { status: isDraining ? "draining" : "ok" });
  }
  await exchange.guarded(e2bInside, (caller) =>
    exchange.perform(caller, e2bInside, SANDBOX_HEALTH, { params: {}, query: {} }),
  );
}

/** To take the first of two would silently drop the other. OpenAI's clients write a list as `name[]`. */
function singleValues(query: Record<string, string[]>): Record<string, string | undefined> {
  const entries = Object.entries(query).map(([name, [value, ...others]]) => {
    if (others.length === 0 || name.endsWith("[]")) return [name, value];
    const message = `The query has ${clipMiddle(name, PATH_SHOWN_MAX)} more than once.`;
    throw new Problem("invalid_request", message, "Give it once, with commas between the items of a list.");
  });
  return Object.fromEntries(entries);
}

/** So that `/v1/agents/sessions` is not read as the agent "sessions". */
function fixedPathsFirst() {
  const all = PROTOCOLS.flatMap((protocol) =>
    Object.values(protocol.operations).map((operation) => ({ protocol, operation })),
  );
  const fixedLength = (path: string) => `${path}{`.indexOf("{");
  return all.toSorted((a, b) => fixedLength(b.operation.path) - fixedLength(a.operation.path));
}
