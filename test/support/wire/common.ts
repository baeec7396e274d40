// A wire format is an object with:
//   stream(response, step)   streams a reply; a step is { reasoning, text, call, breaksWith }, all optional
//   read(body)               a request's { tools, calls, results, reasoning }, in one shape for every format
//   errors                   the provider's own refusals, each a function of the response
//   streamErrors             what it sends after a 200, for a step's `breaksWith`

/** What every reply reports as used. Each format adds these up in its own way. */
export const USED = { uncached: 200, cacheRead: 1000, cacheWrite: 300, answer: 30, reasoning: 20 };
export const SIGNATURE = "c2lnbmF0dXJlLW9mLXRoZS1yZWFzb25pbmc=";
export const CALL_ID = "call_7Qx2";

/** Small pieces, as real text arrives. */
export const pieces = (text) => text.match(/.{1,9}/gsu) ?? [];

/** Starts a stream of server-sent events, and returns the function that sends one. */
export function eventStream(response) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  return (data, name = undefined) => {
    if (name) response.write(`event: ${name}\n`);
    response.write(`data: ${JSON.stringify(data)}\n\n`);
  };
}

export function refusal(status, body, headers = {}) {
  return (response) => {
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(JSON.stringify(body));
  };
}
