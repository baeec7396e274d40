import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { appOn } from "../../src/app/app.ts";
import { verifyTrail } from "../../src/app/audit/verify.ts";
import { describeHost } from "../../src/base/host.ts";
import { processFacts } from "../../src/base/processes.ts";
import { versionOf } from "../../src/store/migrations.ts";
import { connectStore, openStoreOf } from "../../src/store/store.ts";
import { findProject } from "../../src/workspace/project.ts";
import { effectsServer } from "../support/effects.ts";
import { snapshot } from "../support/snapshot.ts";
import { storeSecrets } from "../support/vault.ts";
import { requireProgram, scratchFolder, World } from "../support/world.ts";
import { Provider } from "./provider.ts";

export const DISK_BYTES = 32 * 2 ** 20;
export const SECRETS = { FIRST: "the-first-secret", SECOND: "the-second-secret" };

/** One World for many rounds, with a provider, a vault and the means to look at what a fault has left. */
export class Site {
  /** On a disk that is never full. */
  scratch = scratchFolder();
  /** Where this process finds the root of the CLI's mounts. */
  #root = "/";
  #ownProcesses = [];

  static async open(files = {}, { onSmallDisk = false } = {}) {
    const site = new Site();
    site.world = new World(files, { git: true });
    site.provider = await Provider.of(site.world);
    site.effects = await effectsServer(site.world);
    await storeSecrets(site.world, SECRETS);
    if (onSmallDisk) await site.#moveToSmallDisk();
    return site;
  }

  /** The World moves to a tmpfs at its own path, in a namespace that every command then enters. */
  async #moveToSmallDisk() {
    const { world } = this;
    const asRoot = ["--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL"];
    const mounts = ["--dev-bind", "/", "/", "--size", String(DISK_BYTES), "--tmpfs", world.base];
    const args = [...asRoot, ...mounts, "--", "sh", "-c", "echo $$; exec cat"];
    const holder = spawn(requireProgram("bwrap"), args, {
      env: world.env,
      stdio: ["pipe", "pipe", "inherit"],
    });
    onTestFinished(() => void holder.stdin.end());
    const pid = String(await once(holder.stdout, "data")).trim();
    this.#root = `/proc/${pid}/root`;
    this.#ownProcesses = [String(holder.pid), pid];
    for (const name of readdirSync(world.base)) {
      const path = join(world.base, name);
      cpSync(path, this.reach(path), { recursive: true });
    }
    const enter = ["nsenter", "--target", pid, "--user", "--mount", "--preserve-credentials"];
    world.command = [...enter, "env", "--chdir", world.project, ...world.command];
  }

  /** The path by which this process reaches one of the CLI's. */
  reach = (path) => join(this.#root, path);

  get stateFolder() {
    return this.reach(findProject(describeHost(this.world.env, this.world.project)).stateFolder);
  }

  /** What a session has staged, as text by path. */
  stagedBy(id) {
    const folder = join(this.stateFolder, "stages", id);
    const { changes } = JSON.parse(readFileSync(join(folder, "stage.json"), "utf8"));
    const contentOf = ({ blob }) => readFileSync(join(folder, "blobs", blob), "utf8");
    return Object.fromEntries(changes.map(({ path, after }) => [path, after && contentOf(after)]));
  }

  /** The command lines of the processes that work in the World, name it, or have it mounted. */
  processes() {
    return readdirSync("/proc").flatMap((pid) => {
      if (!/^\d+$/.test(pid) || this.#ownProcesses.includes(pid)) return [];
      try {
        const [command, mounts] = ["cmdline", "mountinfo"].map((name) =>
          readFileSync(`/proc/${pid}/${name}`),
        );
        const signs = [command, mounts, readlinkSync(`/proc/${pid}/cwd`)];
        const isOurs = signs.some((sign) => sign.includes(this.world.base)) && processFacts(Number(pid));
        return isOurs ? [String(command).replaceAll("\0", " ").slice(0, 200)] : [];
      } catch {
        // It has ended, or is another user's.
        return [];
      }
    });
  }

  /** Reads a copy of the home, so that all repair is left to Paddock's next command. */
  async observe() {
    const { world } = this;
    const home = join(this.scratch, "home");
    rmSync(home, { recursive: true, force: true });
    const names = readdirSync(this.reach(world.home));
    for (const name of names.filter((each) => /^(paddock\.db(-wal)?$|master\.key|audit$)/.test(each))) {
      cpSync(this.reach(join(world.home, name)), join(home, name), { recursive: true });
    }
    const asItIs = await connectStore(home);
    const version = await versionOf(asItIs).finally(() => asItIs.destroy());
    const host = describeHost({ ...world.env, PADDOCK_HOME: home }, world.project);
    const store = await openStoreOf(host);
    try {
      return {
        version,
        keyFiles: names.filter((name) => name.startsWith("master.key")),
        tree: snapshot(this.reach(world.project)),
        billedUsd: this.provider.billedUsd,
        ...(await contentsOf(await appOn(store, host, {}, expect.unreachable))),
      };
    } finally {
      await store.destroy();
    }
  }
}

async function contentsOf(app) {
  const rowsOf = (table) => app.store.selectFrom(table).selectAll().execute();
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const spent = (await rowsOf("usage")).map(({ nanousd }) => nanousd / 1e9);
  const reserved = (await rowsOf("reservations")).map(({ data }) => JSON.parse(data).worstCase.cost_usd);
  return {
    sessions: await rowsOf("sessions"),
    events: await rowsOf("events"),
    trail: (await rowsOf("audit")).map(({ line }) => line),
    sealed: (await rowsOf("secrets")).map(({ sealed }) => sealed),
    secrets: Object.fromEntries(Object.keys(SECRETS).map((name) => [name, app.vault.find(name)?.reveal()])),
    chargedUsd: sum([...spent, ...reserved]),
    verification: await verifyTrail(app, { signal: new AbortController().signal }),
  };
}
