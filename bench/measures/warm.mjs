// From a request to its events, on a warm session and on a server that keeps none.
import { frozenGuestsOf } from "../support/proc.mjs";
import { interleave } from "../support/rounds.mjs";
import { scaled, WORK, withPaddockServer } from "../support/server.mjs";

const ROUNDS = scaled(100);

export function measure(bench) {
  return withPaddockServer(bench, {}, (warm) =>
    withPaddockServer(bench, { settings: { warm_sandboxes: 0 } }, async (cold) => {
      const contenders = { warm: await turnsOf(warm, 1), cold: await turnsOf(cold, 0) };
      const results = await interleave(contenders, { rounds: ROUNDS, warmUps: 10 });
      const row = (name, type, target) => ({
        name: `warm session, request to ${name}`,
        unit: "ms",
        paddock: timesTo(type, results.warm),
        peer: timesTo(type, results.cold),
        peerName: "a cold one",
        target,
      });
      return [
        row("first event", "turn_accepted", { atMost: 25 }),
        row("turn_started", "turn_started"),
        row("result, one command", "result"),
      ];
    }),
  );
}

/** Each call runs another turn of one session, which must keep its one guest if it is to have any. */
async function turnsOf(client, guestsWanted) {
  const session = await client.newSession();
  const events = await client.subscribe(session);
  const guests = new Set();
  return async () => {
    const times = await client.turn(session, WORK, events);
    for (const pid of frozenGuestsOf(client.pid)) guests.add(pid);
    if (guests.size !== guestsWanted)
      throw new Error(`${guests.size} sandboxes were kept, not ${guestsWanted}.`);
    return times;
  };
}

function timesTo(type, { samples, failure }) {
  return failure ? { failure } : { samples: samples.map((times) => times[type]) };
}
