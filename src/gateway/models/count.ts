import * as z from "zod";
import { errorMessage } from "../../base/errors.ts";
import type { ModelTicket } from "../../gate/model-calls.ts";
import { parseJson } from "../../models/fields.ts";
import { BYTES_PER_TOKEN } from "../../models/token-estimate.ts";
import { sendJson } from "./errors.ts";
import { smallBody } from "./provider-errors.ts";
import { address, type Outgoing, send } from "./send.ts";

const counted = z.looseObject({ input_tokens: z.number() });

/** Asks the provider. A count is only advice, so where it has none or fails, the agent gets an estimate. */
export async function countTokens(outgoing: Outgoing, ticket: ModelTicket): Promise<void> {
  const { response, signal, credentials } = outgoing;
  let count: object | undefined;
  try {
    const addressed = await address(outgoing);
    if (addressed) count = counted.parse(parseJson(await smallBody(await send(outgoing, addressed))));
    ticket.settle({ outcome: "done" });
  } catch (error) {
    ticket.settle({ outcome: signal.aborted ? "cancelled" : "failed", error: errorMessage(error) });
  }
  if (count) sendJson(response, 200, credentials.value(count));
  else sendEstimate(outgoing);
}

export function sendEstimate({ call, input, response }: Outgoing): void {
  const object = call.protocol === "responses" ? "response.input_tokens" : undefined;
  sendJson(response, 200, {
    object,
    input_tokens: Math.ceil(input.bytes / BYTES_PER_TOKEN),
    estimated: true,
  });
}
