import { APICallError } from "@ai-sdk/provider";
import { errorCode } from "../base/errors.ts";
import { retryAfterOf } from "../base/retry-after.ts";
import { fieldsOf, parseJson, textOf } from "./fields.ts";

/** What a failed call shows, in one shape for every provider and package. */
export interface Symptoms {
  error: unknown;
  /** The HTTP status of a refusal, or the one that an error inside a stream stands for. */
  status: number | undefined;
  /** The provider's own words, or the system's. */
  said: string;
  /** Those words and the body around them, which may hold a telling code. */
  evidence: string;
  /** Such as ECONNREFUSED. */
  systemCodes: string[];
  retryAfterMs: number | undefined;
}

const CAUSES_MAX = 6;
const EVIDENCE_LENGTH_MAX = 8000;

/** Errors inside a stream that have no status of their own and would only come again. */
const LASTING_ERRORS = ["invalid_request_error", "validationException"];

export function symptomsOf(error: unknown): Symptoms {
  const causes = causesOf(error);
  const call = APICallError.isInstance(error) ? error : undefined;
  const status = statusOf(error);
  // The packages drop the message of a body that is not quite in their provider's shape.
  const said = messageOf(parseJson(call?.responseBody)) ?? messageOf(status ? error : causes.at(-1));
  const location = status && status < 400 && call?.responseHeaders?.location;
  const body = error instanceof Error ? call?.responseBody : JSON.stringify(error);
  return {
    error,
    status,
    said: location ? `it redirects to ${location}` : (said ?? "no reason given"),
    evidence: [said, body].join(" ").slice(0, EVIDENCE_LENGTH_MAX),
    systemCodes: causes.flatMap((cause) => errorCode(cause) ?? []),
    retryAfterMs: call && retryAfterMs(call),
  };
}

function causesOf(error: unknown): unknown[] {
  const causes = [error];
  while (causes.length < CAUSES_MAX) {
    const last = causes.at(-1);
    if (!(last instanceof Error) || last.cause === undefined) break;
    causes.push(last.cause);
  }
  return causes;
}

function statusOf(error: unknown): number | undefined {
  const { statusCode, code, type } = fieldsOf(error);
  const status = statusCode ?? code;
  if (typeof status === "number" && status >= 300 && status < 600) return status;
  return LASTING_ERRORS.includes(textOf(type)) ? 400 : undefined;
}

/** Each provider nests and spells its message as it likes. */
function messageOf(value: unknown): string | undefined {
  if (typeof value === "string") return value || undefined;
  if (typeof value !== "object" || value === null) return undefined;
  if (Array.isArray(value)) return messageOf(value[0]);
  const { message, Message, error, detail } = fieldsOf(value);
  return messageOf(message) ?? messageOf(Message ?? error ?? detail) ?? errorCode(value);
}

function retryAfterMs({ responseHeaders = {}, responseBody = "" }: APICallError): number | undefined {
  const seconds = retryAfterOf(responseHeaders["retry-after"] ?? null) ?? Number.NaN;
  const googleSeconds = /"retryDelay":\s*"([\d.]+)s"/.exec(responseBody)?.[1] ?? "";
  const candidates = [
    Number(responseHeaders["retry-after-ms"]),
    seconds * 1000,
    Number.parseFloat(googleSeconds) * 1000,
  ];
  const found = candidates.find((milliseconds) => !Number.isNaN(milliseconds));
  return found === undefined ? undefined : Math.max(0, found);
}
