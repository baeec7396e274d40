// Whether the server's memory stays flat over many turns, while sessions come, go cold and are left behind.
import { proportionalMb } from "../support/proc.mjs";
import { median } from "../support/rounds.mjs";
import { scaled, WORK, withPaddockServer } from "../support/server.mjs";

const TURNS = scaled(10_000);
const TURNS_PER_SESSION = 50;
const AT_ONCE = 4;
const SAMPLES = 100;
/** Flat means that the last fifth of the run takes at most this much of what the second fifth did. */
const FLAT = 1.1;

export function measure(bench) {
  return withPaddockServer(bench, { settings: { warm_sandboxes: AT_ONCE } }, async (client) => {
    const samples = [];
    let [started, ended] = [0, 0];
    const converse = async () => {
      const session = await client.newSession();
      const events = await client.subscribe(session);
      for (let turn = 0; turn < TURNS_PER_SESSION && started++ < TURNS; turn++) {
        await client.turn(session, turn % 10 === 0 ? WORK : "Talk.", events);
        if (++ended % Math.ceil(TURNS / SAMPLES) === 0) samples.push(proportionalMb(client.pid));
      }
      await events.return();
    };
    const user = async () => {
      while (started < TURNS) await converse();
    };
    const startedAt = performance.now();
    await Promise.all(Array.from({ length: AT_ONCE }, user));
    return [rowOf(samples, (performance.now() - startedAt) / 1000)];
  });
}

function rowOf(samples, seconds) {
  const fifth = (index) => samples.slice((index * samples.length) / 5, ((index + 1) * samples.length) / 5);
  const totals = (index) => ({ samples: fifth(index).map(({ server, sandboxes }) => server + sandboxes) });
  const course = [0, 1, 2, 3, 4].map((index) => median(fifth(index).map(({ server }) => server)).toFixed(0));
  return {
    name: `memory over ${TURNS} turns, last fifth (PSS)`,
    unit: "MB",
    paddock: totals(4),
    peer: totals(1),
    peerName: "the second fifth",
    target: { ratio: FLAT },
    note: `the server alone, by fifths: ${course.join(", ")} MB. ${(TURNS / seconds).toFixed(0)} turns a second`,
  };
}
