import { APICallError } from "@ai-sdk/provider";
import { errorCode, PaddockError } from "../base/errors.ts";
import type { Provider } from "./provider.ts";

/** `retry` after a wait; `reconnect` briefly, as nothing is listening; `compact` first; or `none`. */
export type Recovery = "retry" | "reconnect" | "compact" | "none";

export class ModelFailure extends PaddockError {
  /** How long the provider asked to be left alone. */
  retryAfterMs: number | undefined;
  /** The provider accepted the request, so it has probably charged for it. */
  accepted = false;

  constructor(
    readonly recovery: Recovery,
    message: string,
    remedy: string,
  ) {
    super("failed", message, remedy);
  }
}

export class BrokenReply extends Error {
  constructor(reason?: string) {
    super(reason ? `the reply ended with ${reason}` : "the reply ended before it was complete");
  }
}

export class NotAnApi extends Error {
  constructor() {
    super("it answered with a web page");
  }
}

const CONTEXT_OVERFLOW =
  /context[_ ](length|window|size|limit)|prompt (is )?too long|input is too long|too many (input )?tokens(?!, please wait)|maximum (prompt length|number of tokens)|reduce the length|request_too_large/i;
const OUT_OF_CREDIT =
  /insufficient[_ ](quota|credit|balance|funds)|credit balance|billing_(hard_limit|error|not_active)|out of credit/i;
const BAD_KEY =
  /api[_ -]?key (is )?(not valid|invalid|expired)|invalid[_ ](x-)?api[_ -]?key|authentication_error|invalid_grant/i;
const UNKNOWN_MODEL =
  /model_not_found|model.{0,120}(not found|does not exist|is invalid)|(invalid|unknown|not a valid) model/i;
const UNREACHABLE = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "EHOSTUNREACH", "ENETUNREACH"];
const LAST_RESORT = "Try again later; --resume carries on from here.";

function causesOf(error: unknown): unknown[] {
  const causes = [error];
  while (causes.length < 6) {
    const last = causes.at(-1);
    if (!(last instanceof Error) || last.cause === undefined) break;
    causes.push(last.cause);
  }
  return causes;
}

/** An error inside a stream is the provider's own JSON, nested as that provider likes. */
function messageOf(error: unknown): string {
  if (typeof error !== "object" || error === null) return String(error);
  if ("message" in error && typeof error.message === "string" && error.message !== "") return error.message;
  if ("error" in error) return messageOf(error.error);
  return errorCode(error) ?? JSON.stringify(error);
}

function retryAfterMs(headers: Record<string, string> = {}): number | undefined {
  const header = headers["retry-after"];
  const candidates = [
    Number(headers["retry-after-ms"]),
    Number(header) * 1000,
    Date.parse(header ?? "") - Date.now(),
  ];
  const found = candidates.find((milliseconds) => !Number.isNaN(milliseconds));
  return found === undefined ? undefined : Math.max(0, found);
}

/** Turns whatever a provider's package threw into a cause, a remedy and what to try next. */
export function classifyFailure(error: unknown, model: string, provider: Provider): ModelFailure {
  const call = APICallError.isInstance(error) ? error : undefined;
  const failure = describe(error, call, model, provider);
  failure.retryAfterMs = retryAfterMs(call?.responseHeaders);
  failure.accepted = call?.statusCode === undefined ? failure.recovery === "retry" : call.statusCode < 300;
  failure.cause = error;
  return failure;
}

function describe(
  error: unknown,
  call: APICallError | undefined,
  model: string,
  provider: Provider,
): ModelFailure {
  const causes = causesOf(error);
  const status = call?.statusCode !== undefined && call.statusCode >= 300 ? call.statusCode : undefined;
  const said = messageOf(status ? error : causes.at(-1))
    .replace(/\s+/g, " ")
    .slice(0, 400);
  const detail = `(${status ? `${status}: ` : ""}${said})`;
  const evidence =
    `${said} ${call?.responseBody ?? (error instanceof Error ? "" : JSON.stringify(error))}`.slice(0, 8000);
  const who = `The provider "${provider.name}"`;
  const at = provider.baseUrl ? ` at ${provider.baseUrl}` : "";
  const checkAddress = `Check that it is running and that its address is right (providers.${provider.name}.base_url, with its version part).`;
  const codes = causes.map((cause) => errorCode(cause) ?? "");

  if (codes.some((code) => UNREACHABLE.includes(code))) {
    return new ModelFailure("reconnect", `${who} cannot be reached${at} ${detail}.`, checkAddress);
  }
  if (codes.some((code) => /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|^EPROTO$/.test(code))) {
    const remedy = "Check the address; for a company's certificate authority, set NODE_EXTRA_CA_CERTS.";
    return new ModelFailure("none", `${who}${at} failed the TLS handshake ${detail}.`, remedy);
  }
  if (error instanceof NotAnApi || (status && status < 400)) {
    return new ModelFailure("none", `${who}${at} is not a model API ${detail}.`, checkAddress);
  }
  if (status === 402 || OUT_OF_CREDIT.test(evidence)) {
    const remedy = "Add credit or raise the limit with the provider, then carry on with --resume.";
    return new ModelFailure("none", `${who} says that credit has run out ${detail}.`, remedy);
  }
  if (status === 401 || status === 403 || BAD_KEY.test(evidence)) {
    const where = provider.key
      ? provider.keyVariable
      : `its credentials (providers.${provider.name}.api_key_env)`;
    return new ModelFailure(
      "none",
      `${who} rejected the API key ${detail}.`,
      `Check ${where}, and that it may use ${model}.`,
    );
  }
  if (status === 413 || (status !== 429 && CONTEXT_OVERFLOW.test(evidence))) {
    const remedy = `Shorten the prompt, or set the true context_tokens for ${model} under models in config.yaml.`;
    return new ModelFailure("compact", `The conversation is too long for ${model} ${detail}.`, remedy);
  }
  if (status === 404 || UNKNOWN_MODEL.test(evidence)) {
    const remedy = `Check the name given to --model or in config.yaml, and the provider's base_url${at}.`;
    return new ModelFailure("none", `${who} does not know the model ${model} ${detail}.`, remedy);
  }
  if (status && status < 500 && ![408, 409, 429].includes(status)) {
    const remedy = `Check that ${model} supports tool calls, and its settings in config.yaml.`;
    return new ModelFailure("none", `${who} refused the request ${detail}.`, remedy);
  }
  return new ModelFailure(
    "retry",
    `${who} ${status === 429 ? "is limiting requests" : "failed"} ${detail}.`,
    LAST_RESORT,
  );
}
