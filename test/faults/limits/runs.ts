// A workflow's run: what it takes in, does at once, keeps and shows. And what starts one.
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { vi } from "vitest";
import { startRun } from "../../../src/app/service/runs.ts";
import { SETTINGS } from "../../../src/app/service/settings.ts";
import { putWorkflow } from "../../../src/app/service/stored-workflows.ts";
import { startTriggers } from "../../../src/app/triggers/scheduler.ts";
import { storedInputs } from "../../../src/app/workflows/create.ts";
import { admitScript } from "../../../src/app/workflows/steps/script-call.ts";
import { LIMITS } from "../../../src/base/limits.ts";
import { Redactor } from "../../../src/base/redactor.ts";
import { EventPrinter } from "../../../src/cli/event-printer.ts";
import { readJsonFlag } from "../../../src/cli/json-flag.ts";
import { findExcess } from "../../../src/workflows/definition/excess.ts";
import { bundleOf, parseWorkflow } from "../../../src/workflows/definition/load.ts";
import { addSignal } from "../../../src/workflows/embedded/signals.ts";
import { StepInputs } from "../../../src/workflows/embedded/step-inputs.ts";
import { compileTemplate } from "../../../src/workflows/expressions/compile.ts";
import { Interpreter } from "../../../src/workflows/interpreter/interpreter.ts";
import { advance, noProgress, traceAt } from "../../../src/workflows/progress.ts";
import { treeOf } from "../../../src/workflows/step-tree.ts";
import { interpret } from "../../../src/workflows/temporal/interpret.ts";
import { Relay } from "../../../src/workflows/temporal/relay.ts";
import { scratchFolder, World, writeFiles } from "../../support/world.ts";
import { setClockBack } from "./clock.ts";
import { CALLER, oneStep, runIn, serviceAfter, serviceIn } from "./rig.ts";
import { bytes, list, padded, text } from "./sizes.ts";
import { refuseWith } from "./trials.ts";

const redactor = new Redactor();
const parsed = (file) => parseWorkflow("a.json", Buffer.from(JSON.stringify(file)), true);
const fanOut = (count, more = {}) => oneStep({ for_each: list(count), do: { run: "ls" }, ...more });
const WAITING = oneStep({ wait: { signal: "go" } });

async function startOf(file) {
  return { bundle: await bundleOf(parsed(file), () => {}), inputs: {}, run: { id: "r" } };
}

/** Gives the most scripts that were under way at once, or throws the run's error. */
async function mostAtOnce(file) {
  let [open, most] = [0, 0];
  async function perform({ work }) {
    if (work.type === "known") return work.outcome;
    most = Math.max(most, ++open);
    await nextTurn();
    open--;
    return { status: "completed", output: null };
  }
  const { error } = await new Interpreter(
    { perform, announce() {}, withdraw() {} },
    await startOf(file),
  ).run();
  if (error) throw new Error(error.message);
  return most;
}

async function startsActivities(count) {
  const pages = [{ start: await startOf(fanOut(count)), news: [] }];
  const startStep = vi.fn(() => ({ done: new Promise(() => {}) }));
  await interpret({ read: async () => pages.pop(), report() {}, settle: nextTurn, startStep });
  return startStep.mock.calls.length === count;
}

async function fitsOnePage(count) {
  const relay = new Relay();
  for (const entry of list(count, () => ({ type: "run_retried" }))) relay.hear(entry);
  return !(await relay.nextSpan(undefined)).hasMore;
}

const inputsOf = (size) => padded(size, (a) => ({ a }));

function storesInputs(size) {
  const workflow = parsed({ inputs: { a: { type: "string" } }, ...WAITING });
  return storedInputs({ app: { redactor } }, workflow, inputsOf(size));
}

function readsInputFile(size) {
  const folder = scratchFolder();
  writeFiles(folder, { "a.json": JSON.stringify(inputsOf(size)) });
  return readJsonFlag({ host: { cwd: folder } }, "--input", `@${join(folder, "a.json")}`);
}

async function keepsOutputs(size) {
  const steps = [
    { id: "a", set: 1 },
    { id: "b", set: bytes(size - '1""'.length) },
  ];
  return (await runIn(new World(), { steps })).status !== "limit";
}

async function takesSignals(payloads) {
  const { store, result } = await serviceAfter(WAITING);
  for (const payload of payloads) await addSignal(store, result.id, "other", payload);
}

async function opensRuns(count) {
  const { service } = await serviceIn();
  await putWorkflow(service, CALLER, "a", { definition: WAITING });
  for (const _ of list(count)) await startRun(service, CALLER, { workflow: "a", inputs: {} });
}

async function passesScript(script) {
  const { app } = await serviceIn();
  return admitScript({ app, project: {} }, { script: "ls", env: {}, secrets: [], ...script });
}

/** The last input is the one whose first byte is the run's `size`th. */
function keepsLastInput(size) {
  const inputs = new StepInputs(redactor);
  inputs.recall({ input: inputsOf(size - 1) });
  return !inputs.ofComposite({ item: 1 }).input_cut;
}

function printsAtOnce(unreadBytes) {
  const out = { unreadBytes, json: vi.fn(), bytes() {}, drained: async () => {} };
  new EventPrinter(out, scratchFolder()).print({});
  return out.json.mock.calls.length === 1;
}

