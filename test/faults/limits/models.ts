// Model calls: their tries, their replies, their budget, and the gateway that other agents make them through.
import { join } from "node:path";
import { Readable } from "node:stream";
import { onTestFinished, vi } from "vitest";
import { Redactor } from "../../../src/base/redactor.ts";
import { NO_USAGE } from "../../../src/events/usage.ts";
import { Gate } from "../../../src/gate/gate.ts";
import { Course } from "../../../src/gateway/models/course.ts";
import { Progress } from "../../../src/gateway/models/progress.ts";
import { relay } from "../../../src/gateway/models/relay.ts";
import { RequestReader } from "../../../src/gateway/models/request-reader.ts";
import { GatewayServer } from "../../../src/gateway/models/server.ts";
import { TurnToken } from "../../../src/gateway/turn-token.ts";
import { ModelCaller } from "../../../src/models/caller.ts";
import { ModelFailure } from "../../../src/models/failures.ts";
import { httpFetch, httpRequest } from "../../../src/models/http-fetch.ts";
import { replayModel } from "../../../src/models/replay.ts";
import { layer, policyOf } from "../../policy/layers.ts";
import { loopbackServer } from "../../support/loopback.ts";
import { scratchFolder, writeFiles } from "../../support/world.ts";
import { pass, timeSocketsByClock, until } from "./clock.ts";
import { bytes, list, padded, text } from "./sizes.ts";
import {
  connectTo,
  doorTo,
  newSession,
  noticeLog,
  openedApp,
  redactor,
  servesConnections,
  statusLineOf,
  unaborted,
} from "./stand-ins.ts";
import { refuseWith } from "./trials.ts";

const FACTS = { contextTokens: 1000, costUsd: () => 0 };
const LENIENT_GATE = { admit: async () => ({ settle() {} }) };
const chatBody = (more) => ({ model: "m", messages: [], more });

/** Calls a model that fails so often, and asks each time for that wait. */
function callFailing(failures, retryAfterMs, { log = noticeLog(), signal = unaborted() } = {}) {
  let left = failures;
  async function send() {
    if (left-- === 0) return { parts: [] };
    throw Object.assign(new ModelFailure("retry", "It is busy.", ""), { retryAfterMs });
  }
  const model = { name: "m", facts: async () => FACTS, send };
  const caller = new ModelCaller({ model, gate: LENIENT_GATE, log, signal });
  return caller.call({ system: "", tools: [], messages: [] }, "step");
}

/** The wait is called off as soon as it is announced. */
async function agreesToWait(seconds) {
  const stop = new AbortController();
  const log = { redactor, append: ({ message }) => stop.abort(new Error(message)) };
  await callFailing(1, seconds * 1000, { log, signal: stop.signal }).catch((error) => {
    if (!error.message.includes(`Trying again in ${seconds} s`)) throw error;
  });
}

async function hearsAfter(ms) {
  timeSocketsByClock();
  const { origin } = await loopbackServer((_, response) => {
    pass(ms);
    response.end();
  });
  (await httpRequest(new URL(origin), {})).destroy();
}

const replyingWith = (size) => loopbackServer((_, response) => response.end(bytes(size)));

async function relaysReply(size) {
  const provider = await replyingWith(size);
  const settle = vi.fn();
  const gateway = await loopbackServer(async (_, response) => {
    const reply = await httpRequest(new URL(provider.origin), {});
    await relay({ reply, response, progress: new Progress("chat"), redactor, settle });
  });
  const passedOn = await (await httpFetch(gateway.origin)).text().catch(String);
  const [breakage] = settle.mock.lastCall;
  if (breakage) throw breakage;
  return passedOn === bytes(size);
}

function loadsRecording(size) {
  const folder = scratchFolder();
  writeFiles(folder, { "a.json": JSON.stringify(padded(size, (said) => ({ replies: [{ text: said }] }))) });
  return replayModel("m", join(folder, "a.json"));
}

async function gateUnder(limits, app, idle = undefined) {
  const { store, log, audit } = await newSession(app);
  const terms = { policy: policyOf(layer("user", { limits })) };
  const spender = { project: { root: "project" }, agent: "default" };
  const gate = new Gate({ terms, spender, store, log, audit, signal: unaborted(), idle });
  const admit = (callId, model = "m") => {
    const demand = { inputTokens: 600, outputTokens: 300, costUsd: () => 0 };
    return gate.admit({
      kind: "model",
      callId: log.sessionId + callId,
      model,
      aliases: [],
      purpose: "step",
      demand,
    });
  };
  return { admit, log };
}

