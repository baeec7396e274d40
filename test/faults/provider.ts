import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { costOf } from "../support/billing-model.ts";
import { chatStream } from "../support/wire/openai-chat.ts";

/** Each reply costs about $0.20, so a few calls reach a cap, and one that was not counted would pass it. */
const REPLY_TOKENS = 20_000;

/** A broken reply asks for this file, and its call must never run. */
const BROKEN_CALL = {
  index: 0,
  id: "call_broken",
  type: "function",
  function: { name: "write_file", arguments: '{"path":"broken.txt","content":"x"}' },
};

const noise = (seed) => createHash("shake256", { outputLength: 4096 }).update(seed).digest();
const reset = (response) => response.socket.resetAndDestroy();

/** Ways to fail a request. `begin` sends a reply up to its end, and `seed` decides any noise. */
export const MISHAPS = {
  "stalls in a reply": ({ begin }) => begin(),
  "resets in a reply": async ({ begin, response }) => {
    await begin();
    reset(response);
  },
  "sends noise in a reply": async ({ begin, response, seed }) => {
    await begin();
    response.end(Buffer.concat([Buffer.from("data: "), noise(seed), Buffer.from("\n\n")]));
  },
  "stalls before a reply": () => {},
  "resets before a reply": ({ response }) => reset(response),
  "sends noise in place of HTTP": ({ response, seed }) => response.socket.end(noise(seed)),
  "sends JSON of the wrong shape": async ({ begin, response }) => {
    await begin();
    response.end('data: {"choices":{"delta":7},"usage":{"prompt_tokens":"many"}}\n\ndata: [null]\n\n');
  },
  "ends a reply early": async ({ begin, response }) => {
    await begin();
    response.end('data: {"choices":[{"ind');
  },
  "sends a web page": ({ response }) =>
    response.writeHead(200, { "content-type": "text/html" }).end("<h1>Sign in to continue</h1>"),
  "sends noise as an error": ({ response, seed }) =>
    response.writeHead(502, { "content-type": "application/json" }).end(noise(seed)),
};

/** A model that keeps its own books, to hold Paddock's against. It bills a reply whether or not anyone reads it. */
export class Provider {
  billedUsd = 0;
  /** Gives the text or the calls for a request. */
  answer = (_request) => ({ text: "Done." });
  #mishap = undefined;

  static async of(world) {
    const provider = new Provider();
    const step = (request, response) => provider.#serve(request, response);
    await world.useModel(Array(10_000).fill(step), { max_output_tokens: REPLY_TOKENS });
    return provider;
  }

  /** Fails one request, after serving `after` others. What it returns says whether that has happened. */
  plan(name, { after, seed }) {
    this.#mishap = { name, after, seed, hasHappened: false };
    return this.#mishap;
  }

  async #serve(request, response) {
    const step = this.answer(request);
    const mishap = this.#mishap;
    if (mishap && mishap.after-- === 0) {
      mishap.hasHappened = true;
      const begin = () => this.#begin(request, response);
      await MISHAPS[mishap.name]({ begin, response, seed: mishap.seed });
      return undefined;
    }
    const completion_tokens = Math.min(REPLY_TOKENS, request.body.max_tokens ?? REPLY_TOKENS);
    const usage = { prompt_tokens: Buffer.byteLength(request.raw), completion_tokens };
    this.billedUsd += costOf(usage);
    return { ...step, usage, finish: completion_tokens < REPLY_TOKENS ? "length" : undefined };
  }

  /** Paddock can only estimate such a reply, so this bills less than any fair estimate. */
  #begin(request, response) {
    this.billedUsd += costOf({ prompt_tokens: Math.floor(request.raw.length / 8), completion_tokens: 0 });
    const { delta } = chatStream(response);
    delta({ role: "assistant", content: "I will" });
    delta({ tool_calls: [BROKEN_CALL] });
    // A reset would take with it what has not been read.
    return sleep(200);
  }
}
