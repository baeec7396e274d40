// A turn of the native loop, its tools and its sandbox.
import { PassThrough } from "node:stream";
import { vi } from "vitest";
import { limitedByItself } from "../../../src/sandbox/resources/limited.ts";
import { Sandbox } from "../../../src/sandbox/sandbox.ts";
import { Toolbox } from "../../../src/tools/toolbox.ts";
import { chatIn } from "../../chat/support/below.ts";
import { useAgent } from "../../support/hooks.ts";
import { call, calls, DONE, runs } from "../../support/scripted-model.ts";
import { World, writeFiles } from "../../support/world.ts";
import { pass } from "./clock.ts";
import { list, text } from "./sizes.ts";
import { never } from "./stand-ins.ts";
import { refuseWith } from "./trials.ts";

/** One turn, in this process. `outputs` are the tool results as the model received them. */
export async function turnIn(world, script, facts = undefined) {
  const model = await world.useModel(script, facts);
  const turn = await (await chatIn(world, { mode: "in_place" })).say("Do the task.");
  return { ...turn, outputs: model.toolOutputs() };
}

/** The command shows that the sandbox has started, since that has a limit of its own. */
async function worksFor(ms) {
  const slowStep = () => {
    pass(ms);
    return DONE;
  };
  const { status, error } = await turnIn(new World(), [runs("true"), slowStep]);
  refuseWith(status !== "completed" && `${status}: ${error.message}`);
}

/** Each line is shown with its number, a tab and its ending. */
async function readsAtOnce(size) {
  const shown = list(Math.floor(size / 1000), (index) => (index > 0 ? 1000 : 1000 + (size % 1000)));
  const lines = shown.map((length, index) => text(length - `${index + 1}\t\n`.length));
  const { outputs } = await turnIn(new World({ a: lines.join("\n") }), [
    calls(call("read_file", { path: "a" })),
    DONE,
  ]);
  refuseWith(/\[The file goes on.*/.exec(outputs[0]));
}

async function readsSideBySide(count) {
  const { run } = Toolbox.prototype;
  let [underWay, most] = [0, 0];
  const spy = vi.spyOn(Toolbox.prototype, "run").mockImplementation(function (...args) {
    most = Math.max(most, ++underWay);
    return run.apply(this, args).finally(() => underWay--);
  });
  await turnIn(new World({ a: "" }), [calls(...list(count, () => call("read_file", { path: "a" }))), DONE]);
  spy.mockRestore();
  return most === count;
}

/** The line that tells of the job's end counts too. */
async function keepsLog(size) {
  const job = runs(`head -c ${size - "\n[exited with code 0]\n".length} /dev/zero`, { background: true });
  const readStart = ({ body }) => {
    const [, log] = /goes to (\S+)\. /.exec(body.messages.at(-1).content);
    return runs(
      `until tail -c 30 ${log} | grep -qa exited; do sleep 0.01; done; head -c 60 ${log} | tr -d '\\0'`,
    );
  };
  const { outputs } = await turnIn(new World(), [job, readStart, DONE]);
  refuseWith(outputs[1] !== "[exit code 0]" && outputs[1]);
}

/** The message and its answer have three values of their own. */
function hearsValues(count) {
  const stdout = new PassThrough();
  const sandbox = new Sandbox({ child: { stdout }, exited: never(), kill() {} }, "rg", {});
  const answered = sandbox.request("signal", {});
  stdout.write(`${JSON.stringify({ id: 1, answer: { more: Array(count - 3).fill(0) } })}\n`);
  return answered;
}

async function sendsBack(times) {
  const world = new World();
  useAgent(world, {
    hooks: { end_of_turn: [{ run: `grep -q '"round":${times + 1}'` }] },
  });
  const { error } = await turnIn(world, Array(times + 1).fill(DONE));
  refuseWith(error?.message);
}

/** The last of so many replies is whole. */
async function outlastsCutOff(count) {
  const cutOff = { ...runs("true"), finish: "length" };
  const { error } = await turnIn(new World(), [...Array(count - 1).fill(cutOff), DONE]);
  refuseWith(error?.message);
}

async function reachesChildren(count) {
  const world = new World();
  const named = (prefix, length) => list(length, (index) => `${prefix}${index}`);
  // Sixteen children share their own, and the first has the odd ones too.
  const [shared, odd] = [named("shared", Math.floor(count / 16) - 1), named("odd", count % 16)];
  const define = (name, agents = []) =>
    writeFiles(world.home, { [`agents/${name}.yaml`]: JSON.stringify({ description: "a", agents }) });
  for (const name of [...shared, ...odd]) define(name);
  for (const name of named("child", 16)) define(name, name === "child0" ? [...shared, ...odd] : shared);
  define("default", named("child", 16));
  refuseWith((await turnIn(world, [DONE])).error?.message);
}

const startsUnder = (resource, value) =>
  limitedByItself(async () => {}, { [resource]: { value, source: "a" } });

export const TURN_SIZES = [
  ["toolOutputBytes", readsAtOnce, { told: "continue with offset 102" }],
  ["hookRetries", sendsBack, { told: "end_of_turn hook" }],
  ["cutOffReplies", outlastsCutOff, { told: "cut off at the model's output limit" }],
  ["plannedChildren", reachesChildren, { told: "can reach past 256" }],
  ["parallelReads", readsSideBySide],
  ["jobLogBytes", keepsLog, { told: "earlier output dropped: this log keeps 8 MiB" }],
  ["guestMessageValues", hearsValues, { told: "it has over 250000 values" }],
  ["agentProcessesFloor", (n) => startsUnder("processes", n), { by: -1, told: "leaves no room" }],
  [
    "agentMemoryFloorBytes",
    (n) => startsUnder("memory_mb", n / 2 ** 20),
    { by: -(2 ** 20), told: "memory_mb of 127 (a) leaves no room" },
  ],
];

export const TURN_WAITS = [["defaultTurnSeconds", worksFor, { told: /limit: .*max_seconds of 14400/ }]];