async function waitsForRoom(ms, app) {
  let waits = 0;
  const idle = (wait) => ++waits && wait;
  const { admit, log } = await gateUnder({ max_tokens: 1000 }, app, idle);
  const first = await admit("first");
  const second = admit("second");
  const judged = second.catch(() => waits++);
  await until(() => waits === 1);
  pass(ms);
  await until(() => waits === 2);
  first.settle({ outcome: "done", usage: NO_USAGE });
  await judged;
  (await second).settle({ outcome: "done", usage: NO_USAGE });
  await log.flush();
}

async function reportsName(length, app) {
  const { admit, log } = await gateUnder({}, app);
  (await admit("call", text(length))).settle({ outcome: "done", usage: NO_USAGE });
  await log.flush();
  const row = app.store.selectFrom("usage").select("model").where("session_id", "=", log.sessionId);
  return (await row.executeTakeFirstOrThrow()).model === text(length);
}

async function openGateway() {
  const token = new TurnToken(new Redactor());
  const admitted = [];
  const gate = { admit: (action) => admitted.push(action) && LENIENT_GATE.admit() };
  const link = { address: async () => undefined };
  const endpoint = { name: "m", provider: { api: "anthropic" }, link, facts: async () => FACTS };
  const parts = { gate, endpoint, log: noticeLog(), policy: policyOf(), signal: unaborted() };
  const gateway = new GatewayServer(parts, token, new Course(() => {}));
  onTestFinished(() => gateway.close());
  const port = await doorTo((socket) => gateway.accept(socket));
  const body = JSON.stringify(chatBody());
  const head = (more = "") =>
    `POST /v1/messages/count_tokens HTTP/1.1\r\nhost: a\r\nx-api-key: ${token.text}\r\ncontent-length: ${body.length}\r\n${more}\r\n`;
  return { port, head, body, admitted };
}

async function takesCalls(count) {
  const { port, head, body } = await openGateway();
  // The gateway has taken a call once it asks for the body, which never comes.
  for (let held = 1; held < count; held++)
    await statusLineOf(await connectTo(port), head("expect: 100-continue\r\n"));
  const status = await statusLineOf(await connectTo(port), head() + body);
  refuseWith(!status.includes("200") && status);
}

async function recordsCounts(count) {
  const { port, head, body, admitted } = await openGateway();
  for (const _ of list(count)) await statusLineOf(await connectTo(port), head() + body);
  return admitted.length === count;
}

async function outlastsStall(ms) {
  timeSocketsByClock();
  const { port, head, body } = await openGateway();
  const socket = await connectTo(port);
  await statusLineOf(socket, head("expect: 100-continue\r\n"));
  pass(ms);
  return (await statusLineOf(socket, body)) !== undefined;
}

/** The second request is read while the first is being answered. */
function holdsRequests(total) {
  const reader = new RequestReader();
  const read = (size, answer) => {
    const request = Readable.from([Buffer.from(JSON.stringify(padded(size, chatBody)))]);
    return reader.using(Object.assign(request, { headers: {} }), { protocol: "chat" }, answer);
  };
  return read(100, () => read(total - 100, async () => {}));
}

export const MODEL_SIZES = [
  ["modelAttempts", (n) => callFailing(n - 1, 0), { told: "It is busy" }],
  ["retryWaitSeconds", agreesToWait, { told: "asks for a wait of 121 seconds" }],
  [
    "modelReplyBytes",
    async (n) => (await httpFetch((await replyingWith(n)).origin)).text(),
    { lowerTo: 100_000, told: "the reply is too large" },
  ],
  ["modelReplyBytes", relaysReply, { lowerTo: 100_000, told: "the reply is too large" }],
  ["recordingBytes", loadsRecording, { lowerTo: 1024, told: "larger than 1 KiB" }],
  ["usageNameCharacters", reportsName, { given: openedApp }],
  ["gatewayPendingBytes", holdsRequests, { lowerTo: 1024, told: "over 1 KiB of requests are under way" }],
  ["gatewayCalls", takesCalls, { told: "429" }],
  ["gatewayConnections", async (n) => servesConnections(n, (await openGateway()).port)],
  ["gatewayCounts", recordsCounts, { lowerTo: 5 }],
];

export const MODEL_WAITS = [
  ["modelSilenceSeconds", hearsAfter, { told: "nothing arrived for 600 seconds" }],
  ["gatewayIdleSeconds", outlastsStall],
  ["budgetWaitSeconds", waitsForRoom, { given: openedApp, told: "max_tokens" }],
];
