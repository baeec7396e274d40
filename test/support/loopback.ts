import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** An HTTP server on a free loopback port, for one test. `handle` gets each request, as it is kept in `requests`. */
export async function loopbackServer(handle) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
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
    origin: `http://127.0.0.1:${server.address().port}`,
    port: server.address().port,
    requests,
    close,
  };
}
