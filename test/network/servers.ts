import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { onHostWith } from "../support/hosts.ts";
import { requireProgram, writeFiles } from "../support/world.ts";

/** Listens on loopback for one test, and counts what connects. */
export async function listening(server, { address = "127.0.0.1", port = 0 } = {}) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(port, address), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { server, port: server.address().port, connections: () => sockets.length };
}

/** A web server. `answer` is its text, or a handler. With `tls` it speaks HTTPS. */
export async function site(answer, { tls = undefined, ...place } = {}) {
  const requests = [];
  const handle = (request, response) => {
    requests.push(request);
    if (typeof answer === "string") response.end(answer);
    else answer(request, response);
  };
  const server = tls ? https.createServer(tls, handle) : http.createServer(handle);
  return { ...(await listening(server, place)), requests };
}

/** Makes these the only names that the CLI can resolve, so that it never asks a name server. */
export function withNames(world, names = {}) {
  const lines = Object.entries(names).flatMap(([name, addresses]) =>
    [addresses].flat().map((address) => `${address} ${name}.example.com\n`),
  );
  const files = { hosts: lines.join(""), "nsswitch.conf": "hosts: files\n", "host.conf": "multi on\n" };
  writeFiles(join(world.base, "etc"), files);
  const present = Object.keys(files).filter((name) => existsSync(`/etc/${name}`));
  onHostWith(
    world,
    ...present.flatMap((name) => ["--ro-bind", join(world.base, "etc", name), `/etc/${name}`]),
  );
}

/** A certificate for every name under example.com, which the world's user trusts. */
export function trustedCertificate(world) {
  const [key, cert] = [join(world.base, "key.pem"), join(world.base, "cert.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test";
  const names = ["-addext", "subjectAltName=DNS:*.example.com,IP:127.0.0.1"];
  const args = [...request.split(" "), ...names, "-keyout", key, "-out", cert];
  execFileSync(requireProgram("openssl"), args, { stdio: "pipe" });
  for (const name of ["NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"]) world.env[name] = cert;
  return { key: readFileSync(key), cert: readFileSync(cert) };
}

/** A company's proxy that wants a password. `ports` maps each port that it is asked for to one on loopback. */
export async function companyProxy(credentials, ports, tls = undefined) {
  const asked = [];
  const isAdmitted = ({ method, url, headers }) => {
    asked.push(`${method} ${url}`);
    return headers["proxy-authorization"] === `Basic ${Buffer.from(credentials).toString("base64")}`;
  };
  const proxy = await site(
    (request, response) => {
      if (!isAdmitted(request)) return response.writeHead(407).end("who are you?");
      const { "proxy-authorization": _, ...headers } = request.headers;
      const path = request.url.replace(/^http:\/\/[^/]+/, "");
      const onward = http.request({
        host: "127.0.0.1",
        port: ports[80],
        method: request.method,
        path,
        headers,
      });
      onward.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
      request.pipe(onward.on("error", () => response.destroy()));
    },
    { tls },
  );
  proxy.server.on("connect", (request, client) => {
    if (!isAdmitted(request)) return client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    const far = connect(ports[request.url.split(":").at(-1)], "127.0.0.1").on("error", () =>
      client.destroy(),
    );
    client.on("error", () => far.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(far).pipe(client);
  });
  return { ...proxy, asked };
}

/** Each connection of a run as "VIA HOST:PORT VERDICT OUTCOME". Fails unless each was settled exactly once. */
export function connectionsOf(events) {
  return events
    .filter(({ type }) => type === "connection")
    .map(({ call_id, via, host, port, decision }) => {
      const results = events.filter(
        (event) => event.type === "connection_result" && event.call_id === call_id,
      );
      if (results.length !== 1) throw new Error(`${host}:${port} was settled ${results.length} times.`);
      return `${via} ${host}:${port} ${decision.verdict} ${results[0].outcome}`;
    });
}
