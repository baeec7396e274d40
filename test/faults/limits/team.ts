// The team gateway, anchors and shared policy.
import { generateKeyPairSync, sign } from "node:crypto";
import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { Command } from "commander";
import * as z from "zod";
import { createKey } from "../../../src/app/access/keys.ts";
import { receive } from "../../../src/app/team/checkpoints.ts";
import { Desks } from "../../../src/app/team/desks.ts";
import { ServerAnchor } from "../../../src/app/team/server-anchor.ts";
import { CHAIN_START, checkpointAfter } from "../../../src/audit/line.ts";
import { publicKeyIn } from "../../../src/audit/verify/public-key.ts";
import { addSharedPolicy } from "../../../src/cli/declarations/shared-policy.ts";
import { findProvider } from "../../../src/models/provider.ts";
import { askServer } from "../../../src/models/team/ask.ts";
import { ModelCache } from "../../../src/models/team/cache.ts";
import { sharedLayer } from "../../../src/policy/shared/layer.ts";
import { readSigned } from "../../../src/policy/shared/read-signed.ts";
import { loopbackServer } from "../../support/loopback.ts";
import { publisher } from "../../support/shared-policy.ts";
import { FAKE_KEY, scratchFolder, World } from "../../support/world.ts";
import { pass, slowServer, stopClock } from "./clock.ts";
import { CALLER, serviceIn } from "./rig.ts";
import { brackets, list, padded } from "./sizes.ts";

async function personIn(app, name) {
  const { key } = await createKey(app, { tenant: CALLER.tenant, name, roles: ["admin"], expires_at: null });
  return { ...CALLER, actor: key.id };
}

/** Each call is `[person, size]`, and lasts until the next has ended. */
async function holdsCalls(...calls) {
  const { app, service } = await serviceIn();
  const people = { ann: await personIn(app, "ann"), bob: await personIn(app, "bob") };
  async function make([[person, size], ...later]) {
    const body = JSON.stringify(padded(size, (more) => ({ model: "m", messages: [], more })));
    const request = Object.assign(Readable.from([Buffer.from(body)]), { headers: {} });
    const answer = async () => later.length > 0 && make(later);
    await Desks.of(service).use(people[person], ({ reader }) =>
      reader.using(request, { protocol: "chat" }, answer),
    );
  }
  await make(calls);
}

async function keepsDesk(ms) {
  const { app, service, chores } = await serviceIn();
  const caller = await personIn(app, "ann");
  const deskNow = () => Desks.of(service).use(caller, async (desk) => desk);
  const first = await deskNow();
  pass(ms);
  const [sweep] = chores;
  await sweep();
  return (await deskNow()) === first;
}

const configFor = ({ origin }) => ({
  providers: { team: { api: "paddock", base_url: origin, api_key_env: "FAKE_KEY" } },
});

function ask(server) {
  return askServer(
    findProvider("team", configFor(server), { env: { FAKE_KEY } }),
    { path: "me" },
    z.object({}),
  );
}

const takesAnswer = async (size) =>
  ask(await loopbackServer((_request, response) => response.end("{}".padEnd(size))));

const MODEL = {
  provider: "p",
  model: "m",
  aliases: [],
  protocols: ["chat"],
  vendor: null,
  prices: null,
  has_list_prices: false,
  context_tokens: null,
  max_output_tokens: null,
  images: false,
};

function keepsFirstModel(count, ms = 0) {
  const cache = new ModelCache({ home: scratchFolder() }, {});
  for (const name of list(count)) cache.set(name, MODEL);
  if (ms > 0) pass(ms);
  return cache.get("n0") !== undefined;
}

async function anchorTaking(ms) {
  const server = await slowServer(ms, '{"last_seq":0}');
  const world = new World();
  world.configure(configFor(server));
  const { app } = await serviceIn(world);
  return { server, world, anchor: new ServerAnchor(app, { value: server.origin }) };
}

async function leavesSilentAnchor(ms) {
  const { server, world, anchor } = await anchorTaking(60_000);
  await anchor.catchUp().catch(() => {});
  const notes = join(world.home, "team");
  for (const name of readdirSync(notes)) utimesSync(join(notes, name), new Date(), new Date());
  pass(ms);
  await anchor.catchUp();
  return server.requests.length === 1;
}

