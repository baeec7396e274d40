import { sha256 } from "../../base/sha256.ts";
import { ENVELOPE_BYTES } from "../../models/demand.ts";
import { type Fields, fieldsOf, itemsOf } from "../../models/fields.ts";
import { isMedia, mapBlocks } from "./blocks.ts";
import type { Counted, Counts } from "./counts.ts";
import { GATEWAY_LIMITS } from "./limits.ts";
import { isThinkingEdit } from "./output-cap.ts";
import { INERT_FIELDS, PREAMBLE_FIELDS } from "./plain-fields.ts";
import type { Screen } from "./screen.ts";

const { imageTokens, heldItemTokens, builtInToolTokens, providerToolTokens } = GATEWAY_LIMITS;

/** The CLIs move these to the end of the conversation at each step. Within a string, the quotes would be escaped. */
const CACHE_MARK = /,"cache_control":\{"type":"ephemeral"(?:,"(?:ttl|scope)":"\w{1,8}"){0,2}\}/g;

export interface InputBound {
  /** The most that the provider can count. */
  tokens: number;
  /** Of the whole request, for an estimate. */
  bytes: number;
  cachesLong: boolean;
  /** What to file the provider's count under, if it will hold for later requests. */
  counted(responseId: string | undefined): Counted | undefined;
}

/** No token is shorter than a byte, so bytes bound what the provider has not counted before. */
export function boundInput(model: string, body: Fields, kept: Screen["kept"], counts: Counts): InputBound {
  const { items, preamble, settings } = partsOf(body);
  const texts = items.map((item) => JSON.stringify(withBlocks(item)));
  const preambleHashes = preamble.map(sha256);
  const { count, length, key } = counts.longestPrefix(
    [model, ...settings],
    texts.map((text) => text.replace(CACHE_MARK, "")),
  );
  const uncounted = [
    ...settings,
    ...preamble.filter((_, index) => !count?.preamble.includes(preambleHashes[index] as string)),
    ...texts.map((text, index) => (index < length ? (text.match(CACHE_MARK) ?? []).join("") : text)),
  ];
  const unseen =
    unseenTokens([body.system, body.instructions, items.slice(length)], body) +
    (count ? 0 : heldTokens(model, body, counts)) +
    kept.builtInTools * builtInToolTokens +
    (kept.providerTools > 0 ? providerToolTokens : 0);
  const all = [...preamble, ...texts];
  return {
    tokens: (count?.tokens ?? 0) + ENVELOPE_BYTES.request + bytesOf(uncounted) + unseen,
    bytes: bytesOf(all),
    cachesLong: [JSON.stringify(body.cache_control ?? null), ...all].some((text) =>
      text.includes('"ttl":"1h"'),
    ),
    counted(responseId) {
      const keys = responseId ? [key, responseKey(model, responseId)] : [key];
      return isCountedWhole(body) ? { keys, preamble: preambleHashes } : undefined;
    },
  };
}

/** Any setting that is not known to be inert may change which parts of a conversation the provider counts. */
function partsOf({ messages, input, ...fields }: Fields) {
  const names = Object.keys(fields).filter((name) => !INERT_FIELDS.has(name));
  const textOf = (name: string) => JSON.stringify([name, fields[name]]);
  return {
    items: [messages ?? input ?? []].flat(),
    preamble: names.filter((name) => PREAMBLE_FIELDS.has(name)).map(textOf),
    settings: names.filter((name) => !PREAMBLE_FIELDS.has(name)).map(textOf),
  };
}

function responseKey(model: string, id: unknown): string {
  return sha256(JSON.stringify([model, id]));
}

/** What the provider holds of the conversation's start. */
function heldTokens(
  model: string,
  { previous_response_id: previous, conversation, prompt }: Fields,
  counts: Counts,
): number {
  if (conversation || prompt) return heldItemTokens;
  return previous ? (counts.get(responseKey(model, previous))?.tokens ?? heldItemTokens) : 0;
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
