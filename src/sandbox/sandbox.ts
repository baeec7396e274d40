import { dirname } from "node:path";
import type { Duplex } from "node:stream";
import { PaddockError, RESUME_REMEDY } from "../base/errors.ts";
import { builtFile, requireInstalled } from "../base/installation.ts";
import { excessIn } from "../base/json-bounds.ts";
import { LIMITS } from "../base/limits.ts";
import { PLATFORM } from "../base/platform.ts";
import { commandShell, SYSTEM_PATH } from "../base/programs.ts";
import {
  ATTACHED_FD,
  type Backend,
  CHANNEL_FD,
  GUEST_FOLDER,
  hasOwnPaths,
  readOnly,
  type SandboxProcess,
  type SandboxSpec,
  type Setup,
} from "./backend.ts";
import { type Door, openDoors } from "./doors.ts";
import { lineReader } from "./lines.ts";
import { type Answer, answers, guestMessage, type Operation, type Requests } from "./protocol.ts";

/** An operation that failed inside the sandbox in an ordinary way, such as a missing file. */
export class GuestError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Beyond a command's own timeout, how long the guest may take to answer before it counts as hung. */
const ANSWER_TIMEOUT_MS = 60_000;
const CLOSE_TIMEOUT_MS = 2000;
const MESSAGE_BOUNDS = { depthMax: LIMITS.requestDepth, valuesMax: LIMITS.guestMessageValues };

const COMMANDS = new Set<Operation>(["run", "script", "background", "attach", "spawn"]);
/** These wait on a command, or on a tree of any size, for as long as that takes. */
const UNTIMED = new Set<Operation>(["attach", "script", "pull", "feed", "move", "remove"]);

/** Nobody is at the keyboard, so nothing may wait for a pager, an editor or a password. */
const UNATTENDED = {
  TERM: "dumb",
  NO_COLOR: "1",
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
};

type AttachedStreams = Record<"stdin" | "stdout" | "stderr", Duplex>;

interface Waiting {
  resolve(answer: unknown): void;
  reject(error: Error): void;
}

/** A long-lived sandbox, driven through the guest inside it. */
export class Sandbox {
  #shell = commandShell();
  readonly #waiting = new Map<number, Waiting>();
  #setup: Setup | undefined;
  #doors: readonly Door[] = [];
  #doorsOpen: Promise<void> | undefined;
  #ready: Promise<unknown> | undefined;
  #attached: AttachedStreams | undefined;
  #lastId = 0;
  #failure: Error | undefined;

