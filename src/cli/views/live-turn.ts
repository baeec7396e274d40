import { formatDuration } from "../../display/figures.ts";
import type { SessionEvent } from "../../events/schema.ts";
import { addUsage, NO_USAGE } from "../../events/usage.ts";
import { fit } from "../lines/fit.ts";
import { styled, type Terminal } from "../terminal.ts";
import { formatCost, spinnerAt } from "./format.ts";
import { TranscriptView } from "./transcript.ts";

const REDRAW_MS = 100;
const PAUSE_MS = 700;

/** The transcript of a running turn, with a spinner below it that shows the elapsed time and the cost. */
export class LiveTurn {
  readonly #transcript: TranscriptView;
  readonly #startedAt = Date.now();
  readonly #timer: NodeJS.Timeout | undefined;
  #lastEventAt = Date.now();
  #usage = NO_USAGE;
  #activity = "Starting";
  /** While a card is showing, what happens meanwhile waits here. */
  #heldBack: SessionEvent[] | undefined;

  constructor(private readonly terminal: Terminal) {
    this.#transcript = new TranscriptView(terminal);
    if (terminal.out.isFancy) this.#timer = setInterval(() => this.#draw(), REDRAW_MS);
  }

  get elapsedMs(): number {
    return Date.now() - this.#startedAt;
  }

  /** Leaves the terminal to a question. */
  async paused<T>(ask: () => Promise<T>): Promise<T> {
    const heldBack: SessionEvent[] = [];
    this.#heldBack = heldBack;
    this.terminal.out.clearStatus();
    try {
      return await ask();
    } finally {
      this.#heldBack = undefined;
      for (const event of heldBack) this.show(event);
    }
  }

  show(event: SessionEvent): void {
    if (this.#heldBack) {
      this.#heldBack.push(event);
      return;
    }
    this.#transcript.show(event);
    this.#lastEventAt = Date.now();
    if (event.type === "model_call") {
      this.#activity = event.purpose === "compaction" ? "Summarising" : "Thinking";
    }
    if (event.type !== "model_result" && event.type !== "child_finished") return;
    this.#activity = "Working";
    if (event.usage) this.#usage = addUsage(this.#usage, event.usage);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.terminal.out.clearStatus();
    this.terminal.out.endLine();
  }

  #draw(): void {
    if (this.#heldBack) return;
    const { out } = this.terminal;
    if (Date.now() - this.#lastEventAt > PAUSE_MS) this.#transcript.pause();
    const [call] = this.#transcript.calls.values();
    const activity = call ? `${call.name} ${call.summary}` : this.#activity;
    const spinner = spinnerAt(this.elapsedMs / REDRAW_MS);
    const status = `${formatDuration(this.elapsedMs)} · ${formatCost(this.#usage)} · ${activity}`;
    // A line that wrapped could not be erased.
    out.status(styled("cyan", spinner), " ", styled("dim", fit(status, out.columns - 3)));
  }
}
