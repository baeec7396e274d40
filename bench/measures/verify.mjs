// `audit verify` of a million entries, in the store and as a file, beside a tenth as many.
import { execFileSync } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { cli, root } from "../../scripts/setup.mjs";
import { peakResidentMb } from "../support/proc.mjs";
import { runNode } from "../support/run.mjs";
import { newUser } from "../support/user.mjs";

const LARGE = 1_000_000;
const SMALL = 100_000;
/** In linear time an entry costs the same in both. This leaves room for noise; quadratic time would give 10. */
const RATIO_MAX = 1.5;
const SAMPLE_EVERY_MS = 10;

export async function measure(bench) {
  const fixture = join(bench.folder, "trail-fixture.cjs");
  const entryPoints = [join(root, "bench/support/trail-fixture.ts")];
  await build({ entryPoints, outfile: fixture, bundle: true, platform: "node", logLevel: "error" });
  const small = await verifyBothWays(bench, fixture, SMALL);
  const large = await verifyBothWays(bench, fixture, LARGE);
  return ["store", "file"].flatMap((way) => [
    {
      name: `verify, ${way}, per entry of 1,000,000`,
      unit: "µs",
      paddock: { samples: [(large[way].ms * 1000) / LARGE] },
      peer: { samples: [(small[way].ms * 1000) / SMALL] },
      peerName: "100,000 entries",
      target: { ratio: RATIO_MAX },
    },
    {
      name: `verify, ${way}, memory`,
      unit: "MB",
      paddock: { samples: [large[way].mb] },
      target: { under: 200 },
    },
  ]);
}

async function verifyBothWays(bench, fixture, entries) {
  const options = { cwd: bench.folder, env: newUser(bench) };
  const withPackages = { ...options.env, NODE_PATH: join(root, "node_modules") };
  await runNode([fixture, String(entries)], { ...options, env: withPackages });
  const file = join(options.env.HOME, "trail.jsonl");
  exportTo(file, options);
  const last = execFileSync("tail", ["-n", "1", file], { encoding: "utf8" });
  if (JSON.parse(last).seq !== entries + 1)
    throw new Error(`The trail does not hold ${entries} entries: ${last}`);
  return { store: await timeVerify([], options), file: await timeVerify([file], options) };
}

function exportTo(file, options) {
  const output = openSync(file, "w");
  try {
    execFileSync(process.execPath, [cli, "audit", "export"], {
      ...options,
      stdio: ["ignore", output, "pipe"],
    });
  } finally {
    closeSync(output);
  }
}

async function timeVerify(args, options) {
  let mb = 0;
  let timer;
  const onSpawn = (pid) => {
    timer = setInterval(() => {
      mb = Math.max(mb, peakResidentMb(pid));
    }, SAMPLE_EVERY_MS);
  };
  try {
    const { startedAt, endedAt } = await runNode([cli, "audit", "verify", ...args], { ...options, onSpawn });
    return { ms: endedAt - startedAt, mb };
  } finally {
    clearInterval(timer);
  }
}
