import { APICallError } from "@ai-sdk/provider";
import { ModelFailure, NotAnApi, type Recovery, type Scope, SignInFailed } from "./failures.ts";
import { PASSING_STATUSES } from "./http-status.ts";
import { isTeamServer, keyPlace, type Provider } from "./provider.ts";
import { type Symptoms, symptomsOf } from "./symptoms.ts";
import { refusalOfServer } from "./team/refusal.ts";

/** The call that failed. */
export interface Subject {
  /** `PROVIDER/MODEL`. */
  model: string;
  provider: Provider;
  /** Where the credentials came from, if they are not an API key. */
  credentials: string | undefined;
}

interface Diagnosis {
  recovery: Recovery;
  scope?: Scope;
  cause: string;
  remedy: string;
}

const QUOTE_LENGTH_MAX = 400;
const UNREACHABLE = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "EHOSTUNREACH", "ENETUNREACH"];
const BAD_TLS = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|^EPROTO$/;

// Providers give these causes all manner of statuses, so they are known by their words.
const OUT_OF_CREDIT = [
  /insufficient[_ ](quota|credit|balance|funds)|out of credit/i,
  /billing_(hard_limit|error|not_active)/i,
  /credit balance|reached your specified .{0,20}usage limits/i, // Anthropic
  /credits are depleted|requires billing to be enabled/i, // Google
  /INVALID_PAYMENT_INSTRUMENT/, // Bedrock
];
const BAD_KEY = [
  /api[_ -]?key (is )?(not valid|invalid|expired)/i,
  /(invalid|incorrect)[_ ](x-)?api[_ -]?key|authentication_error/i,
];
const CONTEXT_OVERFLOW = [
  /context[_ ](length|window|size|limit)/i,
  /(prompt|input) (is )?too long|reduce the length|request_too_large/i,
  /maximum (prompt length|number of tokens)/i,
  /too many (input )?tokens(?!, please wait)/i, // With those words, it is Bedrock's rate limit.
];
const UNKNOWN_MODEL = [
  /model_not_found|(invalid|unknown|not a valid) model/i,
  /model.{0,120}(not found|does not exist|is invalid)/i,
  /on-demand throughput/i, // Bedrock, for a model that must be named by its inference profile
];
const RECURSIVE_SCHEMA = /recursi(ve|on)|circular|cyclic|ref loop|\$ref|\$defs/i;

/** Only a refusal over HTTP counts, since it comes before any reply or charge. */
export function refusesRecursion(failure: unknown): boolean {
  if (!(failure instanceof ModelFailure && APICallError.isInstance(failure.cause))) return false;
  const { status, said } = symptomsOf(failure.cause);
  return (status === 400 || status === 422) && RECURSIVE_SCHEMA.test(said);
}

/** Turns whatever a provider's package threw into a cause, a remedy and what to try next. */
export function diagnose(error: unknown, subject: Subject): ModelFailure {
  const symptoms = symptomsOf(error);
  const refusal = isTeamServer(subject.provider.settings) && refusalOfServer(symptoms, subject.provider);
  if (refusal) return refusal;
  const { recovery, scope, cause, remedy } =
    connectionFault(symptoms, subject) ??
    accountFault(symptoms, subject) ??
    requestFault(symptoms, subject) ??
    passingFault(symptoms, subject);
  const failure = new ModelFailure(recovery, `${cause} (${quote(symptoms, subject.provider)}).`, remedy);
  failure.scope = scope;
  failure.retryAfterMs = symptoms.retryAfterMs;
  failure.accepted = symptoms.status === undefined && recovery === "retry";
  failure.cause = error;
  return failure;
}

