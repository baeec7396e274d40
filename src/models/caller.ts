import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, PaddockError } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { LIMITS } from "../base/limits.ts";
import type { EventLog } from "../events/event-log.ts";
import type { ModelAction } from "../gate/action.ts";
import type { Gate } from "../gate/gate.ts";
import { Bill } from "./bill.ts";
import { demandOf } from "./demand.ts";
import { ModelFailure } from "./failures.ts";
import type { Model, ModelRequest, OnDelta, Reply } from "./model.ts";
import { BYTES_PER_TOKEN, estimateParts, estimateRequest } from "./token-estimate.ts";

type Purpose = ModelAction["purpose"];

const FIRST_WAIT_MS = 500;
const ATTEMPTS = { retry: LIMITS.modelAttempts, reconnect: 2, compact: 1, none: 1 };

export interface CallerParts {
  model: Model;
  gate: Pick<Gate, "admit">;
  log: EventLog;
  signal: AbortSignal;
  /** Logs none of the reply as it streams in. */
  isSilent?: boolean;
  /** For `--record`. */
  onReply?(reply: Reply): void;
}

/** The metered call: every attempt is admitted by the gate, and settled with what it used. */
export class ModelCaller {
  constructor(private readonly parts: CallerParts) {}

  get model(): Model {
    return this.parts.model;
  }

  async call(request: ModelRequest, purpose: Purpose): Promise<Reply> {
    const { signal, log } = this.parts;
    for (let attempt = 1; ; attempt++) {
      try {
        const reply = await this.#attempt(request, purpose);
        // A replay never compacts, so a summary would put its replies out of step.
        if (purpose === "step") this.parts.onReply?.(reply);
        return reply;
      } catch (error) {
        if (!(error instanceof ModelFailure) || attempt >= ATTEMPTS[error.recovery]) throw error;
        const waitMs = waitBefore(attempt, error);
        if (error.recovery === "retry") {
          const message = `${error.message} Trying again in ${Math.ceil(waitMs / 1000)} s.`;
          log.append({ type: "notice", level: "info", message });
        }
        await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
      }
    }
  }

  async #attempt(request: ModelRequest, purpose: Purpose): Promise<Reply> {
    const { model, gate, log, signal } = this.parts;
    signal.throwIfAborted();
    const facts = await model.facts();
    // The call is reserved and settled at the same prices.
    const startedAt = new Date();
    const demand = demandOf(request, model, facts, startedAt);
    const callId = `model_${newId()}`;
    const { name, aliases } = model;
    const ticket = await gate.admit({ kind: "model", callId, model: name, aliases, purpose, demand });
    const outputTokensMax = ticket.outputTokens ?? model.outputTokensMax;
    const bill = new Bill(facts, startedAt, {
      inputTokens: demand.inputTokens,
      outputTokens: outputTokensMax,
    });
    const estimate = (outputTokens: number) => bill.estimated(estimateRequest(request), outputTokens);

    const isShown = purpose === "step" && !this.parts.isSilent;
    const streams = { text: log.redactor.stream(), reasoning: log.redactor.stream() };
    const show = (kind: "text" | "reasoning", text: string) => {
      if (text !== "") log.append({ type: `${kind}_delta`, text });
    };
    let bytesReceived = 0;
    const onDelta: OnDelta = (kind, text) => {
      bytesReceived += Buffer.byteLength(text);
      if (isShown && kind !== "arguments") show(kind, streams[kind].push(text));
    };

    let reply: Reply;
    try {
      reply = await model.send({ ...request, outputTokensMax }, onDelta, signal);
    } catch (error) {
      const mayBeCharged =
        signal.aborted || bytesReceived > 0 || (error instanceof ModelFailure && error.accepted);
      const usage = mayBeCharged ? estimate(Math.ceil(bytesReceived / BYTES_PER_TOKEN)) : undefined;
      ticket.settle({ outcome: signal.aborted ? "cancelled" : "failed", usage, error: errorMessage(error) });
      throw error;
    }
    show("reasoning", streams.reasoning.end());
    show("text", streams.text.end());
    const usage = reply.tokens ? bill.reported(reply.tokens) : estimate(estimateParts(reply.parts));
    ticket.settle({ outcome: "done", usage });
    // Some servers call a reply finished although it stopped at the cap.
    const reachedCap = reply.finish === "length" || usage.output_tokens >= (outputTokensMax ?? 0);
    if (ticket.ifCutShort && reachedCap) throw ticket.ifCutShort;
    return reply;
  }
}

/** What the provider asked for, or else a doubling wait with jitter, so that many clients do not return together. */
function waitBefore(attempt: number, failure: ModelFailure): number {
  const asked = failure.retryAfterMs;
  if (asked === undefined) return FIRST_WAIT_MS * 2 ** (attempt - 1) * (0.75 + Math.random() / 2);
  if (asked <= LIMITS.retryWaitSeconds * 1000) return asked;
  const message = `${failure.message} It asks for a wait of ${Math.ceil(asked / 1000)} seconds.`;
  throw new PaddockError("failed", message, failure.remedy);
}
