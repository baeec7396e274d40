import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { Agent, get } from "node:http";
import { connect, createServer } from "node:net";
import { PassThrough } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { connect as connectTls } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { PaddockError } from "../../src/base/errors.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { Redactor } from "../../src/base/redactor.ts";
import { Dialler } from "../../src/gateway/dialler.ts";
import { readOpening } from "../../src/gateway/proxy/client-hello.ts";
import { proxyFor } from "../../src/gateway/proxy/server.ts";
import { decideHost } from "../../src/policy/network/rules.ts";
import { combineLayers } from "../../src/policy/policy.ts";
import { freePort } from "../support/ports.ts";
import { eventually } from "../support/processes.ts";
import { listening, site } from "./servers.ts";

/** The proxy alone, on the host, where a test can say each byte. Its gate waits for `before`, and keeps a tally. */
async function startProxy(before = async () => {}) {
  const rules = { network: { allow: ["127.0.0.1:*"], ask: ["asks.example.org:*"] } };
  const policy = combineLayers([{ kind: "user", rules, standing: true, placeOf: () => "here" }]);
  const [outcomes, warnings] = [[], []];
  const gate = {
    async connect({ destination }, resolve) {
      await before();
      const decision = decideHost(policy, destination);
      const addresses = decision.verdict === "allow" ? await resolve() : [];
      return { decision, addresses, settle: ({ outcome }) => outcomes.push(outcome) };
    },
  };
  const log = { redactor: new Redactor(), warn: (message) => warnings.push(message) };
  const dialler = new Dialler({ host: { env: {} }, policy, gate, log, signal: new AbortController().signal });
  onTestFinished(() => dialler.close());
  const { port, connections } = await listening(
    createServer({ allowHalfOpen: true, pauseOnConnect: true }, proxyFor(dialler).serve),
  );
  const send = (bytes) => {
    const socket = connect({ port, host: "127.0.0.1", allowHalfOpen: true }).on("error", () => {});
    socket.write(bytes);
    return socket;
  };
  return { port, connections, dialler, outcomes, warnings, send, ask: (bytes) => text(send(bytes)) };
}

const head = (...lines) => `${lines.join("\r\n")}\r\n\r\n`;
const statuses = (answers) => [...answers.matchAll(/HTTP\/1\.1 (\d+)/g)].map(([, status]) => Number(status));
const CLOSE = "Connection: close";

async function echoBody(request, response) {
  response.setHeader("set-cookie", ["a=1", "b=2"]).end(`[${await text(request)}]`);
}

test("requests on one connection keep their paths and bodies, and lose what was for the proxy", async () => {
  const [proxy, server] = [await startProxy(), await site(echoBody)];
  const url = `http://127.0.0.1:${server.port}`;
  const hopByHop = ["Proxy-Authorization: x", "Connection: x-hop, content-length", "X-Hop: 1", "X-Kept: 1"];
  const answers = await proxy.ask(
    [
      `${head(`GET ${url}/a/../%2f//b?c=%20 HTTP/1.1`, "Host: other", "Content-Length: 3", ...hopByHop)}one`,
      `${head(`DELETE ${url}?q HTTP/1.1`, "Transfer-Encoding: chunked")}3\r\ntwo\r\n0\r\n\r\n`,
      head("GET http://example.com/ HTTP/1.1"),
      head(`HEAD ${url} HTTP/1.1`, CLOSE),
    ].join(""),
  );
  expect(statuses(answers)).toEqual([200, 200, 403, 200]);
  expect(answers).toMatch(/a=1\r\nset-cookie: b=2.*\[one\].*\[two\]/s);
  expect(server.requests.map(({ url }) => url).sort()).toEqual(["/", "/?q", "/a/../%2f//b?c=%20"]);
  expect(server.requests.find(({ method }) => method === "GET").headers).toEqual({
    host: `127.0.0.1:${server.port}`,
    "x-kept": "1",
    "content-length": "3",
    connection: "close",
  });
});

