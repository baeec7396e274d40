import fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { Redactor } from "../../src/base/redactor.ts";
import { FairQueue } from "../../src/sessions/fair-queue.ts";
import { Feed } from "../../src/sessions/feed.ts";
import { Session } from "../../src/sessions/session.ts";
import { openStore } from "../../src/store/store.ts";
import { storeVariables } from "../support/store.ts";
import { scratchFolder } from "../support/world.ts";

const step = fc.oneof(
  fc.record({ write: fc.array(fc.constantFrom(1, 90_000), { maxLength: 6 }), isBroadcast: fc.boolean() }),
  fc.record({ followFrom: fc.nat(20), ticksPerEvent: fc.nat(3) }),
);
const tick = () => new Promise((resolve) => setImmediate(resolve));

async function openHome() {
  const home = scratchFolder();
  const store = await openStore(home, storeVariables().PADDOCK_DATABASE_URL);
  const options = {
    store,
    host: { home, env: {} },
    redactor: new Redactor(),
    transcripts: true,
    warn: () => {},
  };
  return { store, newSession: () => Session.create(options, { project: home, kind: "agent", title: "" }) };
}

test("each follower gets every event once and in order, however writers and followers interleave", async () => {
  const { store, newSession } = await openHome();
  const property = fc.asyncProperty(fc.array(step, { maxLength: 12 }), async (steps) => {
    const session = await newSession();
    const { log } = session;
    const feed = new Feed(store, true);
    const stop = new AbortController();
    const followers = [];
    for (const { write, isBroadcast, followFrom, ticksPerEvent } of steps) {
      if (!write) {
        const from = Math.min(followFrom, log.lastSeq);
        followers.push(follow(feed.follow(session.id, from, stop.signal), from, ticksPerEvent));
        continue;
      }
      // With no broadcast, it stands for another process.
      const broadcast = isBroadcast ? feed.broadcast(log) : undefined;
      for (const size of write) {
        log.append({ type: size === 1 ? "compaction" : "text_delta", text: "x".repeat(size) });
        await tick();
      }
      await (broadcast ? broadcast.end() : log.flush());
    }
    await feed.poll();
    stop.abort();
    for (const { from, seen } of await Promise.all(followers)) {
      expect(seen).toEqual(Array.from({ length: log.lastSeq - from }, (_, index) => from + index + 1));
    }
    await session.release();
  });
  await fc.assert(property, { seed: 5, numRuns: 150 });
  await store.destroy();
});

test("only the latest events are kept in memory for a follower that stalls, and it reads the rest from the store", async () => {
  const { store, newSession } = await openHome();
  const session = await newSession();
  const feed = new Feed(store, true);
  const broadcast = feed.broadcast(session.log);
  const written = new Set();
  session.log.subscribe((event) => written.add(event));
  const text = "x".repeat(LIMITS.feedBytes / 16);
  const follower = feed.follow(session.id, 0, new AbortController().signal);
  const first = follower.next();
  for (let count = 0; count < 64; count++) session.log.append({ type: "compaction", text });
  await broadcast.end();

  const events = [(await first).value];
  while (events.length < 64) events.push((await follower.next()).value);
  expect(events.map(({ seq }) => seq)).toEqual(Array.from({ length: 64 }, (_, index) => index + 1));
  // One that was read from the store is a copy.
  const fromMemory = events.filter((event) => written.has(event));
  expect(fromMemory.length).toBeGreaterThan(0);
  expect(fromMemory.length * text.length).toBeLessThanOrEqual(LIMITS.feedBytes);
  await follower.return();
  await session.release();
  await store.destroy();
});

test("an event goes with the transaction that it tells of, and is neither stored, audited nor shown", async () => {
  const { store, newSession } = await openHome();
  const session = await newSession();
  const { log } = session;
  const feed = new Feed(store, true);
  const broadcast = feed.broadcast(log);
  const stop = new AbortController();
  const follower = follow(feed.follow(session.id, 0, stop.signal), 0, 0);
  const withdrawn = (id) => ({ type: "approval_withdrawn", id, call_id: id });
  const failing = log.batch.commit(async (transaction) => {
    log.appendIn(transaction, withdrawn("undone"));
    log.append(withdrawn("meanwhile"));
    throw new Error("No room.");
  });
  await expect(failing).rejects.toThrow("No room.");
  await log.batch.commit(async (transaction) => log.appendIn(transaction, withdrawn("done")));
  await broadcast.end();
  await session.release();
  stop.abort();

  expect((await follower).seen).toEqual([2, 3]);
  for (const table of ["events", "audit"]) {
    const rows = JSON.stringify(await store.selectFrom(table).selectAll().execute());
    expect(["undone", "meanwhile", "done"].filter((id) => rows.includes(`"${id}\\"`))).toEqual([
      "meanwhile",
      "done",
    ]);
  }
  await store.destroy();
});

test("an event is not shown before it is stored", async () => {
  const { store, newSession } = await openHome();
  const { id, log } = await newSession();
  const feed = new Feed(store, true);
  feed.broadcast(log);
  const first = feed.follow(id, 0, new AbortController().signal).next();
  // While this transaction has the store, no other can commit.
  await store.transaction().execute(async () => {
    log.append({ type: "turn_dequeued" });
    expect(await Promise.race([first, tick().then(tick)])).toBeUndefined();
  });
  expect((await first).value.seq).toBe(1);
  await store.destroy();
});

async function follow(events, from, ticksPerEvent) {
  const seen = [];
  try {
    for await (const { seq } of events) {
      seen.push(seq);
      for (let waited = 0; waited < ticksPerEvent; waited++) await tick();
    }
  } catch (error) {
    expect(error.name).toBe("AbortError");
  }
  return { from, seen };
}

test("the queue never passes its slots, idles none, and favours the project that has fewest", () => {
  const move = fc.oneof(fc.constantFrom("a", "b", "c"), fc.nat(9));
  const property = fc.property(fc.array(move, { maxLength: 60, size: "max" }), (moves) => {
    const queue = new FairQueue({ slots: 3, waitingPerTenant: 100 });
    const places = [];
    const running = (tenant) => places.filter((each) => each.place.hasSlot && each.tenant === tenant).length;
    for (const next of moves) {
      const waiting = places.filter(({ place }) => !place.hasSlot);
      if (typeof next === "string") places.push({ tenant: next, place: queue.enter(next) });
      else places.splice(next, 1)[0]?.place.leave();
      expect([queue.running, queue.waiting]).toEqual([
        Math.min(3, places.length),
        Math.max(0, places.length - 3),
      ]);
      const served = waiting.find(({ place }) => place.hasSlot);
      for (const other of served ? places.filter(({ place }) => !place.hasSlot) : []) {
        expect(running(served.tenant) - 1).toBeLessThanOrEqual(running(other.tenant));
      }
    }
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
});