/** One person sends a checkpoint from each of these installations in turn. */
async function takesCheckpoints(installations) {
  stopClock();
  const { app } = await serviceIn();
  const caller = await personIn(app, "ann");
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const public_key = publicKey.export({ type: "spki", format: "pem" });
  const signer = {
    id: publicKeyIn(public_key).id,
    sign: (line) => sign(null, Buffer.from(line), privateKey).toString("hex"),
  };
  let line = CHAIN_START;
  for (const installation of installations) {
    line = checkpointAfter(line, signer);
    await receive(app, caller, { installation, public_key, checkpoints: [line.text] });
  }
}

/** A laptop that has just fetched its policy. */
async function laptop() {
  const [site, home] = [await publisher(), scratchFolder()];
  const read = (refresh = false) => sharedLayer({ home, env: {}, refresh }, site.source, "policy.yaml");
  site.publish(1, {});
  await read();
  site.served = (response) => response.writeHead(503).end();
  return { site, read };
}

async function usesCopy(ms) {
  const { site, read } = await laptop();
  pass(ms);
  await read();
  return site.requests.length === 1;
}

async function leavesFailedSite(ms) {
  const { site, read } = await laptop();
  await read(true);
  pass(ms);
  await read();
  return site.requests.length === 2;
}

async function takesSigned(change) {
  const site = await publisher();
  return readSigned(Buffer.from(JSON.stringify(change(site))), site.source, Date.now());
}

const signedAhead = (ms) => (site) =>
  site.sign(1, {}, { signed_at: new Date(Date.now() + ms).toISOString() });
const nested = (depth) => (site) => ({ ...site.sign(1, {}), more: JSON.parse(brackets(depth - 1)) });

function daysOfSignature(...flags) {
  const policy = new Command().exitOverride().configureOutput({ writeErr() {} });
  addSharedPolicy(policy, () => {});
  policy.parse(["sign", "a", "--key", "K", "--name", "a", "--version", "1", ...flags], { from: "user" });
  return policy.commands.find((command) => command.name() === "sign").opts().days;
}

const FULL = { lowerTo: 1000, told: "over 1000 bytes of requests are under way" };

export const TEAM_SIZES = [
  ["teamKeyPendingBytes", (n) => holdsCalls(["ann", 100], ["bob", 500], ["ann", n - 100]), FULL],
  ["teamPendingBytes", (n) => holdsCalls(["ann", 100], ["bob", n - 100]), FULL],
  ["teamAnswerBytes", takesAnswer, { told: "the reply is too large" }],
  ["teamCachedModels", keepsFirstModel],
  [
    "anchorDayCheckpoints",
    (n) => takesCheckpoints(list(n, () => "a")),
    { lowerTo: 3, told: "has sent 3 checkpoints today" },
  ],
  ["personAnchors", (n) => takesCheckpoints(list(n)), { lowerTo: 3, told: "ann has 3 installations" }],
  ["sharedPolicyDepth", (n) => takesSigned(nested(n)), { told: "not a file that" }],
  ["sharedPolicyDays", (n) => daysOfSignature("--days", `${n}`), { told: "from 1 to 730" }],
  ["defaultSharedPolicyDays", (n) => n <= daysOfSignature()],
];

export const TEAM_WAITS = [
  ["teamIdleSeconds", keepsDesk],
  ["teamAnswerSeconds", async (ms) => ask(await slowServer(ms, "{}")), { told: "no answer came in time" }],
  ["teamCacheSeconds", (ms) => keepsFirstModel(1, ms)],
  [
    "anchorWaitSeconds",
    async (ms) => (await anchorTaking(ms)).anchor.catchUp(),
    { told: "not yet anchored" },
  ],
  ["anchorPauseSeconds", leavesSilentAnchor],
  ["defaultSharedPolicyAgeSeconds", async (ms) => void (await usesCopy(ms)), { told: "its maximum age" }],
  ["defaultSharedPolicyRefreshSeconds", usesCopy],
  ["sharedPolicyRetrySeconds", leavesFailedSite],
  ["sharedPolicySkewSeconds", (ms) => takesSigned(signedAhead(ms)), { told: "has yet to come" }],
];
