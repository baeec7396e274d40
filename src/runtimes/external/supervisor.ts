import { explain, type PaddockError } from "../../base/errors.ts";
import type { SessionEvent } from "../../events/schema.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { AgentFault, AgentProcess } from "./agent-process.ts";
import { Calls } from "./calls.ts";
import type { Launch, Turn } from "./driver.ts";
import type { Lodging } from "./lodging.ts";
import { recounted, unheard } from "./prompt.ts";
import { Speech } from "./speech.ts";
import { boundedTasks } from "./tasks.ts";
import { TurnImages } from "./turn-images.ts";

/** How long an agent that has been refused its model has to save its conversation and stop by itself. */
const STOP_GRACE_MS = 3000;
/** How often it is checked for a hang, within the time that it may be silent. */
const PULSES_PER_SILENCE = 10;
const THREAD_ID = /^\w[\w.:-]{0,199}$/;

/** Runs one turn of another agent, and decides what it ends with. */
export class Supervisor {
  readonly #speech: Speech;
  readonly #calls: Calls;
  readonly #images: TurnImages;
  readonly #timers: NodeJS.Timeout[] = [];
  readonly #failed: Promise<never>;
  #fail: (reason: PaddockError) => void = () => {};
  #process: AgentProcess | undefined;
  #busyAt = Date.now();

  constructor(
    private readonly lodging: Lodging,
    private readonly sandbox: Sandbox,
    private readonly silenceSeconds: number,
  ) {
    const { log, gate, workspace, runtime, model } = lodging.parts;
    this.#failed = new Promise((_, reject) => {
      this.#fail = reject;
    });
    this.#speech = new Speech(log, model?.endpoint.name ?? runtime.name);
    this.#images = new TurnImages(lodging.parts);
    this.#calls = new Calls({
      gate,
      redactor: log.redactor,
      workspace,
      asksFirst: runtime.asksFirst,
      offer: lodging.bridge?.offer,
      beforeCall: () => this.#beforeCall(),
      fail: this.#fail,
    });
    log.subscribe((event) => this.#note(event));
    // All that a program prints is its answer, whatever it calls meanwhile.
    const beforeBridgedCall = () => runtime.asksFirst && this.#speech.end();
    lodging.attendant = { beforeBridgedCall, fail: this.#fail };
    lodging.onStop = (reason) => this.#timers.push(setTimeout(this.#fail, STOP_GRACE_MS, reason));
  }

  /** Returns the agent's answer. */
  async run(): Promise<string> {
    const { lodging } = this;
    try {
      await this.#images.load();
      await Promise.race([lodging.driver.run(this.#turn()), this.#failed]);
      await lodging.gateway?.lowered();
      if (lodging.stop) throw lodging.stop;
    } catch (error) {
      this.#images.dropIfRefused(lodging.gateway?.lastFailure);
      throw this.#reasonFor(explain(error));
    } finally {
      lodging.onStop = undefined;
      for (const timer of this.#timers) clearTimeout(timer);
      this.#speech.end();
      await lodging.bridge?.shut();
      // Nothing may still be running when its call is logged as over.
      await this.sandbox.close();
      await this.#calls.close();
    }
    return this.#speech.answer;
  }

  /** An agent that gives up says so in its own words, or not at all. Paddock's own knowledge comes first. */
  #reasonFor(error: PaddockError): PaddockError {
    const { parts, stop, gateway } = this.lodging;
    const quoting = (reason: PaddockError) => this.#process?.withLastWords(reason) ?? reason;
    if (parts.signal.aborted) {
      const reason = explain(parts.signal.reason);
      return reason.kind === "limit" ? quoting(reason) : reason;
    }
    if (error.kind !== "failed") return error;
    return stop ?? quoting((!(error instanceof AgentFault) && gateway?.lastFailure) || error);
  }

  #turn(): Turn {
    const { conversation, log } = this.lodging.parts;
    return {
      ...this.lodging.stayIn(this.sandbox),
      speech: this.#speech,
      calls: this.#calls,
      start: (launch) => this.#start(launch),
      pictures: this.#images.pictures,
      showTasks: (tasks) => log.append({ type: "tasks", tasks: boundedTasks(tasks, log.redactor) }),
      prompt: ({ id, resumed, sendsPictures = false }) => {
        // A thread that began at the terminal has heard nothing of the session's other turns.
        const hasHeard = resumed && conversation.thread?.id !== undefined;
        const prompt = hasHeard ? unheard(conversation) : recounted(conversation);
        // The id comes from inside, and will be an argument of the next turn's agent.
        log.append({ type: "thread", id: id !== undefined && THREAD_ID.test(id) ? id : undefined });
        return prompt + this.#images.notes(sendsPictures);
      },
    };
  }

  #start(launch: Launch): AgentProcess {
    const { lodging, sandbox } = this;
    const { title, asksFirst } = lodging.parts.runtime;
    const { redactor } = lodging.parts.log;
    const { argv, env } = lodging.command(sandbox, launch);
    const agent = new AgentProcess({ sandbox, redactor, title, fail: this.#fail }, argv, env);
    this.#process = agent;
    const pulseMs = (this.silenceSeconds * 1000) / PULSES_PER_SILENCE;
    // Of an agent that does not report its calls, silence says nothing.
    if (asksFirst) this.#timers.push(setInterval(() => this.#checkPulse(agent), pulseMs));
    return agent;
  }

  async #checkPulse(agent: AgentProcess): Promise<void> {
    const { gateway, bridge } = this.lodging;
    if (this.#calls.isBusy || (await gateway?.isBusy()) || (await bridge?.isBusy()))
      this.#busyAt = Date.now();
    if (Date.now() - Math.max(this.#busyAt, agent.lastHeardAt) < this.silenceSeconds * 1000) return;
    this.#fail(agent.fault(`hung: it was silent for ${this.silenceSeconds} s with no call under way`));
  }

  #beforeCall(): Promise<PaddockError | undefined> {
    this.#speech.end();
    return this.lodging.ending();
  }

  #note({ type }: SessionEvent): void {
    if (type === "model_call") this.#process?.noteModelCall();
    if (type === "model_result" || type === "tool_result") this.#busyAt = Date.now();
  }
}
