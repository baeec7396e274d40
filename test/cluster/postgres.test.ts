// Commands and servers that share PostgreSQL and nothing else.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { isLocked } from "../../src/store/locks.ts";
import { connectDatabase } from "../../src/store/store.ts";
import { trustedCertificate } from "../network/servers.ts";
import { billingScript } from "../support/billing-model.ts";
import { sharedKeys } from "../support/cluster/keys.ts";
import { DATABASE_PASSWORD, newDatabase, privatePostgres, query } from "../support/cluster/postgres.ts";
import { databaseRelay } from "../support/cluster/relay.ts";
import { call, calls, DONE, runs, says } from "../support/scripted-model.ts";
import { openIn } from "../support/sdk.ts";
import { collect, eventually, framesOf, gated, Served } from "../support/server.ts";
import { World } from "../support/world.ts";

const KEYS = sharedKeys();

function machine(url, options = {}) {
  const world = new World({}, options);
  Object.assign(world.env, KEYS, { PADDOCK_DATABASE_URL: url });
  return world;
}

/** A server for each URL, with a home of its own, and one model for all. */
async function servers(urls, script, policy = undefined) {
  const worlds = urls.map((url) => machine(url, { policy }));
  const model = await worlds[0].useModel(script);
  for (const world of worlds) world.configure(worlds[0].config);
  const started = await Promise.all(worlds.map((world) => Served.start(world)));
  return Object.assign(started, { model });
}

const begin = (server, body = {}, options = {}) =>
  server.ok("POST", "/api/turns", { prompt: "Do the task.", ...body }, options);
const follow = async (server, { id }) => framesOf(await server.fetch("GET", `/api/turns/${id}/stream`));

async function expectTrailToVerify({ world }) {
  expect(await world.paddock(["audit", "verify"])).toMatchObject({ code: 0 });
}

test("a database that cannot be used is named, without its password", async () => {
  const url = await newDatabase();
  const relay = await databaseRelay(url);
  relay.down();
  const world = machine(url);
  const list = (PADDOCK_DATABASE_URL, env = {}) =>
    world.paddock(["sessions", "list"], { env: { PADDOCK_DATABASE_URL, PADDOCK_DEBUG: "1", ...env } });
  const cases = [
    [relay.url, /The database at 127\.0\.0\.1:\d+\/\w+ cannot be reached.*Check that PostgreSQL is running/s],
    [url.replace("@", "-wrong@"), /password authentication failed.*Check the password of paddock/s],
    [url.replace(`:${DATABASE_PASSWORD}`, ""), /Check the password of paddock/],
    [`${url}_gone`, /does not exist.*createdb/s],
    [`${url}?sslmode=require`, /does not support SSL.*Check sslmode/s],
    [`${url}?ssl_mode=require`, /PADDOCK_DATABASE_URL is not valid/],
    [url.replace("postgres:", "mysql:"), /PADDOCK_DATABASE_URL is not valid/],
  ];
  for (const [given, message] of cases) {
    const { code, stderr } = await list(given, { PGPASSWORD: DATABASE_PASSWORD });
    expect([code > 0, stderr]).toEqual([true, expect.stringMatching(message)]);
    expect(stderr).not.toContain(DATABASE_PASSWORD);
  }
  const ignored = {
    PGOPTIONS: "-c no_such=1",
    PGSSLMODE: "require",
    PGSSLNEGOTIATION: "direct",
    PGREPLICATION: "true",
  };
  expect(await list(url, ignored)).toMatchObject({ code: 0, stderr: "" });
  expect(existsSync(join(world.home, "paddock.db"))).toBe(false);

  await query(url, "insert into migrations select max(version) + 1 from migrations");
  const state = () =>
    query(
      url,
      "select xmin::text, version from migrations union all select xmin::text, number from receipts",
    );
  const before = await state();
  expect((await list(url)).stderr).toContain("written by a newer version");
  expect(await state()).toEqual(before);
});

