import { loopbackServer } from "./loopback.ts";

export const says = (text) => ({ text });
export const call = (name, input) => ({ name, input });
export const calls = (...toolCalls) => ({ toolCalls });
export const runs = (command, more = {}) => calls(call("shell", { command, ...more }));
export const DONE = says("Done.");
/** A step that never answers. */
export const hangs = () => new Promise(() => {});

/**
 * A Chat Completions server that gives one step of the script to each request. A step is
 * `{ text, toolCalls, finish, usage }`, or a function of the request and the response: it may return such a
 * step, or answer by itself and return nothing.
 */
export async function scriptedModel(script) {
  const server = await loopbackServer(async (request, response, index) => {
    const planned = script[index];
    if (planned === undefined) {
      response.writeHead(400, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { message: "The script has no more steps." } }));
      return;
    }
    const step = typeof planned === "function" ? await planned(request, response) : planned;
    if (step) streamReply(response, step, index);
  });
  return {
    ...server,
    baseUrl: `${server.origin}/v1`,
    /** The tool results in the last request. */
    toolOutputs: () =>
      (server.requests.at(-1)?.body.messages ?? [])
        .filter(({ role }) => role === "tool")
        .map(({ content }) => content),
    /** Every byte that the model was sent. */
    everything: () => server.requests.map(({ raw }) => raw).join("\n"),
  };
}

function streamReply(response, { text, toolCalls = [], finish, usage }, stepIndex) {
  const envelope = {
    id: `chatcmpl-${stepIndex}`,
    object: "chat.completion.chunk",
    created: 1790000000,
    model: "coder",
  };
  const send = (fields) => response.write(`data: ${JSON.stringify({ ...envelope, ...fields })}\n\n`);
  const delta = (content, finish_reason = null) =>
    send({ choices: [{ index: 0, delta: content, finish_reason }] });

  response.writeHead(200, { "content-type": "text/event-stream" });
  delta({ role: "assistant", content: "" });
  // In small pieces, as real text arrives.
  for (const piece of text?.match(/.{1,7}/gsu) ?? []) delta({ content: piece });
  for (const [index, { name, input, id }] of toolCalls.entries()) {
    const json = typeof input === "string" ? input : JSON.stringify(input);
    const start = {
      index,
      id: id ?? `call_${stepIndex}_${index}`,
      type: "function",
      function: { name, arguments: "" },
    };
    delta({ tool_calls: [start] });
    for (const piece of [json.slice(0, 5), json.slice(5)])
      delta({ tool_calls: [{ index, function: { arguments: piece } }] });
  }
  delta({}, finish ?? (toolCalls.length > 0 ? "tool_calls" : "stop"));
  send({ choices: [], usage: usage ?? { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 } });
  response.end("data: [DONE]\n\n");
}
