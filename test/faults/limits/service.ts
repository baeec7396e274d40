// A server and its sandboxes, in this process so that its clock and its limits are the test's.
import { PassThrough, Writable } from "node:stream";
import { onTestFinished, vi } from "vitest";
import { createKey } from "../../../src/app/access/keys.ts";
import { Files } from "../../../src/app/sandboxes/files.ts";
import { forgetOldKeys } from "../../../src/app/service/idempotency.ts";
import { openService } from "../../../src/app/service/open-service.ts";
import { readSettings } from "../../../src/app/service/read-settings.ts";
import { Readiness } from "../../../src/app/service/readiness.ts";
import { Paddock } from "../../../src/sdk/paddock.ts";
import * as pausing from "../../../src/sdk/pause.ts";
import { Process } from "../../../src/sdk/sandbox/process.ts";
import { JsonBodies } from "../../../src/server/json-body.ts";
import { Output } from "../../../src/server/responses/output.ts";
import { sendEventStream } from "../../../src/server/send.ts";
import { Server } from "../../../src/server/server.ts";
import { loopbackServer } from "../../support/loopback.ts";
import { says } from "../../support/scripted-model.ts";
import { collect, Served } from "../../support/server.ts";
import { World } from "../../support/world.ts";
import { answeredAfter, pass, until } from "./clock.ts";
import { bytes, list, text } from "./sizes.ts";
import { deferred, openedApp } from "./stand-ins.ts";
import { refuseWith } from "./trials.ts";

const MIB = 2 ** 20;

/** `ask` gives the body of a reply, and throws a refusal with its status. */
export async function openServer(script = []) {
  const world = new World();
  await world.useModel(script);
  const app = await openedApp(world);
  const server = new Server(await openService(app, readSettings(app, { port: 0 }), "server"));
  const served = Object.assign(new Served(), { url: await server.listen() });
  onTestFinished(() => server.close(AbortSignal.abort()));
  const made = await createKey(app, { tenant: "default", name: "a", roles: ["admin"], expires_at: null });
  const key = made.text.reveal();
  const ask = (method, path, body, headers) => served.ok(method, path, body, { key, headers });
  return { app, ask, key, port: Number(new URL(served.url).port) };
}

async function openSandbox() {
  const { ask } = await openServer();
  const { id } = await ask("POST", "/api/sandboxes", {});
  return (method, path, body) => ask(method, `/api/sandboxes/${id}${path}`, body);
}

async function livesFor(ms, { ask }) {
  const { id } = await ask("POST", "/api/sandboxes", {});
  const runCommand = () => ask("POST", `/api/sandboxes/${id}/processes`, { command: "true" });
  await runCommand();
  pass(ms);
  await runCommand();
}

async function listsEntries(count, ask) {
  await ask("POST", "/processes", { command: `mkdir -p many; cd many; touch ${list(count).join(" ")}` });
  await ask("GET", "/files?path=many");
}

async function takesSecrets(size, { ask }) {
  const { id } = await ask("POST", "/api/sandboxes", { env: { FIRST_TOKEN: "b".repeat(100) } });
  const env = { SECOND_TOKEN: bytes(size - 100) };
  await ask("POST", `/api/sandboxes/${id}/processes`, { command: "true", env });
}

/** As under /proc, the file claims to be empty. */
async function readsUnsized(size) {
  const request = async (_, { position, length }) => ({
    base64: Buffer.alloc(Math.min(length, size - position)).toString("base64"),
    size: 0,
  });
  const files = new Files({ perform: (_, effect) => effect() }, { request });
  await collect(await files.read("unsized"));
}

async function storesDefinitions(count, kind, definition, { ask }) {
  for (const name of list(count)) await ask("PUT", `/api/${kind}/${name}`, { definition });
}

async function pagesEvents(size, { app, ask }) {
  const { id } = await ask("POST", "/api/sessions", {});
  const event = (length) => `{"type":"text_delta","text":"${bytes(length - 31)}"}`;
  const rows = [100, size - 100].map((length, index) => ({
    session_id: id,
    seq: 1000 + index,
    type: "text_delta",
    at: new Date().toISOString(),
    data: event(length),
  }));
  await app.store.insertInto("events").values(rows).execute();
  return !(await ask("GET", `/api/sessions/${id}/events?after=999`)).has_more;
}

async function remembersKey(ms, { app, ask }) {
  const create = () => ask("POST", "/api/sessions", {}, { "idempotency-key": `after ${ms}` });
  const first = await create();
  pass(ms);
  await forgetOldKeys(app.store);
  return (await create()).id === first.id;
}

/** The oldest of so many answers to one message is sent back. */
async function findsHistory(count) {
  const { ask } = await openServer(list(count + 1).map(says));
  const message = { role: "user", content: "Hello." };
  for (const _ of list(count)) await ask("POST", "/v1/responses", { model: "default", input: [message] });
  const input = [message, { role: "assistant", content: "n0" }, message];
  await ask("POST", "/v1/responses", { model: "default", input });
  return (await ask("GET", "/api/sessions")).data.length === count;
}