test("a WebSocket is joined, and another upgrade is declined without losing the body", async () => {
  const [proxy, server] = [await startProxy(), await site(echoBody)];
  const start = `http://127.0.0.1:${server.port}/ HTTP/1.1`;
  const offer = head(`POST ${start}`, "Connection: Upgrade, close", "Upgrade: h2c", "Content-Length: 4");
  expect(await proxy.ask(`${offer}body`)).toMatch(/^HTTP\/1.1 200.*\[body\]/s);

  const upgrade = head(`GET ${start}`, "Connection: Upgrade", "Upgrade: websocket");
  expect(await proxy.ask(upgrade)).toMatch(/^HTTP\/1.1 200.*\[\]$/s);
  server.server.on("upgrade", (_request, socket) => {
    socket.write(`${head("HTTP/1.1 101 Switching", "Connection: Upgrade", "Upgrade: websocket")}first `);
    socket.pipe(socket);
  });
  expect(await text(proxy.send(upgrade).end("echo"))).toMatch(
    /^HTTP\/1.1 101.*websocket\r\n\r\nfirst echo$/s,
  );
});

test("a tunnel carries early bytes and half-close, and a slow reader holds the sender back", async () => {
  const proxy = await startProxy();
  const megabyte = Buffer.alloc(1 << 20);
  let sent = 0;
  const server = await listening(
    createServer({ allowHalfOpen: true }, (socket) => {
      socket.resume().on("end", async () => {
        for (; sent < 100; sent++) if (!socket.write(megabyte)) await once(socket, "drain");
        socket.end(`heard ${socket.bytesRead}`);
      });
    }),
  );
  const client = proxy.send(`${head(`CONNECT 127.0.0.1:${server.port} HTTP/1.1`)}early`).end();
  await eventually(() => expect(server.connections()).toBe(1));
  await sleep(300);
  expect(sent).toBeLessThan(100);
  expect(String((await buffer(client)).subarray(-7))).toBe("heard 5");
  await eventually(() => expect(proxy.outcomes).toEqual(["done"]));
});

test("large downloads arrive byte for byte, by every route, to a reader that keeps pausing", async () => {
  const content = randomBytes(12_000_000);
  const server = await site(({ url }, response) => {
    if (url === "/chunked") response.write("");
    response.end(content);
  });
  const [proxy, host] = [await startProxy(), `127.0.0.1:${server.port}`];
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  const digestOf = async (stream) => {
    const chunks = [];
    for await (const chunk of stream) if (chunks.push(chunk) % 40 === 0) await sleep(5);
    return createHash("sha1").update(Buffer.concat(chunks).subarray(-content.length)).digest("hex");
  };

  const digests = [];
  for (const path of ["/sized", "/sized", "/chunked"]) {
    const request = get({ host: "127.0.0.1", port: proxy.port, path: `http://${host}${path}`, agent });
    digests.push(await digestOf((await once(request, "response"))[0]));
  }
  digests.push(await digestOf(proxy.send(head(`CONNECT ${host} HTTP/1.1`) + head("GET / HTTP/1.0"))));
  expect(digests).toEqual(Array(4).fill(await digestOf([content])));
  expect(proxy.connections()).toBe(2);
});

test("malformed requests and broken servers get an answer that says so", async () => {
  const proxy = await startProxy();
  const saying = async (bytes) => {
    const { port } = await listening(createServer((socket) => socket.once("data", () => socket.end(bytes))));
    return head(`GET http://127.0.0.1:${port}/ HTTP/1.1`, CLOSE);
  };
  const cases = [
    ["\x00\xffnonsense\r\n\r\n", 400],
    [head("GET / HTTP/1.1", CLOSE), 400],
    [head("GET http://a@127.0.0.1/ HTTP/1.1", CLOSE), 400],
    [head("GET ftp://127.0.0.1/ HTTP/1.1", CLOSE), 400],
    [head("CONNECT 127.0.0.1 HTTP/1.1"), 400],
    [head("CONNECT 127.0.0.1:99999 HTTP/1.1"), 400],
    [head("GET http://example.com/ HTTP/1.1", `X: ${"x".repeat(70_000)}`), 431],
    [head(`CONNECT 127.0.0.1:${await freePort()} HTTP/1.1`), 502],
    [await saying(""), 502],
    [await saying("not http\r\n\r\n"), 502],
    [await saying(head("HTTP/1.1 099 Odd")), 502],
    [await saying(head("HTTP/1.1 200 A\x01B")), 502],
    [await saying(head("HTTP/1.1 101 Unasked", "Connection: Upgrade", "Upgrade: x")), 502],
  ];
  for (const [request, status] of cases) {
    const answer = await proxy.ask(request);
    expect(statuses(answer), request.slice(0, 50)).toEqual([status]);
    expect(answer).toContain("\r\n\r\npaddock: ");
  }
  const cutShort = await saying(`${head("HTTP/1.1 200 OK", "Transfer-Encoding: chunked")}4\r\nhalf\r\n`);
  expect(await proxy.ask(cutShort)).not.toMatch(/0\r\n\r\n$/);
  await eventually(() => expect(proxy.outcomes).toHaveLength(7));
});

