// The store itself, where a test can break the connection at the very statement that it means to.

import { randomBytes } from "node:crypto";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { followDatabase } from "../../src/app/service/follow-database.ts";
import { onceFor } from "../../src/app/service/idempotency.ts";
import { Readiness } from "../../src/app/service/readiness.ts";
import { forgetStrayLocks } from "../../src/app/service/stray-locks.ts";
import { renameWorkspaces } from "../../src/app/workspaces/rename.ts";
import { dayOf } from "../../src/base/day.ts";
import { Redactor } from "../../src/base/redactor.ts";
import { Ledger } from "../../src/budget/ledger.ts";
import { chargeAbandoned } from "../../src/budget/reservations.ts";
import { dailyAccounts } from "../../src/gate/accounts.ts";
import { Feed } from "../../src/sessions/feed.ts";
import { Session } from "../../src/sessions/session.ts";
import { Batch } from "../../src/store/batch.ts";
import { familyOf } from "../../src/store/family.ts";
import { behindFence } from "../../src/store/fence.ts";
import { isLocked, tryLock } from "../../src/store/locks.ts";
import { parseAddress } from "../../src/store/postgres/address.ts";
import { Fenced, InDoubt, Overtaken, Unavailable } from "../../src/store/shared.ts";
import { SharedSerial } from "../../src/store/shared-serial.ts";
import { openStore } from "../../src/store/store.ts";
import { projectAt } from "../../src/workspace/project.ts";
import { newDatabase, query } from "../support/cluster/postgres.ts";
import { databaseRelay } from "../support/cluster/relay.ts";
import { eventually } from "../support/server.ts";
import { scratchFolder } from "../support/world.ts";

const limits = vi.hoisted(() => ({
  databaseSilenceSeconds: 4,
  databaseRetrySeconds: 60,
  databaseReturnSeconds: 0,
}));
vi.mock("../../src/base/limits.ts", async (original) => {
  const actual = await original();
  return { ...actual, LIMITS: Object.setPrototypeOf(limits, actual.LIMITS) };
});

async function open(url) {
  const store = await openStore(scratchFolder(), url);
  onTestFinished(() => store.destroy());
  return store;
}

/** Two processes, the first of which can be cut off. */
async function pair() {
  const url = await newDatabase();
  const relay = await databaseRelay(url);
  const [store, other] = [await open(relay.url), await open(url)];
  await other.insertInto("accounts").values({ name: "n", tokens: 0, nanousd: 0 }).execute();
  return { url, relay, store, other };
}

const addOne = (store) => store.updateTable("accounts").set({ tokens: sql`tokens + 1` }).execute();
const total = async (store) =>
  (await store.selectFrom("accounts").select("tokens").executeTakeFirst()).tokens;

/** Reads and then writes, so that it is right only under the write lock. */
async function readAndAdd(transaction) {
  const tokens = (await total(transaction)) + 1;
  await transaction.updateTable("accounts").set({ tokens }).execute();
}

/** A writer with one such addition queued. */
function queuedIn(batch) {
  const writer = {
    hasQueued: true,
    async write(transaction) {
      await readAndAdd(transaction);
      return () => Object.assign(writer, { hasQueued: false });
    },
  };
  batch.join(writer);
  return batch;
}

/** Reserves a call of 30 tokens at worst, on the account that `total` reads. */
function reserveIn(ledger, store, model = "m") {
  const payer = { session_id: "s", day: "d", agent: "a", model, project: "p", accounts: ["n"] };
  return ledger.reserve(store, "call", payer, { inputTokens: 10, outputTokens: 20, costUsd: () => 0 });
}

