import { type Fields, fieldsOf, isFields } from "../../models/fields.ts";
import { typeOf } from "./type-of.ts";

/** Where blocks hold other blocks. A call's arguments are the tool's own business, and are not looked into. */
const NESTING_KEYS = ["content", "output", "source"];

const MEDIA_TYPE = /image|screenshot|file|document|audio|video/;
const MEDIA_KEY = /^(image|file|document|audio|video)(_url)?$/;
const ADDRESS = /^\s*[a-z][\w+.-]{0,30}:\/\//i;
const PROSE_KEYS = ["title", "context", "filename", "content", "text"];

/** Visits each message, item and block within a value. What `visit` returns takes that one's place. */
export function mapBlocks(value: unknown, visit: (block: Fields) => Fields): unknown {
  if (Array.isArray(value)) return value.map((item) => mapBlocks(item, visit));
  if (!isFields(value)) return value;
  const block = visit(value);
  for (const key of NESTING_KEYS) {
    if (typeof block[key] === "object") block[key] = mapBlocks(block[key], visit);
  }
  return block;
}

/** An image, a file or a recording, as any of the protocols or their dialects writes one. */
export function isMedia(block: Fields): boolean {
  const type = typeOf(block);
  const isPlainText = type === "document" && fieldsOf(block.source).type === "text";
  return (MEDIA_TYPE.test(type) && !isPlainText) || Object.keys(block).some((key) => MEDIA_KEY.test(key));
}

/** Whether a media block names something for the provider to fetch. */
export function hasAddress(value: unknown, key = ""): boolean {
  if (typeof value === "string")
    return /ur[li]$/i.test(key) ? !value.startsWith("data:") : ADDRESS.test(value);
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(([name, field]) => !PROSE_KEYS.includes(name) && hasAddress(field, name));
}
