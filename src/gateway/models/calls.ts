import type { ServerResponse } from "node:http";
import { explain } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { Redactor } from "../../base/redactor.ts";
import type { Demand } from "../../budget/fit.ts";
import type { ModelTicket } from "../../gate/model-calls.ts";
import { ModelRefusal } from "../../gate/model-refusals.ts";
import { Bill } from "../../models/bill.ts";
import { pricedDemand } from "../../models/demand.ts";
import { fieldsOf } from "../../models/fields.ts";
import type { WireCall } from "../../models/links/link.ts";
import type { ModelFacts } from "../../models/model.ts";
import { countTokens, sendEstimate } from "./count.ts";
import { Counts } from "./counts.ts";
import type { Course } from "./course.ts";
import { Failures } from "./failures.ts";
import type { GatewayParts } from "./gateway.ts";
import { boundInput } from "./input-bound.ts";
import { masked } from "./masked.ts";
import { MeteredCall } from "./metered-call.ts";
import { ModelChoice, providerToolGrants } from "./model-choice.ts";
import { askedCap, setCap } from "./output-cap.ts";
import { Removals } from "./removals.ts";
import { Screen } from "./screen.ts";
import type { Outgoing } from "./send.ts";

const FREE: Demand = { inputTokens: 0, outputTokens: 0, costUsd: () => 0 };
const WIDE_WINDOW = { beta: "context-1m", tokens: 1_000_000 };

export interface CallParts extends Pick<GatewayParts, "log" | "policy" | "endpoint" | "resolve"> {
  gate: Pick<GatewayParts["gate"], "admit">;
  /** A provider's failure is thrown, and not passed on as its answer. */
  throwsFailures?: boolean;
}

/** What one caller's calls leave for the next. */
export class CallMemory {
  readonly removals: Removals;
  readonly counts = new Counts();
  readonly recalled: Promise<void>;
  /** Only what the providers were sent, since a mask in a reply could end up in a file. */
  readonly credentials = new Redactor();

  constructor(log: GatewayParts["log"]) {
    this.removals = new Removals(log);
    // Without them the worst case is only larger.
    this.recalled = this.counts.follow(log).catch(() => {});
  }
}

/** Judges each request, has the gate admit it, and sends what was judged. A refusal is thrown. */
export class Calls {
  readonly #choice: ModelChoice;
  readonly #failures: Failures;
  /** Every known secret. */
  readonly #secrets: Redactor;
  readonly #isGranted: (name: string) => boolean;
  #countCalls = 0;

  constructor(
    private readonly parts: CallParts,
    private readonly course: Course,
    private readonly memory = new CallMemory(parts.log),
  ) {
    this.#isGranted = providerToolGrants(parts.policy);
    this.#choice = new ModelChoice(parts, this.#isGranted);
    this.#failures = new Failures(parts.endpoint, course);
    this.#secrets = parts.log.redactor;
  }

  async warmUp(): Promise<void> {
    const { endpoint } = this.parts;
    const [facts] = await Promise.all([
      endpoint.facts(),
      endpoint.link.warmUp?.(),
      import("../../gate/model-calls.ts"),
    ]);
    pricedDemand({ inputTokens: 1, outputTokens: 1 }, facts);
  }

  async answer(asked: WireCall, response: ServerResponse, signal: AbortSignal): Promise<void> {
    const endpoint = await this.#choice.find(String(asked.body.model), asked.protocol);
    // Redacted first, so that what is judged and measured is what is sent.
    const call = {
      ...asked,
      body: masked(asked, this.#secrets),
      headers: this.#secrets.value(asked.headers),
    };
    const screen = new Screen(call.protocol, this.#isGranted).apply(call.body);
    this.memory.removals.mention(screen);
    await this.memory.recalled;
    const input = boundInput(endpoint.name, call.body, screen.kept, this.memory.counts);
    call.serialised = input.serialised;
    const outgoing = {
      call,
      endpoint,
      response,
      signal,
      input,
      secrets: this.#secrets,
      credentials: this.memory.credentials,
    };
    if (call.operation === "reply") return this.#reply(outgoing);
    // Counts are no steps, so nothing else would bound what they add to the log.
    if (++this.#countCalls > LIMITS.gatewayCounts) return sendEstimate(outgoing);
    return countTokens(outgoing, await this.#admit(outgoing, "count", FREE));
  }

  async #reply(outgoing: Outgoing): Promise<void> {
    const { call, endpoint, input } = outgoing;
    const facts = withWindow(await endpoint.facts(), call);
    const startedAt = new Date();
    const asked = askedCap(call, endpoint);
    const demand = pricedDemand(
      { inputTokens: input.tokens, outputTokens: asked, cachesLong: input.cachesLong },
      facts,
      startedAt,
    );
    const ticket = await this.#admit(outgoing, "step", demand);

    const cap = ticket.outputTokens ?? asked;
    const isCapOurs =
      Boolean(ticket.outputTokens ?? endpoint.outputTokensMax) && setCap(call, endpoint, cap as number);
    if (call.protocol === "chat" && call.body.stream) {
      call.body.stream_options = { ...fieldsOf(call.body.stream_options), include_usage: true };
    }
    const bill = new Bill(facts, startedAt, { inputTokens: demand.inputTokens, outputTokens: cap });
    const length = { outputTokens: cap ?? demand.outputTokens, isCapOurs };
    return new MeteredCall(outgoing, {
      ticket,
      bill,
      ...length,
      failures: this.#failures,
      course: this.course,
      throwsFailures: this.parts.throwsFailures,
    }).run();
  }

  async #admit(
    { endpoint, signal }: Outgoing,
    purpose: "step" | "count",
    demand: Demand,
  ): Promise<ModelTicket> {
    const { name: model, aliases } = endpoint;
    try {
      return await this.parts.gate.admit({
        kind: "model",
        callId: `model_${newId()}`,
        model,
        aliases,
        purpose,
        demand,
        signal,
      });
    } catch (thrown) {
      const isOfModel = thrown instanceof ModelRefusal && thrown.kind !== "limit";
      const endsTurn = !isOfModel || endpoint === this.parts.endpoint;
      if (!signal.aborted) this.course.fail(explain(thrown), endsTurn);
      throw thrown;
    }
  }
}

/** With this flag, some models take more than their listed window. */
function withWindow(facts: ModelFacts, { headers }: WireCall): ModelFacts {
  if (!headers["anthropic-beta"]?.includes(WIDE_WINDOW.beta)) return facts;
  return { ...facts, contextTokens: Math.max(facts.contextTokens, WIDE_WINDOW.tokens) };
}
