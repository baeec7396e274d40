import { APICallError } from "@ai-sdk/provider";
import type { Usage } from "../../events/schema.ts";
import type { ModelResult, ModelTicket } from "../../gate/model-calls.ts";
import type { Bill } from "../../models/bill.ts";
import { BrokenReply, cutOffAtLimit } from "../../models/failures.ts";
import { parseJson } from "../../models/fields.ts";
import type { AddressedCall } from "../../models/links/link.ts";
import { BYTES_PER_TOKEN } from "../../models/token-estimate.ts";
import type { Course } from "./course.ts";
import { sendError } from "./errors.ts";
import type { Failures } from "./failures.ts";
import { Progress } from "./progress.ts";
import { passOn } from "./provider-errors.ts";
import { relay } from "./relay.ts";
import { address, type Outgoing, send } from "./send.ts";

interface Admission {
  ticket: ModelTicket;
  bill: Bill;
  /** The reply's length that was reserved. */
  outputTokens: number;
  /** The agent set no cap, or a higher one. */
  isCapOurs: boolean;
  failures: Failures;
  course: Course;
  throwsFailures: boolean | undefined;
}

/** One admitted call, from its request to its charge. Its ticket is settled whatever happens. */
export class MeteredCall {
  readonly #progress: Progress;
  #wasSent = false;
  #isSettled = false;
  #onSettled = () => {};

  constructor(
    private readonly outgoing: Outgoing,
    private readonly admission: Admission,
  ) {
    this.#progress = new Progress(outgoing.call.protocol);
  }

  async run(): Promise<void> {
    const { call, response, signal, credentials } = this.outgoing;
    const { ticket, course } = this.admission;
    if (ticket.ifCutShort) course.addLowered(new Promise<void>((resolve) => (this.#onSettled = resolve)));
    try {
      const addressed = (await address(this.outgoing)) as AddressedCall;
      // The turn may have stopped while this call waited for room.
      if (course.stopReason) throw course.stopReason;
      signal.throwIfAborted();
      this.#wasSent = true;
      await relay({
        reply: await send(this.outgoing, addressed),
        response,
        progress: this.#progress,
        wantsStream: Boolean(call.body.stream),
        toEvents: addressed.toEvents,
        redactor: credentials,
        holdsToolCalls: ticket.ifCutShort !== undefined,
        settle: (breakage) => this.#conclude(breakage),
      });
    } catch (error) {
      if (this.#isSettled) throw error;
      this.#refuse(error);
    }
  }

  /** Deals with a call that got no reply. */
  #refuse(error: unknown): void {
    const { call, response, signal, secrets } = this.outgoing;
    const { course } = this.admission;
    if (signal.aborted || error === course.stopReason) {
      this.#settle({ outcome: "cancelled", usage: this.#wasSent ? this.#usage() : undefined });
      throw error;
    }
    const failure = this.#fail(error);
    const isFinal =
      failure.kind !== "failed" || (failure.scope === "provider" && failure.recovery === "none");
    if (course.stopReason || isFinal || this.admission.throwsFailures) throw failure;
    if (APICallError.isInstance(error)) passOn(error, call.protocol, response, secrets);
    else sendError(response, call.protocol, 502, failure);
  }

  /** Deals with the end of a reply. It throws for one that the agent must not act on. */
  #conclude(breakage: unknown): void {
    const { ticket, course, failures } = this.admission;
    const progress = this.#progress;
    const usage = this.#usage();
    if (progress.error) this.#fail(fromLatin1(progress.error));
    else if (progress.isComplete || progress.hasFinished) {
      const counted = usage.estimated ? undefined : this.outgoing.input.counted(progress.responseId);
      this.#settle({ outcome: "done", usage, counted });
      failures.clear();
    } else if (this.outgoing.signal.aborted) this.#settle({ outcome: "cancelled", usage });
    else this.#fail(breakage ?? new BrokenReply());

    // Some servers call a reply finished although it stopped at the cap.
    const reachedCap = progress.reachedCap || usage.output_tokens >= (ticket.outputTokens ?? 0);
    if (progress.reachedCap && this.admission.isCapOurs) {
      course.fail(cutOffAtLimit(this.outgoing.endpoint.name), false);
    }
    if (!ticket.ifCutShort || !reachedCap) return;
    course.fail(ticket.ifCutShort, true);
    throw ticket.ifCutShort;
  }

  #fail(error: unknown) {
    const { endpoint } = this.outgoing;
    const { failures } = this.admission;
    const failure = failures.diagnose(error, endpoint);
    const mayBeCharged =
      this.#wasSent && (failure.accepted || this.#progress.bytes > 0 || this.#progress.tokens);
    this.#settle({
      outcome: "failed",
      usage: mayBeCharged ? this.#usage() : undefined,
      error: failure.message,
    });
    failures.add(failure, endpoint);
    return failure;
  }

  #usage(): Usage {
    const { tokens, isUsageFinal, bytes } = this.#progress;
    const { bill } = this.admission;
    if (tokens && isUsageFinal) return bill.reported(tokens);
    const { input, call, signal } = this.outgoing;
    // Of a reply that is not streamed, nothing is seen until all of it has been written.
    const isUnseen = signal.aborted && !call.body.stream;
    const written = isUnseen ? this.admission.outputTokens : Math.ceil(bytes / BYTES_PER_TOKEN);
    return bill.estimated(input.estimate, written, tokens);
  }

  #settle(result: ModelResult): void {
    this.#isSettled = true;
    // Those who wait for this go on only once the current work is done, and so after any `onStop`.
    this.#onSettled();
    this.admission.ticket.settle(result);
  }
}

/** A reply is read a character for each byte, which only its words for a person need undone. */
function fromLatin1(value: unknown): unknown {
  return parseJson(String(Buffer.from(JSON.stringify(value), "latin1"))) ?? value;
}
