import * as z from "zod";
import type { Outcome, SessionEvent } from "../../events/schema.ts";
import { type Activity, type ToolCall, TurnActivity } from "../activity.ts";
import { CALL_STATUS, SERVER_LABEL } from "../openai-fields.ts";
import type { Item } from "./resources.ts";

/** `item` is as it stands after the change. `key` is the `seq` of the event that began it. */
export interface ItemChange {
  step: "added" | "delta" | "done";
  key: number;
  item: Item;
  /** For an agent's message or its reasoning: the delta, or else the whole so far. */
  text?: string;
}

type Content = Pick<Item, "type" | "status"> & Record<string, unknown>;

/** A client's `finalResult()` passes over commentary. */
const FOR_FINAL_RESULT = { needsAnswer: true };

const shellInput = z.object({ command: z.string() });

export function keyOf(sessionId: string, itemId: string): number | undefined {
  const [, session, key] = /^item_(\w+)_(\d{1,15})$/.exec(itemId) ?? [];
  return session === sessionId ? Number(key) : undefined;
}

/** Turns a session's events into changes to its items. Begin at a `turn_accepted`. */
export class Items {
  #activity = new TurnActivity(FOR_FINAL_RESULT);
  #turnId = "";
  #spoken = "";
  /** The turn is read from a store that keeps no transcripts, so its silence means nothing. */
  #isTextGone = false;

  take(event: SessionEvent): ItemChange[] {
    if (event.type !== "turn_accepted") {
      const activities = this.#activity.take(event);
      const isMadeUp = (activity: Activity) =>
        this.#isTextGone && event.type === "result" && "key" in activity && activity.key === event.seq;
      return activities.flatMap((activity) => (isMadeUp(activity) ? [] : this.#changes(activity, event)));
    }
    this.#activity = new TurnActivity(FOR_FINAL_RESULT);
    this.#turnId = event.origin;
    if (event.origin !== event.turn_id) return [];
    this.#isTextGone = event.prompt === "";
    const content = [{ type: "input_text", text: event.prompt }];
    const item = this.#item(event, event.seq, {
      type: "message",
      status: "completed",
      role: "user",
      phase: null,
      content,
    });
    return [{ step: "added", key: event.seq, item }];
  }

  #changes(activity: Activity, event: SessionEvent): ItemChange[] {
    if (activity.kind === "end") return [];
    const change = (step: ItemChange["step"], content: Content, text?: string) => [
      { step, key: activity.key, item: this.#item(event, activity.key, content), text },
    ];
    switch (activity.kind) {
      case "speech_start":
        this.#spoken = "";
        return change("added", speechOf(activity.speech, "in_progress", ""), "");
      case "speech_delta":
        this.#spoken += activity.delta;
        return change("delta", speechOf(activity.speech, "in_progress", this.#spoken), activity.delta);
      case "speech_end": {
        const phase = activity.isAnswer ? "final_answer" : "commentary";
        const content = speechOf(
          activity.speech,
          activity.isCut ? "incomplete" : "completed",
          activity.text,
          phase,
        );
        return change("done", content, activity.text);
      }
      case "call_start":
        return change("added", callOf(activity.call));
      case "call_end":
        return change("done", callOf(activity.call, { ...activity, exitCode: exitCodeOf(event) }));
    }
  }

  #item({ session_id }: SessionEvent, key: number, content: Content): Item {
    return { id: `item_${session_id}_${key}`, turn_id: this.#turnId, ...content };
  }
}

export function partOf(type: Item["type"], text: string) {
  return { type: type === "reasoning" ? "summary_text" : "output_text", text };
}

function speechOf(
  speech: string,
  status: Item["status"],
  text: string,
  phase: string | null = null,
): Content {
  const type = speech === "reasoning" ? "reasoning" : "message";
  const parts = text === "" ? [] : [partOf(type, text)];
  if (type === "reasoning") return { type, status, summary: parts };
  return { type, status, role: "assistant", phase, content: parts };
}

interface Ending {
  outcome: Outcome;
  output: string;
  durationMs: number;
  exitCode: number | null;
}

/** Never a `function_call`, which a client would run too. */
function callOf({ name, input }: ToolCall, end?: Ending): Content {
  const status = end ? CALL_STATUS[end.outcome] : "in_progress";
  const { output = null, durationMs: duration_ms = null, exitCode: exit_code = null } = end ?? {};
  const command = name === "shell" ? shellInput.safeParse(input).data?.command : undefined;
  if (command !== undefined)
    return { type: "command_execution", status, command, cwd: null, output, exit_code, duration_ms };
  const result = status === "completed" ? { output, error: null } : { output: null, error: output };
  return { type: "mcp_call", status, server_label: SERVER_LABEL, name, arguments: input, ...result };
}

/** Not every agent reports one. */
function exitCodeOf(event: SessionEvent): number | null {
  const code = event.type === "tool_result" ? /^exit code (\d+)/.exec(event.summary)?.[1] : undefined;
  return code === undefined ? null : Number(code);
}
