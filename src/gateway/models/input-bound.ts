import { sha256 } from "../../base/sha256.ts";
import { ENVELOPE_BYTES } from "../../models/demand.ts";
import { type Fields, fieldsOf, itemsOf } from "../../models/fields.ts";
import { isMedia, mapBlocks } from "./blocks.ts";
import { GATEWAY_LIMITS } from "./limits.ts";
import { isThinkingEdit } from "./output-cap.ts";
import { INERT_FIELDS, PREAMBLE_FIELDS } from "./plain-fields.ts";
import type { Screen } from "./screen.ts";

const { imageTokens, heldItemTokens, builtInToolTokens, providerToolTokens } = GATEWAY_LIMITS;

/** The CLIs move these to the end of the conversation at each step. Within a string, the quotes would be escaped. */
const CACHE_MARK = /,"cache_control":\{"type":"ephemeral"(?:,"(?:ttl|scope)":"\w{1,8}"){0,2}\}/g;
/** Enough for every conversation that an agent and its children carry on at once. */
const COUNTS_KEPT = 512;

/** What a provider has counted of a request, with its reply, whose hidden reasoning the next may carry back. */
interface Count {
  tokens: number;
  /** The hash of each field that stood before the conversation. */
  preamble: string[];
}

export interface InputBound {
  /** The most that the provider can count. */
  tokens: number;
  /** Of the whole request, for an estimate. */
  bytes: number;
  cachesLong: boolean;
  /** Tells later calls what the provider did count. */
  learn(tokens: number, responseId: string | undefined): void;
}

/** Bounds the input of requests. No token is shorter than a byte, so bytes bound what has not been counted. */
export class InputBounds {
  /** By the hash of a conversation, or by a response's id. */
  readonly #counts = new Map<string, Count>();

  of(model: string, body: Fields, kept: Screen["kept"]): InputBound {
    const { messages, input, ...fields } = body;
    const items = [messages ?? input ?? []].flat();
    const texts = items.map((item) => JSON.stringify(withBlocks(item)));
    const parts = Object.entries(fields).map(([name, value]) => ({
      name,
      text: JSON.stringify([name, value]),
    }));
    const preamble = parts
      .filter(({ name }) => PREAMBLE_FIELDS.has(name))
      .map(({ text }) => ({ text, hash: sha256(text) }));
    // Any other setting may change which parts of a conversation the provider counts.
    const settings = parts
      .filter(({ name }) => !PREAMBLE_FIELDS.has(name) && !INERT_FIELDS.has(name))
      .map(({ text }) => text);
    const prefixes = prefixHashes([model, ...settings].join("\n"), texts);

    const countedItems = prefixes.findLastIndex((hash) => this.#counts.has(hash)) + 1;
    const count = this.#counts.get(prefixes[countedItems - 1] ?? "");
    const uncounted = [
      ...settings,
      ...preamble.filter(({ hash }) => !count?.preamble.includes(hash)).map(({ text }) => text),
      ...texts.map((text, index) => (index < countedItems ? (text.match(CACHE_MARK) ?? []).join("") : text)),
    ];
    const unseen =
      unseenTokens([body.system, body.instructions, items.slice(countedItems)], body) +
      (count ? 0 : this.#heldTokens(model, body)) +
      kept.builtInTools * builtInToolTokens +
      (kept.providerTools > 0 ? providerToolTokens : 0);
    const all = [...parts.map(({ text }) => text), ...texts];
    return {
      tokens: (count?.tokens ?? 0) + ENVELOPE_BYTES.request + bytesOf(uncounted) + unseen,
      bytes: bytesOf(all),
      cachesLong: all.some((text) => text.includes('"ttl":"1h"')),
      learn: (tokens, responseId) => {
        if (!isCountedWhole(body)) return;
        const learnt = { tokens, preamble: preamble.map(({ hash }) => hash) };
        for (const key of [prefixes.at(-1), responseId && `${model} ${responseId}`])
          if (key) this.#remember(key, learnt);
      },
    };
  }

  #heldTokens(model: string, { previous_response_id: previous, conversation, prompt }: Fields): number {
    if (conversation || prompt) return heldItemTokens;
    return previous ? (this.#counts.get(`${model} ${previous}`)?.tokens ?? heldItemTokens) : 0;
  }

  #remember(key: string, count: Count): void {
    this.#counts.delete(key);
    this.#counts.set(key, count);
    const [oldest = ""] = this.#counts.keys();
    if (this.#counts.size > COUNTS_KEPT) this.#counts.delete(oldest);
  }
}

function bytesOf(texts: readonly string[]): number {
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text) + 1, 0);
}

/** To carry a cache mark, a message's text is sent as a block for one step, and as a string again after it. */
function withBlocks(item: unknown): unknown {
  const fields = fieldsOf(item);
  return typeof fields.content === "string"
    ? { ...fields, content: [{ type: "text", text: fields.content }] }
    : item;
}

/** The hash of the conversation up to each of its items. */
function prefixHashes(seed: string, texts: readonly string[]): string[] {
  let hash = sha256(seed);
  return texts.map((text) => {
    hash = sha256(hash + text.replace(CACHE_MARK, ""));
    return hash;
  });
}

/** A provider that drops or adds parts of a conversation may do otherwise next time. */
function isCountedWhole({ truncation, conversation, context_management }: Fields): boolean {
  return (
    truncation !== "auto" &&
    !conversation &&
    itemsOf(fieldsOf(context_management).edits).every(isThinkingEdit)
  );
}

/** What blocks stand for, beyond their own bytes. */
function unseenTokens(content: unknown, body: Fields): number {
  let tokens = 0;
  let toolBytes: Map<unknown, number> | undefined;
  mapBlocks(content, (block) => {
    if (isMedia(block)) tokens += /image|screenshot/.test(String(block.type)) ? imageTokens : heldItemTokens;
    else if (isReference(block)) tokens += heldItemTokens;
    else if (block.type === "tool_reference") {
      // A deferred tool is counted only once it is referred to, and each time.
      toolBytes ??= new Map(
        itemsOf(body.tools).map((tool) => [fieldsOf(tool).name, bytesOf([JSON.stringify(tool)])]),
      );
      tokens += toolBytes.get(block.tool_name) ?? 0;
    }
    return block;
  });
  return tokens;
}

/** An item that the provider holds, named by its id. */
function isReference({ type, id, role, encrypted_content }: Fields): boolean {
  if (type === "reasoning") return Boolean(id) && !encrypted_content;
  return type === "item_reference" || (!type && !role && Boolean(id));
}
