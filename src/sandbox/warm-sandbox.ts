import { statfsSync, statSync } from "node:fs";
import { Socket } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { ifReachable } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { sha256 } from "../base/sha256.ts";
import type { Backend, Mount, SandboxSpec, Setup } from "./backend.ts";
import type { Door } from "./doors.ts";
import { Freeze } from "./freeze.ts";
import { Sandbox } from "./sandbox.ts";

/** What one turn wants of its sandbox. */
export interface Order {
  backend: Backend;
  /** The limits that the back end holds it to. */
  resources: unknown;
  spec: SandboxSpec;
  setup: Setup | undefined;
  doors: readonly Door[];
}

/** The doors of the turn that has the sandbox, and between turns none. */
interface Switchboard {
  doors: readonly Door[];
}

interface Usage {
  bytes: number;
  files: number;
  modes: number[];
}

/** A sandbox that can be frozen after one turn, and thawed for the next if that would build the very same one. */
export class WarmSandbox {
  #freeze: Freeze | undefined;
  readonly #scratchAtStart: Usage | undefined;

  private constructor(
    readonly sandbox: Sandbox,
    private readonly key: string | undefined,
    private readonly switchboard: Switchboard,
    /** Its folders that are held in memory. */
    private readonly scratch: readonly string[],
  ) {
    this.#scratchAtStart = this.#scratchUsage();
  }

  static async start(order: Order): Promise<WarmSandbox> {
    const { backend, spec, setup, doors } = order;
    const key = keyOf(order);
    const switchboard = { doors };
    const switched = doors.map((door, index) => switchedDoor(switchboard, index, door));
    const sandbox = await Sandbox.start(backend, spec, setup, switched);
    const scratch = spec.mounts.filter(({ kind }) => kind === "scratch").map(({ target }) => target);
    return new WarmSandbox(sandbox, key, switchboard, [...scratch, "/dev"]);
  }

  get isFrozen(): boolean {
    return this.#freeze?.holds === true;
  }

  /** Whether its scratch folders hold as much as when it was new, and are as open. */
  get isScratchUnused(): boolean {
    return (
      this.#scratchAtStart !== undefined && isDeepStrictEqual(this.#scratchUsage(), this.#scratchAtStart)
    );
  }

  /** If it does not freeze, it must be closed. */
  async freeze(): Promise<boolean> {
    const { init } = this.sandbox.guest;
    this.switchboard.doors = [];
    this.sandbox.prepareWith(undefined);
    if (!init || !this.key || !this.sandbox.isIdle) return false;
    this.#freeze = await Freeze.of(init);
    const usage = this.#freeze && this.#scratchUsage();
    if (!usage || !(usage.bytes <= LIMITS.warmScratchBytes)) return false;
    this.#holdProcessOpen("unref");
    return true;
  }

  /** If it does not thaw, it must be closed. */
  thaw(order: Order): boolean {
    if (!this.isFrozen || keyOf(order) !== this.key) return false;
    this.switchboard.doors = order.doors;
    this.sandbox.prepareWith(order.setup);
    this.#holdProcessOpen("ref");
    this.#freeze?.thaw();
    this.#freeze = undefined;
    return true;
  }

  /** It gets no chance to run first. */
  close(): Promise<void> {
    this.#freeze = undefined;
    this.#holdProcessOpen("ref");
    this.sandbox.guest.kill();
    return this.sandbox.close();
  }

  #scratchUsage(): Usage | undefined {
    const { init } = this.sandbox.guest;
    return init && usageOf(init.pid, this.scratch);
  }

  /** A program that uses the SDK must be able to end while a sandbox is frozen. */
  #holdProcessOpen(how: "ref" | "unref"): void {
    const { child } = this.sandbox.guest;
    const sockets = child.stdio.filter((stream) => stream instanceof Socket && !stream.destroyed) as Socket[];
    for (const handle of [child, child.channel, ...sockets]) handle?.[how]();
  }
}

function switchedDoor(switchboard: Switchboard, index: number, door: Door): Door {
  const { address, port, relayTo, onFailure } = door;
  return {
    address,
    port,
    relayTo,
    onConnection(socket) {
      const current = switchboard.doors[index];
      if (current) current.onConnection(socket);
      else socket.destroy();
    },
    onFailure: onFailure && (() => switchboard.doors[index]?.onFailure?.()),
  };
}

/** All that a sandbox is built from. One with an overlay whose writes must be dropped after the turn has none. */
function keyOf({ backend, resources, spec, doors }: Order): string | undefined {
  if (spec.mounts.some((mount) => mount.kind === "overlay" && mount.upper === "discard")) return undefined;
  return sha256(JSON.stringify([backend.name, resources, spec, doors, spec.mounts.map(anchorOf)]));
}

/** A bind goes on showing what the host has replaced, and a cover falls off when the host replaces what is under it. */
function anchorOf(mount: Mount): unknown {
  const statOf = (path: string) => ifReachable(() => statSync(path, { throwIfNoEntry: false }));
  if (mount.kind === "bind") {
    const stats = statOf(mount.source);
    return [stats?.dev, stats?.ino];
  }
  if (mount.kind !== "mask" && mount.kind !== "text") return undefined;
  const stats = statOf(mount.target);
  return [stats?.dev, stats?.ino, stats?.ctimeMs];
}

/** Each folder is a mount point, so nothing inside can have put a link in its place. */
function usageOf(pid: number, folders: readonly string[]): Usage | undefined {
  try {
    const paths = folders.map((folder) => `/proc/${pid}/root${folder}`);
    const usages = paths.map((path) => statfsSync(path));
    return {
      modes: paths.map((path) => statSync(path).mode),
      bytes: usages.reduce((sum, { blocks, bfree, bsize }) => sum + (blocks - bfree) * bsize, 0),
      files: usages.reduce((sum, { files, ffree }) => sum + files - ffree, 0),
    };
  } catch {
    return undefined;
  }
}
