// The real migration, server and worker, with the arguments and variables that were rendered for them.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { SETTINGS } from "../../src/app/service/settings.ts";
import { sharedModel } from "../support/cluster/cluster.ts";
import { sharedKeys } from "../support/cluster/keys.ts";
import { DATABASE_PASSWORD, newDatabase } from "../support/cluster/postgres.ts";
import { relayTo } from "../support/cluster/relay.ts";
import { Deploy, filesOf } from "../support/cluster/rendered.ts";
import { testBucket } from "../support/cluster/s3.ts";
import { temporalEnv } from "../support/cluster/temporal.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { eventually, Served, TOKEN } from "../support/server.ts";
import { FAKE_KEY, scratchFolder, World, writeFiles } from "../support/world.ts";

/** `prepare` puts the workload's files in `root`, which stands for its container's. */
function launch({ args, env }, prepare = (_root) => {}) {
  const world = new World();
  mkdirSync(join(world.base, "data"));
  prepare(world.base);
  expect([undefined, "0.0.0.0"]).toContain(env.PADDOCK_HOST);
  const local = { PADDOCK_HOST: "127.0.0.1", PADDOCK_PORT: "0", PADDOCK_WORKER_PORT: "0" };
  world.env = { PATH: world.env.PATH, HOME: world.env.HOME };
  return world.start(args, { env: { ...env, ...local, PADDOCK_HOME: join(world.base, env.PADDOCK_HOME) } });
}

async function listening(process) {
  await Promise.race([once(process.child.stdout, "data"), process.finished]);
  const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(process.printed()) ?? [];
  if (!url) throw new Error((await process.finished).stderr);
  return Object.assign(new Served(), { url, process });
}

/** Starts the three in their order, and has the worker run a turn for the server. */
async function startAndWork(workloads, prepare, model, turn = {}) {
  expect(await launch(workloads.migration).finished).toMatchObject({ code: 0, stderr: "" });
  const start = (workload) => listening(launch(workloads[workload], (root) => prepare(root, workload)));
  const [server, worker] = await Promise.all([start("server"), start("worker")]);
  expect((await server.request("GET", "/api/sessions", { key: null })).status).toBe(401);
  expect((await server.run(turn)).status).toBe("completed");
  expect(model.toolOutputs().join()).toContain("42");
  // With no token, a server would make one and print it into its log.
  expect(server.process.printed()).not.toMatch(/pdk_|ticket=/);
  return { server, worker };
}

const scripted = () => sharedModel([runs("echo $((6 * 7))"), DONE]);

test("what the chart renders runs a turn, and stays alive but not ready when all that it needs is away", async () => {
  const { model, config } = await scripted();
  const database = new URL(await newDatabase());
  const [{ env: bucket }, engine] = [testBucket(), temporalEnv()];
  const ports = [database.port, new URL(inject("s3Endpoint")).port, inject("temporalAddress").split(":")[1]];
  const relays = await Promise.all(ports.map(relayTo));
  database.host = relays[0].address;
  const settings = {
    s3_endpoint: `http://${relays[1].address}`,
    s3_bucket: bucket.PADDOCK_S3_BUCKET,
    s3_prefix: bucket.PADDOCK_S3_PREFIX,
    temporal_address: relays[2].address,
    temporal_task_queue: engine.PADDOCK_TEMPORAL_TASK_QUEUE,
  };
  const agents = { helper: { instructions: "You came from the chart." } };
  const values = { image: { repository: "paddock" }, existingSecret: "own", providerSecret: "providers" };
  const own = { ...bucket, ...sharedKeys(), PADDOCK_TOKEN: TOKEN, PADDOCK_DATABASE_URL: database.href };
  const chart = await new Deploy().chart(
    { ...values, settings, config, agents },
    { own, providers: { FAKE_KEY } },
  );

  const prepare = (root, workload) => {
    const { pod } = chart.workloads[workload];
    writeFiles(join(root, "files"), filesOf(chart, pod, "files"));
    const [program, ...args] = pod.initContainers[0].command.map((word) => word.replaceAll(" /", " ./"));
    execFileSync(program, args, { cwd: root });
    // A test may not write in /etc.
    writeFiles(join(root, "data/home"), filesOf(chart, pod, "policy"));
  };
  const running = await startAndWork(chart.workloads, prepare, model, { agent: "helper" });
  expect(model.everything()).toContain("You came from the chart.");

  const probe = async (workload, kind) => {
    const { path } = chart.workloads[workload].container[kind].httpGet;
    const { status, body } = await running[workload].request("GET", path, { key: null });
    return [status, body.unreachable?.toSorted()];
  };
  const both = (kind) => Promise.all([probe("server", kind), probe("worker", kind)]);
  const twice = (reply) => [reply, reply];
  await eventually(() => both("readinessProbe"), twice([200, undefined]));
  for (const { down } of relays) down();
  await eventually(() => both("readinessProbe"), twice([503, ["bucket", "database", "engine"]]));
  expect(await both("livenessProbe")).toEqual(twice([200, undefined]));
});

