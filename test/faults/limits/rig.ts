// What an attempt stands on: a lowered limit, a clock of its own, and a service in this process.
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { onTestFinished, vi } from "vitest";
import { ensureTenant } from "../../../src/access/tenants.ts";
import { openApp } from "../../../src/app/app.ts";
import { readSettings } from "../../../src/app/service/read-settings.ts";
import { Service } from "../../../src/app/service/service.ts";
import { localSetting, runLocally } from "../../../src/app/workflows/local.ts";
import { describeHost } from "../../../src/base/host.ts";
import { LIMITS } from "../../../src/base/limits.ts";
import { inApp } from "../../support/in-process.ts";
import { loopbackServer } from "../../support/loopback.ts";
import { writeWorkflow } from "../../support/workflows.ts";
import { scratchFolder, World, writeFiles } from "../../support/world.ts";
import { named } from "./sizes.ts";

export const NEVER = new AbortController().signal;
export const CALLER = { tenant: "default", actor: "test", roles: ["admin"] };

/** Until the test ends. */
export function lower(name, value) {
  const stated = LIMITS[name];
  LIMITS[name] = value;
  onTestFinished(() => {
    LIMITS[name] = stated;
  });
}

export function useRealClock() {
  vi.useRealTimers();
  vi.restoreAllMocks();
  syncBuiltinESMExports();
}

/** At a whole second, which a file's time can hold exactly. */
export function stopClock(toFake = ["Date"]) {
  useRealClock();
  vi.useFakeTimers({ toFake, now: Math.floor(Date.now() / 1000) * 1000 });
}

export const pass = (ms) => vi.setSystemTime(Date.now() + ms);

/** For `setTimeout` of `node:timers/promises`, until `useRealClock`. */
export function replaceSleep(sleep) {
  vi.spyOn(timers, "setTimeout").mockImplementation(sleep);
  syncBuiltinESMExports();
}

/** Timers too, with the two kinds that fake timers leave alone. */
export function stopTimers() {
  stopClock(["Date", "performance", "setTimeout", "clearTimeout"]);
  replaceSleep((ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value)));
  vi.spyOn(AbortSignal, "timeout").mockImplementation((ms) => {
    const timeout = new AbortController();
    setTimeout(() => timeout.abort(new DOMException("It timed out.", "TimeoutError")), ms);
    return timeout.signal;
  });
}

/** It takes this long, on stopped timers, over its first answer. */
export function slowServer(ms, body = "") {
  stopTimers();
  return loopbackServer(async (_request, response, index) => {
    if (index === 0) vi.advanceTimersByTime(ms);
    await timers.setImmediate();
    response.writeHead(200, { etag: "e" }).end(body);
  });
}

/** It takes up no run, and does a chore only when the attempt calls it from `chores`. */
export async function serviceIn(world = new World(), settings = {}) {
  const [warnings, chores] = [[], []];
  const app = await openApp(describeHost(world.env, world.project), (message) => warnings.push(message));
  await ensureTenant(app.store, CALLER.tenant);
  const service = new Service(app, { ...readSettings(app), ...settings }, "library");
  service.every = (_intervalMs, chore) => chores.push(chore);
  onTestFinished(async () => {
    await service.close(AbortSignal.abort());
    await app.store.destroy();
  });
  return { service, app, store: app.store, warnings, chores };
}

export const oneStep = (body) => ({ steps: [{ id: "a", ...body }] });

/** As `workflow run`. Gives the result. */
export function runIn(world, definition, onEvent = (_event) => {}) {
  const options = { policyFiles: [], sandbox: true, signal: NEVER, onEvent };
  return inApp(world, async (app) => {
    const setting = await localSetting(app, writeWorkflow(world, definition), options);
    return (await runLocally(setting, { inputs: {} }, options)).result;
  });
}

/** A service whose project has a run that has got as far as it can. */
export async function serviceAfter(definition, { world = new World(), settings = {} } = {}) {
  const result = await runIn(world, definition);
  const served = await serviceIn(world, settings);
  const asServed = {
    tenant: CALLER.tenant,
    setup: JSON.stringify({ workspace: "app", terms: {}, metadata: {} }),
  };
  await served.store.updateTable("sessions").set(asServed).execute();
  return { ...served, result };
}

export function folderWith(files) {
  const folder = scratchFolder();
  writeFiles(folder, files);
  return folder;
}

export const emptyFiles = (count) => folderWith(named(count, () => ""));