test("the database's password reaches no sandbox and no log", async () => {
  const url = await newDatabase();
  const world = machine(url);
  const given = await world.sh("true", ["--env", `DB=${url}`]);
  expect(given.stderr).toContain("DB holds the database's password");

  const model = await world.useModel([runs("env"), says(`It is ${DATABASE_PASSWORD}.`)]);
  const paddock = await openIn(world);
  await (await paddock.run("Do the task.")).result();
  expect(model.toolOutputs()[0]).toContain("PATH=");
  expect(model.toolOutputs()[0]).not.toContain("DATABASE");
  const logged = JSON.stringify(await query(url, "select data from events"));
  expect(logged).toContain("It is ");
  expect(logged).not.toContain(DATABASE_PASSWORD);
});

test("64 callers on two servers never pass a shared cap, and leave one audit chain", async () => {
  const url = await newDatabase();
  const cap = 0.2;
  const billing = billingScript();
  const answerOnce = async (request) => ({ ...(await billing.script[0](request)), ...DONE, toolCalls: [] });
  const both = await servers([url, url], Array(64).fill(answerOnce), { limits: { daily_cost_usd: cap } });
  const ended = await Promise.all(
    Array.from({ length: 64 }, async (_, index) => both[(index + 1) % 2].ended(await begin(both[index % 2]))),
  );
  expect(new Set(ended.map(({ status }) => status))).toEqual(new Set(["completed", "limit"]));
  expect(billing.billed()).toBeGreaterThan(cap / 2);
  expect(billing.billed()).toBeLessThanOrEqual(cap);
  const [{ nanousd }] = await query(url, "select sum(nanousd) as nanousd from usage");
  expect(nanousd / 1e9).toBeCloseTo(billing.billed(), 6);
  // Two who wrote at once would have taken the same place in the chain, and said so.
  expect((await both[1].stop()).stderr).not.toContain("audit trail");
  await eventually(() => query(url, "select from locks where name like 'session %'"), []);
  await expectTrailToVerify(both[1]);

  // What a killed server kept warm is on its own disk, so it is left for the next process there.
  await both[0].stop("SIGKILL");
  await eventually(
    () =>
      query(
        url,
        "select from pg_stat_activity where application_name = 'paddock' and datname = current_database()",
      ),
    [],
  );
  const claims = async () => (await query(url, "select from locks where name like 'warm %'")).length;
  const left = await claims();
  await openIn(both[1].world);
  expect([left > 0, await claims()]).toEqual([true, left]);
  await openIn(both[0].world);
  expect(await claims()).toBe(0);
});

test("a model call is judged again if others have spent while its connection was down", async () => {
  const url = await newDatabase();
  const relay = await databaseRelay(url);
  const policy = { limits: { daily_cost_usd: 5 } };
  const isDown = relay.downAt(/insert into "reservations"/, "reply");
  const meanwhile = isDown.then(() => machine(url, { policy }).turn([DONE])).finally(relay.up);
  const [run, other] = await Promise.all([machine(relay.url, { policy }).turn([DONE]), meanwhile]);
  expect([run.result.status, other.result.status, run.model.requests.length]).toEqual([
    "completed",
    "completed",
    1,
  ]);
  expect(await query(url, "select sum(calls) as calls from usage")).toEqual([{ calls: "2" }]);
  expect(await query(url, "select from reservations")).toEqual([]);
});

