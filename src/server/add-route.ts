import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Hono, HonoRequest } from "hono";
import type { Bindings, Exchange } from "./exchange.ts";

export type Routes = Hono<{ Bindings: Bindings }>;

/** `route` has its parameters as `{name}`. Hono only finds the route: `answer` writes the reply itself. */
export function addRoute(
  routes: Routes,
  method: string,
  route: string,
  answer: (exchange: Exchange, request: HonoRequest<string>) => Promise<void>,
): void {
  routes.on(method, route.replace(/\{(\w+)\}/g, ":$1"), async ({ env: { exchange }, req }) => {
    exchange.route = route;
    await answer(exchange, req);
    return RESPONSE_ALREADY_SENT;
  });
}