test("what Compose renders runs a turn, passes its health checks and stops on SIGTERM", async () => {
  const { model, config } = await scripted();
  const [database, { env: bucket }, engine] = [new URL(await newDatabase()), testBucket(), temporalEnv()];
  const deploy = new Deploy();
  writeFiles(deploy.folder, { "providers.env": `FAKE_KEY=${FAKE_KEY}\n` });
  deploy.plant("config.yaml", "{}", JSON.stringify(config));
  deploy.plant("policy.yaml", "/anchors", scratchFolder());
  const given = { ...bucket, ...engine, ...sharedKeys(), PADDOCK_TOKEN: TOKEN };
  const { services, workloads } = await deploy.compose({ ...given, POSTGRES_PASSWORD: DATABASE_PASSWORD });

  // Each address is put together from its service, so one that leads elsewhere stays and is found.
  const portOf = (service, flag) =>
    services[service].command.find((word) => word.startsWith(flag)).split("=")[1];
  const swaps = {
    PADDOCK_DATABASE_URL: [
      `postgres:5432/${services.postgres.environment.POSTGRES_DB}`,
      database.host + database.pathname,
    ],
    PADDOCK_TEMPORAL_ADDRESS: [`temporal:${portOf("temporal", "--port=")}`, engine.PADDOCK_TEMPORAL_ADDRESS],
    PADDOCK_S3_ENDPOINT: [`http://s3:${portOf("s3", "-s3.port=")}`, bucket.PADDOCK_S3_ENDPOINT],
    PADDOCK_S3_BUCKET: [/-name (\w+)/.exec(services.bucket.entrypoint.at(-1))[1], bucket.PADDOCK_S3_BUCKET],
  };
  for (const { env } of Object.values(workloads)) {
    for (const [variable, [from, to]] of Object.entries(swaps).filter(([name]) => name in env)) {
      expect(env[variable]).toContain(from);
      env[variable] = env[variable].replace(from, to);
    }
  }
  const files = { "config.yaml": deploy.read("config.yaml"), "policy.yaml": deploy.read("policy.yaml") };
  const running = await startAndWork(workloads, (root) => writeFiles(join(root, "data"), files), model);

  for (const [workload, { fallback }] of Object.entries({
    server: SETTINGS.port,
    worker: SETTINGS.worker_port,
  })) {
    const [, , flag, script] = services[workload].healthcheck.test;
    const address = `http://127.0.0.1:${fallback}`;
    expect(script).toContain(address);
    const args = [flag, script.replace(address, running[workload].url)];
    await eventually(() => String(execFileSync(process.execPath, args, { env: {} })), "");
  }
  const stopped = await Promise.all([running.server.stop(), running.worker.stop()]);
  expect(stopped.map(({ code }) => code)).toEqual([0, 0]);
});
