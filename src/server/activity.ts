import type { Approval, EventOf, Outcome, SessionEvent } from "../events/schema.ts";
import { INTERRUPTED } from "../gate/tool-calls.ts";

type Speech = "text" | "reasoning";

export interface ToolCall {
  callId: string;
  name: string;
  input: unknown;
}

/**
 * What every protocol shows of a turn, in whole items. `key` is the `seq` of the event that began an item, so
 * it is unique in its session and the same at each reading.
 */
export type Activity =
  | { kind: "speech_start"; key: number; speech: Speech }
  | { kind: "speech_delta"; key: number; speech: Speech; delta: string }
  /** `isAnswer`: the turn completed, and nothing came after it. */
  | { kind: "speech_end"; key: number; speech: Speech; text: string; isAnswer: boolean }
  | { kind: "call_start"; key: number; call: ToolCall; approvalId: string | undefined }
  | { kind: "call_end"; key: number; call: ToolCall; outcome: Outcome; output: string; durationMs: number }
  /** Always the last. Every item has ended before it. */
  | { kind: "end"; result: EventOf<"result">; approvals: Approval[] };

const NOTHING_SAID = "The agent finished without a reply.";

/** Projects one turn's events. Make a new one for each turn. */
export class TurnActivity {
  #speaking: { key: number; speech: Speech; text: string } | undefined;
  /** Its reply is whole. It stays open until what follows shows whether it was the answer. */
  #isSpoken = false;
  #hasText = false;
  readonly #calls = new Map<string, { key: number; call: ToolCall }>();

  take(event: SessionEvent): Activity[] {
    switch (event.type) {
      case "text_delta":
        return this.#speak(event.seq, "text", event.text);
      case "reasoning_delta":
        return this.#speak(event.seq, "reasoning", event.text);
      case "reply":
        this.#isSpoken = true;
        return [];
      case "model_result":
        // A failed call is tried again from its start.
        this.#isSpoken ||= event.outcome !== "done";
        return [];
      case "tool_call":
        return [...this.#stopSpeaking(), this.#startCall(event)];
      case "tool_result":
        return this.#endCall(event.call_id, event.outcome, event.output, event.duration_ms);
      case "result":
        return this.#end(event);
      default:
        return [];
    }
  }

  #speak(seq: number, speech: Speech, delta: string): Activity[] {
    const before = this.#speaking?.speech !== speech || this.#isSpoken ? this.#stopSpeaking() : [];
    if (!this.#speaking) before.push({ kind: "speech_start", key: seq, speech });
    this.#speaking ??= { key: seq, speech, text: "" };
    this.#speaking.text += delta;
    this.#isSpoken = false;
    this.#hasText ||= speech === "text" && delta.trim() !== "";
    return [...before, { kind: "speech_delta", key: this.#speaking.key, speech, delta }];
  }

  #stopSpeaking(isAnswer = false): Activity[] {
    const speaking = this.#speaking;
    this.#speaking = undefined;
    return speaking
      ? [{ kind: "speech_end", ...speaking, isAnswer: isAnswer && speaking.speech === "text" }]
      : [];
  }

  #startCall({
    seq: key,
    call_id: callId,
    name,
    input,
    decision,
  }: SessionEvent & { type: "tool_call" }): Activity {
    const started = { key, call: { callId, name, input } };
    this.#calls.set(callId, started);
    return { kind: "call_start", ...started, approvalId: decision.approval };
  }

  #endCall(callId: string, outcome: Outcome, output: string, durationMs: number): Activity[] {
    const started = this.#calls.get(callId);
    this.#calls.delete(callId);
    return started ? [{ kind: "call_end", ...started, outcome, output, durationMs }] : [];
  }

  #end(result: SessionEvent & { type: "result" }): Activity[] {
    const isCompleted = result.status === "completed";
    // A process that was killed logs no result for its calls.
    const cut = [...this.#calls.keys()].flatMap((id) =>
      this.#endCall(id, "cancelled", INTERRUPTED.output, 0),
    );
    // Judged on what was shown, not on what the result says.
    const owed = isCompleted && !this.#hasText ? result.text.trim() || NOTHING_SAID : "";
    if (owed) this.#isSpoken = true;
    const said = owed ? this.#speak(result.seq, "text", owed) : [];
    const end: Activity = { kind: "end", result, approvals: result.approvals ?? [] };
    return [...cut, ...said, ...this.#stopSpeaking(isCompleted), end];
  }
}
