import type * as z from "zod";
import type { PaddockError } from "../../base/errors.ts";
import { PASSING_STATUSES } from "../../models/http-status.ts";
import type { Turn } from "../external/driver.ts";
import { taskOf } from "../external/tasks.ts";
import type { AppServer, Listener } from "./app-server.ts";
import * as messages from "./messages.ts";
import { ToolItems } from "./tool-items.ts";

/** Follows one turn by what Codex reports of it. */
export class Progress implements Listener {
  /** Resolves when the turn is over, with the reason if it failed. */
  readonly ended: Promise<PaddockError | undefined>;
  /** A subagent's words, and the end of its turn, are not this turn's. */
  threadId: string | undefined;
  readonly #tools: ToolItems;
  #end: (failure: PaddockError | undefined) => void = () => {};
  #streamedItem: string | undefined;
  #refusal: string | undefined;

  constructor(
    private readonly server: AppServer,
    private readonly turn: Turn,
  ) {
    this.#tools = new ToolItems(server, turn.calls);
    this.ended = new Promise((resolve) => {
      this.#end = resolve;
    });
  }

  asked(method: string, params: unknown): Promise<object> | undefined {
    if (method === "item/commandExecution/requestApproval") return this.#tools.aboutCommand(params);
    if (method === "item/fileChange/requestApproval") return this.#tools.aboutPatch(params);
    return undefined;
  }

  notified(method: string, params: unknown): void {
    const read: Read = (schema) => this.server.parse(schema, params, method);
    const isOurs = () => read(messages.ofThread).threadId === this.threadId;
    switch (method) {
      case "item/agentMessage/delta":
        if (isOurs()) this.#say(read(messages.delta));
        break;
      case "item/reasoning/summaryTextDelta":
      case "item/reasoning/textDelta":
        if (isOurs()) this.turn.speech.add("reasoning", read(messages.delta).delta);
        break;
      case "item/started": {
        const { item } = read(messages.ofItem);
        if (item && item.type !== "agentMessage") this.#tools.started(item);
        break;
      }
      case "item/completed": {
        const { item } = read(messages.ofItem);
        if (item?.type === "agentMessage") {
          if (isOurs()) this.#endReply(item);
        } else if (item) this.#tools.completed(item);
        break;
      }
      case "turn/plan/updated":
        if (isOurs())
          this.turn.showTasks(read(messages.plan).plan.map(({ step, status }) => taskOf(step, status)));
        break;
      case "warning":
        this.turn.warn(`Codex: ${read(messages.warning).message}`);
        break;
      case "error":
        if (isOurs()) this.#noteError(read(messages.modelError));
        break;
      case "turn/completed":
        if (isOurs()) this.#endTurn(read(messages.turnCompleted));
    }
  }

  #say({ itemId, delta }: z.infer<typeof messages.delta>): void {
    this.#streamedItem = itemId;
    this.turn.speech.add("text", delta);
  }

  #endReply({ id, text }: { id: string; text: string }): void {
    if (this.#streamedItem !== id) this.turn.speech.add("text", text);
    this.#streamedItem = undefined;
    this.turn.speech.end();
  }

  /** Codex would retry a refusal for seconds, as it does a failure that may pass. */
  #noteError({ turnId, willRetry, error }: z.infer<typeof messages.modelError>): void {
    const status =
      messages.withStatus.safeParse(error).data?.codexErrorInfo.responseStreamDisconnected.httpStatusCode;
    if (!willRetry || status === undefined || status >= 500 || PASSING_STATUSES.includes(status)) return;
    this.#refusal = error.additionalDetails ?? error.message;
    this.server.attempt("turn/interrupt", { threadId: this.threadId, turnId }).catch(() => {});
  }

  #endTurn({ turn: { status, error } }: z.infer<typeof messages.turnCompleted>): void {
    const reason = error?.message ?? this.#refusal ?? `the turn ended as ${status}`;
    this.#end(status === "completed" ? undefined : this.server.agent.failure(`reported an error: ${reason}`));
  }
}

type Read = <Schema extends z.ZodType>(schema: Schema) => z.infer<Schema>;
