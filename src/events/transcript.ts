import type { EventBody } from "./schema.ts";

/** What is stored of an event when transcripts are off: that it happened, and none of what was said. */
export function withoutTranscript(event: EventBody): EventBody | undefined {
  switch (event.type) {
    case "text_delta":
    case "reasoning_delta":
    case "reply":
    case "history":
    case "tasks":
    case "steered":
    case "attached":
    case "images_refused":
      return undefined;
    case "turn_accepted":
    case "turn_started":
      return { ...event, prompt: "" };
    case "tool_call":
      return withoutCall(event);
    case "tool_result":
      return { ...event, output: "", summary: "" };
    case "child_call":
      return { ...event, summary: "" };
    case "hook_result":
      return { ...event, output: "" };
    case "connection":
      return { ...event, request: undefined };
    case "approval_requested":
      return { ...event, approval: withoutCall(event.approval) };
    case "notice":
      return withoutQuotes(event);
    case "compaction":
      return { ...event, text: "" };
    case "result":
      return {
        ...event,
        text: "",
        error: event.error && withoutQuotes(event.error),
        approvals: event.approvals?.map(withoutCall),
      };
    case "mcp_server":
    case "connection_result":
      // It may quote the server.
      return { ...event, error: undefined };
    case "approval_answered":
      return { ...event, call: undefined, answer: { ...event.answer, values: undefined } };
    case "approval_withdrawn":
      return { ...event, call: undefined };
    case "step_finished":
      return { ...event, input: undefined, output: null, error: undefined, errors: undefined };
    case "step_started":
    case "step_waiting":
      return { ...event, input: undefined };
    case "child_started":
    case "child_finished":
    case "run_created":
    case "run_cancelled":
    case "run_retried":
    case "timer_set":
    case "timer_ended":
    case "turn_dequeued":
    case "thread":
    case "published":
    case "folder_call":
    case "folder_result":
    case "tool_held":
    case "hook_call":
    case "model_call":
    case "model_result":
    case "staged":
    case "pushed":
    case "pull_request_opened":
    case "applied":
    case "branched":
    case "undone":
    case "discarded":
    case "reverted":
      return event;
  }
}

export function withoutCall<Call extends { input: unknown; summary: string }>(call: Call): Call {
  return { ...call, input: null, summary: "" };
}

/** What an agent or a plugin printed is quoted on the lines after the first. */
export function withoutQuotes<Problem extends { message: string }>(problem: Problem): Problem {
  return { ...problem, message: problem.message.split("\n", 1)[0] };
}
