import type { IncomingMessage } from "node:http";
import type { WireCall } from "../../models/links/link.ts";
import { PATHS, type Protocol } from "../../models/protocols.ts";

export type Route = Pick<WireCall, "protocol" | "operation">;

export const ROUTES: ReadonlyMap<string, Route> = new Map(
  Object.entries(PATHS).flatMap(([protocol, paths]) =>
    Object.entries(paths).map(
      ([operation, path]) => [`/v1${path}`, { protocol, operation } as Route] as const,
    ),
  ),
);

function pathOf({ url = "" }: IncomingMessage): string {
  return url.split("?", 1)[0] as string;
}

export function routeOf(request: IncomingMessage): Route | undefined {
  return request.method === "POST" ? ROUTES.get(pathOf(request)) : undefined;
}

/** Whose errors the client will understand, even on a path that is not served. */
export function protocolOf(request: IncomingMessage): Protocol {
  const path = pathOf(request);
  const isMessages = path.startsWith("/v1/messages") || "anthropic-version" in request.headers;
  return ROUTES.get(path)?.protocol ?? (isMessages ? "messages" : "chat");
}