test("values and queries mean what they mean in SQLite", async () => {
  const names = [
    "a",
    "B",
    "_",
    "é",
    "a b",
    "a-b",
    "ab",
    "a\x01",
    "a\x01\x01",
    "a\x02",
    "😀",
    "\uffff",
    "\ud800x",
  ];
  const ask = async (store) => {
    const rows = names.map((name) => ({ name, tokens: 2 ** 52, nanousd: -1 }));
    await store.insertInto("accounts").values(rows).execute();
    await store
      .insertInto("audit")
      .values({ seq: 2 ** 40, line: "" })
      .execute();
    const accounts = store.selectFrom("accounts").selectAll().orderBy("name");
    const afterRefusal = await store.transaction().execute(async (transaction) => {
      const insert = (seq) => transaction.insertInto("audit").values({ seq, line: "" }).execute();
      await insert(1);
      await expect(insert(1)).rejects.toThrow();
      await insert(2);
      return transaction.selectFrom("audit").select("seq").orderBy("seq").execute();
    });
    return [
      afterRefusal,
      await accounts.execute(),
      await accounts.where("name", "in", []).execute(),
      await accounts.where("name", "not in", []).execute(),
      await accounts.where("name", "in", familyOf("ab")).execute(),
      await store
        .selectFrom("accounts")
        .select(({ fn }) => [fn.sum("nanousd").as("sum"), fn.countAll().as("n")])
        .execute(),
    ];
  };
  const store = await open(await newDatabase());
  expect(await ask(store)).toEqual(await ask(await open(undefined)));

  const row = { name: "x\0y\x01\0", owner: "\0" };
  await store.insertInto("locks").values(row).execute();
  expect(await store.selectFrom("locks").selectAll().where("name", "=", row.name).execute()).toEqual([row]);
});

test("processes that start together migrate once, and their writes take turns", async () => {
  const url = await newDatabase();
  const stores = await Promise.all([open(url), open(url), open(url)]);
  await stores[0].insertInto("accounts").values({ name: "n", tokens: 0, nanousd: 0 }).execute();
  const write = (store, index) => (index % 2 ? addOne(store) : store.transaction().execute(readAndAdd));
  await Promise.all(stores.flatMap((store) => Array.from({ length: 20 }, (_, index) => write(store, index))));
  expect(await total(stores[0])).toBe(60);
});

test("a change is stored once, wherever the connection breaks", async () => {
  const { relay, store, other } = await pair();
  const ways = [
    () => addOne(store),
    () => store.transaction().execute(readAndAdd),
    () => queuedIn(new Batch(store)).commit(),
  ];
  let expected = 0;
  for (const change of ways) {
    for (const statement of [/begin;/, /update "accounts"/, /; commit/]) {
      for (const lost of ["request", "reply"]) {
        await Promise.all([relay.downAt(statement, lost).then(relay.up), change()]);
        expect(await total(other), `${statement} ${lost}`).toBe(++expected);
      }
    }
  }
});

test("what was read before an outage is not trusted after another's write", async () => {
  const { relay, store, other } = await pair();
  const overtake = async () => {
    await relay.downAt(/; commit/, "request");
    await addOne(other);
    relay.up();
  };
  await Promise.all([overtake(), queuedIn(new Batch(store)).commit()]);
  expect(await total(other)).toBe(2);

  await Promise.all([overtake(), expect(store.transaction().execute(readAndAdd)).rejects.toThrow(Overtaken)]);
  expect(await total(store)).toBe(3);
});

test("a long outage is named, and a commit that is in doubt is never sent again", async () => {
  const { relay, store, other } = await pair();
  limits.databaseRetrySeconds = 0.2;
  onTestFinished(() => void Object.assign(limits, { databaseRetrySeconds: 60 }));
  const batch = queuedIn(new Batch(store));
  void relay.downAt(/; commit/, "reply");
  await expect(batch.commit()).rejects.toThrow(InDoubt);
  await expect(total(store)).rejects.toThrow(Unavailable);
  limits.databaseRetrySeconds = 60;
  relay.up();
  await expect(batch.commit()).rejects.toThrow(/may have been stored/);
  expect([await total(store), await total(other)]).toEqual([1, 1]);
});

test("a connection that goes silent under the write lock holds up nobody, its own process included", async () => {
  const { relay, store, other } = await pair();
  await store.transaction().execute(async (transaction) => {
    relay.silence();
    await addOne(other);
    await addOne(transaction);
  });
  expect(await total(other)).toBe(2);
});

test("a lock outlives a broken connection, and once it is taken over its old holder writes nothing", async () => {
  const { relay, store, other } = await pair();
  const lock = await tryLock(store, "session s");
  const fenced = behindFence(store, lock.fence);
  relay.down();
  relay.up();
  await addOne(fenced);
  await queuedIn(new Batch(store, lock.fence)).commit();
  expect(await tryLock(other, "session s")).toBeUndefined();

  relay.down();
  await eventually(() => isLocked(other, "session s"), false);
  const taken = await tryLock(other, "session s");
  expect(taken.wasAbandoned).toBe(true);
  relay.up();
  await expect(addOne(fenced)).rejects.toThrow(Fenced);
  await taken.release();
  // Not even when the same process holds the lock anew.
  await tryLock(store, "session s");
  await expect(queuedIn(new Batch(store, lock.fence)).commit()).rejects.toThrow(Fenced);
  await lock.release();
  await expect(addOne(fenced)).rejects.toThrow(Fenced);
  expect([await total(other), await isLocked(other, "session s")]).toEqual([2, true]);
});

