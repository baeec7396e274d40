import { once } from "node:events";
import { version } from "../../../package.json";
import { withApp } from "../../app/app.ts";
import { openService } from "../../app/service/open-service.ts";
import { readSettings } from "../../app/service/read-settings.ts";
import type { Service } from "../../app/service/service.ts";
import { variableOf } from "../../app/service/settings.ts";
import { withListedFolders } from "../../app/workspaces/listed.ts";
import { PaddockError } from "../../base/errors.ts";
import { runCounts, runLines } from "../../server/telemetry/run-watch.ts";
import { turnCounts } from "../../server/telemetry/turn-counts.ts";
import { turnLines } from "../../server/telemetry/turn-lines.ts";
import { openWorkerPort } from "../../server/worker-port.ts";
import { Metrics } from "../../telemetry/metrics.ts";
import type { CommandContext } from "../context.ts";
import { drainDeadline, exitSoon, logging } from "../daemon.ts";

interface WorkerFlags {
  host?: string;
  port?: number;
  workspace?: string[];
  json?: boolean;
}

export function worker(context: CommandContext, flags: WorkerFlags): Promise<number> {
  const { terminal, signal } = context;
  return withApp(context.host, context.warn, async (opened) => {
    const given = readSettings(opened, { host: flags.host, worker_port: flags.port });
    const settings = withListedFolders(opened.host, given, flags.workspace ?? []);
    if (settings.temporal_address === undefined) {
      const remedy = `Set ${variableOf("temporal_address")}. Without Temporal, \`paddock serve\` does the work itself.`;
      throw new PaddockError("usage", "A worker takes its work from Temporal, and none is set.", remedy);
    }
    const { app, log } = logging(opened, settings);
    const metrics = new Metrics(app.redactor);
    const service = await openService(app, settings, "worker", [turnLines(log), turnCounts(metrics)]);
    service.supervisor.observers.push(runLines(log), runCounts(metrics));
    if (settings.metrics_project !== undefined) metrics.watchProcess(() => service.pool.size);
    let closePort = () => {};
    try {
      const { url, close } = await openWorkerPort(service, metrics);
      closePort = close;
      const { ownQueue, failed } = await takeWork(service);
      log.write("info", "started", { url, version, pid: process.pid, task_queue: ownQueue });
      if (flags.json) terminal.out.json({ url, task_queue: ownQueue });
      else
        terminal.out.line(
          `Paddock is working for Temporal at ${settings.temporal_address}. Health: ${url}/health`,
        );
      const failure = signal.aborted || (await Promise.race([once(signal, "abort"), failed]));
      if (failure instanceof PaddockError) throw failure;
      log.write("info", "draining");
    } finally {
      await service.close(drainDeadline(settings));
      closePort();
      exitSoon();
    }
    log.write("info", "stopped");
    return 0;
  });
}

/** Only now is it known that the SDK is installed. */
async function takeWork(service: Service) {
  if (!service.temporal) throw new Error("A worker has no Temporal.");
  const { startWorker } = await import("../../app/engine/worker.ts");
  return startWorker(service, service.temporal);
}