function connectionFault({ error, status, systemCodes }: Symptoms, subject: Subject): Diagnosis | undefined {
  const { provider, credentials } = subject;
  const at = provider.baseUrl ? ` at ${provider.baseUrl}` : "";
  const isUnreachable = systemCodes.some((code) => UNREACHABLE.includes(code));
  if (error instanceof SignInFailed) {
    return {
      recovery: isUnreachable ? "reconnect" : "none",
      scope: "provider",
      cause: `Paddock could not sign in to the provider "${provider.name}"`,
      remedy: `Check or renew ${credentials}.`,
    };
  }
  if (isUnreachable) {
    return {
      recovery: "reconnect",
      scope: "provider",
      cause: `${who(provider)} cannot be reached${at}`,
      remedy: `Check that it is running, and its address (${provider.addressSource}).`,
    };
  }
  if (systemCodes.some((code) => BAD_TLS.test(code))) {
    return {
      recovery: "none",
      scope: "provider",
      cause: `${who(provider)}${at} failed the TLS handshake`,
      remedy: "Check the address; for a company's certificate authority, set NODE_EXTRA_CA_CERTS.",
    };
  }
  if (error instanceof NotAnApi || (status !== undefined && status < 400)) {
    return {
      recovery: "none",
      scope: "provider",
      cause: `${who(provider)}${at} is not a model API`,
      remedy: `Correct its address (${provider.addressSource}), which may need a version part such as /v1.`,
    };
  }
  return undefined;
}

function accountFault(symptoms: Symptoms, { model, provider, credentials }: Subject): Diagnosis | undefined {
  const { status } = symptoms;
  if (status === 402 || mentions(symptoms, OUT_OF_CREDIT)) {
    return {
      recovery: "none",
      scope: "provider",
      cause: `${who(provider)} says that credit has run out`,
      remedy: "Add credit or raise the limit with the provider, then resume the session.",
    };
  }
  if (status !== 401 && status !== 403 && !mentions(symptoms, BAD_KEY)) return undefined;
  if (!credentials && !provider.key) {
    return {
      recovery: "none",
      scope: "provider",
      cause: `${who(provider)} wants an API key`,
      remedy: `Name the variable that holds it as providers.${provider.name}.api_key_env in config.yaml, or a secret in the vault as api_key_secret.`,
    };
  }
  return {
    recovery: "none",
    scope: status === 403 ? "model" : "provider",
    cause: `${who(provider)} rejected the ${credentials ? "credentials" : "API key"}`,
    remedy: `Check ${credentials ?? keyPlace(provider)}, and that the account may use ${model}.`,
  };
}

function requestFault(symptoms: Symptoms, { model, provider }: Subject): Diagnosis | undefined {
  const { status } = symptoms;
  // A rate limit may speak of tokens and lengths too.
  if (status !== undefined && PASSING_STATUSES.includes(status)) return undefined;
  if (status === 413 || mentions(symptoms, CONTEXT_OVERFLOW)) {
    return {
      recovery: "compact",
      cause: `The conversation is too long for ${model}`,
      remedy: `Shorten the prompt, or set the true context_tokens for ${model} under models in config.yaml.`,
    };
  }
  if (status === 404 || mentions(symptoms, UNKNOWN_MODEL)) {
    return {
      recovery: "none",
      scope: "model",
      cause: `${who(provider)} does not know the model ${model}`,
      remedy: `Check the name given to --model or in config.yaml, and the provider's address (${provider.addressSource}).`,
    };
  }
  if (status !== undefined && status < 500) {
    return {
      recovery: "none",
      cause: `${who(provider)} refused the request`,
      remedy: `Check that ${model} supports tool calls, and its settings in config.yaml.`,
    };
  }
  return undefined;
}

function passingFault({ status }: Symptoms, { provider }: Subject): Diagnosis {
  return {
    recovery: "retry",
    cause: `${who(provider)} ${status === 429 ? "is limiting requests" : "failed"}`,
    remedy: "Try again later. Resume the session to carry on from here.",
  };
}

function who(provider: Provider): string {
  return `The provider "${provider.name}"`;
}

function mentions({ evidence }: Symptoms, patterns: readonly RegExp[]): boolean {
  return patterns.some((pattern) => pattern.test(evidence));
}

function quote({ status, said }: Symptoms, { redactor }: Provider): string {
  // Before the cut, which could leave part of a key that no later redaction would know.
  const words = redactor.text(said).replace(/\s+/g, " ").slice(0, QUOTE_LENGTH_MAX);
  return status === undefined ? words : `${status}: ${words}`;
}
