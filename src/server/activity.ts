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
  /** `isAnswer`: the turn completed, and nothing came after it. `isCut`: its model call or its turn broke off. */
  | { kind: "speech_end"; key: number; speech: Speech; text: string; isAnswer: boolean; isCut: boolean }
  | { kind: "call_start"; key: number; call: ToolCall; approvalId: string | undefined }
  | { kind: "call_end"; key: number; call: ToolCall; outcome: Outcome; output: string; durationMs: number }
  /** Always the last. Every item has ended before it. */
  | { kind: "end"; result: EventOf<"result">; approvals: Approval[] };

const NOTHING_SAID = "The agent finished without a reply.";

/** Projects one turn's events. Make a new one for each turn. */
export class TurnActivity {
  #speaking: { key: number; speech: Speech; text: string; isCut: boolean } | undefined;
  /** Its reply is whole. It stays open until what follows shows whether it was the answer. */
  #isSpoken = false;
  /** A message that was not blank has ended. */
  #hasText = false;
  readonly #calls = new Map<string, { key: number; call: ToolCall }>();

  /** With `needsAnswer`, a completed turn must end on a message, whatever it said earlier. */
  constructor(private readonly options: { needsAnswer?: boolean } = {}) {}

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
        if (event.outcome !== "done") this.#cut();
        return [];
      case "tool_call":
        return [...this.#stopSpeaking(), this.#startCall(event)];
      case "tool_result":
        return this.#endCall(event.call_id, event.outcome, event.output, event.duration_ms);
      case "result":
        return this.end(event);
      default:
        return [];
    }
  }

  #speak(seq: number, speech: Speech, delta: string): Activity[] {
    const before = this.#speaking?.speech !== speech || this.#isSpoken ? this.#stopSpeaking() : [];
    if (!this.#speaking) before.push({ kind: "speech_start", key: seq, speech });
    this.#speaking ??= { key: seq, speech, text: "", isCut: false };
    this.#speaking.text += delta;
    this.#isSpoken = false;
    return [...before, { kind: "speech_delta", key: this.#speaking.key, speech, delta }];
  }

  get #isSayingText(): boolean {
    return this.#speaking?.speech === "text" && this.#speaking.text.trim() !== "";
  }

  #cut(): void {
    if (this.#speaking && !this.#isSpoken) this.#speaking.isCut = true;
    this.#isSpoken = true;
  }

  #stopSpeaking(isAnswer = false): Activity[] {
    const speaking = this.#speaking;
    this.#hasText ||= this.#isSayingText;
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

  /** `lastWords` are said as a message of their own. */
  end(result: SessionEvent & { type: "result" }, lastWords?: string): Activity[] {
    const isCompleted = result.status === "completed";
    if (!isCompleted && result.status !== "waiting") this.#cut();
    // A process that was killed logs no result for its calls.
    const cut = [...this.#calls.keys()].flatMap((id) =>
      this.#endCall(id, "cancelled", INTERRUPTED.output, 0),
    );
    const owed = lastWords ?? (isCompleted ? this.#owed(result) : undefined);
    if (owed) this.#isSpoken = true;
    const said = owed ? this.#speak(result.seq, "text", owed) : [];
    const end: Activity = { kind: "end", result, approvals: result.approvals ?? [] };
    return [...cut, ...said, ...this.#stopSpeaking(isCompleted), end];
  }

  /** Judged on what was shown, not on what the result says. */
  #owed(result: EventOf<"result">): string | undefined {
    const hasSaidEnough = this.#isSayingText || (this.#hasText && !this.options.needsAnswer);
    return hasSaidEnough ? undefined : result.text.trim() || NOTHING_SAID;
  }
}
