import { formatDuration } from "../../../display/figures.ts";
import type { Task } from "../../../events/chat-events.ts";
import type { SessionEvent } from "../../../events/schema.ts";
import { clipLine, lineWidth } from "../../lines/wrap.ts";
import { prepareMarkdown } from "../../markdown/prepare.ts";
import { type Line, type Span, styled } from "../../terminal.ts";
import { spinnerAt } from "../../views/format.ts";
import type { Screen } from "../screen.ts";
import { RunningCalls } from "./running-calls.ts";
import { Scrollback } from "./scrollback.ts";
import { isUnfinished, taskLines } from "./task-list.ts";

const REDRAW_MS = 100;

interface Work {
  label: string;
  startedAt: number;
  timer: NodeJS.Timeout;
}

/** Shows a chat's events. It keeps only what is still under way. */
export class ChatView {
  readonly #scrollback: Scrollback;
  readonly #calls = new RunningCalls();
  /** The cards that wait for an answer, a child's too. */
  #cards = 0;
  #tasks: readonly Task[] = [];
  #work: Work | undefined;
  /** Says more than the work's label, while a model, a hook or a server is awaited. */
  #activity: string | undefined;

  constructor(private readonly screen: Screen) {
    this.#scrollback = new Scrollback(screen);
  }

  prompt(text: string): void {
    this.#scrollback.prompt(text);
  }

  /** It may come in the middle of a reply, which goes on after it. */
  command(text: string): void {
    this.#scrollback.echo(text);
  }

  /** Nothing is live meanwhile, since a card's question belongs right under it. */
  async whileAsking<T>(ask: () => Promise<T>): Promise<T> {
    this.#cards++;
    try {
      return await ask();
    } finally {
      this.#cards--;
      this.screen.refresh();
    }
  }

  begin(label = "Working"): void {
    clearInterval(this.#work?.timer);
    const timer = setInterval(() => this.screen.refresh(), REDRAW_MS).unref();
    this.#work = { label, startedAt: Date.now(), timer };
    void prepareMarkdown();
    this.screen.refresh();
  }

  end(): void {
    clearInterval(this.#work?.timer);
    this.#work = undefined;
    this.#activity = undefined;
    this.#scrollback.endSpeech();
    this.#calls.clear();
    this.screen.refresh();
  }

  /** Shows an earlier conversation, in place of the one that this view has followed. */
  replay(events: readonly SessionEvent[]): void {
    this.#tasks = [];
    for (const event of withWholeReplies(events)) {
      if (event.type === "turn_started" && event.prompt !== "") this.prompt(event.prompt);
      this.show(event);
    }
    this.end();
  }

  show(event: SessionEvent): void {
    const scrollback = this.#scrollback;
    if (endsSpeech(event)) scrollback.endSpeech();
    switch (event.type) {
      case "turn_started":
        scrollback.beginTurn();
        break;
      case "text_delta":
        scrollback.say(event.text);
        break;
      case "reasoning_delta":
        scrollback.reason(event.text);
        break;
      case "model_call":
        this.#activity = event.purpose === "compaction" ? "Summarising" : "Thinking";
        break;
      case "model_result":
        this.#activity = undefined;
        break;
      case "mcp_server":
        if (event.state === "starting") this.#activity = "Starting MCP servers";
        break;
      case "hook_call":
        this.#activity = `Running the ${event.moment} hook`;
        break;
      case "hook_result":
        this.#activity = undefined;
        scrollback.aside(event);
        break;
      case "tool_call":
        this.#calls.start(event);
        break;
      case "tool_result":
        scrollback.step(this.#calls.finish(event, this.screen.columns));
        break;
      case "child_started":
      case "child_call":
      case "child_finished":
        this.#calls.follow(event);
        break;
      case "tasks":
        this.#setTasks(event.tasks);
        break;
      case "steered":
        scrollback.prompt(event.text);
        break;
      default:
        scrollback.aside(event);
    }
    this.screen.refresh();
  }

  live(columns: number): Line[] {
    if (this.#cards > 0) return [];
    const spinner = styled("cyan", spinnerAt(Date.now() / REDRAW_MS));
    const lines = this.#scrollback.unfinished(this.#calls.lines(spinner, columns), columns);
    if (this.#tasks.length > 0) lines.push([], ...taskLines(this.#tasks, columns));
    if (this.#work) lines.push([], this.#workLine(this.#work, spinner, columns));
    return lines;
  }

  /** A list is live while any of it is left to do, and is printed when the last is done. */
  #setTasks(tasks: readonly Task[]): void {
    const isOver = !tasks.some(isUnfinished);
    const isNews = tasks.length > 0 && this.#tasks.length > 0;
    if (isOver && isNews) this.#scrollback.tasks(taskLines(tasks, this.screen.columns));
    this.#tasks = isOver ? [] : tasks;
  }

  #workLine({ label, startedAt }: Work, spinner: Span, columns: number): Line {
    const activity = this.#scrollback.isSpeaking ? "Writing" : (this.#activity ?? label);
    const time = formatDuration(Date.now() - startedAt);
    const line = [spinner, ` ${activity}`, styled("dim", ` · ${time} · Esc to interrupt`)];
    return lineWidth(line) <= columns
      ? line
      : clipLine([spinner, styled("dim", ` ${time} · Esc to interrupt`)], columns);
  }
}

/** Another agent's text may arrive after its model's call has ended well, so that alone ends nothing. */
function endsSpeech(event: SessionEvent): boolean {
  if (event.type === "model_result") return event.outcome !== "done";
  return ["reply", "tool_call", "approval_requested", "result"].includes(event.type);
}

/** Stored events may begin in the middle of a reply's deltas, so the reply takes their place. */
function withWholeReplies(events: readonly SessionEvent[]): SessionEvent[] {
  let hasReply = false;
  const backwards = events.toReversed().flatMap((event): SessionEvent[] => {
    if (event.type === "text_delta") return hasReply ? [] : [event];
    if (endsSpeech(event) || event.type === "turn_started") hasReply = event.type === "reply";
    if (event.type !== "reply") return [event];
    const text = event.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    return [event, { ...event, type: "text_delta", text }];
  });
  return backwards.reverse();
}
