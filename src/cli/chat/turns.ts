import type { TurnIo } from "../../app/chat/chat.ts";
import type { RunReport } from "../../app/turn/run-job.ts";
import { sha256 } from "../../base/sha256.ts";
import type { SessionEvent } from "../../events/schema.ts";
import { styled } from "../terminal.ts";
import { showIfSilent } from "../views/run-summary.ts";
import type { ChatContext } from "./context.ts";
import { showProblem } from "./problem.ts";
import { showStagedInChat } from "./staged.ts";
import { askInChat } from "./views/approval.ts";

interface TurnsParts extends Pick<ChatContext, "chat" | "screen" | "view"> {
  interrupt(): void;
}

/** Shows a chat's turns from start to end. */
export class Turns {
  /** Typed during this turn, and not yet given to the agent. */
  readonly steered: string[] = [];
  isUnderWay = false;
  #stagedShown: string | undefined;
  #hasBegun = false;

  constructor(private readonly parts: TurnsParts) {}

  /** `typed` goes back into the editor if the turn is refused or interrupted before it begins. */
  async send(prompt: string, signal: AbortSignal, typed?: string): Promise<void> {
    const { chat, screen } = this.parts;
    this.#hasBegun = false;
    try {
      const report = await this.#watch(signal, (io) => chat.send(prompt, io));
      showIfSilent(screen.terminal.out, report);
      this.#showEnd(report);
    } finally {
      if (typed && !this.#hasBegun) screen.restoreInput(typed);
    }
  }

  async compact(focus: string | undefined, signal: AbortSignal): Promise<void> {
    this.#showEnd(await this.#watch(signal, (io) => this.parts.chat.compact(io, focus), "Summarising"));
  }

  steer(text: string): boolean {
    if (!this.parts.chat.steer(text)) return false;
    this.steered.push(text);
    this.parts.screen.refresh();
    return true;
  }

  takeUnsent(): string[] {
    this.steered.length = 0;
    return this.parts.chat.takeUnsent();
  }

  #watch(signal: AbortSignal, take: (io: TurnIo) => Promise<RunReport>, label?: string): Promise<RunReport> {
    const { view } = this.parts;
    view.begin(label);
    this.isUnderWay = true;
    return take({ signal, onEvent: (event) => this.#show(event), promptPerson: this.#ask }).finally(() => {
      this.isUnderWay = false;
      view.end();
    });
  }

  #show(event: SessionEvent): void {
    if (event.type === "turn_started") this.#hasBegun = true;
    if (event.type === "steered") this.steered.shift();
    this.parts.view.show(event);
  }

  readonly #ask: TurnIo["promptPerson"] = (approval, signal) => {
    const { screen, view, interrupt } = this.parts;
    return view.whileAsking(() => askInChat(screen, approval, signal, interrupt));
  };

  #showEnd({ result, review }: RunReport): void {
    const { chat, screen } = this.parts;
    const { out } = screen.terminal;
    if (result.status === "cancelled") out.line(styled("yellow", "Interrupted."));
    else if (result.error) showProblem(screen, result.error);
    // The rest names commands that someone who has left cannot type.
    if (screen.isClosed) return;
    if (result.error && chat.state.canCarryOn) out.line(styled("dim", "Say what to do next, or /continue."));
    const staged = review && sha256(JSON.stringify(review.files));
    if (review?.files.length && staged !== this.#stagedShown) showStagedInChat(out, review);
    this.#stagedShown = staged;
  }
}
