import type { ChildProcess } from "node:child_process";
import type { Duplex } from "node:stream";
import { PaddockError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { ProcessFacts } from "../base/processes.ts";
import type { SandboxStrength } from "../policy/policy.ts";
import type { Door } from "./doors.ts";
import type { Amounts } from "./resources/mechanism.ts";

/** One piece of what a sandbox sees. Deeper targets lie over shallower ones; at one target, the last wins. */
export type Mount =
  | { kind: "bind"; target: string; source: string; writable: boolean }
  /** `layers` go from bottom to top. With no `upper` the result is read-only. */
  | {
      kind: "overlay";
      target: string;
      layers: string[];
      upper?: { folder: string; work: string } | "discard";
    }
  /** Makes the mount that is already at the target read-only. */
  | { kind: "freeze"; target: string }
  | { kind: "scratch"; target: string }
  | { kind: "mask"; target: string; isFolder: boolean }
  | { kind: "link"; target: string; pointsTo: string }
  | { kind: "text"; target: string; content: string };

export function readOnly(path: string, source = path): Mount {
  return { kind: "bind", target: path, source, writable: false };
}

/** A folder can be the writable top of only one overlay, so a second sandbox's writes go nowhere. */
export function discardingWrites(mount: Mount): Mount {
  return mount.kind === "overlay" && mount.upper ? { ...mount, upper: "discard" } : mount;
}

/** Shallowest first. Refuses more than a sandbox can have. */
export function inMountOrder(unsorted: readonly Mount[]): Mount[] {
  if (unsorted.length > LIMITS.sandboxMounts) {
    throw new PaddockError(
      "refused",
      `The file rules need ${unsorted.length} mounts, and a sandbox can have ${LIMITS.sandboxMounts}.`,
      "Name whole folders in files.deny and files.read_only. A staged run can also hide any number of files.",
    );
  }
  const depth = (mount: Mount) => mount.target.split("/").length;
  return unsorted.toSorted((a, b) => depth(a) - depth(b));
}

export interface SandboxSpec {
  /** A container image, which stands in for the host's system folders. Only a container back end takes one. */
  image?: string;
  mounts: readonly Mount[];
  cwd: string;
  /** The whole environment of the first process. */
  env: Readonly<Record<string, string>>;
  /** A host command that the sandbox is started through. It must end by replacing itself with its arguments. */
  wrapper?: readonly string[];
  /** Gives the first process a Node IPC channel at `CHANNEL_FD`, which can carry sockets out. */
  channel?: boolean;
  /** Gives the first process three more streams, from `ATTACHED_FD` on: new ones, or this process's own. */
  attached?: "pipe" | "inherit";
  /** Paddock's own Node must run inside, which takes more room than a small command. */
  runsNode?: boolean;
  /** In place of doors, where the back end `sharesHost`: the ports of the host's loopback that it may connect to. */
  hostPorts?: readonly number[];
}

/** A sandbox that does not stand by then is killed. */
export const START_TIMEOUT_MS = 60_000;

/** Low enough for any shell to close. */
export const CHANNEL_FD = 5;
export const ATTACHED_FD = CHANNEL_FD + 1;

/** What fills the descriptors from `ATTACHED_FD` on. */
export function attachedSlots({ attached }: SandboxSpec): Array<"pipe" | number> {
  if (attached === undefined) return [];
  return [0, 1, 2].map((own) => (attached === "pipe" ? "pipe" : own));
}

/** Where Paddock's own programs are, inside. */
export const GUEST_FOLDER = "/run/paddock";

/** Gives a command of Paddock's own that readies a workspace, if one is needed. It runs before any other, and may fail. */
export type Setup = () => Promise<{ argv: string[]; stdin: string } | undefined>;

/** Opens doors where no channel leads out of the sandbox. */
export interface Doorway {
  /** Whether something inside now listens. Nothing, if no answer came. */
  open(door: Door): Promise<boolean | undefined>;
  finish(): void;
}

export interface SandboxProcess {
  /** For its standard streams. */
  readonly child: ChildProcess;
  /** Its process 1, where it has a process namespace of its own. */
  readonly init?: ProcessFacts;
  /** These two stand in for the descriptors of `child` from `CHANNEL_FD` on, where those cannot be carried in. */
  readonly doorway?: Doorway;
  readonly attached?: readonly Duplex[];
  /** Its programs are an image's, and not the host's. */
  readonly isOnImage?: boolean;
  /** Where the back end `sharesHost`: what the paths of the spec, and variables that name them, really are. */
  readonly inside?: {
    path(target: string): string;
    variables(env: SandboxSpec["env"]): Record<string, string>;
  };
  /** The exit code, once no process of the sandbox is left. */
  readonly exited: Promise<number>;
  /** Asks the processes to stop. */
  signal(signal: NodeJS.Signals): void;
  /** Ends every process at once. */
  kill(): void;
}

/** Mounts that are made once, where only sandboxes that are started through `wrapper` can bind them. */
export interface SharedMounts {
  readonly wrapper: readonly string[];
  /** The path by which this process can look at one of theirs. */
  reach(path: string): string;
  /** Where there is no `wrapper` to lead to them: the mounts that give one sandbox the whole, at `target`. */
  mountsAt?(target: string, writable: boolean): Mount[];
  /** Likewise, in place of a second `share`. Each is a mask, or binds a path over itself. */
  narrow?(mounts: readonly Mount[]): Promise<SharedMounts>;
  /** They go when the last such sandbox has ended too. */
  release(): void;
}

export interface Backend {
  readonly name: string;
  readonly strength: SandboxStrength;
  /** Its sandboxes have the host's own paths, loopback and process ids. A bind only allows its source. */
  readonly sharesHost?: boolean;
  supportsOverlay(): Promise<boolean>;
  /** Each target is at or beneath an empty folder of the host. With a `wrapper`, they are added to those that it leads to. */
  share(spec: Pick<SandboxSpec, "mounts" | "wrapper">): Promise<SharedMounts>;
  /** For one whose sandboxes are not Paddock's children, and so must hold their limits themselves. */
  limitedTo?(amounts: Amounts): Promise<Backend>;
  /** Resolves once the sandbox stands and `argv` has been let go. Throws a refusal if it cannot be built. */
  start(spec: SandboxSpec, argv: readonly string[], stdio: "pipe" | "inherit"): Promise<SandboxProcess>;
}

/** Whether a mount appears at its target. If not, a command must be given its source. */
export function hasOwnPaths({ strength, sharesHost }: Backend): boolean {
  return strength !== "none" && !sharesHost;
}
