// Streams replies from the server in OPENAI_BASE_URL, one after another, and writes what it saw to a file.
// Usage: gateway-client.cjs REQUESTS REQUEST_BYTES FILE
const { writeFileSync } = require("node:fs");
const { Agent, request } = require("node:http");
const { setTimeout: sleep } = require("node:timers/promises");

/** An agent runs a tool between its calls. */
const PAUSE_MS = 10;
const [requests, requestBytes] = process.argv.slice(2, 4).map(Number);
const { OPENAI_BASE_URL, OPENAI_API_KEY } = process.env;
const agent = new Agent({ keepAlive: true, noDelay: true });
const headers = { authorization: `Bearer ${OPENAI_API_KEY}`, "content-type": "application/json" };
const PARAGRAPH = 'const total = items.reduce((sum, item) => sum + item["price"], 0);\n'.repeat(15);

function bodyOf(number) {
  const history = Array.from({ length: Math.ceil(requestBytes / PARAGRAPH.length) }, (_, index) => ({
    role: index % 2 === 0 ? "user" : "assistant",
    content: `${index}. ${PARAGRAPH}`,
  }));
  const messages = [...history, { role: "user", content: `Question ${number}` }];
  return Buffer.from(JSON.stringify({ model: "coder", stream: true, messages }));
}

function ask(body) {
  return new Promise((resolve, reject) => {
    const startedAt = performance.now();
    const seen = { firstByteMs: undefined, bytes: 0 };
    const onResponse = (response) => {
      if (response.statusCode !== 200) reject(new Error(`The status was ${response.statusCode}.`));
      response.on("data", (chunk) => {
        seen.firstByteMs ??= performance.now() - startedAt;
        seen.bytes += chunk.length;
      });
      response.on("end", () => resolve(seen)).on("error", reject);
    };
    request(`${OPENAI_BASE_URL}/chat/completions`, { method: "POST", agent, headers }, onResponse)
      .on("error", reject)
      .end(body);
  });
}

async function main() {
  const replies = [];
  for (let number = 0; number < requests; number++) {
    replies.push(await ask(bodyOf(number)));
    await sleep(PAUSE_MS);
  }
  writeFileSync(process.argv[4], JSON.stringify(replies));
  agent.destroy();
}

main();
