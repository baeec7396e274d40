// Apart from temporal.ts, since a global set-up and the benchmark cannot import vitest.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { clusterTool } from "../../../scripts/cluster-tools.mjs";
import { freePort } from "../ports.ts";

const FLAGS = [
  ...["--headless", "--ip", "127.0.0.1", "--log-level", "never"],
  // By default a timer may fire a second late.
  ...["--dynamic-config-value", 'history.timerProcessorMaxTimeShift="100ms"'],
];
/** For a third less work. Each test has task queues of its own, and the default is four partitions for each. */
const FRUGAL = {
  flags: ["Read", "Write"].flatMap((use) => [
    "--dynamic-config-value",
    `matching.numTaskqueue${use}Partitions=1`,
  ]),
  env: { GOGC: "400" },
};
const ATTEMPTS = 3;

/** Temporal's development server. One that `keeps` its state can be killed and started again. */
export async function startTemporal({ keeps = false, flags = [], env = {} } = {}) {
  const home = mkdtempSync(join(tmpdir(), "paddock-temporal-"));
  const state = keeps ? ["--db-filename", join(home, "temporal.db")] : [];
  let port = await freePort();
  let kill = async () => {};

  async function launch() {
    const args = ["server", "start-dev", "--port", String(port), ...FLAGS, ...flags, ...state];
    const child = spawn(clusterTool("temporal"), args, {
      env: { HOME: home, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const closed = once(child, "close");
    let printed = "";
    kill = async () => {
      child.kill("SIGKILL");
      await closed;
    };
    await new Promise((resolve, reject) => {
      const hear = (chunk) => {
        printed += chunk;
        if (printed.includes(`:${port}`) && printed.includes("Metrics:")) resolve(undefined);
      };
      for (const stream of [child.stdout, child.stderr]) stream.on("data", hear);
      closed.then(() => reject(new Error(`Temporal did not start: ${printed}`)));
    });
  }
  // Another process may take one of its ports first.
  async function start(choosePort = async () => port) {
    for (let attempt = 1; ; attempt++) {
      try {
        return await launch();
      } catch (error) {
        if (attempt === ATTEMPTS) throw error;
        port = await choosePort();
      }
    }
  }

  await start(freePort);
  return {
    address: `127.0.0.1:${port}`,
    kill: () => kill(),
    start: () => start(),
    async remove() {
      await kill();
      rmSync(home, { recursive: true, force: true });
    },
  };
}

/** As a global set-up: one server for the whole run. */
export default async function setUp(project) {
  const temporal = await startTemporal(FRUGAL);
  project.provide("temporalAddress", temporal.address);
  return temporal.remove;
}
