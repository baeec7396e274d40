// The peak resident memory of Paddock and its sandbox guest while a command prints 1 GB.
import { cli } from "../../scripts/setup.mjs";
import { withModel } from "../support/model.mjs";
import { argvOf, descendantsOf, peakResidentMb, whileSampling } from "../support/proc.mjs";
import { smallProject } from "../support/projects.mjs";
import { interleave, median } from "../support/rounds.mjs";
import { runNode } from "../support/run.mjs";
import { newPaddockUser } from "../support/user.mjs";

const BYTES = 1_000_000_000;
const BLOCK_BYTES = 1_000_000;
// dd ends by saying on stderr how much it wrote.
const COMMAND = `yes 'A line of a very long log.' | dd bs=${BLOCK_BYTES} count=${BYTES / BLOCK_BYTES} iflag=fullblock`;

export async function measure(bench) {
  const cwd = smallProject(bench);
  const { shell, exec } = await withModel((model) => {
    const options = { cwd, env: newPaddockUser(bench, model) };
    const contenders = { shell: () => throughShellTool(model, options), exec: () => throughExec(options) };
    return interleave(contenders, { rounds: 3 });
  });
  return [rowOf("memory, 1 GB through shell", shell), rowOf("memory, 1 GB through exec", exec)];
}

async function throughShellTool(model, options) {
  const flood = { name: "shell", input: { command: COMMAND } };
  const { peaks, toolResults } = await model.play([flood], () =>
    runWatched(["run", "Print the log."], options),
  );
  requireAllPrinted(toolResults[0]);
  if (peaks.guest === 0) throw new Error("The sandbox's guest was not found in /proc.");
  return peaks;
}

async function throughExec(options) {
  const { peaks, stderr } = await runWatched(["exec", "--", "sh", "-c", COMMAND], options);
  requireAllPrinted(stderr);
  return peaks;
}

function requireAllPrinted(output) {
  if (!output.includes(`\n${BYTES} bytes`)) throw new Error(`1 GB was not printed: ${output.slice(-200)}`);
}

async function runWatched(args, options) {
  const peaks = { paddock: 0, guest: 0 };
  const sample = (pid) => {
    peaks.paddock = Math.max(peaks.paddock, peakResidentMb(pid));
    peaks.guest = Math.max(peaks.guest, ...descendantsOf(pid).filter(isGuest).map(peakResidentMb));
  };
  const { stderr } = await whileSampling(sample, (onSpawn) =>
    runNode([cli, ...args], { ...options, onSpawn }),
  );
  if (peaks.paddock === 0) throw new Error("Paddock's memory could not be read from /proc.");
  return { peaks, stderr };
}

/** Bubblewrap's arguments name the guest's script too. */
function isGuest(pid) {
  const [program, ...args] = argvOf(pid);
  return program === process.execPath && args.some((arg) => arg.endsWith("/guest.cjs"));
}

function rowOf(name, { samples, failure }) {
  const row = { name, unit: "MB", target: { under: 200 } };
  if (failure) return { ...row, paddock: { failure } };
  const own = median(samples.map((peaks) => peaks.paddock));
  const guest = median(samples.map((peaks) => peaks.guest));
  const guestNote = guest === 0 ? "no guest" : `its guest ${guest.toFixed(0)} MB`;
  return {
    ...row,
    paddock: { samples: samples.map((peaks) => peaks.paddock + peaks.guest) },
    note: `Paddock ${own.toFixed(0)} MB, ${guestNote}`,
  };
}
