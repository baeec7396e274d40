// With PADDOCK_TEST_ENGINE=temporal, every `World` is on Temporal and every server has a worker beside it.
import { startWorker, temporalEnv } from "./temporal.ts";

export const IS_ON_TEMPORAL = process.env.PADDOCK_TEST_ENGINE === "temporal";

/** Only catches a hang. On Temporal each command also starts a worker. */
export const PATIENCE = IS_ON_TEMPORAL ? 4 : 1;

export function engineEnv() {
  if (!IS_ON_TEMPORAL) return {};
  const { PADDOCK_WORKER_TIMEOUT_SECONDS: _, ...env } = temporalEnv();
  return { ...env, PADDOCK_SHARED_HOME: "true" };
}

/** Makes one process of a server's and its worker's, with one log, which ends when both have. */
export async function withWorker(server, world, options) {
  if (!IS_ON_TEMPORAL) return server;
  const { process: worker, url } = await startWorker(world, options);
  const kill = (signal) => [worker, server].every(({ child }) => child.kill(signal));
  const finished = Promise.all([server.finished, worker.finished]).then(([served, worked]) => ({
    ...served,
    stderr: served.stderr + worked.stderr,
  }));
  return { ...server, child: { kill }, finished, workerUrl: url };
}
