import { answererOf } from "../../approvals/closed.ts";
import { userName } from "../../base/user-name.ts";
import { fateOf } from "../../display/card.ts";
import { ANSWERS, COMPACTED, WORKSPACE_MODES } from "../../display/labels.ts";
import { nameOfHook } from "../../events/hook-events.ts";
import type { EventOf, Outcome, SessionEvent } from "../../events/schema.ts";
import { REPLAY_PREFIX } from "../../models/model.ts";
import { fit } from "../lines/fit.ts";
import { type Line, named, type Span, styled, type Terminal } from "../terminal.ts";
import { NetworkNotices } from "./network-notices.ts";

export const MARKS: Record<Outcome, Span> = {
  done: styled("green", "✓"),
  failed: styled("red", "✗"),
  denied: styled("yellow", "⊘"),
  cancelled: styled("yellow", "-"),
};
const OUTCOME_COLUMNS_MAX = 70;
const HOOK_LINES_MAX = 5;
const HOOK_COLUMNS_MAX = 200;

/** Prints a session's events as they come: the model's text, and a line for each tool call. */
export class TranscriptView {
  /** The calls that are under way. */
  readonly calls = new Map<string, EventOf<"tool_call">>();
  /** The agent of each child that is at work, by its session. */
  readonly #children = new Map<string, string>();
  readonly #network = new NetworkNotices();
  #endsSentence = false;
  #last: "text" | "line" | undefined;

  constructor(private readonly terminal: Terminal) {}

  show(event: SessionEvent): void {
    const { out } = this.terminal;
    switch (event.type) {
      case "turn_started":
        this.#line(styled("dim", headline(event)));
        break;
      case "text_delta": {
        const text = this.#last === "text" ? event.text : event.text.trimStart();
        if (text === "") break;
        if (this.#last !== "text") out.line();
        out.write(text.replaceAll("\r\n", "\n"));
        this.#last = "text";
        this.#endsSentence = /[.:!?]\s*$/.test(text);
        break;
      }
      case "model_result":
        out.endLine();
        break;
      case "tool_call":
        this.calls.set(event.call_id, event);
        break;
      case "tool_result":
        this.#toolLine(event);
        break;
      case "child_started":
        this.#children.set(event.child, event.agent);
        this.#line(styled("dim", childHeadline(event)));
        break;
      case "child_call":
        this.#childLine(event);
        break;
      case "child_finished":
        this.#children.delete(event.child);
        break;
      default: {
        if (event.type === "notice" && event.level === "warning") this.terminal.warn(event.message);
        const aside = asideOf(event, this.#network);
        if (aside) this.#line(...aside);
      }
    }
  }

  /** Ends a line that reads as finished, so that a spinner can show while the model writes its tool calls. */
  pause(): void {
    if (!this.#endsSentence) return;
    this.terminal.out.endLine();
    this.#endsSentence = false;
  }

  #toolLine(result: EventOf<"tool_result">): void {
    const call = this.calls.get(result.call_id);
    this.calls.delete(result.call_id);
    const { columns } = this.terminal.out;
    const name = fit(result.name, 30);
    // A denial's reason holds its remedy, so it gets a line of its own, uncut.
    const isDenied = result.outcome === "denied";
    const outcome = isDenied
      ? ""
      : fit(result.summary, Math.min(OUTCOME_COLUMNS_MAX, Math.floor(columns / 2)));
    const subject = fit(call?.summary ?? "", Math.max(10, columns - name.length - outcome.length - 6));
    this.#line(
      MARKS[result.outcome],
      " ",
      styled("bold", name),
      subject && ` ${subject}`,
      outcome && styled("dim", `  ${outcome}`),
    );
    if (isDenied) this.#line(named(`  ${result.summary}`, "dim"));
  }

  #childLine({ child, name, summary, verdict }: EventOf<"child_call">): void {
    const call = fit(`${this.#children.get(child)}: ${name} ${summary}`, this.terminal.out.columns - 5);
    this.#line("  ", verdict === "deny" ? MARKS.denied : styled("dim", "·"), " ", styled("dim", call));
  }

  #line(...spans: Span[]): void {
    if (this.#last === "text") this.terminal.out.line();
    this.terminal.out.line(...spans);
    this.#last = "line";
  }
}

/** The line for an event that is neither speech nor a tool call nor a warning, if a person should hear of it. */
export function asideOf(event: SessionEvent, network: NetworkNotices): Line | undefined {
  switch (event.type) {
    case "connection":
    case "published": {
      const notice = network.of(event);
      return notice ? [event.type === "published" ? MARKS.done : MARKS.denied, " ", notice] : undefined;
    }
    case "hook_result":
      return event.outcome === "failed" || event.outcome === "denied" ? hookLine(event) : undefined;
    case "approval_answered":
      return [named(answerText(event), "dim")];
    case "compaction":
      return [styled("dim", COMPACTED)];
    case "notice":
      return event.level === "info" ? [styled("dim", event.message)] : undefined;
    default:
      return undefined;
  }
}

/** It names whoever answered from elsewhere, who may have been quicker than the person here. */
function answerText({ id, answer, frame }: EventOf<"approval_answered">): string {
  const what = frame ? `Frame ${id} ${fateOf("frame", answer)}` : `Approval ${id} ${ANSWERS[answer.verdict]}`;
  return answer.by === undefined || answer.by === userName()
    ? `${what}.`
    : `${what}, by ${answererOf(answer)}.`;
}

function hookLine(hook: EventOf<"hook_result">): Line {
  const lastWords = hook.output
    .split("\n")
    .slice(-HOOK_LINES_MAX)
    .map((line) => fit(line, HOOK_COLUMNS_MAX));
  const quoted = hook.output && styled("dim", lastWords.map((line) => `\n  ${line}`).join(""));
  return [MARKS[hook.outcome], " ", named(`The ${nameOfHook(hook)} ${hook.summary}`), quoted];
}

function childHeadline({ child, agent, runtime, workspace }: EventOf<"child_started">): string {
  const parts = runtime === "native" ? [agent] : [agent, runtime];
  return [`Child ${child}`, ...parts, WORKSPACE_MODES[workspace]].join(" · ");
}

function headline(event: EventOf<"turn_started"> & { session_id: string }): string {
  const model = event.model?.startsWith(REPLAY_PREFIX) ? "a scripted model, replayed" : event.model;
  const agent = event.agent === "default" ? undefined : event.agent;
  const sandbox = event.sandbox === "none" ? "no sandbox" : "sandboxed";
  const runtime = event.runtime === "native" ? undefined : event.runtime;
  const parts = [
    `Session ${event.session_id}`,
    agent,
    runtime,
    model,
    sandbox,
    WORKSPACE_MODES[event.workspace],
  ];
  return parts.filter((part) => part !== undefined).join(" · ");
}