test("a gate that cannot record lets nothing through, and one that answers late finds its ticket settled", async () => {
  const server = await site("content");
  const request = head(`GET http://127.0.0.1:${server.port}/ HTTP/1.1`, CLOSE);
  const broken = await startProxy(() => Promise.reject(new PaddockError("failed", "No audit.", "Mend it.")));
  expect(await broken.ask(request)).toMatch(/^HTTP\/1.1 502 No audit. Mend it./);

  const answers = [];
  const slow = await startProxy(() => new Promise((answer) => answers.push(answer)));
  slow.send(request);
  await eventually(() => expect(answers).toHaveLength(1));
  const closing = slow.dialler.close();
  answers[0]();
  await closing;
  expect(slow.outcomes).toEqual(["cancelled"]);
  expect(server.connections()).toBe(0);
});

test("open connections and logged denials are capped", async () => {
  const { dialler, outcomes, warnings } = await startProxy();
  const { port } = await listening(createServer());
  const open = (host) => dialler.open({ destination: { host, port }, via: "proxy" });
  for (let tries = 0; tries < LIMITS.loggedDenials + 5; tries++) {
    await expect(open("example.com")).rejects.toThrow("Denied by policy");
  }
  expect(outcomes).toHaveLength(20);
  for (let host = 1; host <= 1000; host++)
    await expect(open(`h${host}.example.com`)).rejects.toThrow("Denied");
  expect(outcomes).toHaveLength(20 + 999);
  await open("asks.example.org").catch(() => {});
  expect(outcomes).toHaveLength(20 + 999 + 1);

  for (let count = 0; count < LIMITS.openConnections; count++) await open("127.0.0.1");
  await expect(open("127.0.0.1")).rejects.toMatchObject({ status: 503 });
  await dialler.close();
  expect(outcomes.filter((outcome) => outcome === "done")).toHaveLength(LIMITS.openConnections);
  expect(warnings).toEqual([expect.stringContaining("986 more denied connections")]);
});

test("the name in a TLS handshake is found however it is cut into records", async () => {
  const { server, port } = await listening(createServer());
  connectTls({ port, host: "127.0.0.1", servername: "Docs.Example.com" }).on("error", () => {});
  const [hello] = await once((await once(server, "connection"))[0], "data");
  const record = (part) =>
    Buffer.concat([Buffer.from([22, 3, 1, part.length >> 8, part.length & 255]), part]);
  const opening = (bytes) => {
    const stream = new PassThrough();
    const reading = readOpening(stream);
    stream.write(bytes.subarray(0, 1));
    setImmediate(() => stream.end(bytes.subarray(1)));
    return reading;
  };

  const body = hello.subarray(5);
  for (let cut = 1; cut < body.length; cut += 1 + (cut >> 3)) {
    const bytes = Buffer.concat([record(body.subarray(0, cut)), record(body.subarray(cut))]);
    expect(await opening(bytes)).toEqual({ bytes, host: "docs.example.com" });
  }
  await expect(opening(hello.subarray(0, 100))).rejects.toThrow("malformed");
  expect((await opening(Buffer.from("SSH-2.0"))).host).toBeUndefined();
});
