import { attemptId } from "../../base/ids.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import type { EventOf } from "../../events/schema.ts";
import type { Announcement, Engine, Task, Timer, Urgency } from "../interpreter/engine.ts";
import { ended, isFailure, type Outcome } from "../interpreter/outcome.ts";
import { type AttemptParts, AttemptRunner, type Finish } from "./attempt-runner.ts";
import { type Answer, outcomeOf } from "./interpretation.ts";
import { keyOf, type Mark } from "./journal.ts";
import { bytesOf, type KeptInput, StepInputs } from "./step-inputs.ts";

interface Runner {
  withdraw(urgency: Urgency): void;
  suspend(urgency: Urgency): void;
}

/** A task or a timer that the interpreter waits for. */
interface Open {
  request: Task | Timer;
  resolve(answer: Answer): void;
  withdrawn?: Urgency;
  runner?: Runner;
}

const TOO_MUCH_OUTPUT = ended(
  "limit",
  `The outputs of the run's steps have reached ${formatBytes(LIMITS.runOutputBytes)}.`,
  "Keep large results in files of the workspace, or split the work between several runs.",
);

/**
 * The engine on Paddock's own store. Until `goLive` it only takes note of what the interpreter asks for, so a
 * replay performs nothing; what is still unanswered then is what the last process had left to do.
 */
export class EmbeddedEngine implements Engine {
  readonly #open = new Map<string, Open>();
  readonly #runners = new Set<Runner>();
  /** How far each had got, by the journal. */
  readonly #marks = new Map<string, Mark>();
  readonly #unannounced = new Map<string, Announcement>();
  /** Answers that the journal has sooner than they are asked for, as it might if another version wrote it. */
  readonly #early = new Map<string, Answer>();
  /** The steps whose last attempt ended as `caught`. No kind of retry repeats one unasked. */
  readonly #caught = new Set<string>();
  readonly #inputs: StepInputs;
  #state: "replaying" | "live" | "suspended" = "replaying";
  #outputBytes = 0;

  constructor(
    private readonly parts: AttemptParts,
    private readonly listener: { onRunnerEnd(): void; onFault(error: unknown): void },
  ) {
    this.#inputs = new StepInputs(parts.log.redactor);
  }

  /** Whether anything is under way that is not just waiting. */
  get isWorking(): boolean {
    return this.#runners.size > this.parts.room.size;
  }

  async perform(task: Task): Promise<Outcome> {
    return outcomeOf((await this.#ask(attemptId(task), task)) as EventOf<"step_finished">);
  }

  async sleep(timer: Timer): Promise<boolean> {
    return ((await this.#ask(timer.key, timer)) as EventOf<"timer_ended">).due;
  }

  announce(announcement: Announcement): void {
    if (this.#state === "replaying") {
      // An interpreter that runs elsewhere speaks only after the replay.
      const key = attemptId(announcement);
      if (!this.#marks.delete(key)) this.#unannounced.set(key, announcement);
      return;
    }
    const { step, attempt, kind, items } = announcement;
    const input = this.#inputs.ofComposite(announcement);
    this.parts.log.append({ type: "step_started", step, attempt, kind, items, ...input });
  }

  withdraw(key: string, urgency: Urgency): void {
    const open = this.#open.get(key);
    if (!open) return;
    open.withdrawn = urgency;
    open.runner?.withdraw(urgency);
  }

  recall(mark: Mark): void {
    const key = keyOf(mark);
    if (mark.type !== "timer_set") this.#inputs.recall(mark);
    if (!this.#unannounced.delete(key)) this.#marks.set(key, mark);
  }

  deliver(answer: Answer): void {
    const key = keyOf(answer);
    if (answer.type === "step_finished") this.#takeIn(answer);
    const open = this.#open.get(key);
    this.#open.delete(key);
    this.#marks.delete(key);
    if (open) open.resolve(answer);
    else this.#early.set(key, answer);
  }

  goLive(): void {
    if (this.#state !== "replaying") return;
    this.#state = "live";
    for (const announcement of this.#unannounced.values()) this.announce(announcement);
    for (const [key, open] of this.#open) this.#launch(key, open);
  }

  /** Starts nothing more, and leaves what has not finished for a resume. */
  suspend(urgency: Urgency): void {
    this.#state = "suspended";
    for (const runner of this.#runners) runner.suspend(urgency);
  }

  #takeIn({ step, output, caught, signal_number, input }: EventOf<"step_finished">): void {
    if (caught) this.#caught.add(step);
    else this.#caught.delete(step);
    // A live one has been counted, and has taken its signal, already.
    if (this.#state !== "replaying") return;
    this.#outputBytes += bytesOf(output);
    this.#inputs.recall({ input });
    if (signal_number) this.parts.room.mailbox.taken.add(signal_number);
  }

  #ask(key: string, request: Task | Timer): Promise<Answer> {
    return new Promise((resolve) => {
      const early = this.#early.get(key);
      if (early) return resolve(early);
      const open = { request, resolve };
      this.#open.set(key, open);
      if (this.#state === "live") this.#launch(key, open);
    });
  }

  #launch(key: string, open: Open): void {
    const { request } = open;
    const mark = this.#marks.get(key);
    if ("purpose" in request) {
      this.#startTimer(open, request, mark?.type === "timer_set" ? mark : undefined);
      return;
    }
    const { work } = request;
    if (work.type === "known") {
      this.#finish(request, work.outcome, this.#inputs.ofTask(request));
      return;
    }
    const runner = new AttemptRunner(
      this.parts,
      { ...request, work },
      mark?.type === "timer_set" ? undefined : mark,
      this.#caught.has(request.step),
      mark ? undefined : this.#inputs.ofTask(request),
    );
    this.#follow(open, runner, async () => {
      const finish = await runner.run();
      if (finish) this.#finish(request, finish, runner.takeInput());
    });
  }

  #startTimer(open: Open, { key: timer, step, purpose, ms }: Timer, mark?: EventOf<"timer_set">): void {
    const { log, room } = this.parts;
    const until = mark?.until ?? new Date(Date.now() + ms).toISOString();
    if (!mark) log.append({ type: "timer_set", timer, step, purpose, until });
    const stop = new AbortController();
    const runner = { withdraw: () => stop.abort("withdrawn"), suspend: () => stop.abort("suspended") };
    this.#follow(open, runner, async () => {
      await room.wait({ until }, stop.signal).catch(() => {});
      if (stop.signal.reason !== "suspended")
        log.append({ type: "timer_ended", timer, due: !stop.signal.aborted });
    });
  }

  #follow(open: Open, runner: Runner, run: () => Promise<void>): void {
    open.runner = runner;
    this.#runners.add(runner);
    if (open.withdrawn) runner.withdraw(open.withdrawn);
    run()
      .catch(this.listener.onFault)
      .finally(() => {
        this.#runners.delete(runner);
        if (!this.isWorking) this.listener.onRunnerEnd();
      });
  }

  #finish({ step, attempt, kind, isRepeatable }: Task, finish: Finish, input?: KeptInput): void {
    const bytes = bytesOf(finish.output);
    const fits = this.#outputBytes + bytes <= LIMITS.runOutputBytes;
    if (fits) this.#outputBytes += bytes;
    // A success whose output does not fit has still had its effect, so no retry may repeat it unasked.
    const overflow = isFailure(finish) ? { output: null } : { ...TOO_MUCH_OUTPUT, caught: !isRepeatable };
    const outcome = fits ? finish : { ...finish, ...overflow };
    this.parts.log.append({ type: "step_finished", step, attempt, kind, ...outcome, ...input });
  }
}
