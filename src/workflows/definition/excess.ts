import type { KeyPath } from "../../base/config/document.ts";
import { LIMITS } from "../../base/limits.ts";
import { RESERVED_NAME } from "./fields.ts";

interface Excess {
  path: KeyPath;
  message: string;
}

/** The first thing in a file that a run could not store as JSON, or that would be too much to check. */
export function findExcess(file: unknown): Excess | undefined {
  let values = 0;

  function visit(value: unknown, path: KeyPath): Excess | undefined {
    if (++values > LIMITS.workflowValues) {
      return { path: [], message: `has over ${LIMITS.workflowValues} values. Pass data as an input` };
    }
    if (path.at(-1) === "__proto__") return { path, message: RESERVED_NAME };
    if (typeof value === "number" && !Number.isFinite(value))
      return { path, message: "must be a finite number" };
    if (typeof value !== "object" || value === null) return undefined;
    if (path.length >= LIMITS.workflowNesting) {
      const message = `is nested over ${LIMITS.workflowNesting} deep`;
      return { path: path.slice(0, 3), message };
    }
    if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) {
      return { path, message: "is no JSON value. Put it in quotes" };
    }
    for (const [name, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      const excess = visit(inner, [...path, name]);
      if (excess) return excess;
    }
    return undefined;
  }

  return visit(file, []);
}
