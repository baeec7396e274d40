// What arrives in pieces: from a sandbox, from a provider, and from a client.
import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { PaddockError } from "../../../src/base/errors.ts";
import { LIMITS } from "../../../src/base/limits.ts";
import { Problem } from "../../../src/base/problem.ts";
import { Progress } from "../../../src/gateway/models/progress.ts";
import { streamReader, wholeReader } from "../../../src/gateway/models/reply-reader.ts";
import { readOpening } from "../../../src/gateway/proxy/client-hello.ts";
import { readJsonEvents } from "../../../src/models/json-events.ts";
import { bedrockEvents } from "../../../src/models/links/bedrock-events.ts";
import { symptomsOf } from "../../../src/models/symptoms.ts";
import { lineSplitter } from "../../../src/sandbox/lines.ts";
import { answers } from "../../../src/sandbox/protocol.ts";
import { GuestError, Sandbox } from "../../../src/sandbox/sandbox.ts";
import { readMessage } from "../../../src/server/e2b/connect.ts";
import { uploadsIn } from "../../../src/server/e2b/uploads.ts";
import { anthropic } from "../../support/wire/anthropic.ts";
import { invokeFrame } from "../../support/wire/bedrock.ts";
import { openaiChat } from "../../support/wire/openai-chat.ts";
import { openaiResponses } from "../../support/wire/openai-responses.ts";
import { howeverCut, outcomeOf, streamOf } from "./properties.ts";

const JSON_WORDS = ["{", "}", "[", "]", ",", ":", '"', "\\", "\\u", "null", "\n"];

const ANSWERS = [
  ["list", [{ names: ["a.ts", "src/"], isWhole: true }]],
  ["read", { base64: "aGk=", size: 2 }],
  ["stat", { path: "/work/é", type: "file", size: 2, mode: 420, modified_ms: 1790000000000.5 }],
  ["pull", { chunks: [{ stream: "stdout", base64: "aGk=" }], exitCode: 0 }],
];
const guestLines = ANSWERS.map(([, answer], index) => `${JSON.stringify({ id: index + 1, answer })}\n`);
const MISSING = '{"id":2,"error":{"code":"ENOENT","message":"no such file"}}\n';

/** How each request ends, if the guest prints these chunks and exits. */
async function askGuest(chunks) {
  const stdout = new EventEmitter();
  const exited = new Promise((resolve) => stdout.once("end", () => resolve(0)));
  const sandbox = new Sandbox({ child: { stdout }, exited, kill() {} }, "rg", {});
  const ask = async ([op]) => answers[op].parse(await sandbox.request(op, {}));
  const endings = Promise.allSettled(ANSWERS.map(ask));
  for (const chunk of chunks) stdout.emit("data", chunk);
  stdout.emit("end");
  return (await endings).map(({ value, reason }) => {
    if (reason && !(reason instanceof GuestError || reason instanceof PaddockError)) throw reason;
    return value ?? reason.message;
  });
}

export const guest = {
  samples: [guestLines.join(""), guestLines.with(1, MISSING).reverse().join("")],
  words: JSON_WORDS,
  shapes: [
    ['{"id":1,"answer":', "[", "}\n"],
    ["", "\n"],
  ],
  rounds: 500,
  check: async (bytes, random) => typeof (await howeverCut(bytes, random, askGuest))[0] !== "string",
};

/** As long as a message may be, so that only what it holds can refuse it. */
export const largestGuestMessage = {
  ...guest,
  shapes: [
    ['{"id":1,"answer":[', "{},", "{}]}\n"],
    ['{"id":1,"answer":[{"names":[', "0,", "0]}]}\n"],
    ['{"id":1,"answer":', "[", "\n"],
  ],
  bytes: LIMITS.guestMessageBytes - 100,
  rounds: 0,
  check: async (bytes) => typeof (await askGuest([bytes]))[0] !== "string",
};

export const dribbledLine = {
  samples: ["a line"],
  shapes: [["", "x"]],
  bytes: 3_000_000,
  rounds: 0,
  check(bytes) {
    const lines = [];
    const take = lineSplitter(LIMITS.guestMessageBytes, (line) => lines.push(line), assert.fail);
    for (let at = 0; at < bytes.length; at++) take(bytes.subarray(at, at + 1));
    take(Buffer.from("\n"));
    assert.ok(lines.length === 1 && lines[0].equals(bytes));
  },
};

function repliesOf(wire) {
  const call = { name: "shell", input: { command: "ls" } };
  const steps = [{ text: "Né." }, { reasoning: "Hm.", call }, { breaksWith: wire.streamErrors.passing }];
  return steps.map((step) => {
    let text = "";
    const write = (more = "") => {
      text += more;
    };
    wire.stream({ writeHead() {}, write, end: write }, step, { body: {} });
    return text;
  });
}

function metered(protocol, readerOf, chunks) {
  const progress = new Progress(protocol);
  const reader = readerOf(progress);
  for (const chunk of chunks) reader.push(chunk.toString("latin1"));
  reader.end();
  const { tokens, bytes, isComplete, isUsageFinal, hasFinished, callsTool, reachedCap } = progress;
  for (const figure of [bytes, ...Object.values(tokens ?? {})]) {
    assert.ok(Number.isSafeInteger(figure) && figure >= 0, `${figure} cannot be charged`);
  }
  // A call is not settled until its error has been read.
  const said = progress.error && symptomsOf(progress.error).said;
  return { tokens, bytes, isComplete, isUsageFinal, hasFinished, callsTool, reachedCap, said };
}