  private constructor(
    readonly guest: SandboxProcess,
    readonly ripgrep: string,
    /** The variables of its commands. */
    readonly env: Record<string, string>,
  ) {
    const { stdin, stdout, stderr } = guest.child;
    let lastWords = "";
    stderr?.on("data", (chunk) => {
      lastWords = (lastWords + chunk).slice(-500);
    });
    stdin?.on("error", () => {});
    const onOverflow = () => this.#fail("sent too long a message");
    stdout?.on(
      "data",
      lineReader(LIMITS.guestMessageBytes, (line) => this.#receive(line), onOverflow),
    );
    guest.exited.then((code) => this.#fail(`ended with code ${code} ${lastWords}`.trim()));
  }

  static async start(
    backend: Backend,
    spec: SandboxSpec,
    setup?: Setup,
    doors: readonly Door[] = [],
  ): Promise<Sandbox> {
    const isolated = hasOwnPaths(backend);
    const onHost = {
      guest: builtFile("guest.cjs"),
      ripgrep: requireInstalled.resolve(`@vscode/ripgrep-${PLATFORM}/bin/rg`),
    };
    const inside = isolated
      ? { guest: `${GUEST_FOLDER}/guest.cjs`, ripgrep: `${GUEST_FOLDER}/bin/rg` }
      : onHost;
    const mounts = [
      ...spec.mounts,
      readOnly(inside.guest, onHost.guest),
      isolated ? readOnly(inside.ripgrep, onHost.ripgrep) : readOnly(dirname(onHost.ripgrep)),
    ];
    // The guest starts with no variables, so that none meant for commands, such as NODE_OPTIONS, acts on it.
    const argv = [process.execPath, inside.guest];
    const channel = doors.length > 0;
    const guestEnv: SandboxSpec["env"] = channel ? { NODE_CHANNEL_FD: String(CHANNEL_FD) } : {};
    const guest = await backend.start(
      { ...spec, mounts, env: guestEnv, channel, runsNode: true },
      argv,
      "pipe",
    );
    const unattended = spec.attached === "inherit" ? {} : UNATTENDED;
    const wanted = { ...spec.env, ...unattended, PATH: `${spec.env.PATH}:${dirname(inside.ripgrep)}` };
    const env = guest.inside?.variables(wanted) ?? wanted;
    const sandbox = new Sandbox(guest, inside.ripgrep, env);
    // A guest that fails to start fails every later request too, so its start need not be waited for.
    const real = (path: string) => guest.inside?.path(path) ?? path;
    sandbox
      .request("start", { cwd: real(spec.cwd), scratch: real("/var/tmp"), env, isolated })
      .catch(() => {});
    sandbox.prepareWith(setup);
    sandbox.#doors = doors;
    if (guest.isOnImage) sandbox.#shell = await sandbox.#findShell();
    return sandbox;
  }

  /** Bash, or failing that `/bin/sh`. */
  get shell(): string {
    return this.#shell;
  }

  async #findShell(): Promise<string> {
    for (const path of SYSTEM_PATH.map((folder) => `${folder}/bash`)) {
      if (await this.request("stat", { path }).catch(() => undefined)) return path;
    }
    return "/bin/sh";
  }

  /** It works, and owes no answer. */
  get isIdle(): boolean {
    return !this.#failure && this.#waiting.size === 0;
  }

  /** Has `setup` run before the next command. */
  prepareWith(setup: Setup | undefined): void {
    this.#setup = setup;
    this.#ready = undefined;
  }

  /** This side of the attached program's streams, in a sandbox that was started with pipes for one. */
  get attached(): AttachedStreams {
    if (this.#attached) return this.#attached;
    const streams = this.guest.attached ?? this.guest.child.stdio.slice(ATTACHED_FD);
    const [stdin, stdout, stderr] = streams as [Duplex, Duplex, Duplex];
    // A stream fails only when the program has gone, which the answer to `attach` reports.
    for (const stream of [stdin, stdout, stderr]) stream.on("error", () => {});
    // It is a socket, which closes only once it has been read to its end.
    stdin.resume();
    this.#attached = { stdin, stdout, stderr };
    return this.#attached;
  }

  /** What to put before a command so that a bash script starts it. Without bash, that is nothing. */
  throughBash(script: string): string[] {
    return this.shell.endsWith("bash") ? [this.shell, "--norc", "-c", script, "paddock"] : [];
  }

  async request<Op extends Operation>(op: Op, input: Requests[Op]): Promise<Answer<Op>> {
    if (COMMANDS.has(op)) await this.prepare();
    return this.#send(op, input);
  }

  /** Put off until a command needs it, since it is slow in a large project. It throws if the sandbox has failed. */
  async prepare(): Promise<void> {
    this.#ready ??= this.#runSetup();
    await this.#ready;
    if (this.#failure) throw this.#failure;
  }

  async #runSetup(): Promise<void> {
    this.#doorsOpen ??= openDoors(this.guest, this.#doors);
    const [command] = await Promise.all([this.#setup?.(), this.#doorsOpen]).catch((error) => {
      // Closing the sandbox also fails the doors, and its reason is the true one.
      throw this.#failure ?? error;
    });
    if (!command) return;
    await this.#send("run", { ...command, timeoutMs: ANSWER_TIMEOUT_MS, outputBytesMax: 0 }).catch(() => {});
  }

  async #send<Op extends Operation>(op: Op, input: Requests[Op]): Promise<Answer<Op>> {
    if (this.#failure) throw this.#failure;
    const id = ++this.#lastId;
    const timeoutMs = ANSWER_TIMEOUT_MS + (("timeoutMs" in input && input.timeoutMs) || 0);
    const timer = UNTIMED.has(op) ? undefined : setTimeout(() => this.#fail("stopped answering"), timeoutMs);
    try {
      const answer = await new Promise((resolve, reject) => {
        this.#waiting.set(id, { resolve, reject });
        this.guest.child.stdin?.write(`${JSON.stringify({ id, op, input: this.#located(input) })}\n`);
      });
      const parsed = answers[op].safeParse(answer);
      if (!parsed.success) throw this.#fail("sent a malformed answer");
      return parsed.data as Answer<Op>;
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(id);
    }
  }

  #located(input: Requests[Operation]): Requests[Operation] {
    const { inside } = this.guest;
    return inside && "env" in input ? { ...input, env: inside.variables(input.env) } : input;
  }

  /** Ends every process inside. Requests still under way fail with `reason`. */
  async close(reason: Error = new Error("The sandbox is closed.")): Promise<void> {
    this.#rejectAll(reason);
    this.guest.child.stdin?.end();
    const timer = setTimeout(() => this.guest.kill(), CLOSE_TIMEOUT_MS);
    await this.guest.exited;
    clearTimeout(timer);
  }

  #receive(line: string): void {
    if (this.#failure) return;
    const excess = excessIn(line, MESSAGE_BOUNDS);
    if (excess) return void this.#fail(`sent too large a message (${excess})`);
    let message: ReturnType<typeof guestMessage.parse>;
    try {
      message = guestMessage.parse(JSON.parse(line));
    } catch {
      this.#fail("sent a malformed message");
      return;
    }
    const waiting = this.#waiting.get(message.id);
    if (message.error) waiting?.reject(new GuestError(message.error.code, message.error.message));
    else waiting?.resolve(message.answer);
  }

  #fail(what: string): Error {
    this.guest.kill();
    return this.#rejectAll(
      new PaddockError(
        "failed",
        `The sandbox's guest process ${what}. A command may have killed it, or memory ran out.`,
        RESUME_REMEDY,
      ),
    );
  }

  #rejectAll(reason: Error): Error {
    this.#failure ??= reason;
    for (const waiting of this.#waiting.values()) waiting.reject(this.#failure);
    return this.#failure;
  }
}