/** One project's body is still arriving as another's is read. */
async function readsBodies(total) {
  const bodies = new JsonBodies();
  const [slow, quick] = list(2, () => Object.assign(new PassThrough(), { headers: {} }));
  const first = bodies.readBytes(slow, "one");
  slow.write(text(100));
  await until(() => slow.readableLength === 0);
  await bodies.readBytes(quick.end(text(total - 100)), "other").finally(() => slow.end());
  await first;
}

function showsOutput(total) {
  const output = new Output("turn");
  for (const [key, size] of [100, total - 100].entries()) {
    output.take({ kind: "call_start", key, call: { name: "shell" } });
    output.take({ kind: "call_end", key, outcome: "done", output: bytes(size) });
  }
  refuseWith(output.items.map((item) => item.output).filter((shown) => shown.startsWith("[")));
}

async function outlastsStall(ms) {
  const taken = deferred();
  const write = (_chunk, _encoding, done) => void taken.promise.then(done);
  const response = Object.assign(new Writable({ highWaterMark: 1, autoDestroy: false, write }), {
    writeHead() {},
    flushHeaders() {},
  });
  const reply = { messages: [{ data: "a" }] };
  await answeredAfter(ms, () => sendEventStream(response, reply, { keepAliveSeconds: 3600 }), taken.resolve);
  return !response.destroyed;
}

async function isReadyAfter(ms) {
  const readiness = new Readiness();
  const answer = deferred();
  readiness.add("database", () => answer.promise);
  return (await answeredAfter(ms, () => readiness.unreachable(), answer.resolve)).length === 0;
}

async function keepsOutput(length) {
  const chunks = [{ stream: "stdout", base64: Buffer.from(text(length)).toString("base64") }];
  const { stdout, truncated } = await new Process(undefined, "a", 1, {}, { chunks, exitCode: 0 }).wait();
  if (truncated) throw new Error(`Cut to ${stdout.length}.`);
}

/** The SDK's waits between its tries take no time. */
async function retries(refusals, seconds) {
  vi.spyOn(pausing, "pause").mockResolvedValue(undefined);
  const { origin } = await loopbackServer((_, response, index) => {
    const headers = { "content-type": "application/json", "x-request-id": "a", "retry-after": seconds };
    const error = { code: "queue_full", message: "It is busy.", remedy: "Wait." };
    response.writeHead(index < refusals ? 429 : 200, headers).end(JSON.stringify({ error }));
  });
  const paddock = Paddock.connect(origin, { apiKey: "key" });
  await paddock.sessions.get("a").finally(() => paddock.close());
}

const given = openServer;
const WORKFLOW = { steps: [{ id: "a", wait: { signal: "a" } }] };

export const SERVICE_SIZES = [
  ["sandboxEntries", listsEntries, { given: openSandbox, lowerTo: 5, told: /413.*holds over 5 entries/ }],
  [
    "sandboxUploadBytes",
    (n, ask) => ask("PUT", "/file?path=a", bytes(n)),
    { given: openSandbox, lowerTo: 2 * MIB, told: /413.*is over 2 MiB/ },
  ],
  ["sandboxUploadBytes", readsUnsized, { lowerTo: 2 * MIB, told: "is over 2 MiB" }],
  ["sandboxSecretBytes", takesSecrets, { given, lowerTo: 1024, told: /413.*of 1 KiB in all/ }],
  ["sandboxResultCharacters", keepsOutput, { lowerTo: 1000, told: "Cut to 1000." }],
  [
    "definitions",
    (n, server) => storesDefinitions(n, "definitions", {}, server),
    { given, lowerTo: 3, told: /409.*has 3 definitions/ },
  ],
  [
    "definitions",
    (n, server) => storesDefinitions(n, "workflows", WORKFLOW, server),
    { given, lowerTo: 3, told: /409.*has 3 workflows/ },
  ],
  ["eventPageBytes", pagesEvents, { given, lowerTo: 1024 }],
  ["historyCandidates", findsHistory, { lowerTo: 1 }],
  ["pendingBodyBytes", readsBodies, { lowerTo: 100_000, told: "too many large bodies" }],
  ["responseOutputBytes", showsOutput, { told: "Left out: the response has over 8 MiB" }],
  ["sdkRetries", (n) => retries(n, 0), { told: "It is busy" }],
  ["sdkRetryAfterSeconds", (n) => retries(1, n), { told: "It is busy" }],
];

export const SERVICE_WAITS = [
  ["defaultSandboxSeconds", livesFor, { given, told: "expired" }],
  ["idempotencySeconds", remembersKey, { given }],
  ["stalledStreamSeconds", outlastsStall],
  ["readinessSeconds", isReadyAfter],
];
