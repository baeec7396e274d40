// Tries one target, in a process of its own. A target has:
//   samples               well-formed inputs, which it must accept
//   words                 pieces of its syntax, for mutations
//   shapes                hostile inputs, to be grown
//   rounds                how many mutations to try
//   bytes                 how far to grow an input, if not the usual
//   check(bytes, random)  throws if the parser breaks a promise, and gives false if it refused the input
import { openSync, writeSync } from "node:fs";
import { inspect } from "node:util";
import { grown, Inputs } from "./inputs.ts";
import { Random } from "./random.ts";

const GROWN_BYTES = 200_000;
const ROUNDS_PER_PUMP = 200;

function* casesOf(target, { seed, scale }) {
  const inputs = new Inputs(target);
  const bytes = target.bytes ?? GROWN_BYTES;
  const rounds = target.rounds * scale;
  const kinds = {
    sample: [target.samples.length, (_, index) => Buffer.from(target.samples[index])],
    mutation: [rounds, (random) => inputs.mutated(random)],
    shape: [target.shapes?.length ?? 0, (_, index) => grown(target.shapes[index], bytes)],
    pump: [Math.floor(rounds / ROUNDS_PER_PUMP), (random) => inputs.pumped(random, bytes)],
  };
  for (const [kind, [count, make]] of Object.entries(kinds)) {
    for (let index = 0; index < count; index++) {
      const name = `${kind} ${index} of seed ${seed}`;
      const random = new Random(name);
      yield { kind, name, random, input: make(random, index) };
    }
  }
}

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

async function tryCase(target, { kind, input, random }, caps) {
  const before = cpuSeconds();
  const isAccepted = (await target.check(input, random)) !== false;
  if (kind === "sample" && !isAccepted) throw new Error("It refused a well-formed input.");
  if (cpuSeconds() - before > caps.caseSeconds) throw new Error("It passed the cap on time.");
  // The cap on the heap does not count buffers.
  if (process.resourceUsage().maxRSS / 1024 > 2 * caps.heapMb)
    throw new Error("It passed the cap on memory.");
  return isAccepted;
}

export async function main(targets) {
  const job = JSON.parse(process.argv[2]);
  const target = targets[job.name];
  const note = openSync(job.noteFile, "w");
  const tally = { accepted: 0, refused: 0 };
  for (const each of casesOf(target, job)) {
    // Written first, since a case may end the process.
    const start = JSON.stringify(each.input.toString("latin1", 0, 400));
    writeSync(note, `${each.name}, ${each.input.length} bytes: ${start}\n`, 0);
    try {
      tally[(await tryCase(target, each, job.caps)) ? "accepted" : "refused"]++;
    } catch (error) {
      process.stderr.write(inspect(error, { depth: 1, maxStringLength: 300 }).slice(0, 3000));
      process.exit(1);
    }
  }
  process.stdout.write(JSON.stringify(tally));
}
