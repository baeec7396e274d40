import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";
import { join } from "node:path";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { expect, onTestFinished, test } from "vitest";
import { NO_DEADLOCK_DETECTOR } from "../../src/app/engine/pollers.ts";
import { DAY_MS } from "../../src/base/day.ts";
import { worldOnTemporal } from "../support/cluster/cluster.ts";
import { startWorker, temporalEnv } from "../support/cluster/temporal.ts";
import { freePort } from "../support/ports.ts";
import { REPOSITORY } from "../support/world.ts";

const API_KEY = "temporal-key-0123456789abcdef";

async function refusalOf(world, env, command = "worker") {
  const { code, stderr } = await world.paddock([command, "--port", "0"], { env });
  expect(code).not.toBe(0);
  return stderr;
}

/** Stands before the real Temporal as a hosted one's front does: it wants a client's certificate and the API key. */
async function guardedFront(world) {
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(world.base, name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=temporal.test";
  const extensions = ["subjectAltName=DNS:temporal.test", "basicConstraints=critical,CA:FALSE"];
  const args = [...request.split(" "), ...extensions.flatMap((each) => ["-addext", each])];
  execFileSync("openssl", [...args, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const upstream = connect(`http://${world.env.PADDOCK_TEMPORAL_ADDRESS}`).on("error", () => {});
  const pem = { cert: readFileSync(cert), key: readFileSync(key), ca: readFileSync(cert) };
  const front = createSecureServer({ ...pem, requestCert: true, rejectUnauthorized: true });
  front.on("stream", (stream, headers) => {
    stream.on("error", () => {});
    if (headers.authorization !== `Bearer ${API_KEY}`) {
      const refusal = { "content-type": "application/grpc", "grpc-status": "16", "grpc-message": "wrong" };
      return stream.respond(refusal, { endStream: true });
    }
    const call = upstream.request({ ...headers, ":scheme": "http" }).on("error", () => stream.close());
    let trailers = {};
    call.on("trailers", (given) => (trailers = given));
    call.on("response", (reply) => {
      if (stream.closed) return;
      if (reply["grpc-status"]) return stream.respond(reply, { endStream: true });
      stream.respond(reply, { waitForTrailers: true });
      call.pipe(stream).on("wantTrailers", () => stream.sendTrailers(trailers));
    });
    stream.on("close", () => call.close()).pipe(call);
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    front.close();
    upstream.destroy();
  });
  return {
    PADDOCK_TEMPORAL_ADDRESS: `127.0.0.1:${front.address().port}`,
    PADDOCK_TEMPORAL_API_KEY: API_KEY,
    PADDOCK_TEMPORAL_TLS_CA_FILE: cert,
    PADDOCK_TEMPORAL_TLS_CERT_FILE: cert,
    PADDOCK_TEMPORAL_TLS_KEY_FILE: key,
    PADDOCK_TEMPORAL_TLS_SERVER_NAME: "temporal.test",
  };
}

test("a worker reaches Temporal with TLS and a key, shows its health, guards its metrics and drains", async () => {
  const world = worldOnTemporal();
  const env = await guardedFront(world);
  const { key } = await world.json(["keys", "create", "--name", "scraper", "--role", "admin"]);
  const [worker, wrongKey, wrongName, leak] = await Promise.all([
    startWorker(world, { env }),
    refusalOf(world, { ...env, PADDOCK_TEMPORAL_API_KEY: "another-key-0123456789" }),
    refusalOf(world, { ...env, PADDOCK_TEMPORAL_TLS_SERVER_NAME: "other.test" }),
    world.sh("echo $COPY", ["--env", `COPY=${API_KEY}`], { env }),
  ]);
  expect(wrongKey).toContain("refuses Paddock");
  expect(wrongName).toContain("cannot be reached");
  expect([leak.stdout, leak.stderr]).toEqual(["", expect.stringContaining("the API key for Temporal")]);

  const statusOf = async (path, headers = {}) => (await fetch(worker.url + path, { headers })).status;
  const paths = ["/health", "/health/ready", "/ready", "/metrics", "/api/runs"];
  expect(await Promise.all(paths.map((path) => statusOf(path)))).toEqual([200, 200, 200, 401, 404]);
  expect(await statusOf("/metrics", { authorization: `Bearer ${key}` })).toBe(200);
  const { code, stderr } = await worker.stop();
  expect([code, stderr.match(/"msg":"[^"]+"/g)]).toEqual([
    0,
    ["started", "draining", "stopped"].map((msg) => `"msg":"${msg}"`),
  ]);
});

test("what cannot work is refused at start-up, with cause and remedy", async () => {
  const world = worldOnTemporal();
  const nowhere = `127.0.0.1:${await freePort()}`;
  await world.paddock(["workflow", "list"]);
  const cases = [
    [{ PADDOCK_TEMPORAL_ADDRESS: "" }, "Set PADDOCK_TEMPORAL_ADDRESS"],
    [{ PADDOCK_TEMPORAL_ADDRESS: `http://${nowhere}` }, "must be a host and a port"],
    [{ PADDOCK_TEMPORAL_ADDRESS: nowhere }, `Temporal at ${nowhere} cannot be reached`, "serve"],
    [{ PADDOCK_TEMPORAL_NAMESPACE: "absent" }, "Create the namespace absent"],
    [{ PADDOCK_TEMPORAL_TLS_CA_FILE: "absent.pem" }, "temporal_tls_ca_file cannot be used"],
    [{ PADDOCK_SHARED_HOME: "false" }, "PADDOCK_DATABASE_URL or PADDOCK_S3_BUCKET"],
  ];
  expect(await Promise.all(cases.map(([env, , command]) => refusalOf(world, env, command)))).toEqual(
    cases.map(([, cause]) => expect.stringContaining(cause)),
  );

  const bare = join(world.base, "bare");
  cpSync(join(REPOSITORY, "dist"), join(bare, "dist"), { recursive: true });
  mkdirSync(join(bare, "node_modules"));
  symlinkSync(join(REPOSITORY, "node_modules/@photostructure"), join(bare, "node_modules/@photostructure"));
  world.command = [process.execPath, join(bare, "dist/paddock.cjs")];
  expect(await refusalOf(world, {})).toContain("npm install @temporalio/activity@");
  expect((await world.paddock(["workflow", "list"])).code).toBe(0);
});

test("the SDK heeds the option that switches its deadlock detector off", async () => {
  const { PADDOCK_TEMPORAL_ADDRESS: address, PADDOCK_TEMPORAL_TASK_QUEUE: taskQueue } = temporalEnv();
  Runtime.install({ logger: new DefaultLogger("ERROR"), shutdownSignals: [] });
  const connection = await NativeConnection.connect({ address });
  onTestFinished(() => connection.close());
  async function allowedMs(options) {
    const worker = await Worker.create({
      connection,
      taskQueue,
      activities: { async idle() {} },
      ...options,
    });
    return worker.runUntil(async () => worker.options.isolateExecutionTimeoutMs);
  }
  expect(await allowedMs({ debugMode: false })).toBe(5000);
  expect(await allowedMs({ debugMode: false, ...NO_DEADLOCK_DETECTOR })).toBeGreaterThan(DAY_MS);
});
