import { describe, expect, test } from "vitest";
import { loopbackServer } from "../support/loopback.ts";
import { anthropic } from "../support/wire/anthropic.ts";
import { refusal } from "../support/wire/common.ts";
import { chatStream, openaiChat } from "../support/wire/openai-chat.ts";
import { withRetryAfter } from "../support/wire/server.ts";
import { FAKE_KEY } from "../support/world.ts";
import { expectProblem, NOTE, READ_NOTE, TARGETS, worldWith } from "./targets.ts";

const CHAT = TARGETS["openai-chat"];
const DONE = { text: "Done." };

describe("streamed tool calls", () => {
  const read = { name: "read_file", arguments: '{"path":"note.txt"}' };
  const glob = { name: "glob", arguments: '{"pattern":"*.txt"}' };

  test.each([
    [
      "no index",
      [
        { id: "a", type: "function", function: read },
        { id: "b", type: "function", function: glob },
      ],
    ],
    [
      "no id or type",
      [
        { index: 0, function: read },
        { index: 1, function: glob },
      ],
    ],
    [
      "one id between them",
      [
        { index: 0, id: "a", function: read },
        { index: 1, id: "a", function: glob },
      ],
    ],
  ])("with %s, finishing with stop, are run", async (_case, deltas) => {
    const reply = (response) => {
      const { delta, end } = chatStream(response);
      for (const call of deltas) delta({ tool_calls: [call] });
      delta({}, "stop");
      end();
    };
    const { world, requests } = await worldWith(CHAT, [reply, DONE]);

    expect((await world.run()).result.text).toBe("Done.");
    const { calls, results } = openaiChat.read(requests[1].body);
    expect(calls[0].id).not.toBe(calls[1].id);
    expect(results).toEqual([
      { id: calls[0].id, text: expect.stringContaining(NOTE) },
      { id: calls[1].id, text: "note.txt" },
    ]);
  });
});

test.each([
  [429, CHAT],
  [529, TARGETS.anthropic],
])("a %d is tried again after its Retry-After, and costs nothing", async (_status, target) => {
  const arrivals = [];
  const timed = (answer) => (response) => {
    arrivals.push(performance.now());
    answer(response);
  };
  const { world } = await worldWith(target, [
    timed(withRetryAfter("1", target.wire.errors.busy)),
    timed((response) => target.wire.stream(response, DONE)),
  ]);
  const run = await world.run();

  expect(run.result).toMatchObject({ status: "completed", usage: { output_tokens: 50, estimated: false } });
  expect(arrivals[1] - arrivals[0]).toBeGreaterThanOrEqual(1000);
});

describe("a context overflow", () => {
  const { overflow } = anthropic.errors;
  const start = [{ call: READ_NOTE }, overflow, { text: "I read the note." }];

  test("is compacted and tried again", async () => {
    const { world, requests } = await worldWith(TARGETS.anthropic, [...start, DONE]);
    const run = await world.run();

    expect(run.result).toMatchObject({ status: "completed", text: "Done." });
    expect(requests[3].body.messages).toHaveLength(1);
    expect(requests[3].raw).toContain("I read the note.");
  });

  test("ends the turn if it comes again", async () => {
    const { world, requests } = await worldWith(TARGETS.anthropic, [...start, overflow]);

    expectProblem(await world.paddock(["run", "Hello."]), { cause: "too long", remedy: "context_tokens" });
    expect(requests).toHaveLength(4);
  });
});

describe("usage is estimated, and labelled so,", () => {
  test.each([
    ["is cut", (response) => response.write("\n", () => response.socket.end())],
    ["ends early", (response) => response.end()],
  ])("for a stream that %s", async (_case, stop) => {
    const broken = (response) => {
      chatStream(response).delta({ content: "Half an ans" });
      stop(response);
    };
    const { world, requests } = await worldWith(CHAT, [broken, DONE]);
    const run = await world.run();

    expect(run.result).toMatchObject({ status: "completed", text: "Done.", usage: { estimated: true } });
    const [first, second] = run.ofType("model_result");
    expect(first).toMatchObject({ outcome: "failed", usage: { estimated: true } });
    expect(first.usage.cost_usd).toBeGreaterThan(0);
    expect(second.usage.estimated).toBe(false);
    expect(requests[1].raw).toBe(requests[0].raw);
  });

  test("for a stream that reports none", async () => {
    const silent = (response) => {
      const { delta, end } = chatStream(response);
      delta({ content: "Done." }, "stop");
      end();
    };
    const { world } = await worldWith(CHAT, [silent]);

    expect((await world.paddock(["run", "Hello."])).stdout).toMatch(
      /Completed.*\(estimated\), about \$0\.\d+/,
    );
  });
});

describe("a wrong address", () => {
  test("where nothing listens is named", async () => {
    const { world, server } = await worldWith(CHAT, []);
    server.close();
    const run = await world.paddock(["run", "Hello."]);

    expectProblem(run, {
      cause: `cannot be reached at ${server.origin}`,
      remedy: "providers.deepseek.base_url",
    });
    expect(run.stdout).not.toContain("tokens in");
  });

  test("that redirects is not followed", async () => {
    const elsewhere = await loopbackServer((_request, response) => response.end());
    const redirect = (response) => response.writeHead(307, { location: elsewhere.origin }).end();
    const { world } = await worldWith(TARGETS.anthropic, [redirect]);

    expectProblem(await world.paddock(["run", "Hello."]), {
      cause: `redirects to ${elsewhere.origin}`,
      remedy: "ANTHROPIC_BASE_URL",
    });
    expect(elsewhere.requests).toEqual([]);
  });

  test("that serves a web page is not tried again", async () => {
    const page = (response) => response.writeHead(200, { "content-type": "text/html" }).end("<h1>Hello</h1>");
    const { world, requests } = await worldWith(CHAT, [page]);

    expectProblem(await world.paddock(["run", "Hello."]), {
      cause: "is not a model API",
      remedy: "base_url",
    });
    expect(requests).toHaveLength(1);
  });
});

test("a server's own words are shown whatever their shape, without any part of a key that they repeat", async () => {
  // The second key lies across the point where a long message is cut.
  const words = `No such key: ${FAKE_KEY} ${"x".repeat(340)} ${FAKE_KEY}`;
  const { world } = await worldWith(CHAT, [refusal(401, { error: words })]);
  const run = await world.paddock(["run", "Hello."]);

  expectProblem(run, { cause: "No such key: \\[redacted\\]", remedy: "DEEPSEEK_API_KEY" });
  expect(run.stderr).not.toContain(FAKE_KEY.slice(0, 8));
});
