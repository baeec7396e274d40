import { CALL_ID, eventStream, pieces, refusal, USED } from "./common.ts";

const error = (status, type, code, message) =>
  refusal(status, { error: { message, type, param: null, code } });

export const OPENAI_ERRORS = {
  wrongKey: error(
    401,
    "invalid_request_error",
    "invalid_api_key",
    "Incorrect API key provided: sk-fake***ghij.",
  ),
  unknownModel: error(
    404,
    "invalid_request_error",
    "model_not_found",
    "The model `nope` does not exist or you do not have access to it.",
  ),
  overflow: error(
    400,
    "invalid_request_error",
    "context_length_exceeded",
    "This model's maximum context length is 128000 tokens. However, your messages resulted in 130412 tokens.",
  ),
  noCredit: error(
    429,
    "insufficient_quota",
    "insufficient_quota",
    "You exceeded your current quota, please check your plan and billing details.",
  ),
  busy: error(
    429,
    "tokens",
    "rate_limit_exceeded",
    "Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000, Requested 2100.",
  ),
};

/** Starts a Chat Completions stream, for a test that writes its chunks itself. */
export function chatStream(response) {
  const send = eventStream(response);
  const envelope = { id: "chatcmpl-1", object: "chat.completion.chunk", created: 1790000000, model: "coder" };
  return {
    send,
    delta(delta, finish_reason = null) {
      send({ ...envelope, choices: [{ index: 0, delta, finish_reason }] });
    },
    end(usage = undefined) {
      if (usage) send({ ...envelope, choices: [], usage });
      response.end("data: [DONE]\n\n");
    },
  };
}

function stream(response, { reasoning = "", text = "", call, breaksWith }) {
  const { send, delta, end } = chatStream(response);
  delta({ role: "assistant", content: "" });
  for (const piece of pieces(reasoning)) delta({ reasoning_content: piece });
  for (const piece of pieces(text)) delta({ content: piece });
  if (breaksWith) {
    send(breaksWith);
    return response.end();
  }
  if (call) {
    delta({
      tool_calls: [{ index: 0, id: CALL_ID, type: "function", function: { name: call.name, arguments: "" } }],
    });
    for (const piece of pieces(JSON.stringify(call.input))) {
      delta({ tool_calls: [{ index: 0, function: { arguments: piece } }] });
    }
  }
  delta({}, call ? "tool_calls" : "stop");
  end({
    prompt_tokens: USED.uncached + USED.cacheRead,
    completion_tokens: USED.answer + USED.reasoning,
    prompt_tokens_details: { cached_tokens: USED.cacheRead },
    completion_tokens_details: { reasoning_tokens: USED.reasoning },
  });
}

function read({ tools = [], messages }) {
  return {
    tools: tools.map((tool) => tool.function),
    calls: messages
      .flatMap((message) => message.tool_calls ?? [])
      .map(({ id, function: called }) => ({ id, name: called.name, input: JSON.parse(called.arguments) })),
    results: messages
      .filter(({ role }) => role === "tool")
      .map((message) => ({ id: message.tool_call_id, text: message.content })),
    reasoning: messages
      .filter((message) => message.reasoning_content)
      .map((message) => ({ text: message.reasoning_content })),
  };
}

export const openaiChat = {
  stream,
  read,
  errors: OPENAI_ERRORS,
  streamErrors: {
    passing: {
      error: { message: "The server had an error while processing your request.", type: "server_error" },
    },
    // OpenRouter gives the status that it could no longer send.
    lasting: { error: { code: 400, message: "Provider returned error" } },
  },
};
