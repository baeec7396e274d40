import { errorCode } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { shellWord } from "../../base/wording.ts";
import { withShellVariables } from "../../policy/shell/parts.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { TurnContext } from "../../sessions/turn.ts";
import { problemOf, refused, throughGate } from "./calls.ts";
import type { GivenSecrets } from "./given-secrets.ts";
import { Output } from "./output.ts";
import type { ProcessRequest, Signal } from "./requests.ts";

/** What a shell reports of a program that SIGKILL ended. */
const KILLED = 137;

export interface Process {
  /** As the sandbox knows it. */
  pid: number;
  command: string;
  request: Pick<ProcessRequest, "cwd" | "background">;
  output: Output;
  exitCode?: number;
  timedOut: boolean;
}

function argvOf({ command, language }: ProcessRequest, { shell }: Sandbox): string[] {
  if (typeof command !== "string") return command;
  if (language === "python") return ["python3", "-u", "-c", command];
  // With `=`, code that begins with a dash is no flag.
  return language === "javascript" ? ["node", `--eval=${command}`] : [shell, "-c", "--", command];
}

/** The commands of one sandbox. Each is a `shell` call, which lasts until the command ends. */
export class Processes {
  readonly #all = new Map<number, Process>();
  /** The oldest first. */
  readonly #ended: Process[] = [];
  readonly #underWay = new Set<Promise<unknown>>();

  constructor(
    private readonly secrets: GivenSecrets,
    private readonly context: TurnContext,
    private readonly sandbox: Sandbox,
  ) {}

  /** Those that run, and the latest to have ended. */
  get all(): Process[] {
    return [...this.#all.values()];
  }

  get(pid: number): Process {
    const process = this.#all.get(pid);
    if (process) return process;
    throw notFound("process", String(pid));
  }

  /** Returns once it has started. */
  async start(request: ProcessRequest): Promise<Process> {
    await this.secrets.admit(request.env);
    if (this.#underWay.size >= LIMITS.sandboxProcesses) {
      const message = `${LIMITS.sandboxProcesses} commands are running in this sandbox.`;
      throw new Problem("queue_full", message, "Wait for one, or stop one.", { retryAfterSeconds: 1 });
    }
    const argv = argvOf(request, this.sandbox);
    const isScript = typeof request.command === "string" && request.language === "shell";
    const textOf = (words: string[]) => (isScript ? String(request.command) : words.map(shellWord).join(" "));
    const script = textOf(argv);
    // Quoting would change a secret's spelling.
    const summary = textOf(this.context.log.redactor.value(argv));
    const input = {
      ...(isScript ? { command: script } : { argv }),
      cwd: request.cwd,
      env: Object.keys(request.env),
    };
    const judged = withShellVariables(script, { ...this.context.setup.env, ...request.env });
    const call = {
      name: "shell",
      effect: "runs",
      input,
      summary,
      command: isScript || judged !== script ? judged : argv,
    } as const;
    if (this.secrets.wouldHide(script, argv)) {
      const message =
        "The command holds a secret from a variable, and blanking that would hide what it runs.";
      const problem = new Problem("refused", message, "Name the variable in place of its value.");
      throw await refused(this.context.gate, call, problem);
    }
    return new Promise((resolve, reject) => {
      const run = () => this.#run(argv, summary, request, resolve);
      const work = throughGate(this.context.gate, call, run, (code) => ({
        summary: `exit code ${code}`,
        failed: code !== 0,
      }))
        .catch(reject)
        .finally(() => this.#underWay.delete(work));
      this.#underWay.add(work);
    });
  }

  async write(pid: number, bytes: Buffer, isLast: boolean): Promise<void> {
    this.get(pid);
    await this.sandbox.request("feed", { pid, base64: bytes.toString("base64"), isLast }).catch((error) => {
      throw problemOf(error, `Process ${pid}`);
    });
  }

  /** SIGKILL ends all that it started. Any other goes to its process group. */
  async signal(pid: number, signal: Signal): Promise<void> {
    const { output } = this.get(pid);
    if (signal === "SIGKILL") output.release();
    await this.sandbox.request("stop", { pid, signal }).catch((error) => {
      throw problemOf(error, `Process ${pid}`);
    });
  }

  /** Call once the sandbox has closed, so that each call has its result in the log. */
  async settle(): Promise<void> {
    for (const { output } of this.#all.values()) output.release();
    await Promise.all(this.#underWay);
  }

  async #run(argv: string[], command: string, request: ProcessRequest, onStart: (process: Process) => void) {
    const { cwd, env, stdin, keep_stdin, background, timeout_seconds } = request;
    const { pid } = await this.sandbox.request("spawn", {
      argv,
      env,
      cwd,
      keepsInput: keep_stdin,
      stdin: keep_stdin ? undefined : stdin,
    });
    const process: Process = {
      pid,
      command,
      request: { cwd, background },
      output: new Output(!background),
      timedOut: false,
    };
    // A pid that is used again goes to the end of the list.
    this.#all.delete(pid);
    this.#all.set(pid, process);
    onStart(process);
    if (stdin && keep_stdin) this.write(pid, Buffer.from(stdin), false).catch(() => {});
    const expire = () => {
      process.timedOut = true;
      this.signal(pid, "SIGKILL").catch(() => {});
    };
    const timer = timeout_seconds === undefined ? undefined : setTimeout(expire, timeout_seconds * 1000);
    try {
      process.exitCode = await this.#pullAll(process);
      return process.exitCode;
    } finally {
      clearTimeout(timer);
      process.exitCode ??= KILLED;
      process.output.end();
      this.#retire(process);
    }
  }

  async #pullAll({ pid, output }: Process): Promise<number> {
    for (;;) {
      const { chunks, exitCode } = await this.sandbox.request("pull", { pid });
      const decoded = chunks.map(({ stream, base64 }) => ({ stream, bytes: Buffer.from(base64, "base64") }));
      await output.add(decoded, this.context.signal).catch((error) => {
        throw errorCode(error) === "ABORT_ERR" ? this.context.signal.reason : error;
      });
      if (exitCode !== undefined) return exitCode;
    }
  }

  #retire(process: Process): void {
    this.#ended.push(process);
    const oldest = this.#ended.length > LIMITS.sandboxProcesses ? this.#ended.shift() : undefined;
    // A later command may have its pid by now.
    if (oldest && this.#all.get(oldest.pid) === oldest) this.#all.delete(oldest.pid);
  }
}