test("across two servers a key makes one turn, one answer wins, and a server that was cut off does no more", async () => {
  const url = await newDatabase();
  const relay = await databaseRelay(url);
  const write = calls(call("write_file", { path: "a.txt", content: "a" }));
  const late = gated(runs("echo ran-$((6 * 7))"));
  const isLate = ({ raw }) => raw.includes("Be late.");
  const script = Array(9).fill((request) => {
    if (isLate(request)) return late();
    return request.body.messages.at(-1).content === "Write." ? write : DONE;
  });
  const both = await servers([relay.url, url], script, { tools: { ask: ["write_file"] } });
  const [first, second] = both;

  const headers = { "idempotency-key": "once" };
  const turns = await Promise.all([...both, ...both].map((server) => begin(server, {}, { headers })));
  expect(new Set(turns.map(({ id }) => id)).size).toBe(1);
  expect((await second.ended(turns[0])).status).toBe("completed");
  expect(both.model.requests).toHaveLength(1);

  const [{ id }] = (await first.run({ prompt: "Write." })).approvals;
  const replies = await Promise.all(
    both.map((server, index) =>
      server.request("POST", `/api/approvals/${id}/answer`, { body: { approved: index === 0 } }),
    ),
  );
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
  const won = replies[0].status === 200 ? "approved" : "denied";
  expect((await second.ok("GET", `/api/approvals/${id}`)).status).toBe(won);
  await eventually(
    () =>
      query(
        url,
        "select from turns where status in ('queued', 'running') or (status = 'waiting' and next is null)",
      ),
    [],
  );

  const turn = await begin(first, { prompt: "Be late." });
  await late.reached;
  relay.down();
  expect((await second.ended(turn)).status).toBe("interrupted");
  const log = () =>
    query(url, "select seq, type from events where session_id = $1 order by seq", [turn.session_id]);
  const before = await log();
  relay.up();
  const shown = await follow(first, turn);
  late.open();
  expect(JSON.stringify(await collect(shown))).not.toContain("ran-42");
  const { stderr } = await first.stop();
  expect(stderr).toContain(`another has taken over session ${turn.session_id}`);
  expect(await log()).toEqual(before);
  expect(both.model.requests.filter(isLate)).toHaveLength(1);
  expect((await second.ok("GET", `/api/turns/${turn.id}`)).status).toBe("interrupted");
  expect(await query(url, "select from reservations")).toEqual([]);
  await expectTrailToVerify(second);
});

test("PostgreSQL crashes in the middle of a turn, and no event, lock or charge is lost", async () => {
  const certificates = new World();
  const { key, cert } = trustedCertificate(certificates);
  const postgres = await privatePostgres();
  const files = {
    ssl_cert_file: postgres.write("cert.pem", cert),
    ssl_key_file: postgres.write("key.pem", key),
  };
  const url = await postgres.newDatabase();
  const relay = await databaseRelay(url);
  const middle = gated(runs("echo two >> log; cat log"));
  const both = await servers([relay.url, url], [runs("echo one >> log"), middle, DONE]);
  const [first, second] = both;
  const readiness = async (server) => (await server.request("GET", "/health/ready")).body;
  expect(await readiness(second)).toEqual({ status: "ok" });

  const turn = await begin(first);
  const frames = collect(await follow(second, turn));
  await middle.reached;
  await postgres.stop("immediate");
  relay.down();
  middle.open();
  await eventually(() => readiness(second), { status: "unavailable", unreachable: ["database"] });
  postgres.settings = { ssl: "on", ...files };
  await postgres.start();
  // The holder is not back yet, and even a process that never saw the outage leaves it its session.
  const newcomer = await connectDatabase(url);
  onTestFinished(() => newcomer.destroy());
  expect(await isLocked(newcomer, `session ${turn.session_id}`)).toBe(true);
  relay.up();

  const events = (await frames).map(({ data }) => data);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
  expect(events.at(-1)).toMatchObject({ type: "result", status: "completed" });
  expect(both.model.toolOutputs()[1]).toBe("one\ntwo\n[exit code 0]");
  const usage = await query(url, "select sum(calls) as calls, sum(estimated_calls) as estimated from usage");
  expect(usage).toEqual([{ calls: "3", estimated: "0" }]);
  await eventually(() => readiness(second), { status: "ok" });
  await expectTrailToVerify(second);

  // It came back with TLS.
  const trusted = `sslrootcert=${certificates.env.NODE_EXTRA_CA_CERTS}`;
  const connect = async (address) => (await connectDatabase(address)).destroy();
  const misnamed = url.replace("127.0.0.1", "localhost");
  await connect(`${url}?sslmode=require`);
  await connect(`${url}?sslmode=verify-full&${trusted}`);
  await connect(`${misnamed}?sslmode=verify-ca&${trusted}`);
  await expect(connect(`${url}?sslmode=verify-full`)).rejects.toThrow(/self-signed certificate/);
  await expect(connect(`${misnamed}?sslmode=verify-full&${trusted}`)).rejects.toThrow(/does not match/);

  postgres.write("data/standby.signal", "");
  await postgres.restart();
  await expect(connect(url)).rejects.toMatchObject({ remedy: expect.stringContaining("not a standby") });
});
