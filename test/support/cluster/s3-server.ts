import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsClient } from "aws4fetch";
import { clusterTool } from "../../../scripts/cluster-tools.mjs";
import { freePorts } from "../ports.ts";

export const BUCKET = "paddock-test";
export const ACCESS_KEY_ID = "TESTACCESSKEYID012345";
export const SECRET_ACCESS_KEY = "test-bucket-secret-0123456789abcdef";

const PORTS = ["master", "volume", "filer", "s3"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
const START_MS = 120_000;

/** A real SeaweedFS on loopback, with one bucket, which it opens only to the key above. */
export class S3Server {
  folder = mkdtempSync(join(tmpdir(), "paddock-s3-"));

  static async start() {
    const server = new S3Server();
    const credentials = [{ accessKey: ACCESS_KEY_ID, secretKey: SECRET_ACCESS_KEY }];
    const identities = [{ name: "test", credentials, actions: ["Admin", "Read", "Write", "List"] }];
    writeFileSync(join(server.folder, "s3.json"), JSON.stringify({ identities }));
    for (let triesLeft = 2; ; triesLeft--) {
      const ports = await freePorts(PORTS.length);
      server.ports = Object.fromEntries(PORTS.map((name, index) => [name, ports[index]]));
      server.endpoint = `http://127.0.0.1:${server.ports["s3.port"]}`;
      try {
        await server.#launch();
        return server;
      } catch (error) {
        // Another process may have taken one of the ports.
        await (triesLeft > 0 ? server.stop() : server.remove());
        if (triesLeft === 0) throw error;
      }
    }
  }

  /** Starts it on its ports, and waits until it takes an object. */
  async #launch() {
    const { folder } = this;
    const flags = {
      ...this.ports,
      dir: folder,
      ip: "127.0.0.1",
      "ip.bind": "127.0.0.1",
      "master.telemetry": false,
      "master.peers": "none",
      "master.volumeSizeLimitMB": 1024,
      "volume.max": 32,
      "volume.minFreeSpace": 0,
      "volume.preStopSeconds": 0,
      "filer.disableDirListing": true,
      "filer.localSocket": join(folder, "filer.sock"),
      s3: true,
      "s3.config": join(folder, "s3.json"),
      "s3.iam": false,
      "s3.localSocket": join(folder, "s3.sock"),
      "s3.port.iceberg": 0,
    };
    const args = ["server", ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`)];
    const log = openSync(join(folder, "log"), "a");
    const env = { HOME: folder, TMPDIR: folder };
    this.child = spawn(clusterTool("weed"), args, { cwd: folder, env, stdio: ["ignore", log, log] });
    this.exited = once(this.child, "exit");
    for (const deadline = Date.now() + START_MS; !(await this.#takesObjects()); await sleep(100)) {
      if (this.child.exitCode === null && Date.now() < deadline) continue;
      throw new Error(`SeaweedFS did not start: ${readFileSync(join(folder, "log"), "utf8").slice(-2000)}`);
    }
  }

  async stop() {
    this.child.kill("SIGKILL");
    await this.exited;
  }

  async remove() {
    await this.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }

  async #takesObjects() {
    const key = { accessKeyId: ACCESS_KEY_ID, secretAccessKey: SECRET_ACCESS_KEY };
    const client = new AwsClient({ ...key, service: "s3", region: "us-east-1", retries: 0 });
    const put = (path, body) =>
      client.fetch(`${this.endpoint}/${path}`, { method: "PUT", body, signal: AbortSignal.timeout(10_000) });
    try {
      await put(BUCKET);
      return (await put(`${BUCKET}/ready`, "ready".repeat(1000))).ok;
    } catch {
      return false;
    }
  }
}

/** As a global setup: one server for the whole run. */
export default async function setup(project) {
  const server = await S3Server.start();
  project.provide("s3Endpoint", server.endpoint);
  return () => server.remove();
}