/** `deepField` is one that the meter looks into. */
function meterOf(protocol, wire, whole, deepField) {
  return {
    samples: [...repliesOf(wire), JSON.stringify(whole)],
    words: [...JSON_WORDS, "data:", "\n\n", "\r", "data: [DONE]\n\n", ": ping\n", "\ufeff"],
    shapes: [
      ["", "data:\n"],
      [`{"${deepField}":`, "[", "", "]", "}"],
      ['{"error":', "[", "", "]", "}"],
    ],
    bytes: 50_000,
    rounds: 800,
    async check(bytes, random) {
      const isWhole = bytes[0] === "{".charCodeAt(0);
      const read = (chunks) => metered(protocol, isWhole ? wholeReader : streamReader, chunks);
      return (await howeverCut(bytes, random, read)).isComplete;
    },
  };
}

const usage = { input_tokens: 9, output_tokens: 4 };
const message = { content: [{ type: "text", text: "Hi." }], stop_reason: "end_turn", usage };
const response = { output: [{ type: "web_search_call" }], usage };
const completion = { choices: [{ message: { content: "Hi." }, finish_reason: "stop" }], usage };

export const messages = meterOf("messages", anthropic, message, "content");
export const responses = meterOf("responses", openaiResponses, response, "output");
export const chat = meterOf("chat", openaiChat, completion, "choices");

export const bedrock = {
  samples: [Buffer.concat([{ type: "message_start", message }, { type: "message_stop" }].map(invokeFrame))],
  words: ["\0\0\0\0", "\0\0\0\x10", "\0\x7f\0\0"],
  rounds: 300,
  async check(bytes, random) {
    // The relay takes any error for a broken reply.
    const unwrap = (chunks) => outcomeOf(() => Buffer.concat(chunks.map(bedrockEvents())), Error);
    const { value } = await howeverCut(bytes, random, unwrap);
    if (value) assert.match(String(value), /^(event: \w+\ndata: \{.*\}\n\n)*$/);
    return value !== undefined;
  },
};

/** The native loop reads every API's events through this. */
export const events = {
  ...chat,
  samples: [...repliesOf(anthropic), ...repliesOf(openaiChat)],
  rounds: 100,
  check: (bytes, random) =>
    howeverCut(bytes, random, (chunks) => {
      const stream = readJsonEvents(Readable.toWeb(Readable.from(chunks)), async (data) => data);
      return Readable.fromWeb(stream, { objectMode: true }).toArray();
    }),
};

/** The length, in so many bytes, and then the content. */
function counted(lengthBytes, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const length = Buffer.alloc(lengthBytes);
  length.writeUIntBE(content.length, 0, lengthBytes);
  return Buffer.concat([length, content]);
}

export const e2bFrame = {
  samples: ['{"process":{"cmd":"/bin/bash","args":["-l","-c","echo é"],"envs":{"A":"1"}},"stdin":false}'],
  words: JSON_WORDS,
  shapes: [
    ["", "[", "", "]"],
    ['"', "\\"],
    ['"', '\\"'],
  ],
  rounds: 600,
  async check(text, random) {
    const read = (chunks) => outcomeOf(() => readMessage(streamOf(chunks)), Problem);
    const frame = counted(5, text);
    const outcome = await howeverCut(frame, random, read);
    if ("value" in outcome) assert.deepEqual(outcome.value, JSON.parse(new TextDecoder().decode(text)));
    const damaged = Buffer.from(frame);
    damaged[random.below(5)] ^= 1 + random.below(255);
    for (const wrong of [damaged, frame.subarray(0, random.below(frame.length))]) {
      assert.match((await read([wrong])).refusal, /not one Connect message/);
    }
    return "value" in outcome;
  },
};

const part = (name, content) =>
  `--cut\r\nContent-Disposition: form-data; name="file"; filename="${name}"\r\n\r\n${content}\r\n`;

export const e2bUpload = {
  samples: [`${part("a.txt", "one")}${part("src/b.txt", "two\r\n--cu")}--cut--\r\n`],
  words: ["--cut", "--cut--", "\r\n", "\r\n\r\n", ";", '"', "filename*=utf-8''"],
  shapes: [
    ["", "\r\n--cu"],
    ["--cut\r\n", "a: b\r\n"],
  ],
  rounds: 200,
  async check(bytes, random) {
    const encoding = random.pick(["identity", "gzip"]);
    const headers = { "content-type": "multipart/form-data; boundary=cut", "content-encoding": encoding };
    const chunks = random.chunks(encoding === "gzip" ? gzipSync(bytes) : bytes);
    const outcome = await outcomeOf(async () => {
      for await (const { content } of uploadsIn({
        bytes: streamOf(chunks),
        header: (name) => headers[name],
      })) {
        assert.ok(bytes.includes(Buffer.concat(await Readable.from(content).toArray())));
      }
    }, Problem);
    return "value" in outcome;
  },
};

const serverName = counted(2, counted(2, [0], counted(2, "example.com")));
const extensions = counted(2, [0, 23], counted(2), [0, 0], serverName);
const hello = counted(3, Buffer.alloc(34, 3), counted(1), counted(2, [19, 1]), counted(1, [0]), extensions);

export const clientHello = {
  samples: [Buffer.concat([Buffer.of(22, 3, 1), counted(2, [1], hello)])],
  shapes: [["", "\x16\x03\x01\0\0"]],
  rounds: 400,
  async check(bytes, random) {
    const open = async (chunks) => {
      const opening = await readOpening(Readable.from(chunks));
      assert.ok(bytes.subarray(0, opening.bytes.length).equals(opening.bytes));
      return opening.host;
    };
    // The proxy takes any error for a handshake that cannot be read.
    return "value" in (await howeverCut(bytes, random, (chunks) => outcomeOf(() => open(chunks), Error)));
  },
};
