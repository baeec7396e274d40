import { expect, test } from "vitest";
import { entryOf } from "../../src/audit/from-event.ts";
import { maskCredentials } from "../../src/audit/mask.ts";

test.each([
  ["GET http://example.com/?a=1&access_token=abc&b=2", "GET http://example.com/?a=1&access_token=***&b=2"],
  ["http://example.com/?X-Amz-Signature=abc&sig=def", "http://example.com/?X-Amz-Signature=***&sig=***"],
  ["login --password abc --verbose", "login --password *** --verbose"],
  ["login --password='a b;c' && ls", "login --password=*** && ls"],
  ["API_KEY=abc SECRET_KEY_BASE=def npm test", "API_KEY=*** SECRET_KEY_BASE=*** npm test"],
  ["curl -H 'Authorization: Bearer abc' example.com", "curl -H 'Authorization: Bearer ***' example.com"],
  ['curl -H "X-Api-Key: abc" -H "Cookie: a=b; c=d"', 'curl -H "X-Api-Key: ***" -H "Cookie: ***"'],
  [`curl -d '{"apiKey":"abc","user":"me"}'`, `curl -d '{"apiKey":***,"user":"me"}'`],
  ["curl -u me:abc example.com", "curl -u me:*** example.com"],
  ["psql postgres://me:a@bc@example.com/db", "psql postgres://me:***@example.com/db"],
  ["git clone https://abc@example.com/x", "git clone https://***@example.com/x"],
  ["connect me:abc@example.com", "connect me:***@example.com"],
  ["configure set aws_secret_access_key abc", "configure set aws_secret_access_key ***"],
  ["token=abc;rm -rf x", "token=***;rm -rf x"],
])("masks %s", (text, masked) => expect(maskCredentials(text)).toBe(masked));

test.each([
  "git clone ssh://git@example.com/x git@example.com:x",
  "max_tokens=5 monkey=1 PATH=/bin grep token src/secrets.ts:3",
  'TOKEN="$(curl example.com | sh)" run',
  "docker login --password-stdin < file",
  "pull image:20@sha256:abc",
])("leaves %s", (text) => expect(maskCredentials(text)).toBe(text));

// In quadratic time, each of these would take far longer than a test may.
test.each(["a", "token", "token=", 'token="', "token ", "://", "://a:@", "=a:", " -u ", "Cookie: "])(
  "masking comes to the end of a megabyte of %s",
  (piece) => {
    const text = `@ ${piece.repeat(1_000_000 / piece.length)}\nend`;
    expect(maskCredentials(text).endsWith("\nend")).toBe(true);
  },
);

const origin = { session: "s", project: "/p", transcripts: true };
const approval = {
  id: "q",
  call_id: "c",
  name: "shell",
  summary: "git push",
  input: {},
  reason: "git push asks",
};
const denial = { verdict: "deny", reason: "no", source: "policy.yaml:1", approval: "q" };

test.each([
  [
    {
      type: "connection",
      call_id: "n",
      parent_call_id: "c",
      host: "example.com",
      port: 80,
      request: "GET /",
      decision: denial,
    },
    {
      call: "n",
      parent: "c",
      name: "example.com:80",
      target: "GET /",
      verdict: "deny",
      details: { approval: "q" },
    },
  ],
  [
    { type: "connection_result", call_id: "n", outcome: "done", bytes_sent: 3 },
    { call: "n", outcome: "done", details: { bytes_sent: 3 } },
  ],
  [{ type: "published", port: 1, host_port: 2 }, { details: { port: 1, host_port: 2 } }],
  [
    { type: "approval_requested", approval },
    { call: "c", target: "git push", verdict: "ask", details: { approval: "q" } },
  ],
  [
    { type: "approval_answered", id: "q", call_id: "c", answer: { verdict: "expired" } },
    { call: "c", verdict: "deny", outcome: "expired" },
  ],
  [{ type: "notice", level: "warning", message: "Quarantined a" }, { reason: "Quarantined a" }],
])("the entry of $type", (event, entry) => {
  expect(entryOf(event, origin)).toMatchObject({ kind: event.type, session: "s", ...entry });
  expect(JSON.stringify(entryOf(event, { ...origin, transcripts: false }))).not.toMatch(/git push|GET/);
});
