import { MINUTE_MS, SECOND_MS } from "../../base/day.ts";
import { PaddockError } from "../../base/errors.ts";
import { sharesStore } from "../../store/installation.ts";
import type { App } from "../app.ts";
import { requireBucket } from "../bucket/require-bucket.ts";
import { connectTemporal } from "../engine/connect.ts";
import { requireShared } from "../engine/require-shared.ts";
import { dispatchTurns } from "../engine/turns/dispatcher.ts";
import { sweepSandboxes } from "../sandboxes/gone.ts";
import { sweepIncoming } from "../workspaces/incoming.ts";
import { checkListedFolders } from "../workspaces/listed.ts";
import { renameWorkspaces } from "../workspaces/rename.ts";
import { carryOnAnswered } from "./approvals.ts";
import { followDatabase } from "./follow-database.ts";
import { forgetOldKeys } from "./idempotency.ts";
import { markInterrupted } from "./interrupted.ts";
import type { TurnObserver } from "./observers.ts";
import { type Role, Service } from "./service.ts";
import type { Settings } from "./settings.ts";
import { forgetStrayLocks } from "./stray-locks.ts";
import { startTracing } from "./tracing.ts";

/** A server also carries on the turns whose questions were answered elsewhere. A library's caller does its own. */
export async function openService(
  app: App,
  settings: Settings,
  as: Role,
  observers: readonly TurnObserver[] = [],
): Promise<Service> {
  if (as !== "library") checkListedFolders(app.host, settings);
  const { bucket } = app;
  await requireBucket(app);
  await bucket?.check();
  const temporal = as === "library" ? undefined : await temporalOf(app, settings);
  const service = new Service(app, settings, as, temporal);
  if (temporal) service.readiness.add("engine", () => temporal.check());
  if (temporal) dispatchTurns(service, temporal);
  if (bucket) service.readiness.add("bucket", (signal) => bucket.check(signal));
  followDatabase(service);
  service.runner.observers.push(...observers);
  await startTracing(service);
  if (sharesStore(app.host)) await renameWorkspaces(app.store, app.host);
  if (app.mirror) await (await import("../bucket/start-mirror.ts")).startMirror(service, app.mirror);
  await markInterrupted(service);
  await sweepIncoming(app.host);
  await sweepSandboxes(app);
  await service.pool.adoptAbandoned();
  service.every(SECOND_MS, () => service.feed.poll());
  service.every(SECOND_MS, () => service.pool.sweep());
  service.every(MINUTE_MS, () => service.pool.adoptAbandoned());
  service.every(5 * SECOND_MS, () => markInterrupted(service));
  service.every(MINUTE_MS, () => forgetOldKeys(app.store));
  if (sharesStore(app.host)) service.every(MINUTE_MS, () => forgetStrayLocks(app.store));
  service.every(SECOND_MS, () => service.supervisor.sweep());
  if (as === "server") service.every(SECOND_MS, () => carryOnAnswered(service));
  return service;
}

function temporalOf(app: App, settings: Settings) {
  if (settings.temporal_address === undefined) return undefined;
  requireShared(settings);
  if (!app.transcripts) {
    const message = "With Temporal, a prompt reaches its worker through the store, and transcripts are off.";
    throw new PaddockError(
      "usage",
      message,
      "Set transcripts: true in config.yaml, or run without Temporal.",
    );
  }
  return connectTemporal(app, settings);
}
