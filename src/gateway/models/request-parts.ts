import { sha256 } from "../../base/sha256.ts";
import { type Fields, fieldsOf } from "../../models/fields.ts";
import type { Pieces } from "../../models/links/link.ts";
import { INERT_FIELDS, PREAMBLE_FIELDS } from "./plain-fields.ts";

/** The CLIs move these to the end of the conversation at each step. Within a string, the quotes would be escaped. */
const CACHE_MARK = /,"cache_control":\{"type":"ephemeral"(?:,"(?:ttl|scope)":"\w{1,8}"){0,2}\}/g;

/** A request, serialised once and in the parts that a provider's count can be reused for. */
export function partsOf(body: Fields) {
  const itemsField = "messages" in body ? "messages" : "input";
  const conversation = body[itemsField] ?? [];
  const items = [conversation].flat().map(itemOf);
  const serialised = new Map<string, Pieces>();
  if (Array.isArray(body[itemsField])) serialised.set(itemsField, listOf(items));

  const preamble: Array<{ hash: string; bytes: number }> = [];
  /** What is not known to be inert may change which parts of a conversation the provider counts. */
  const settings: string[] = [];
  for (const [name, value] of Object.entries(body)) {
    if (name === itemsField || INERT_FIELDS.has(name)) continue;
    const text = JSON.stringify(value);
    if (PREAMBLE_FIELDS.has(name)) {
      serialised.set(name, [text]);
      preamble.push({ hash: sha256(name + text), bytes: name.length + Buffer.byteLength(text) });
    } else settings.push(`${name}:${text}`);
  }
  return { items, preamble, settings, serialised };
}

function listOf(items: ReadonlyArray<{ text: string }>): Pieces {
  const pieces = ["["];
  for (const [index, { text }] of items.entries()) {
    if (index > 0) pieces.push(",");
    pieces.push(text);
  }
  return [...pieces, "]"];
}

/** An item's `identity` is the same wherever the cache marks are. */
function itemOf(value: unknown) {
  const text = JSON.stringify(value);
  const content = onlyTextOf(fieldsOf(value).content);
  const plain = content === undefined ? text : JSON.stringify({ ...fieldsOf(value), content });
  const identity = plain.replace(CACHE_MARK, "");
  return {
    value,
    text,
    identity,
    bytes: Buffer.byteLength(text) + 1,
    markBytes: text.length - identity.length,
  };
}

/** To carry a cache mark, a message's text is sent as a block for one step, and as a string again after it. */
function onlyTextOf(content: unknown): string | undefined {
  if (!Array.isArray(content) || content.length !== 1) return undefined;
  const { type, text, cache_control: _, ...more } = fieldsOf(content[0]);
  return type === "text" && typeof text === "string" && Object.keys(more).length === 0 ? text : undefined;
}
