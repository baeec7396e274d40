import { withRemedy } from "../../base/errors.ts";
import type { EventOf, SessionEvent, Status } from "../../events/schema.ts";
import type { Turn } from "../../sessions/turn-records.ts";
import { agentOf } from "../../sessions/turn-terms.ts";
import { TurnActivity } from "../activity.ts";
import { showUsage, unixSeconds } from "../openai-fields.ts";
import { responseId } from "./ids.ts";
import { Output, type StreamEvent } from "./output.ts";
import { echoOf } from "./records.ts";
import type { ResponseResource } from "./resources.ts";

type Explained = NonNullable<EventOf<"result">["error"]>;

/** The API has no event for a cancellation, and a response that asks a question is complete. */
const ENDINGS = {
  completed: { status: "completed", event: "response.completed" },
  waiting: { status: "completed", event: "response.completed" },
  limit: { status: "incomplete", event: "response.incomplete" },
  cancelled: { status: "cancelled", event: "response.incomplete" },
  failed: { status: "failed", event: "response.failed" },
  refused: { status: "failed", event: "response.failed" },
} as const satisfies Record<Status, unknown>;

/** A turn's events as a response. It depends on nothing that changes, so each reading gives the same stream. */
export class Projection {
  readonly #activity = new TurnActivity();
  readonly #output: Output;
  #fields: ResponseResource;

  /** `previous` is the turn that it follows. */
  constructor(turn: Turn, previous: string | undefined) {
    this.#output = new Output(turn.id);
    this.#fields = begun(turn, previous);
  }

  get response(): ResponseResource {
    return { ...this.#fields, output: [...this.#output.items] };
  }

  /** The stream's first event, which needs none of the turn's. */
  created(): StreamEvent {
    return { type: "response.created", response: this.response };
  }

  take(event: SessionEvent): StreamEvent[] {
    if (event.type === "result") return this.#end(event);
    if (event.type !== "turn_started")
      return this.#activity.take(event).flatMap((step) => this.#output.take(step));
    this.#fields.status = "in_progress";
    return [{ type: "response.in_progress", response: this.response }];
  }

  /** For a reader who cannot be served to the end. The turn itself may go on. */
  brokenOff(problem: Explained & { code: string }): ResponseResource {
    return { ...this.response, status: "failed", error: showError(problem.code, problem) };
  }

  #end(result: SessionEvent & { type: "result" }): StreamEvent[] {
    const { status, event } = ENDINGS[result.status];
    const isCut = status !== "completed";
    // Given no message last, @openai/agents would ask again, or take an earlier one for the answer.
    const last = this.#activity
      .end(result, status === "cancelled" ? "Cancelled." : undefined)
      .flatMap((step) => this.#output.take(step));
    const code = result.status === "failed" ? "server_error" : result.status;
    this.#fields = {
      ...this.#fields,
      status,
      completed_at: isCut ? null : unixSeconds(result.at),
      error: isCut && result.error ? showError(code, result.error) : null,
      incomplete_details: status === "incomplete" ? { reason: "max_output_tokens" } : null,
      usage: showUsage(result.usage),
      paddock: { ...this.#fields.paddock, cost_usd: result.usage.cost_usd },
    };
    return [...last, { type: event, response: this.response }];
  }
}

function begun(turn: Turn, previous: string | undefined): ResponseResource {
  const { metadata, background, store, ignored } = echoOf(turn);
  return {
    id: responseId(turn.id),
    object: "response",
    status: background ? "queued" : "in_progress",
    created_at: unixSeconds(turn.created_at),
    completed_at: null,
    model: agentOf(turn.terms),
    instructions: turn.terms.instructions ?? null,
    previous_response_id: previous === undefined ? null : responseId(previous),
    metadata,
    background,
    store,
    output: [],
    error: null,
    incomplete_details: null,
    usage: null,
    paddock: { session_id: turn.session_id, turn_id: turn.id, cost_usd: null, ignored },
    // The clients' types require these.
    access_programs: null,
    parallel_tool_calls: true,
    temperature: null,
    top_p: null,
    tool_choice: "auto",
    tools: [],
  };
}

function showError(code: string, problem: Explained) {
  return { code, message: withRemedy(problem) };
}