test("a process whose connection breaks is waited for, and keeps its locks and reservations", async () => {
  const { url, relay, store, other } = await pair();
  await tryLock(store, "session s");
  await reserveIn(new Ledger(), store);
  limits.databaseReturnSeconds = 60;
  onTestFinished(() => void Object.assign(limits, { databaseReturnSeconds: 0 }));
  const connections = "select from pg_stat_activity where datname = current_database() and usename = user";
  const lookingAgain = `${connections} and state = 'idle in transaction' and query like '%unnest%'`;
  const claims = [
    () => tryLock(other, "session s"),
    async () => (await other.transaction().execute(chargeAbandoned))[0],
  ];
  for (const claim of claims) {
    relay.down();
    await eventually(async () => (await query(url, connections)).length, 2);
    const back = eventually(() => query(url, lookingAgain), [{}]).then(relay.up);
    expect(await claim()).toBeUndefined();
    await back;
  }
});

test("a commit whose receipt is refused is in doubt, and a release that is refused is tried again", async () => {
  const { url, relay, store, other } = await pair();
  const lock = await tryLock(store, "session s");
  const batch = queuedIn(new Batch(store));
  const spoil = () => query(url, "alter table receipts rename number to spoilt");
  void relay
    .downAt(/; commit/, "reply")
    .then(spoil)
    .then(relay.up);
  await expect(batch.commit()).rejects.toThrow(InDoubt);
  await lock.release();
  expect(await isLocked(other, "session s")).toBe(true);
  await query(url, "alter table receipts rename spoilt to number");
  await expect(batch.commit()).rejects.toThrow(/may have been stored/);
  await eventually(() => isLocked(other, "session s"), false);
  expect(await total(other)).toBe(1);
});

test("a request that was cut off gives what its repeat did elsewhere, and one in order writes no more", async () => {
  const { relay, store, other } = await pair();
  const cutOffDuring = async (step) => {
    relay.down();
    await step().finally(relay.up);
  };
  const request = (on, name, first = async () => {}) =>
    onceFor(
      { app: { store: on } },
      { tenant: "t", actor: "a" },
      "key",
      "request",
    )(async (keep) => {
      await first();
      await on
        .transaction()
        .execute((transaction) => addOne(transaction).then(() => keep(transaction, name)));
      return name;
    });
  expect(await request(store, "first", () => cutOffDuring(() => request(other, "repeat")))).toBe("repeat");
  expect(await total(other)).toBe(1);

  const overtaken = new SharedSerial(store).run("s", async (fence) => {
    await cutOffDuring(() => new SharedSerial(other).run("s", () => addOne(other)));
    await addOne(behindFence(store, fence));
  });
  await expect(overtaken).rejects.toThrow(Fenced);
});

test("a dead process's locks are forgotten, but for a session's and a recent warm layer's", async () => {
  const { store, other } = await pair();
  const options = { store, redactor: new Redactor(), host: { home: scratchFolder(), env: {} }, warn() {} };
  for (const id of ["old", "recent"])
    await (await Session.create(options, { id, project: "p", kind: "agent", title: "" })).release();
  await store.updateTable("sessions").set({ updated_at: "2000" }).where("id", "=", "old").execute();
  const kept = ["session old", "warm home recent"];
  const stray = ["warm home old", "warm home removed", "order s", "request r", "copy host /a"];
  await store
    .insertInto("locks")
    .values([...kept, ...stray].map((name) => ({ name, owner: "dead" })))
    .execute();
  await tryLock(store, "warm living old");
  await forgetStrayLocks(other);
  const left = await other.selectFrom("locks").select("name").orderBy("name").execute();
  expect(left.map(({ name }) => name)).toEqual([...kept, "warm living old"]);
});

