import type { App } from "../../app/app.ts";
import type { Chat } from "../../app/chat/chat.ts";
import { explain } from "../../base/errors.ts";
import type { CommandContext } from "../context.ts";
import { fit } from "../lines/fit.ts";
import { type Line, styled } from "../terminal.ts";
import { complete } from "./completions.ts";
import type { ChatContext } from "./context.ts";
import { showGreeting } from "./greeting.ts";
import { inputHistory } from "./input-history.ts";
import { showProblem } from "./problem.ts";
import { openScreen } from "./screen/open.ts";
import type { Screen, ScreenUser } from "./screen.ts";
import { builtInCommand, parseCommand, savedCommand } from "./slash/all.ts";
import { showEarlier } from "./slash/sessions.ts";
import { Turns } from "./turns.ts";
import { ChatView } from "./views/chat-view.ts";
import { statusLine } from "./views/status-line.ts";
import { type Request, WorkQueue } from "./work-queue.ts";

const QUEUED_SHOWN_MAX = 3;

/** Takes what the person types and presses, and has it done in order. */
export class ChatLoop implements ScreenUser {
  readonly screen: Screen;
  readonly #context: ChatContext;
  readonly #queue = new WorkQueue(() => this.screen.refresh());
  #end = () => {};

  constructor(
    app: App,
    chat: Chat,
    private readonly command: CommandContext,
  ) {
    const history = inputHistory(app, chat.project.root);
    const screen = openScreen({ terminal: command.terminal, user: this, history });
    const view = new ChatView(screen);
    const report = (thrown: unknown) => showProblem(screen, explain(thrown));
    const turns = new Turns({ chat, screen, view, interrupt: () => this.onInterrupt() });
    this.screen = screen;
    this.#context = {
      app,
      chat,
      screen,
      out: screen.terminal.out,
      view,
      turns,
      report,
      quit: () => this.#end(),
    };
  }

  /** Until the person leaves, or a signal ends it. Whatever was under way has stopped by then. */
  async run(firstMessage: string): Promise<void> {
    const { app, chat, out, report } = this.#context;
    const { signal } = this.command;
    const ended = new Promise<void>((resolve) => {
      this.#end = resolve;
    });
    if (signal.aborted) return;
    signal.addEventListener("abort", () => this.#end());
    showGreeting(out, chat, app.host.userHome);
    if (chat.sessionId) this.#queue.add(this.#request("", () => showEarlier(this.#context)));
    if (firstMessage.trim()) this.onSubmit(firstMessage);
    // Not before the prompt has been drawn.
    else setImmediate(() => chat.warmUp().then(() => this.screen.refresh(), report));
    await ended;
    const stopped = this.#queue.close();
    // With the terminal given back, Ctrl-C is a signal again, and can cut short a stop that is slow.
    this.screen.close();
    await stopped;
  }

  close(): void {
    this.#context.view.end();
    this.screen.close();
  }

  above(columns: number): Line[] {
    const { view, turns } = this.#context;
    const queued = [...turns.steered, ...this.#queue.waiting];
    const shown = queued.slice(0, QUEUED_SHOWN_MAX).map((text) => `Queued: ${text.slice(0, columns)}`);
    if (queued.length > shown.length) shown.push(`and ${queued.length - shown.length} more`);
    return [...view.live(columns), ...shown.map((text) => [styled("dim", fit(text, columns))])];
  }

  below(columns: number): Line[] {
    return [statusLine(this.#context.chat.state, columns)];
  }

  complete(before: string) {
    return complete(this.#context, before);
  }

  onSubmit(text: string): void {
    const { turns, view } = this.#context;
    if (text.trim() === "") return;
    const typed = parseCommand(text);
    if (!typed) {
      // It must not overtake what was typed before it.
      if (this.#queue.waiting.length > 0 || !turns.steer(text)) this.#queue.add(this.#message(text));
      return;
    }
    const builtIn = builtInCommand(typed.name);
    const wasQueued = turns.isUnderWay || this.#queue.waiting.length > 0;
    const perform = async (signal: AbortSignal) => {
      view.command(text);
      try {
        const command = builtIn ?? (await savedCommand(this.#context, typed.name));
        await command.run({ ...this.#context, wasQueued }, typed.argument, signal);
      } catch (error) {
        // What follows any other name is a message, which may have taken long to write.
        if (!builtIn && typed.argument) this.screen.restoreInput(text);
        throw error;
      }
    };
    if (builtIn?.isImmediate) perform(this.command.signal).catch(this.#context.report);
    else this.#queue.add(this.#request(text, perform));
  }

  onInterrupt(): void {
    if (!this.#queue.isBusy) return;
    // What was queued was written for work that is not going to finish.
    const unsent = [...this.#context.turns.takeUnsent(), ...this.#queue.dropWaiting()];
    if (unsent.length > 0) this.screen.restoreInput(unsent.join("\n"));
    this.#queue.interrupt();
  }

  onEnd(): void {
    this.#end();
  }

  onCycle(): void {
    const { chat, report } = this.#context;
    // The status line must not say "plan" over a turn that can write.
    if (this.#queue.isBusy) return;
    try {
      chat.setPlan(chat.state.mode !== "read_only");
    } catch (error) {
      report(error);
    }
    this.screen.refresh();
  }

  #message(text: string): Request {
    return this.#request(text, async (signal) => {
      this.#context.view.prompt(text);
      await this.#context.turns.send(text, signal, text);
    });
  }

  #request(text: string, perform: Request["perform"]): Request {
    const { turns, report } = this.#context;
    return {
      text,
      perform: async (signal) => {
        await perform(signal).catch(report);
        this.#queue.addFirst(turns.takeUnsent().map((unsent) => this.#message(unsent)));
      },
    };
  }
}
