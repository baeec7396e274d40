// `npm run bench [-- NAME...]`: runs each measure beside its peer and prints a table.
// A measure is a file in measures/ that exports `measure(bench)`, which returns rows for support/table.mjs.
import { availableParallelism, cpus, loadavg } from "node:os";
import { pathWithSandbox, setUp } from "../scripts/setup.mjs";
import { cleanPath } from "./support/programs.mjs";
import { interruption } from "./support/run.mjs";
import { openScratch, withRunFolder } from "./support/scratch.mjs";
import { formatTable } from "./support/table.mjs";

const MEASURES = [
  "exec",
  "step",
  "launch",
  "memory",
  "decision",
  "proxy",
  "verify",
  "gateway",
  "team",
  "agents",
  "sessions",
  "warm",
  "turns",
  "workflows",
  "chat",
  "code",
  "sandboxes",
  "console",
  "cluster",
  "branch",
];

function chosenMeasures(names) {
  const unknown = names.find((name) => !MEASURES.includes(name));
  if (unknown !== undefined) {
    console.error(`There is no measure named "${unknown}". Choose from: ${MEASURES.join(", ")}.`);
    process.exit(2);
  }
  return MEASURES.filter((name) => names.length === 0 || names.includes(name));
}

/** A measure that fails becomes a row, so that the others' figures are not lost. */
async function rowsOf(name, { scratch, path }) {
  console.error(`Measuring ${name}.`);
  try {
    const { measure } = await import(`./measures/${name}.mjs`);
    return await withRunFolder(scratch, (folder) => measure({ scratch, folder, path }));
  } catch (error) {
    return [{ name, paddock: { failure: error.message } }];
  }
}

const names = chosenMeasures(process.argv.slice(2));
const checks = setUp();
const scratch = openScratch();
const path = cleanPath(pathWithSandbox(checks));

console.log(`Node ${process.version}, ${availableParallelism()} cores (${cpus()[0]?.model}).`);
console.log(`Load at the start: ${loadavg()[0].toFixed(1)}. Staging: ${checks.staging.detail}`);
console.log(`Peers and large projects are kept in ${scratch}`);

const rows = [];
for (const name of names) {
  rows.push(...(await rowsOf(name, { scratch, path })));
  if (interruption.aborted) process.exit(130);
}
console.log(`\n${formatTable(rows)}`);

// A missed target is a result, and may be noise. Only a run that went wrong is an error.
if (rows.some((row) => row.paddock.failure || row.peer?.failure)) process.exitCode = 1;
