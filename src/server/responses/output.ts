import { formatBytes, LIMITS } from "../../base/limits.ts";
import type { Approval } from "../../events/schema.ts";
import type { Activity, ToolCall } from "../activity.ts";
import { CALL_STATUS, SERVER_LABEL } from "../openai-fields.ts";
import { itemId, questionId } from "./ids.ts";
import { type OutputItem, textPart } from "./resources.ts";

/** A stream's event, not yet numbered. */
export type StreamEvent = { type: string } & Record<string, unknown>;

type Step<Kind extends Activity["kind"]> = Extract<Activity, { kind: Kind }>;
type Speech = Step<"speech_start">["speech"];

const LEFT_OUT = `[Left out: the response has over ${formatBytes(LIMITS.responseOutputBytes)} of tool output.]`;

/** A message and a reasoning summary are streamed alike, under other names. */
const SPEECH = {
  text: {
    partEvent: "response.content_part",
    textEvent: "response.output_text",
    position: { content_index: 0 },
    textFields: { logprobs: [] },
    part: textPart,
  },
  reasoning: {
    partEvent: "response.reasoning_summary_part",
    textEvent: "response.reasoning_summary_text",
    position: { summary_index: 0 },
    textFields: {},
    part: summaryPart,
  },
};

/** A response's `output`, and the events that build it. An item is replaced, never changed, as events hold it. */
export class Output {
  readonly items: OutputItem[] = [];
  readonly #open = new Map<number, { id: string; index: number; text: string }>();
  #toolBytes = 0;

  constructor(private readonly turnId: string) {}

  take(step: Activity): StreamEvent[] {
    switch (step.kind) {
      case "speech_start":
        return this.#startSpeech(step);
      case "speech_delta":
        return this.#speak(step);
      case "speech_end":
        return this.#endSpeech(step);
      case "call_start":
        return this.#startCall(step);
      case "call_end":
        return this.#endCall(step);
      case "end":
        return step.approvals.flatMap((approval) => this.#ask(approval));
    }
  }

  #startSpeech({ key, speech }: Step<"speech_start">): StreamEvent[] {
    const { partEvent, position, part } = SPEECH[speech];
    const added = this.#add(key, this.#speechItem(key, speech, []));
    return [added, { type: `${partEvent}.added`, ...this.#place(key), ...position, part: part("") }];
  }

  #speak({ key, speech, delta }: Step<"speech_delta">): StreamEvent[] {
    const { textEvent, position, textFields } = SPEECH[speech];
    const open = this.#opened(key);
    open.text += delta;
    this.items[open.index] = this.#speechItem(key, speech, [open.text]);
    return [{ type: `${textEvent}.delta`, ...this.#place(key), ...position, ...textFields, delta }];
  }

  #endSpeech({ key, speech, text, isAnswer, isCut }: Step<"speech_end">): StreamEvent[] {
    const { partEvent, textEvent, position, textFields, part } = SPEECH[speech];
    const item = this.#speechItem(key, speech, [text]);
    item.status = isCut ? "incomplete" : "completed";
    if (item.type === "message") item.phase = isAnswer ? "final_answer" : "commentary";
    return [
      { type: `${textEvent}.done`, ...this.#place(key), ...position, ...textFields, text },
      { type: `${partEvent}.done`, ...this.#place(key), ...position, part: part(text) },
      this.#finish(key, item),
    ];
  }

  #speechItem(key: number, speech: Speech, texts: string[]): OutputItem & { type: "message" | "reasoning" } {
    const status = "in_progress";
    if (speech === "reasoning")
      return {
        type: "reasoning",
        id: itemId("rs", this.turnId, key),
        status,
        summary: texts.map(summaryPart),
      };
    const id = itemId("msg", this.turnId, key);
    return { type: "message", id, role: "assistant", status, content: texts.map(textPart) };
  }

  #startCall({ key, call, approvalId }: Step<"call_start">): StreamEvent[] {
    const item: OutputItem = {
      type: "mcp_call",
      id: itemId("mcp", this.turnId, key),
      ...callFields(call),
      status: "in_progress",
      approval_request_id: approvalId === undefined ? null : questionId(approvalId),
      output: null,
      error: null,
    };
    return [
      this.#add(key, item),
      { type: "response.mcp_call_arguments.done", ...this.#place(key), arguments: item.arguments },
      { type: "response.mcp_call.in_progress", ...this.#place(key) },
    ];
  }

  #endCall({ key, outcome, output: whole }: Step<"call_end">): StreamEvent[] {
    const started = this.items[this.#opened(key).index] as OutputItem & { type: "mcp_call" };
    // Each reader holds all of it, for the last event.
    this.#toolBytes += Buffer.byteLength(whole);
    const output = this.#toolBytes > LIMITS.responseOutputBytes ? LEFT_OUT : whole;
    const error = outcome === "done" ? null : { type: "mcp_tool_execution_error" as const, content: output };
    return [
      { type: `response.mcp_call.${error ? "failed" : "completed"}`, ...this.#place(key) },
      this.#finish(key, { ...started, status: CALL_STATUS[outcome], output, error }),
    ];
  }

  #ask(approval: Approval): StreamEvent[] {
    const { id, kind, summary, effect, reason, expires_at } = approval;
    const paddock = { id, kind, summary, effect, reason, expires_at };
    const item: OutputItem = {
      type: "mcp_approval_request",
      id: questionId(id),
      ...callFields(approval),
      paddock,
    };
    const output_index = this.items.push(item) - 1;
    return ["added", "done"].map((stage) => ({ type: `response.output_item.${stage}`, output_index, item }));
  }

  #add(key: number, item: OutputItem): StreamEvent {
    const index = this.items.push(item) - 1;
    this.#open.set(key, { id: item.id, index, text: "" });
    return { type: "response.output_item.added", output_index: index, item };
  }

  #finish(key: number, item: OutputItem): StreamEvent {
    const { index } = this.#opened(key);
    this.#open.delete(key);
    this.items[index] = item;
    return { type: "response.output_item.done", output_index: index, item };
  }

  #place(key: number) {
    const { id, index } = this.#opened(key);
    return { item_id: id, output_index: index };
  }

  #opened(key: number) {
    const open = this.#open.get(key);
    if (!open) throw new Error(`Item ${key} of turn ${this.turnId} is not open.`);
    return open;
  }
}

function summaryPart(text: string) {
  return { type: "summary_text" as const, text };
}

function callFields({ name, input }: Pick<ToolCall, "name" | "input">) {
  return { server_label: SERVER_LABEL, name, arguments: JSON.stringify(input ?? {}) };
}
