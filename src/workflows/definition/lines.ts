import type { SourceDocument } from "../../base/config/document.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Workflow } from "./types.ts";
import { bodiesOf } from "./walk.ts";

/** Runs store the lines, so deeper and longer keys, which are only ever data, take those of their parents. */
const DEPTH = 3;
/** A frame is no data, and has a limit of its own. Each node is two keys below its parent. */
const FRAME_DEPTH = DEPTH + 2 * LIMITS.frameDepth;
const KEY_CHARACTERS = 64;

/** Ceilings and triggers, whose lines are kept even where they are their parents'. */
const ALWAYS = /^(limits\.|on\.\w+$|steps\.\d+(\.do|\.compensate)*\.max_total_)/;

/** The line of each body, ceiling and trigger, and of other keys that are not on their parent's. */
export function linesOf(workflow: Workflow, document: SourceDocument): Workflow["lines"] {
  const lines: Workflow["lines"] = {};

  function note(value: unknown, path: string[], parentLine: number, depth: number): void {
    if (typeof value !== "object" || value === null || depth === 0) return;
    for (const [key, inner] of Object.entries(value)) {
      if (inner === undefined || key.length > KEY_CHARACTERS) continue;
      const innerPath = [...path, key];
      const [at, line] = [innerPath.join("."), document.lineOf(innerPath)];
      if (line !== parentLine || ALWAYS.test(at)) lines[at] = line;
      note(inner, innerPath, line, depth - 1);
    }
  }

  note({ ...workflow.definition, steps: undefined }, [], 0, DEPTH + 1);
  for (const { body, at } of bodiesOf(workflow)) {
    const path = at.split(".");
    const line = document.lineOf(path);
    lines[at] = line;
    note({ ...body, do: undefined, compensate: undefined }, path, line, body.ui ? FRAME_DEPTH : DEPTH);
  }
  return lines;
}
