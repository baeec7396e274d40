// Many sessions in mid-turn at once, each with several subscribers; and then what they cost when idle.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { frozenGuestsOf, proportionalMb } from "../support/proc.mjs";
import { requireSuccess, scaled, WORK, withPaddockServer } from "../support/server.mjs";

const SESSIONS = scaled(200);
/** For each session: those who are there before its turn, and those who join in the middle of it. */
const SUBSCRIBERS = { early: 3, late: 2 };
const GATHER_MS = 180_000;

export function measure(bench) {
  const model = new Barrier();
  const settings = { max_turns: SESSIONS, warm_sandboxes: SESSIONS };
  return withPaddockServer(bench, { settings, beforeAnswer: () => model.wait() }, async (client) => {
    const baseline = proportionalMb(client.pid);
    const sessions = [];
    while (sessions.length < SESSIONS) sessions.push(await client.newSession());
    const delivery = await deliveryRow(client, sessions, model);
    return [delivery, await idleRow(client, baseline)];
  });
}

/** Holds each turn's last model call until every turn has reached it, so that all truly run at once. */
class Barrier {
  waiting = 0;
  #opened = new Promise((resolve) => {
    this.open = resolve;
  });

  wait() {
    this.waiting++;
    return this.#opened;
  }

  async gathered() {
    for (
      const deadline = Date.now() + GATHER_MS;
      this.waiting < SESSIONS;
      await sleep(20, 0, { ref: false })
    ) {
      if (Date.now() > deadline) throw new Error(`Only ${this.waiting} turns ran at once.`);
    }
  }
}

async function deliveryRow(client, sessions, model) {
  const readings = [];
  const subscribe = async (amount) => {
    for (const session of sessions) {
      const streams = await Promise.all(Array.from({ length: amount }, () => client.subscribe(session)));
      for (const events of streams) readings.push({ session, seen: readTurn(events) });
    }
  };
  await subscribe(SUBSCRIBERS.early);
  const startedAt = performance.now();
  await Promise.all(sessions.map((session) => client.startTurn(session, WORK)));
  await model.gathered();
  const seconds = (performance.now() - startedAt) / 1000;
  await subscribe(SUBSCRIBERS.late);
  model.open();
  await Promise.all(readings.map(({ seen }) => seen));

  const logs = new Map();
  for (const session of sessions) logs.set(session, await storedLog(client, session));
  const counts = { delivered: 0, lost: 0, repeated: 0, disordered: 0 };
  for (const { session, seen } of readings) compare(await seen, logs.get(session), counts);
  const { delivered, lost, repeated, disordered } = counts;
  return {
    name: `${SESSIONS} sessions, ${readings.length} subscribers: faults`,
    unit: "events",
    paddock: { samples: [lost + repeated + disordered] },
    target: { under: 1 },
    note: `${delivered} delivered, ${lost} lost, ${repeated} repeated, ${disordered} out of order. All were running after ${seconds.toFixed(1)} s`,
  };
}

/** A stream that breaks gives what it had, and the rest counts as lost. */
async function readTurn(events) {
  const seen = [];
  try {
    for await (const event of events) {
      seen.push(event);
      if (event.type === "result") break;
    }
  } catch {}
  return seen;
}

async function storedLog(client, session) {
  const log = [];
  for (let hasMore = true; hasMore; ) {
    const page = await client.call("GET", `/api/sessions/${session}/events?after=${log.at(-1)?.seq ?? 0}`);
    log.push(...page.data);
    hasMore = page.has_more;
  }
  log.forEach(requireSuccess);
  return log;
}

function compare(seen, log, counts) {
  const bySeq = new Map(seen.map((event) => [event.seq, event]));
  counts.delivered += seen.length;
  counts.lost += log.filter((stored) => !isDeepStrictEqual(bySeq.get(stored.seq), stored)).length;
  counts.repeated += seen.length - bySeq.size;
  counts.disordered += seen.filter(({ seq }, index) => seq < seen[index - 1]?.seq).length;
}

async function idleRow({ pid }, baseline) {
  const warm = frozenGuestsOf(pid).length;
  if (warm !== SESSIONS) throw new Error(`${warm} of ${SESSIONS} sessions are warm.`);
  const now = proportionalMb(pid);
  const [server, sandbox] = ["server", "sandboxes"].map((part) => (now[part] - baseline[part]) / SESSIONS);
  return {
    name: `an idle warm session, of ${SESSIONS} (PSS)`,
    unit: "MB",
    paddock: { samples: [server + sandbox] },
    target: { atMost: 20 },
    note: `${server.toFixed(1)} MB in the server, ${sandbox.toFixed(1)} MB in the sandbox's processes`,
  };
}
