import { expect, onTestFailed } from "vitest";
import { DONE, says } from "../scripted-model.ts";
import { Served } from "../server.ts";
import { parseLines, World } from "../world.ts";
import { sharedKeys } from "./keys.ts";
import { newDatabase } from "./postgres.ts";
import { testBucket } from "./s3.ts";
import { startWorker, temporalEnv } from "./temporal.ts";

const MODEL_CALLS_MAX = 5000;

/** Servers and workers that share a database, Temporal and a bucket. Each has a home of its own, at its own path. */
export class Cluster {
  /** What the model answers to each prompt: a step, or a function that gives one. */
  replies = new Map();
  otherwise = echoTool;
  policy = {};
  #processes = 0;

  static async create({ database = undefined, temporal = undefined, env = {} } = {}) {
    const cluster = new Cluster();
    const script = Array(MODEL_CALLS_MAX).fill((request) => cluster.#answer(request));
    Object.assign(cluster, await sharedModel(script));
    cluster.env = {
      PADDOCK_DATABASE_URL: database ?? (await newDatabase()),
      ...sharedKeys(),
      ...temporalEnv(temporal),
      ...testBucket().env,
      ...env,
    };
    return cluster;
  }

  /** A new machine. Its key for the model is its own, so that a request shows where it was made. */
  machine() {
    const world = new World({}, { policy: this.policy });
    Object.assign(world.env, this.env, { FAKE_KEY: `sk-fake-0123456789abcdef-${++this.#processes}` });
    world.configure(this.config);
    return world;
  }

  async server() {
    const server = await Served.start(this.machine(), { workspaces: {} });
    showWarningsOnFailure(server.process.child);
    return server;
  }

  async worker() {
    const world = this.machine();
    const worker = await startWorker(world);
    showWarningsOnFailure(worker.process.child);
    return {
      ...worker,
      key: world.env.FAKE_KEY,
      request: Served.prototype.request,
      fetch: Served.prototype.fetch,
    };
  }

  /** The model's requests whose last message is this prompt. */
  requestsFor(prompt) {
    return this.model.requests.filter(({ body }) => body.messages.at(-1).content === prompt);
  }

  /** For each of those, the one of `workers` that sent it. */
  askersOf(prompt, workers) {
    const keys = this.requestsFor(prompt).map(({ headers }) => headers.authorization.slice("Bearer ".length));
    return keys.map((key) => workers.find((worker) => worker.key === key));
  }

  /** The audit trail, from a machine that has had no part in it. It must verify. */
  async verifiedTrail() {
    const world = this.machine();
    const [verified, exported] = await Promise.all(
      ["verify", "export"].map((command) => world.paddock(["audit", command])),
    );
    expect(verified, verified.stdout + verified.stderr).toMatchObject({ code: 0 });
    return parseLines(exported.stdout);
  }

  #answer(request) {
    const reply = this.replies.get(request.body.messages.at(-1).content) ?? this.otherwise;
    return typeof reply === "function" ? reply(request) : reply;
  }
}

/** A scripted model, and the config with which any number of worlds use it. */
export async function sharedModel(script) {
  const world = new World();
  return { model: await world.useModel(script), config: world.config };
}

/** One home for a server and its workers, which so need no database or bucket. */
export function worldOnTemporal(env = {}, address = undefined) {
  const world = new World();
  Object.assign(world.env, temporalEnv(address), { PADDOCK_SHARED_HOME: "true", ...env });
  return world;
}

/** What went wrong is often known only to another process than the one that was asked. */
function showWarningsOnFailure({ pid, stderr }) {
  let log = "";
  stderr.on("data", (chunk) => (log += chunk));
  onTestFailed(() => {
    for (const line of log.match(/^.*"level":"(warn|error)".*$/gm) ?? []) console.log(pid, line);
  });
}

/** So that a turn's text shows what its tool gave. */
function echoTool({ body }) {
  const { role, content } = body.messages.at(-1);
  return role === "tool" ? says(content) : DONE;
}
