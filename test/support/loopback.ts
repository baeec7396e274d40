import { once } from "node:events";
import { createServer as createPlainServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** An HTTPS server if it is given a key and a certificate, and otherwise a plain one. */
export function webServer(tls, listener) {
  return tls
    ? { server: createSecureServer(tls, listener), scheme: "https" }
    : { server: createPlainServer(listener), scheme: "http" };
}

/**
 * An HTTP server on a free loopback port, for one test. `handle` gets each request, as it is kept in `requests`.
 * With the `tls` of a `testAuthority`, it speaks HTTPS.
 */
export async function loopbackServer(handle, { tls = undefined } = {}) {
  const requests = [];
  const { server, scheme } = webServer(tls, async (incoming, response) => {
    const raw = await text(incoming).catch(() => "");
    const isJson = incoming.headers["content-type"]?.includes("json") && raw !== "";
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      raw,
      body: isJson ? JSON.parse(raw) : undefined,
    };
    requests.push(request);
    await handle(request, response, requests.length - 1);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  onTestFinished(close);
  return {
    origin: `${scheme}://127.0.0.1:${server.address().port}`,
    port: server.address().port,
    requests,
    close,
  };
}
