// The workflows that are measured, and one timed run of either side.
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import { cli } from "../../scripts/setup.mjs";
import { peakResidentMb, whileSampling } from "./proc.mjs";
import { runNode } from "./run.mjs";

export const CONCURRENCY = 8;

const expression = (source) => `\${{ ${source} }}`;

/** Each step adds one to the last. */
export function chainOf(folder, length) {
  const steps = [{ id: "s0", set: expression("0 + 1") }];
  for (let index = 1; index < length; index++) {
    const last = `s${index - 1}`;
    steps.push({ id: `s${index}`, needs: [last], set: expression(`steps.${last}.output + 1`) });
  }
  const definition = { steps, outputs: { output: expression(`steps.s${length - 1}.output`) } };
  const files = writeJob(folder, `chain-${length}`, definition, { inputs: {}, steps: length });
  return { ...files, expected: length };
}

/** Adds one to each item. With a `signal`, the run then waits for it. */
export function fanOutOf(folder, length, signal) {
  const items = Array.from({ length }, (_, index) => index);
  const add = {
    id: "add",
    for_each: expression("inputs.items"),
    max_items: length,
    max_concurrent: CONCURRENCY,
    do: { set: expression("item + 1") },
  };
  const definition = {
    inputs: { items: { type: "array" } },
    steps: signal ? [add, { id: "pause", needs: ["add"], wait: { signal } }] : [add],
    outputs: { output: expression("steps.add.output") },
  };
  const name = `${signal ? "waiting" : "fan-out"}-${length}`;
  const files = writeJob(folder, name, definition, { inputs: { items }, concurrency: CONCURRENCY });
  return { ...files, expected: items.map((item) => item + 1) };
}

function writeJob(folder, name, definition, forPeer) {
  const [file, inputFile, peerFile] = ["yaml", "json", "peer.json"].map((end) =>
    join(folder, `${name}.${end}`),
  );
  writeFileSync(file, stringify({ name, ...definition }));
  writeFileSync(inputFile, JSON.stringify(forPeer.inputs));
  writeFileSync(peerFile, JSON.stringify(forPeer));
  return { runArgs: ["run", file, "--input", `@${inputFile}`], peerFile };
}

/** `ms` is from the command's first event to its result, by the events' own times. */
export async function timePaddock(args, job, options) {
  const { lines, wholeMs } = await runPrinting([cli, "workflow", ...args, "--json"], options);
  const [first, result] = [JSON.parse(lines[0]), JSON.parse(lines.at(-1))];
  requireOutput(result.outputs.output, job);
  return { ms: Date.parse(result.at) - Date.parse(first.at), wholeMs };
}

/** Sampling takes time from the run, so only this does it. */
export async function weighPaddock(args, job, options) {
  let mb = 0;
  const sample = (pid) => {
    mb = Math.max(mb, peakResidentMb(pid));
  };
  const times = await whileSampling(sample, (onSpawn) => timePaddock(args, job, { ...options, onSpawn }));
  if (mb === 0) throw new Error("Paddock's memory could not be read from /proc.");
  return { ...times, mb };
}

export async function timeLangGraph(peers, form, job, options) {
  const database = join(options.env.HOME, "checkpoints.db");
  const args = [join(peers, "langgraph.mjs"), form, database, job.peerFile];
  const { lines, wholeMs } = await runPrinting(args, options);
  const { ms, output } = JSON.parse(lines[0]);
  requireOutput(output, job);
  return { ms, wholeMs };
}

/** Into a file, so that no reader competes with the run. */
async function runPrinting(args, options) {
  const file = join(options.env.HOME, "printed.jsonl");
  const output = openSync(file, "w");
  const { startedAt, endedAt } = await runNode(args, { ...options, output }).finally(() => closeSync(output));
  return { lines: readFileSync(file, "utf8").trimEnd().split("\n"), wholeMs: endedAt - startedAt };
}

function requireOutput(output, { expected }) {
  if (isDeepStrictEqual(output, expected)) return;
  throw new Error(`Its output is wrong: ${JSON.stringify(output)?.slice(0, 200)}`);
}
