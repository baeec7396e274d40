import { CALL_ID, eventStream, pieces, refusal, SIGNATURE, USED } from "./common.ts";

function stream(response, { reasoning = "", text = "", call, breaksWith }) {
  const send = eventStream(response);
  const candidate = (part, more = {}) => ({ content: { role: "model", parts: [part] }, index: 0, ...more });
  for (const piece of pieces(reasoning)) send({ candidates: [candidate({ text: piece, thought: true })] });
  for (const piece of pieces(text)) send({ candidates: [candidate({ text: piece })] });
  if (breaksWith) {
    send({ error: breaksWith });
    return response.end();
  }
  // A call arrives whole, and carries the signature of the thinking before it.
  const last = call
    ? { functionCall: { id: CALL_ID, name: call.name, args: call.input }, thoughtSignature: SIGNATURE }
    : { text: "" };
  send({
    candidates: [candidate(last, { finishReason: "STOP" })],
    usageMetadata: {
      promptTokenCount: USED.uncached + USED.cacheRead,
      cachedContentTokenCount: USED.cacheRead,
      candidatesTokenCount: USED.answer,
      thoughtsTokenCount: USED.reasoning,
    },
  });
  response.end();
}

function read({ tools = [], contents }) {
  const parts = contents.flatMap((content) => content.parts);
  const having = (field) => parts.filter((part) => part[field]);
  const signature = having("functionCall")[0]?.thoughtSignature;
  // A result is matched to its call by name.
  return {
    tools: tools.flatMap((tool) => tool.functionDeclarations),
    calls: having("functionCall").map(({ functionCall: { name, args } }) => ({
      id: name,
      name,
      input: args,
    })),
    results: having("functionResponse").map(({ functionResponse: { name, response } }) => ({
      id: name,
      text: response.content,
    })),
    reasoning: having("thought").map(({ text }) => ({ text, signature })),
  };
}

const error = (code, status, message, details = undefined) =>
  refusal(code, { error: { code, message, status, details } });

/** Gemini names its wait in the body, and sends no Retry-After. */
export function quotaError(retryDelay) {
  const message = "You exceeded your current quota, please check your plan and billing details.";
  return error(429, "RESOURCE_EXHAUSTED", message, [
    { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay },
  ]);
}

export const google = {
  stream,
  read,
  errors: {
    wrongKey: error(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
    unknownModel: error(
      404,
      "NOT_FOUND",
      "models/nope is not found for API version v1beta, or is not supported for generateContent.",
    ),
    overflow: error(
      400,
      "INVALID_ARGUMENT",
      "The input token count (1200293) exceeds the maximum number of tokens allowed (1048576).",
    ),
    noCredit: error(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
    busy: error(503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
  },
  streamErrors: {
    passing: { code: 503, status: "UNAVAILABLE", message: "The model is overloaded." },
    lasting: { code: 400, status: "INVALID_ARGUMENT", message: "Request contains an invalid argument." },
  },
};

/** Google Cloud's own refusals, whichever model is behind it. */
export const VERTEX_ERRORS = {
  wrongKey: error(401, "UNAUTHENTICATED", "Request had invalid authentication credentials."),
  unknownModel: error(
    404,
    "NOT_FOUND",
    "Publisher Model `nope` was not found or your project does not have access to it.",
  ),
  noCredit: error(403, "PERMISSION_DENIED", "This API method requires billing to be enabled."),
  busy: error(429, "RESOURCE_EXHAUSTED", "Resource exhausted. Please try again later."),
};
