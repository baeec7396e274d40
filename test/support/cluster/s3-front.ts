import { once } from "node:events";
import { createServer, request } from "node:http";
import { onTestFinished } from "vitest";

/** Stands between a world and the storage. `intercept` may answer a request itself, and then gives true. */
export async function front({ env }, intercept) {
  const endpoint = env.PADDOCK_S3_ENDPOINT;
  const server = createServer(async (incoming, response) => {
    if (await intercept(incoming, response)) return;
    const { method, headers, url } = incoming;
    const onward = request(endpoint + url, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward.on("error", () => response.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  env.PADDOCK_S3_ENDPOINT = `http://127.0.0.1:${server.address().port}`;
}

/** The world's requests that `hits` picks get 503, and are counted in `refused`. */
export async function outageFor(world) {
  const outage = {
    hits: (_request) => false,
    refused: 0,
    begin(hits = (_request) => true) {
      Object.assign(outage, { hits, refused: 0 });
    },
    end: () => outage.begin(() => false),
  };
  await front(world, (incoming, response) => {
    if (!outage.hits(incoming)) return false;
    outage.refused++;
    return response.writeHead(503).end();
  });
  return outage;
}
