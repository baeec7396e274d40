import type { SessionEvent } from "../../../events/schema.ts";
import { splitLines } from "../../lines/split.ts";
import { wrapLine } from "../../lines/wrap.ts";
import { MarkdownStream } from "../../markdown/stream.ts";
import { type Line, styled } from "../../terminal.ts";
import { NetworkNotices } from "../../views/network-notices.ts";
import { asideOf } from "../../views/transcript.ts";
import type { Screen } from "../screen.ts";
import { promptLines } from "./prompt-lines.ts";
import { Reasoning } from "./reasoning.ts";

/** A blank line parts each message from what is around it. Calls and notices stand together. */
type Group = MarkdownStream | "steps" | "prompt" | "tasks";

/** What a chat prints, and the speech that is not yet ready to be. */
export class Scrollback {
  #speech: MarkdownStream | undefined;
  #reasoning: Reasoning | undefined;
  #last: Group | undefined;
  #network = new NetworkNotices();
  /** Of the turn before, and of this one. A broken file would otherwise be told of under each message. */
  #warnings = { earlier: new Set<string>(), latest: new Set<string>() };

  constructor(private readonly screen: Screen) {}

  get isSpeaking(): boolean {
    return this.#speech !== undefined;
  }

  beginTurn(): void {
    this.#network = new NetworkNotices();
    this.#warnings = { earlier: this.#warnings.latest, latest: new Set() };
  }

  prompt(text: string): void {
    this.endSpeech();
    this.echo(text);
  }

  echo(text: string): void {
    this.#last = undefined;
    this.#print("prompt", promptLines(text, this.screen.columns));
  }

  say(text: string): void {
    this.#endReasoning();
    this.#speech ??= new MarkdownStream();
    this.#print(this.#speech, this.#speech.push(text, this.screen.columns));
  }

  reason(text: string): void {
    this.#reasoning ??= new Reasoning();
    this.#reasoning.add(text);
  }

  endSpeech(): void {
    if (this.#speech) this.#print(this.#speech, this.#speech.end(this.screen.columns));
    this.#speech = undefined;
    this.#endReasoning();
  }

  step(lines: readonly Line[]): void {
    this.#print("steps", lines);
  }

  tasks(lines: readonly Line[]): void {
    this.#print("tasks", lines);
  }

  aside(event: SessionEvent): void {
    const isWarning = event.type === "notice" && event.level === "warning";
    if (isWarning) this.#warnings.latest.add(event.message);
    if (isWarning && this.#warnings.earlier.has(event.message)) return;
    const line = isWarning ? [styled("yellow", "warning: "), event.message] : asideOf(event, this.#network);
    if (line) this.step(splitLines(line).flatMap((part) => wrapLine(part, this.screen.columns, ["  "])));
  }

  /** With these steps after it, and spaced as it will be once it is printed. */
  unfinished(steps: readonly Line[], columns: number): Line[] {
    const tail = this.#speech?.tail(columns) ?? [];
    const rest = [...(this.#reasoning?.live(columns) ?? []), ...steps];
    const beforeTail = tail.length > 0 && this.#last !== this.#speech;
    const beforeRest = rest.length > 0 && (tail.length > 0 || this.#last !== "steps");
    return [...(beforeTail ? [[]] : []), ...tail, ...(beforeRest ? [[]] : []), ...rest];
  }

  #endReasoning(): void {
    if (this.#reasoning) this.step(this.#reasoning.summary(this.screen.columns));
    this.#reasoning = undefined;
  }

  #print(group: Group, lines: readonly Line[]): void {
    if (lines.length === 0) return;
    this.screen.print(group === this.#last ? lines : [[], ...lines]);
    this.#last = group;
  }
}
