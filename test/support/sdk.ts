import { once } from "node:events";
import { createRequire } from "node:module";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { TOKEN } from "./server.ts";

/** The built package, by its name, as Node itself finds it. */
export const { Paddock, PaddockError } = createRequire(import.meta.url)("paddock");

function closedAtEnd(paddock) {
  onTestFinished(() => paddock.close({ wait: false }));
  return paddock;
}

export async function openIn(world, env = {}) {
  return closedAtEnd(await Paddock.open({ env: { ...world.env, ...env }, cwd: world.project }));
}

export function connectTo(url, options = {}) {
  return closedAtEnd(Paddock.connect(url, { apiKey: TOKEN, ...options }));
}

/** What a call rejects with. */
export function failureOf(promise) {
  return promise.then(
    (value) => Promise.reject(new Error(`It gave ${JSON.stringify(value)}, and did not fail.`)),
    (error) => error,
  );
}

/**
 * A relay on loopback to the server at `target`, which may be changed. `onReply(chunk, link)` may pass on less than
 * it is given, cut the link, or set `link.isSilent`. `link.request` is the latest that the client sent on it.
 */
export async function relayTo(target, onReply = (chunk, link) => link.pass(chunk)) {
  const relay = { target, requests: [], links: [] };
  const server = createServer((client) => {
    const upstream = connect(Number(new URL(relay.target).port), "127.0.0.1");
    const link = {
      request: "",
      isSilent: false,
      pass: (chunk) => client.write(chunk),
      cut: () => client.end(),
    };
    relay.links.push(Object.assign(link, { client }));
    client.on("data", (chunk) => {
      if (/^[A-Z]+ \//.test(String(chunk)))
        relay.requests.push(Object.assign(link, { request: String(chunk) }).request);
      upstream.write(chunk);
    });
    upstream.on("data", (chunk) => link.isSilent || client.writableEnded || onReply(chunk, link));
    client.on("error", () => {}).on("close", () => upstream.destroy());
    upstream.on("error", () => {}).on("close", () => link.isSilent || client.end());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const { client } of relay.links) client.destroy();
    server.close();
  });
  return Object.assign(relay, {
    url: `http://127.0.0.1:${server.address().port}`,
    streams: () => relay.requests.filter((request) => /^GET \S+\/stream/.test(request)),
  });
}
