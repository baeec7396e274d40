import { errorMessage } from "./errors.ts";
import { excessIn } from "./json-bounds.ts";
import { LIMITS } from "./limits.ts";
import { Problem } from "./problem.ts";

const BOUNDS = { depthMax: LIMITS.requestDepth, valuesMax: LIMITS.requestValues };

export function parseJsonBody(bytes: Buffer): unknown {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    const excess = excessIn(text, BOUNDS);
    if (excess) throw new Error(excess);
    return JSON.parse(text);
  } catch (error) {
    const message = `The body cannot be read as JSON: ${errorMessage(error)}.`;
    throw new Problem("invalid_request", message, "Send one JSON object, in UTF-8.");
  }
}