function progressAfter(failures) {
  const progress = noProgress();
  const events = [
    { type: "step_started", step: "a", items: failures.length },
    ...failures.map((message, index) => ({
      type: "step_finished",
      step: `a[${index}]`,
      status: "failed",
      error: { message },
    })),
  ];
  for (const [index, event] of events.entries()) advance(progress, { ...event, attempt: 1, seq: index + 1 });
  return progress;
}

async function listsFailures(count) {
  const { bundle } = await startOf(fanOut(count));
  return treeOf(bundle, progressAfter(list(count)), {}).steps[0].steps.length === count;
}

async function listsPending(count) {
  const inner = parsed({ steps: list(count).map((id) => ({ id, set: 1 })) });
  const bundle = await bundleOf(parsed(oneStep({ workflow: { name: "inner" } })), async () => inner);
  return treeOf(bundle, noProgress(), {}).steps[0].steps.length === count;
}

/** Spaces cost nothing to parse. The first text is too long to stay, so the cache starts afresh after it. */
function staysParsed(length) {
  compileTemplate(" ".repeat(LIMITS.expressionCacheCharacters + 1));
  const first = compileTemplate("a");
  compileTemplate(" ".repeat(length - 1));
  return compileTemplate("a") === first;
}

const NEW_YEAR = Date.UTC(2100, 0, 1);

/** A server that has seen a yearly schedule, a second before its tick. */
async function scheduled() {
  vi.setSystemTime(NEW_YEAR - 1000);
  const served = await serviceIn();
  const on = { schedule: { cron: "0 0 1 1 *", missed: "skip" } };
  await putWorkflow(served.service, CALLER, "a", { definition: { on, ...WAITING } });
  startTriggers(served.service);
  const [poll] = served.chores;
  await poll();
  return { ...served, poll };
}

async function startsLateTick(ms) {
  const { store, poll } = await scheduled();
  vi.setSystemTime(NEW_YEAR + ms);
  await poll();
  return (await store.selectFrom("runs").select("id").execute()).length === 1;
}

async function keepsSchedule(ms) {
  const { warnings, poll } = await scheduled();
  setClockBack(ms);
  await poll();
  return !warnings.join().includes("starts afresh");
}

async function stillPauses(ms) {
  const { supervisor } = (await serviceIn()).service;
  for (const _ of list(30)) supervisor.setBack("a", false, {});
  return supervisor.setbackOf("a").retryAtMs > Date.now() + ms;
}

const historyOf = (events) => SETTINGS.temporal_history_events.schema.safeParse(events).success;
const OVER_LINUX = { told: "128 KiB that Linux allows" };

async function printsTo(stream, size) {
  const run = `head -c ${size} /dev/zero | tr '\\0' a > /dev/${stream}`;
  const outputs = { printed: `\${{ size(steps.a.output.${stream}) }}` };
  const result = await runIn(new World(), { ...oneStep({ run }), outputs });
  refuseWith(result.error?.message);
  return result.outputs.printed === size;
}

export const RUN_SIZES = [
  ["stepStdoutBytes", (n) => printsTo("stdout", n), { told: "over 4 MiB to stdout" }],
  ["stepStderrBytes", (n) => printsTo("stderr", n)],
  ["workflowValues", (n) => findExcess(Array(n - 1).fill(0)) === undefined],
  ["defaultConcurrentItems", async (n) => (await mostAtOnce(fanOut(n))) === n],
  // The fan-out is a step too.
  ["runSteps", (n) => mostAtOnce(fanOut(n - 1)), { lowerTo: 20, told: "steps, items and attempts" }],
  ["runOpenSteps", (n) => mostAtOnce(fanOut(n - 1)), { lowerTo: 5, told: "under way at once" }],
  ["runInputBytes", storesInputs, { lowerTo: 1000, told: "The inputs are over" }],
  ["runInputBytes", readsInputFile, { lowerTo: 1000, told: "larger than" }],
  ["runOutputBytes", keepsOutputs, { lowerTo: 1000 }],
  ["runSignals", (n) => takesSignals(list(n)), { lowerTo: 3, told: "A run takes up to 3 signals" }],
  ["runSignalBytes", (n) => takesSignals([1, bytes(n - 3)]), { lowerTo: 100, told: "100 bytes in all" }],
  ["projectOpenRuns", opensRuns, { lowerTo: 2, told: "2 of this project's runs have not ended" }],
  ["pendingSteps", startsActivities, { lowerTo: 5 }],
  ["journalPageEntries", fitsOnePage],
  // A floor, so one more is one less.
  ["historyEventsFloor", (n) => historyOf(2 * LIMITS.historyEventsFloor - n)],
  ["unreadEventBytes", printsAtOnce],
  ["runStepInputBytes", keepsLastInput, { lowerTo: 1000 }],
  ["shownItems", listsFailures],
  ["shownPendingSteps", listsPending],
  ["shownErrorCharacters", (n) => traceAt(progressAfter([text(n)]), "a[0]").error.message === text(n)],
  // Linux counts the zero byte that ends each.
  ["stepVariableBytes", (n) => passesScript({ script: bytes(n - 1) }), OVER_LINUX],
  ["stepVariableBytes", (n) => passesScript({ env: { A: bytes(n - "A=\0".length) } }), OVER_LINUX],
  ["expressionCacheCharacters", staysParsed],
];

export const RUN_WAITS = [
  ["tickLateSeconds", startsLateTick],
  ["clockBackSeconds", keepsSchedule],
  ["runRetrySeconds", stillPauses],
];
