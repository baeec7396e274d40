// What a person is told when a call fails. The provider's account is the operator's business.
import type { ServerResponse } from "node:http";
import { APICallError } from "@ai-sdk/provider";
import { withRemedy } from "../../base/errors.ts";
import { asProblem, PROBLEM_STATUS, Problem, type ProblemCode } from "../../base/problem.ts";
import { ModelRefusal } from "../../gate/model-refusals.ts";
import { BadRequest, errorEvent } from "../../gateway/models/errors.ts";
import { passOn } from "../../gateway/models/provider-errors.ts";
import { ModelFailure } from "../../models/failures.ts";
import { PROVIDER_STATUS_HEADER } from "../../models/http-fetch.ts";
import type { Protocol } from "../../models/protocols.ts";
import { problemText } from "../../models/team/problem-text.ts";
import type { App } from "../app.ts";
import type { Veil } from "../service/veil.ts";

const CODE_OF_STATUS: Record<number, ProblemCode> = {
  413: "too_large",
  415: "wrong_media_type",
  429: "rate_limited",
};

interface Answering {
  app: App;
  response: ServerResponse;
  protocol: Protocol;
  veil: Veil;
}

/** Answers, or throws the `Problem` to answer with. */
export function answerFailure(thrown: unknown, { app, response, protocol, veil }: Answering): void {
  if (response.writableEnded || response.destroyed) return;
  if (thrown instanceof ModelFailure) return void answerProviderFailure(thrown, app, response, protocol);
  const problem = problemOf(thrown, veil);
  if (!response.headersSent) throw problem;
  response.end(`${errorEvent(protocol, problem.status, app.redactor.text(problemText(problem)))}\n\n`);
}

export function problemOf(thrown: unknown, veil: Veil): Problem {
  if (thrown instanceof Problem) return thrown;
  if (thrown instanceof BadRequest) {
    const retryAfterSeconds = thrown.status === 429 ? 1 : undefined;
    const code = CODE_OF_STATUS[thrown.status] ?? "invalid_request";
    return new Problem(code, thrown.message, thrown.remedy, { retryAfterSeconds });
  }
  const { code, message, remedy } = asProblem(thrown);
  // A model with no price is a fault of the server's settings, and none of the request's.
  const isUnpriced = thrown instanceof ModelRefusal && thrown.kind === "usage";
  return new Problem(isUnpriced ? "refused" : code, veil.text(message), veil.text(remedy), { cause: thrown });
}

function answerProviderFailure(
  failure: ModelFailure,
  app: App,
  response: ServerResponse,
  protocol: Protocol,
) {
  const refusal = APICallError.isInstance(failure.cause) ? failure.cause : undefined;
  const isOfAccount = failure.scope === "provider" || refusal?.statusCode === 403;
  // The caller can act on these words: wait, shorten the conversation, or correct the request.
  if (refusal && !isOfAccount) {
    response.setHeader(PROVIDER_STATUS_HEADER, String(refusal.statusCode));
    return passOn(refusal, protocol, response, app.redactor, PROBLEM_STATUS.provider_failed);
  }
  app.warn(withRemedy(failure));
  const remedy = "Tell the server's operator, who can see why in its log.";
  const isLasting = failure.recovery === "none";
  const message = isLasting
    ? "The provider does not accept this server's calls."
    : "The provider cannot be reached.";
  const retryAfterSeconds = failure.recovery === "retry" ? 1 : undefined;
  throw new Problem("provider_failed", message, remedy, { retryAfterSeconds });
}
