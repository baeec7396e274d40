import { convertToOpenAICompatibleChatMessages } from "@ai-sdk/openai-compatible/internal";
import type { LanguageModelV3, LanguageModelV3Message } from "@ai-sdk/provider";
import { httpFetch } from "../http-fetch.ts";
import type { Connection } from "./api.ts";

type WireMessage = Record<string, unknown>;

/** Ties a request to its messages on the way through the SDK. It is not sent. */
const CALL_HEADER = "x-paddock-call";
const END = Buffer.from("]}");

/**
 * Every step sends the whole conversation, and converting and serialising it again would be a fifth of the step.
 * So the SDK makes each request without its messages, and their bytes, kept from earlier steps, are put in here.
 */
export class ChatHistory {
  readonly #serialised = new WeakMap<LanguageModelV3Message, Buffer>();
  readonly #underWay = new Map<string, Buffer[]>();
  #calls = 0;

  constructor(private readonly adapt: (message: WireMessage) => WireMessage) {}

  around(model: LanguageModelV3): Connection["model"] {
    return {
      doStream: async (options) => {
        const call = String(++this.#calls);
        this.#underWay.set(
          call,
          options.prompt.map((message) => this.#bytesOf(message)),
        );
        try {
          return await model.doStream({ ...options, prompt: [], headers: { [CALL_HEADER]: call } });
        } finally {
          this.#underWay.delete(call);
        }
      },
    };
  }

  /** For the model that `around` is given, whose bodies must have no `messages` of their own. */
  readonly fetch: typeof httpFetch = (url, init = {}) => {
    const { [CALL_HEADER]: call = "", ...headers } = init.headers as Record<string, string>;
    const start = Buffer.from(`${(init.body as string).slice(0, -1)},"messages":[`);
    const messages = (this.#underWay.get(call) ?? []).map((bytes, index) =>
      index === 0 ? bytes.subarray(1) : bytes,
    );
    return httpFetch(url, { ...init, headers, pieces: [start, ...messages, END] });
  };

  /** Each message comes with the comma before it. */
  #bytesOf(message: LanguageModelV3Message): Buffer {
    let bytes = this.#serialised.get(message);
    if (!bytes) {
      const converted = convertToOpenAICompatibleChatMessages([message]) as WireMessage[];
      bytes = Buffer.from(converted.map((each) => `,${JSON.stringify(this.adapt(each))}`).join(""));
      this.#serialised.set(message, bytes);
    }
    return bytes;
  }
}
