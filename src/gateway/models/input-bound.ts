import { LIMITS } from "../../base/limits.ts";
import { sha256 } from "../../base/sha256.ts";
import { bytesOf, ENVELOPE_BYTES } from "../../models/demand.ts";
import { type Fields, fieldsOf, itemsOf } from "../../models/fields.ts";
import type { Pieces } from "../../models/links/link.ts";
import { BYTES_PER_TOKEN, sum } from "../../models/token-estimate.ts";
import { isMedia, mapBlocks } from "./blocks.ts";
import type { Counted, Counts } from "./counts.ts";
import { isThinkingEdit } from "./output-cap.ts";
import { partsOf } from "./request-parts.ts";
import type { Screen } from "./screen.ts";
import { typeOf } from "./type-of.ts";

const { imageTokens, heldItemTokens, builtInToolTokens, providerToolTokens } = LIMITS;

export interface InputBound {
  /** The most that the provider can count. */
  tokens: number;
  /** What is charged if the provider reports nothing. */
  estimate: number;
  /** Of the whole request. */
  bytes: number;
  cachesLong: boolean;
  /** The JSON of the fields that were measured. They must not change after this. */
  serialised: ReadonlyMap<string, Pieces>;
  /** What to file the provider's count under, if it will hold for later requests. */
  counted(responseId: string | undefined): Counted | undefined;
}

/** No token is shorter than a byte, so bytes bound what the provider has not counted before. */
export function boundInput(model: string, body: Fields, kept: Screen["kept"], counts: Counts): InputBound {
  const { items, preamble, settings, serialised } = partsOf(body);
  const { count, length, key } = counts.longestPrefix(
    [model, ...settings],
    items.map(({ identity }) => identity),
  );
  const fresh = items.slice(length);
  const uncountedBytes =
    Buffer.byteLength(settings.join(",")) +
    sum(preamble.map(({ hash, bytes }) => (count?.preamble.includes(hash) ? 0 : bytes))) +
    sum(items.map(({ bytes, markBytes }, index) => (index < length ? markBytes : bytes)));
  const unseen =
    unseenTokens([body.system, body.instructions, fresh.map(({ value }) => value)], body) +
    (count ? 0 : heldTokens(model, body, counts)) +
    kept.builtInTools * builtInToolTokens +
    (kept.providerTools > 0 ? providerToolTokens : 0);
  const texts = [[JSON.stringify(body.cache_control ?? null)], ...serialised.values()];
  return {
    tokens: (count?.tokens ?? 0) + ENVELOPE_BYTES.request + uncountedBytes + unseen,
    estimate: (count?.tokens ?? 0) + Math.ceil(uncountedBytes / BYTES_PER_TOKEN) + unseen,
    bytes: sum([...preamble, ...items].map(({ bytes }) => bytes)),
    cachesLong: texts.some((pieces) => pieces.some((text) => text.includes('"ttl":"1h"'))),
    serialised,
    counted(responseId) {
      const keys = responseId ? [key, responseKey(model, responseId)] : [key];
      return isCountedWhole(body) ? { keys, preamble: preamble.map(({ hash }) => hash) } : undefined;
    },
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
    if (isMedia(block)) tokens += /image|screenshot/.test(typeOf(block)) ? imageTokens : heldItemTokens;
    else if (isReference(block)) tokens += heldItemTokens;
    else if (block.type === "tool_reference") {
      // A deferred tool is counted only once it is referred to, and each time.
      toolBytes ??= new Map(itemsOf(body.tools).map((tool) => [fieldsOf(tool).name, bytesOf(tool)]));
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
