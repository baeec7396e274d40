import { createHash, createHmac } from "node:crypto";
import { crc32 } from "node:zlib";
import { CALL_ID, pieces, refusal, SIGNATURE, USED } from "./common.ts";

const STRING_HEADER = 7;

function uint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const withChecksum = (...parts) => Buffer.concat([...parts, uint32(crc32(Buffer.concat(parts)))]);

/** One message of an AWS event stream: two lengths and their CRC, the headers, the payload, and a CRC of it all. */
function frame(kind, type, payload) {
  const fields = { ":message-type": kind, [`:${kind}-type`]: type, ":content-type": "application/json" };
  const headers = Buffer.concat(
    Object.entries(fields).flatMap(([name, value]) => [
      Buffer.of(name.length),
      Buffer.from(name),
      Buffer.of(STRING_HEADER, 0, value.length),
      Buffer.from(value),
    ]),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = withChecksum(uint32(16 + headers.length + body.length), uint32(headers.length));
  return withChecksum(prelude, headers, body);
}

function stream(response, { reasoning, text, call, breaksWith, stopReason }) {
  response.writeHead(200, { "content-type": "application/vnd.amazon.eventstream" });
  // Bedrock pads each event with `p`.
  const send = (type, fields) => response.write(frame("event", type, { ...fields, p: "abcdefgh" }));
  let contentBlockIndex = 0;
  const sendBlock = (deltas) => {
    for (const delta of deltas) send("contentBlockDelta", { contentBlockIndex, delta });
    send("contentBlockStop", { contentBlockIndex: contentBlockIndex++ });
  };

  send("messageStart", { role: "assistant" });
  if (reasoning) {
    const contents = [...pieces(reasoning).map((piece) => ({ text: piece })), { signature: SIGNATURE }];
    sendBlock(contents.map((reasoningContent) => ({ reasoningContent })));
  }
  if (text) sendBlock(pieces(text).map((piece) => ({ text: piece })));
  if (breaksWith) return response.end(frame("exception", breaksWith.type, { message: breaksWith.message }));
  if (call) {
    send("contentBlockStart", {
      contentBlockIndex,
      start: { toolUse: { toolUseId: CALL_ID, name: call.name } },
    });
    sendBlock(pieces(JSON.stringify(call.input)).map((input) => ({ toolUse: { input } })));
  }
  send("messageStop", { stopReason: stopReason ?? (call ? "tool_use" : "end_turn") });
  const usage = {
    inputTokens: USED.uncached,
    cacheReadInputTokens: USED.cacheRead,
    cacheWriteInputTokens: USED.cacheWrite,
    outputTokens: USED.answer + USED.reasoning,
  };
  send("metadata", { usage, metrics: { latencyMs: 12 } });
  response.end();
}

/** InvokeModelWithResponseStream wraps each of Anthropic's own events in a frame. */
export const invokeFrame = (event) =>
  frame("event", "chunk", { bytes: Buffer.from(JSON.stringify(event)).toString("base64"), p: "abc" });
export const exceptionFrame = ({ type, message }) => frame("exception", type, { message });

function read({ toolConfig, messages }) {
  const blocks = (field) => messages.flatMap(({ content }) => content).flatMap((block) => block[field] ?? []);
  return {
    tools: (toolConfig?.tools ?? []).map(({ toolSpec }) => ({
      name: toolSpec.name,
      parameters: toolSpec.inputSchema.json,
    })),
    calls: blocks("toolUse").map(({ toolUseId, name, input }) => ({ id: toolUseId, name, input })),
    results: blocks("toolResult").map(({ toolUseId, content }) => ({ id: toolUseId, text: content[0].text })),
    reasoning: blocks("reasoningContent").map(({ reasoningText }) => reasoningText),
  };
}

const error = (status, type, body) => refusal(status, body, { "x-amzn-errortype": type });
const invalid = (message) => error(400, "ValidationException", { message });

export const bedrock = {
  stream,
  read,
  errors: {
    // The front end that checks keys spells the field with a capital.
    wrongKey: error(403, "AccessDeniedException", {
      Message: "Authentication failed: Please make sure your API Key is valid.",
    }),
    wrongAccessKey: error(403, "UnrecognizedClientException", {
      message: "The security token included in the request is invalid.",
    }),
    unknownModel: invalid("The provided model identifier is invalid."),
    needsProfile: invalid(
      "Invocation of model ID anthropic.claude with on-demand throughput isn’t supported. Retry your request with the ID or ARN of an inference profile that contains this model.",
    ),
    overflow: invalid("Input is too long for requested model."),
    noCredit: error(403, "AccessDeniedException", {
      message:
        "Model access is denied due to INVALID_PAYMENT_INSTRUMENT: A valid payment instrument must be provided.",
    }),
    busy: error(429, "ThrottlingException", { message: "Too many tokens, please wait before trying again." }),
  },
  streamErrors: {
    passing: { type: "throttlingException", message: "Too many tokens, please wait before trying again." },
    lasting: { type: "validationException", message: "The model returned the following errors: bad input." },
  },
};

/** The Authorization header that Signature Version 4 calls for, worked out from the request as it arrived. */
export function expectedSignature({ method, url, headers, raw }, { accessKeyId, secretAccessKey, region }) {
  const sha256 = (text) => createHash("sha256").update(text).digest("hex");
  const hmac = (key, text) => createHmac("sha256", key).update(text).digest();
  const signedHeaders = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1];
  const canonicalRequest = [
    method,
    url.split("/").map(encodeURIComponent).join("/"),
    "",
    ...signedHeaders.split(";").map((name) => `${name}:${headers[name]}`),
    "",
    signedHeaders,
    sha256(raw),
  ].join("\n");
  const time = headers["x-amz-date"];
  const scope = [time.slice(0, 8), region, "bedrock", "aws4_request"];
  const key = scope.reduce(hmac, `AWS4${secretAccessKey}`);
  const signature = hmac(
    key,
    ["AWS4-HMAC-SHA256", time, scope.join("/"), sha256(canonicalRequest)].join("\n"),
  );
  const credential = [accessKeyId, ...scope].join("/");
  return `AWS4-HMAC-SHA256 Credential=${credential}, SignedHeaders=${signedHeaders}, Signature=${signature.toString("hex")}`;
}
