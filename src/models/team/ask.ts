import type * as z from "zod";
import { PaddockError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { diagnose } from "../diagnose.ts";
import { parseJson } from "../fields.ts";
import { bodyWithin, httpRequest } from "../http-fetch.ts";
import { JSON_HEADERS } from "../links/link.ts";
import { keyOrPlaceholder, type Provider } from "../provider.ts";
import { symptomsOf } from "../symptoms.ts";
import { problemIn } from "./problem-text.ts";
import { refusalOfServer } from "./refusal.ts";

export interface Question {
  /** After `/gateway/`. */
  path: string;
  body?: object;
  /** In place of the usual time limit. */
  deadline?: AbortSignal;
}

/** Asks a team's server something other than a model call. */
export async function askServer<Answer>(provider: Provider, question: Question, schema: z.ZodType<Answer>) {
  const { status, body } = await exchange(provider, question);
  const answer = status === 200 ? schema.safeParse(body).data : undefined;
  if (answer !== undefined) return answer;
  const symptoms = symptomsOf(body ?? "");
  const refusal = refusalOfServer(symptoms, provider);
  if (refusal) throw refusal;
  const problem = problemIn(provider.redactor.text(symptoms.said));
  if (problem)
    throw new PaddockError(
      "failed",
      `The server "${provider.name}" says: ${problem.message}`,
      problem.remedy,
    );
  throw new PaddockError(
    "failed",
    `The provider "${provider.name}" at ${provider.baseUrl} does not answer as a Paddock server with a team gateway (${status}).`,
    `Check that it is running, and its address (${provider.addressSource}), which has no version part.`,
  );
}

async function exchange(provider: Provider, { path, body, deadline }: Question) {
  const headers = { ...JSON_HEADERS, authorization: `Bearer ${keyOrPlaceholder(provider)}` };
  const signal = deadline ?? AbortSignal.timeout(LIMITS.teamAnswerSeconds * 1000);
  const init = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), signal };
  try {
    const reply = await httpRequest(new URL(`${provider.baseUrl}/gateway/${path}`), init);
    const text = await bodyWithin(reply, LIMITS.teamAnswerBytes);
    if (text === undefined) throw new Error("the reply is too large");
    return { status: reply.statusCode, body: parseJson(text) };
  } catch (error) {
    if (!signal.aborted) throw diagnose(error, { model: provider.name, provider, credentials: undefined });
    throw new PaddockError(
      "failed",
      `The provider "${provider.name}" cannot be reached at ${provider.baseUrl} (no answer came in time).`,
      `Check your network, and its address (${provider.addressSource}).`,
    );
  }
}
