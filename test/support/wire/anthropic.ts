import { CALL_ID, eventStream, pieces, refusal, SIGNATURE, USED } from "./common.ts";

function stream(response, { reasoning, text, call, breaksWith }) {
  const write = eventStream(response);
  const send = (type, fields = {}) => write({ type, ...fields }, type);
  let index = 0;
  const sendBlock = (content_block, deltas) => {
    send("content_block_start", { index, content_block });
    for (const delta of deltas) send("content_block_delta", { index, delta });
    send("content_block_stop", { index: index++ });
  };

  // Here input_tokens leaves out what was read from the cache or written to it.
  const usage = {
    input_tokens: USED.uncached,
    cache_read_input_tokens: USED.cacheRead,
    cache_creation_input_tokens: USED.cacheWrite,
    output_tokens: 1,
  };
  send("message_start", {
    message: { id: "msg_1", type: "message", role: "assistant", model: "claude", content: [], usage },
  });
  send("ping");
  if (reasoning) {
    const deltas = pieces(reasoning).map((thinking) => ({ type: "thinking_delta", thinking }));
    sendBlock({ type: "thinking", thinking: "" }, [
      ...deltas,
      { type: "signature_delta", signature: SIGNATURE },
    ]);
  }
  if (text) {
    const deltas = pieces(text).map((piece) => ({ type: "text_delta", text: piece }));
    sendBlock({ type: "text", text: "" }, deltas);
  }
  if (breaksWith) {
    send("error", { error: breaksWith });
    return response.end();
  }
  if (call) {
    const deltas = pieces(JSON.stringify(call.input)).map((partial_json) => ({
      type: "input_json_delta",
      partial_json,
    }));
    sendBlock({ type: "tool_use", id: CALL_ID, name: call.name, input: {} }, deltas);
  }
  send("message_delta", {
    delta: { stop_reason: call ? "tool_use" : "end_turn", stop_sequence: null },
    usage: { output_tokens: USED.answer + USED.reasoning },
  });
  send("message_stop");
  response.end();
}

function read({ tools = [], messages }) {
  const ofType = (type) => messages.flatMap(({ content }) => content).filter((block) => block.type === type);
  return {
    tools: tools.map(({ name, input_schema }) => ({ name, parameters: input_schema })),
    calls: ofType("tool_use").map(({ id, name, input }) => ({ id, name, input })),
    results: ofType("tool_result").map((block) => ({ id: block.tool_use_id, text: block.content })),
    reasoning: ofType("thinking").map(({ thinking, signature }) => ({ text: thinking, signature })),
  };
}

const error = (status, type, message) => refusal(status, { type: "error", error: { type, message } });

export const anthropic = {
  stream,
  read,
  errors: {
    wrongKey: error(401, "authentication_error", "invalid x-api-key"),
    unknownModel: error(404, "not_found_error", "model: nope"),
    overflow: error(400, "invalid_request_error", "prompt is too long: 214315 tokens > 200000 maximum"),
    noCredit: error(
      400,
      "invalid_request_error",
      "Your credit balance is too low to access the Anthropic API.",
    ),
    spendLimit: error(400, "invalid_request_error", "You have reached your specified API usage limits."),
    busy: error(529, "overloaded_error", "Overloaded"),
  },
  streamErrors: {
    passing: { type: "overloaded_error", message: "Overloaded" },
    lasting: { type: "invalid_request_error", message: "Output blocked by content filtering policy" },
  },
};
