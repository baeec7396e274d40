// What a server keeps for its projects: keys, sign-ins, announcements, checks, spans and rows.
import { EventEmitter, once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { vi } from "vitest";
import { addSignIn, findSignIn } from "../../../src/access/sign-ins.ts";
import { addTicket, keyOfTicket } from "../../../src/access/tickets.ts";
import { checkExposure } from "../../../src/app/access/first-key.ts";
import { createKey } from "../../../src/app/access/keys.ts";
import { startAnnouncing } from "../../../src/app/announce/announcer.ts";
import { post } from "../../../src/app/announce/post.ts";
import * as audit from "../../../src/app/audit/verify.ts";
import { readChoices } from "../../../src/app/service/choices.ts";
import { getFrameImage } from "../../../src/app/service/frame-images.ts";
import { WARM_LOCKS } from "../../../src/app/service/pool.ts";
import { putWorkflow } from "../../../src/app/service/stored-workflows.ts";
import { forgetStrayLocks } from "../../../src/app/service/stray-locks.ts";
import { checkTrail } from "../../../src/app/service/trail-check.ts";
import { rationed } from "../../../src/app/workspaces/create.ts";
import { removeHead } from "../../../src/audit/head.ts";
import { LIMITS } from "../../../src/base/limits.ts";
import { Redactor } from "../../../src/base/redactor.ts";
import { Turnstile } from "../../../src/base/turnstile.ts";
import * as images from "../../../src/gateway/web/image.ts";
import { Journal } from "../../../src/store/postgres/journal.ts";
import { Tracer } from "../../../src/telemetry/tracer.ts";
import { image } from "../../support/frames.ts";
import { loopbackServer } from "../../support/loopback.ts";
import { World, writeFiles } from "../../support/world.ts";
import { pass, slowServer, stopTimersAndSleep } from "./clock.ts";
import { CALLER, NEVER, oneStep, serviceAfter, serviceIn } from "./rig.ts";
import { list, text } from "./sizes.ts";

const KEY = { tenant: CALLER.tenant, name: "a", roles: ["admin"], expires_at: null };

async function makesKeys(count) {
  const { app } = await serviceIn();
  for (const _ of list(count)) await createKey(app, KEY);
}

async function staysSignedIn(ms) {
  const { app, store } = await serviceIn();
  const { proof, cookie } = await addSignIn(store, (await createKey(app, KEY)).key);
  pass(ms);
  return findSignIn(store, proof, [{ value: cookie }]);
}

async function opensLink(ms) {
  const { app, store } = await serviceIn();
  const { ticket } = await addTicket(store, (await createKey(app, KEY)).key);
  pass(ms);
  return keyOfTicket(store, ticket);
}

/** A server with so many open questions, after its first round of announcing them. */
async function announcing(count, handle) {
  const hook = await loopbackServer(handle);
  const asking = oneStep({
    for_each: list(count),
    max_concurrent: count,
    do: { human: { message: "Go on?" } },
  });
  const { service, chores } = await serviceAfter(asking, { settings: { approval_webhook_url: hook.origin } });
  startAnnouncing(service, hook.origin);
  const [round] = chores;
  await round();
  return { requests: hook.requests, round };
}

async function announcesAll(count) {
  return (await announcing(count, (_request, response) => response.end())).requests.length === count;
}

async function staysQuiet(ms) {
  const busy = (_request, response) => response.writeHead(429, { "retry-after": "86400" }).end();
  const { requests, round } = await announcing(1, busy);
  pass(ms);
  await round();
  return requests.length === 1;
}

async function waitsForHook(ms) {
  const { origin } = await slowServer(ms);
  return (await post({ url: new URL(origin), env: {} }, "id", {}, NEVER)) === undefined;
}

/** Gives a way to ask for a check of the trail, of which each takes this long. */
function checksTaking(ms) {
  stopTimersAndSleep();
  const verifyTrail = vi.spyOn(audit, "verifyTrail");
  verifyTrail.mockImplementation(async () => {
    await new Promise((resolve) => setTimeout(resolve, ms));
    return { ok: true, warnings: [] };
  });
  const service = { app: {}, closers: [], closing: NEVER };
  const ask = async () =>
    (await Promise.all([checkTrail(service, CALLER), vi.advanceTimersByTimeAsync(ms)]))[0];
  return { ask, verifyTrail };
}

async function rests(checkMs, restMs) {
  const { ask, verifyTrail } = checksTaking(checkMs);
  await ask();
  pass(restMs);
  await ask();
  return verifyTrail.mock.calls.length === 1;
}

async function offersAgents(count) {
  const world = new World();
  // The default agent is one more.
  for (const name of list(count - 1)) writeFiles(world.home, { [`agents/${name}.yaml`]: "description: A." });
  return !(await readChoices((await serviceIn(world)).service, CALLER)).has_more;
}

async function offersWorkflows(count) {
  const { service } = await serviceIn();
  for (const name of list(count))
    await putWorkflow(service, CALLER, name, { definition: oneStep({ set: 1 }) });
  return !(await readChoices(service, CALLER)).has_more;
}

function tracerTo({ origin }, warn = (_message) => {}) {
  return new Tracer(new Redactor(), { url: origin, protocol: "http/json" }, {}, warn);
}

const trace = (tracer) => tracer.start({ name: "span", attributes: {}, at: new Date() }).end();

async function keepsSpans(count) {
  stopTimersAndSleep();
  const collector = await loopbackServer((_request, response) => response.end("{}"));
  const tracer = tracerTo(collector);
  // A full queue leaves at once, and the rest wait behind it.
  const all = list(LIMITS.queuedSpans + count);
  for (const _ of all) trace(tracer);
  await tracer.close();
  const sent = collector.requests.flatMap(({ body }) => body.resourceSpans[0].scopeSpans[0].spans);
  return sent.length === all.length;
}

async function waitsForCollector(ms) {
  const warnings = [];
  const tracer = tracerTo(await slowServer(ms, "{}"), (message) => warnings.push(message));
  trace(tracer);
  await tracer.close();
  return !warnings.join().includes("did not answer before Paddock stopped");
}

/** Each is for another project, and lasts until the next has ended. */
async function transfersAtOnce(count) {
  const { service } = await serviceIn();
  const transfer = async (left) =>
    left === 0 || rationed(service, { tenant: `n${left}` }, () => transfer(left - 1))();
  return transfer(count);
}

const PICTURE = Buffer.from("\x89PNG\r\n", "latin1");

/** A server with an open frame, whose image is of this size. Gives a way to fetch that. */
async function framed(size) {
  const host = await loopbackServer((_request, response) => response.end(Buffer.concat([PICTURE], size)));
  const world = new World({}, { policy: { ui: { image_hosts: [`127.0.0.1:${host.port}`] } } });
  const url = `${host.origin}/a.png`;
  const root = { type: "column", children: [image(url), { type: "button", action: "a", label: "A" }] };
  const { service, result } = await serviceAfter(oneStep({ ui: { frame: { root } } }), { world });
  return () => getFrameImage(service, CALLER, { id: result.approvals[0].id, url, signal: NEVER });
}

async function fetchesAtOnce(count) {
  vi.restoreAllMocks();
  const fetchImage = await framed(PICTURE.length);
  const hosts = new EventEmitter().setMaxListeners(0);
  vi.spyOn(images, "fetchImage").mockImplementation(() => once(hosts, "answer"));
  const arrivals = vi.spyOn(Turnstile.prototype, "pass");
  const fetches = list(count, fetchImage);
  await vi.waitUntil(() => arrivals.mock.calls.length >= count, { interval: 5, timeout: 60_000 });
  await nextTurn();
  const begun = hosts.listenerCount("answer");
  vi.mocked(images.fetchImage).mockResolvedValue({});
  hosts.emit("answer");
  await Promise.all(fetches);
  return begun === count;
}

async function removesInOneStep(count) {
  const { store } = await serviceIn();
  const rows = list(count, (index) => ({ seq: index + 1, line: "" }));
  await store.insertInto("audit").values(rows).execute();
  await removeHead(store, 1, { seq: count }).next();
  return (await store.selectFrom("audit").select("seq").execute()).length === 0;
}

async function keepsDeadClaim(ms) {
  const { store, result } = await serviceAfter(oneStep({ set: 1 }));
  const claim = { name: `${WARM_LOCKS}home ${result.id}`, owner: "dead" };
  await store.insertInto("locks").values(claim).execute();
  pass(ms);
  await forgetStrayLocks(store);
  return (await store.selectFrom("locks").select("name").where("owner", "=", "dead").execute()).length === 1;
}

/** Whether a transaction of this size can be made again together with its next statement. */
async function replaysWhole(size) {
  const [journal, result] = [new Journal(), { rowCount: 0, rows: [] }];
  journal.add({ text: "", values: [text(size - "[0,[]]".length)] }, result);
  journal.add({ text: "commit", values: [] }, result);
  return (await journal.replay(async () => result)) === journal.length;
}

const exposes = (token) => checkExposure({ warn() {} }, { host: "0.0.0.0", token });

export const PROJECT_SIZES = [
  ["projectKeys", makesKeys, { lowerTo: 2, told: "The project has 2 active keys" }],
  // A floor, so one more is one less.
  ["tokenCharactersFloor", (n) => exposes(text(2 * LIMITS.tokenCharactersFloor - n)), { told: "guessed" }],
  ["announcementsPerSecond", announcesAll],
  ["verifyRestFactor", (n) => rests(60_000, n * 60_000 - 1)],
  ["choiceItems", offersAgents, { lowerTo: 2 }],
  ["choiceItems", offersWorkflows, { lowerTo: 2 }],
  ["queuedSpans", keepsSpans, { lowerTo: 10 }],
  ["transfers", transfersAtOnce, { told: "16 clones and uploads are under way" }],
  ["frameImageBytes", async (n) => (await framed(n))(), { told: "It is over 5 MiB" }],
  ["frameImagesAtOnce", fetchesAtOnce],
  ["pruneRows", removesInOneStep],
  ["databaseReplayBytes", replaysWhole, { lowerTo: 1000 }],
];

export const PROJECT_WAITS = [
  ["signInSeconds", staysSignedIn, { told: "The sign-in has ended" }],
  ["linkSeconds", opensLink, { told: "has expired" }],
  ["announceSeconds", waitsForHook],
  ["announcePauseSeconds", staysQuiet],
  ["verifyWaitSeconds", async (ms) => !(await checksTaking(ms).ask()).checking],
  ["verifyRestSeconds", (ms) => rests(1, ms)],
  ["spanFlushSeconds", waitsForCollector],
  ["lostHomeSeconds", keepsDeadClaim],
];
