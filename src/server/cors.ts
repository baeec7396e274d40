import type { IncomingMessage, ServerResponse } from "node:http";

const PREFLIGHT_SECONDS = 600;

/**
 * Lets the pages of a listed origin read the reply, whatever it turns out to be. Returns whether the request was
 * a preflight, which is then answered. Cookies are never allowed, so a page still needs a key.
 */
export function applyCors(origins: readonly string[], request: IncomingMessage, response: ServerResponse) {
  if (origins.length === 0) return false;
  const { method, headers } = request;
  response.setHeader("vary", "origin");
  if (headers.origin === undefined || !origins.includes(headers.origin)) return false;
  response.setHeader("access-control-allow-origin", headers.origin);
  const wantedMethod = headers["access-control-request-method"];
  if (method !== "OPTIONS" || wantedMethod === undefined) {
    response.setHeader("access-control-expose-headers", "*");
    return false;
  }
  response.writeHead(204, {
    "access-control-allow-methods": wantedMethod,
    // Clients add headers from one release to the next, and `*` would not cover Authorization.
    "access-control-allow-headers": headers["access-control-request-headers"] ?? "",
    "access-control-max-age": String(PREFLIGHT_SECONDS),
  });
  response.end();
  return true;
}
