// Connections, the proxy and downloads. Every server is the test's own, on loopback.
import { Socket } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { dial, secure, tunnel } from "../../../src/base/dial.ts";
import { trusting } from "../../../src/gateway/credentials/trust.ts";
import { proxyFor } from "../../../src/gateway/proxy/server.ts";
import { download } from "../../../src/gateway/web/download.ts";
import { gatedFetch } from "../../../src/gateway/web/fetch.ts";
import { textOf } from "../../../src/gateway/web/text.ts";
import { httpTool, inputOf } from "../../../src/tools/http/http-tool.ts";
import { loopbackServer } from "../../support/loopback.ts";
import { scratchFolder, writeFiles } from "../../support/world.ts";
import { answeredAfter, pass } from "./clock.ts";
import { text } from "./sizes.ts";
import { connectTo, doorTo, statusLineOf, toolContextWith, unaborted } from "./stand-ins.ts";
import { refuseWith } from "./trials.ts";

/** Node leaves the separators out of its count of a head, and so takes a few bytes more. */
const SEPARATOR_BYTES = 64;

const dialler = { open: async ({ destination }) => ({ socket: await connectTo(destination.port) }) };

function connectsAfter(ms) {
  const unconnected = new Socket();
  return answeredAfter(
    ms,
    () => dial(["127.0.0.1"], 1, undefined, () => unconnected),
    () => unconnected.emit("connect"),
  );
}

/** A server that gives `answer` to the first bytes, once that time has passed. */
function slowDoor(ms, answer) {
  return doorTo((socket) =>
    socket.once("data", () => {
      pass(ms);
      socket.end(answer);
    }),
  );
}

async function tunnelsAfter(ms) {
  const port = await slowDoor(ms, "HTTP/1.1 200 OK\r\n\r\n");
  (await tunnel({ host: "127.0.0.1", port }, { host: "127.0.0.1", port })).destroy();
}

/** An answer that is not TLS shows that the handshake was still waiting for one. */
async function awaitsHandshake(ms) {
  const socket = await connectTo(await slowDoor(ms, "This is plain text."));
  await secure(socket, "127.0.0.1").catch((error) => {
    if (!error.code.startsWith("ERR_SSL")) throw error;
  });
}

const headOf = (size, start) => `${`${start}\r\nx: `.padEnd(size - 4, "a")}\r\n\r\n`;

async function proxies(requestHead, replyHead) {
  const port = await doorTo((socket) => socket.once("data", () => socket.end(replyHead)));
  const proxy = await connectTo(await doorTo(proxyFor(dialler).serve));
  const status = await statusLineOf(proxy, requestHead(`GET http://127.0.0.1:${port}/ HTTP/1.1`));
  refuseWith(!status.includes("204") && status);
}

const NO_CONTENT = "HTTP/1.1 204 No Content";
const proxiesRequest = (size) => proxies((start) => headOf(size, start), headOf(100, NO_CONTENT));
const proxiesReply = (size) => proxies((start) => headOf(100, start), headOf(size, NO_CONTENT));

function trustsFile(size) {
  const folder = scratchFolder();
  const certificate = "-----BEGIN CERTIFICATE-----\nOwn\n-----END CERTIFICATE-----";
  writeFiles(folder, { "ca.pem": certificate.padEnd(size) });
  const trust = trusting("", { env: { NODE_EXTRA_CA_CERTS: join(folder, "ca.pem") } });
  return trust({ env: {}, mounts: [] }).mounts.some(({ content }) => content.includes(certificate));
}

async function urlOf(handle) {
  return new URL((await loopbackServer(handle)).origin);
}

const packed = (size) => (_, response) =>
  response.setHeader("content-encoding", "gzip").end(gzipSync(text(size)));

const late = (ms) => (_, response) => {
  pass(ms);
  response.end("Here.");
};

const redirecting = (times) => (_, response, index) =>
  response.writeHead(index < times ? 302 : 200, { location: "/" }).end();

const downloads = async (handle) => download(dialler, await urlOf(handle));

async function fetches(handle) {
  const url = await urlOf(handle);
  await (
    await gatedFetch({ dialler, endpoint: { url: url.href, headers: {} } }, url, { method: "GET" })
  ).text();
}

async function callsHttpTool(handle) {
  const definition = { url: (await urlOf(handle)).href, method: "GET" };
  const tool = httpTool("a", definition, { ...definition, headers: {} }, inputOf(definition));
  const { outcome, output } = await tool.run({}, toolContextWith(dialler));
  refuseWith((outcome !== "done" || output.endsWith("cut]")) && output.slice(-100));
}

export function pageText(html = "<p>Here.</p>") {
  const page = { url: new URL("http://127.0.0.1"), contentType: "text/html", body: Buffer.from(html) };
  return textOf(page, unaborted());
}

export const NETWORK_SIZES = [
  ["proxyHeaderBytes", proxiesRequest, { by: SEPARATOR_BYTES, told: "431" }],
  ["proxyHeaderBytes", proxiesReply, { by: SEPARATOR_BYTES, told: "502" }],
  ["certificateFileBytes", trustsFile],
  ["fetchBytes", async (n) => !(await downloads(packed(n))).isCut],
  ["fetchBytes", (n) => callsHttpTool(packed(n)), { told: "[result beyond 1 MiB cut]" }],
  ["fetchRedirects", (n) => downloads(redirecting(n)), { told: "redirects more than 10 times" }],
  ["fetchRedirects", (n) => fetches(redirecting(n)), { told: "redirects more than 10 times" }],
];

export const NETWORK_WAITS = [
  ["connectSeconds", connectsAfter, { told: "no answer in time" }],
  ["connectSeconds", tunnelsAfter, { told: "did not answer: no answer in time" }],
  ["connectSeconds", awaitsHandshake, { told: "no answer in time" }],
  ["fetchSeconds", (ms) => downloads(late(ms)), { told: "took more than 30 seconds" }],
  ["defaultHttpToolSeconds", (ms) => callsHttpTool(late(ms)), { told: "took more than 30 s" }],
  ["pageTextSeconds", (ms) => answeredAfter(ms, pageText), { told: "too intricate" }],
];
