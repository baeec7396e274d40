// Limits that a socket, a sandbox or another process keeps, so that no fake timer reaches them.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http2";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { Temporal } from "../../src/app/engine/temporal.ts";
import { push } from "../../src/app/forges/push.ts";
import { readSettings } from "../../src/app/service/read-settings.ts";
import { buildTemplate } from "../../src/app/templates/build.ts";
import { cloneAs } from "../../src/app/workspaces/clone.ts";
import { describeHost } from "../../src/base/host.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { whileReachable } from "../../src/bucket/patience.ts";
import { validatorOf } from "../../src/tools/json-schema.ts";
import { findRepository } from "../../src/workspace/git/repository.ts";
import { delegate, TOP, useScripts } from "../support/children.ts";
import { inApp } from "../support/in-process.ts";
import { loopbackServer } from "../support/loopback.ts";
import { calls, says } from "../support/scripted-model.ts";
import { Shell, serveShell } from "../support/warm.ts";
import { requireProgram, scratchFolder, World, writeFiles } from "../support/world.ts";
import { bucketAt } from "./limits/bucket.ts";
import { stopClock, useRealClock } from "./limits/clock.ts";
import { askForge, lineTo } from "./limits/forges.ts";
import { NEVER, runIn } from "./limits/rig.ts";
import { list, text } from "./limits/sizes.ts";
import { lower } from "./limits/trials.ts";

afterEach(useRealClock);

function pushTo(server) {
  const world = new World({}, { git: true });
  const root = world.project;
  const checkout = { git: requireProgram("git"), root, repository: findRepository(root) };
  const line = lineTo(server);
  const wanted = { to: { forge: line.forge, path: "o/r" }, branch: "b" };
  const commit = world.git("rev-parse", "HEAD").trim();
  return push(describeHost(world.env, root), checkout, line, { ...wanted, commit });
}

function cloneFrom({ origin, port }) {
  const world = new World({}, { policy: { network: { allow: [`127.0.0.1:${port}`] } } });
  const cloning = { source: { type: "git", url: `${origin}/r.git` }, folder: scratchFolder(), signal: NEVER };
  return inApp(world, (app) => cloneAs(app, undefined, cloning));
}

function buildWithoutEnd() {
  const world = new World();
  writeFiles(world.home, { "templates/a/template.yaml": "setup: [sleep 600]" });
  const options = { policyFiles: [], signal: NEVER, onEvent() {}, onStep() {} };
  return inApp(world, (app) => buildTemplate(app, "a", options));
}

/** Each level refers to the next twice. */
function checkWithoutEnd() {
  const level = (index) => ({ allOf: list(2, () => ({ $ref: `#/$defs/n${index + 1}` })) });
  const $defs = {
    ...Object.fromEntries(list(50, (index) => [`n${index}`, level(index)])),
    n50: { minimum: 0 },
  };
  throw new Error(validatorOf({ $defs, $ref: "#/$defs/n0" })([1]).misfit);
}

function removeWhileReachable(server) {
  lower("bucketSilenceSeconds", 600);
  const bucket = bucketAt(server);
  return whileReachable(bucket, () => bucket.remove("a"));
}

test.for([
  ["forgeSilenceSeconds", askForge, "silent for 0.1 s"],
  ["pushSeconds", pushTo, "The push took over 0.1 s"],
  ["cloneSeconds", cloneFrom, "The clone took over 0.1 s"],
  ["templateBuildSeconds", buildWithoutEnd, "The build took over 0.1 s"],
  ["bucketSilenceSeconds", (server) => bucketAt(server).remove("a"), "silent for 0.1 seconds"],
  ["bucketLookSeconds", removeWhileReachable, "no answer in time"],
  ["schemaSeconds", checkWithoutEnd, "it takes more than 0.1 s"],
])("%s, once lowered, ends what would go on for ever", async ([name, begin, failure]) => {
  const silent = await loopbackServer(() => {});
  lower(name, 0.1);
  await expect(async () => begin(silent)).rejects.toThrow(failure);
});

test("engineCallSeconds, once lowered, ends a call that Temporal does not answer", async () => {
  const silent = createServer().on("stream", (stream) => stream.on("error", () => {}));
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void silent.close());
  const host = { env: { PADDOCK_TEMPORAL_ADDRESS: `127.0.0.1:${silent.address().port}` } };
  lower("engineCallSeconds", 0.1);
  const connecting = Temporal.connect({ host }, readSettings({ host, config: {} }));
  await expect(connecting).rejects.toThrow(/cannot be reached: Deadline exceeded/);
});

test("a command stays for a timer of lingerSeconds, and leaves a longer one", async () => {
  const waiting = (seconds) => ({ steps: [{ id: "a", wait: { for: `${seconds}s` } }] });
  stopClock();
  const left = await runIn(new World(), waiting(LIMITS.lingerSeconds + 1));
  expect(left.status).toBe("waiting");

  const passLater = ({ type, until }) => {
    if (type === "step_waiting") setTimeout(() => vi.setSystemTime(until), 100);
  };
  const stayed = await runIn(new World(), waiting(LIMITS.lingerSeconds), passLater);
  expect(stayed.status).toBe("completed");
});

test("childrenAtOnce work side by side, and an answer is cut past childAnswerBytes", async () => {
  const tasks = list(LIMITS.childrenAtOnce + 1);
  const room = new EventEmitter();
  const opened = once(room, "open");
  let [atWork, most] = [0, 0];
  const answer = (length) => async () => {
    most = Math.max(most, ++atWork);
    // The pause gives one too many the time to arrive.
    if (atWork === LIMITS.childrenAtOnce) setTimeout(() => room.emit("open"), 200);
    await opened;
    atWork--;
    return says(text(length));
  };
  const lengths = [LIMITS.childAnswerBytes, LIMITS.childAnswerBytes + 1];
  const world = new World();
  const model = await useScripts(world, {
    [TOP]: [calls(...tasks.map((task) => delegate("explore", task)))],
    ...Object.fromEntries(tasks.map((task, index) => [task, [answer(lengths[index] ?? 1)]])),
  });
  await world.run();
  const [whole, cut, ...rest] = model.outputsOf(TOP);
  expect([most, rest.length]).toEqual([LIMITS.childrenAtOnce, tasks.length - 2]);
  expect(whole).toBe(text(LIMITS.childAnswerBytes));
  expect(cut).toContain("[1 character cut]");
});

test("a sandbox stays warm up to warmScratchBytes", async () => {
  const shell = new Shell((await serveShell()).server);
  const fill = (bytes) => shell.run(`fallocate -l ${bytes} /var/tmp/filler`);
  // The sandbox has a few pages of its own there.
  await fill(LIMITS.warmScratchBytes - 64 * 1024);
  expect(await fill(LIMITS.warmScratchBytes + 1)).toMatchObject({ age: 2, output: "" });
  expect((await shell.run()).age).toBe(1);
});
