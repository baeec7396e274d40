// What a trial of runs, projects and teams stands on: a service in this process.
import { onTestFinished } from "vitest";
import { ensureTenant } from "../../../src/access/tenants.ts";
import { readSettings } from "../../../src/app/service/read-settings.ts";
import { Service } from "../../../src/app/service/service.ts";
import { localSetting, runLocally } from "../../../src/app/workflows/local.ts";
import { inApp } from "../../support/in-process.ts";
import { writeWorkflow } from "../../support/workflows.ts";
import { scratchFolder, World, writeFiles } from "../../support/world.ts";
import { named } from "./sizes.ts";
import { openedApp } from "./stand-ins.ts";

export const NEVER = new AbortController().signal;
export const CALLER = { tenant: "default", actor: "test", roles: ["admin"] };

/** It takes up no run, and does a chore only when the attempt calls it from `chores`. */
export async function serviceIn(world = new World(), settings = {}) {
  const [warnings, chores] = [[], []];
  const app = await openedApp(world, (message) => warnings.push(message));
  await ensureTenant(app.store, CALLER.tenant);
  const service = new Service(app, { ...readSettings(app), ...settings }, "library");
  service.every = (_intervalMs, chore) => chores.push(chore);
  onTestFinished(() => service.close(AbortSignal.abort()));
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