test.each(["an outage", "a takeover"])(
  "a call is charged though its session is lost to %s",
  async (cause) => {
    const { relay, store, other } = await pair();
    const batch = new Batch(store, (await tryLock(store, "session s")).fence);
    const ledger = new Ledger();
    batch.join(ledger);
    const reservation = await reserveIn(ledger, store);
    ledger.settle(reservation, { ...reservation.worstCase, output_tokens: 1 });
    onTestFinished(() => void Object.assign(limits, { databaseRetrySeconds: 60 }));
    if (cause === "an outage") {
      limits.databaseRetrySeconds = 0.2;
      relay.down();
    } else await other.deleteFrom("locks").execute();
    await expect(batch.commit()).rejects.toThrow(cause === "an outage" ? Unavailable : Fenced);
    relay.up();
    await eventually(() => total(other), 11);
    expect(await other.selectFrom("reservations").selectAll().execute()).toEqual([]);
  },
);

test("a call is charged however long its model's name is", async () => {
  const { other } = await pair();
  await reserveIn(new Ledger("dead"), other, randomBytes(4000).toString("hex"));
  await other.transaction().execute(chargeAbandoned);
  expect(await total(other)).toBe(30);
});

test("a file in the home has one daily cap wherever the home is, and keeps it in a move", async () => {
  const url = await newDatabase();
  const accountAt = (home, env = { PADDOCK_DATABASE_URL: url }) => {
    const policy = { layers: [{ kind: "agent", file: `${home}/agents/a.yaml` }], dailyCaps: [] };
    return dailyAccounts(policy, projectAt({ home, env }, "/project"), day).at(-1).name;
  };
  vi.setSystemTime(Date.now());
  onTestFinished(() => void vi.useRealTimers());
  const day = dayOf(Date.now());
  expect(accountAt("/one")).toBe(accountAt("/two"));
  expect(accountAt("/one", {})).toBe(`${day} file /one/agents/a.yaml`);

  const store = await open(url);
  const spent = { tokens: 1, nanousd: 2 };
  const beforeMove = { name: accountAt("/one", {}), ...spent };
  await store.insertInto("accounts").values(beforeMove).execute();
  await renameWorkspaces(store, { home: "/one", env: { PADDOCK_DATABASE_URL: url } });
  const rows = await store.selectFrom("accounts").selectAll().execute();
  expect(rows).toEqual([{ name: accountAt("/two"), ...spent }]);
});

test("a role's time limit cuts no wait for the write lock short", async () => {
  const store = await open(`${await newDatabase()}?options=-c%20statement_timeout%3D30s`);
  expect((await sql`show statement_timeout`.execute(store)).rows).toEqual([{ statement_timeout: "0" }]);
});

test("sslrootcert=system never falls back to plain text", async () => {
  await expect(open(`${await newDatabase()}?sslrootcert=system`)).rejects.toThrow(/does not support SSL/);
});

test("no part of a password is taken for the host, which messages name", () => {
  expect(() => parseAddress("postgres://u:one@two/three@127.0.0.1/db")).toThrow(/is not valid/);
  expect(parseAddress("postgres://u:one%40two%2F@127.0.0.1/db").password).toBe("one@two/");
});

test("a read-only transaction sees one instant, and holds up no writer", async () => {
  const { url, store, other } = await pair();
  const snapshot = store.transaction().setAccessMode("read only");
  const seen = await snapshot.execute(async (inside) => [
    await total(inside),
    await addOne(other),
    await total(inside),
  ]);
  expect([seen[0], seen[2], await query(url, "select tokens from accounts")]).toEqual([
    0,
    0,
    [{ tokens: "1" }],
  ]);
});

test("a follower hears of another process's event with no poll", async () => {
  const { store, other } = await pair();
  const options = {
    store: other,
    redactor: new Redactor(),
    transcripts: true,
    host: { home: scratchFolder(), env: {} },
    warn() {},
  };
  const { id, log } = await Session.create(options, { project: "p", kind: "agent", title: "" });
  const feed = new Feed(store, true);
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  followDatabase({ app: { store }, readiness: new Readiness(), feed, closing: closing.signal });
  const next = feed.follow(id, 0, closing.signal).next();
  // Reads take turns, so the follower's own has found nothing by now.
  await total(store);
  log.append({ type: "text_delta", text: "Hello" });
  await log.flush();
  expect((await next).value).toMatchObject({ seq: 1, text: "Hello" });
});
