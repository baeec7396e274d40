import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { suggest } from "../wording.ts";

/**
 * A mapping in a user's file. An unknown key is an error that points to the nearest valid one, unless `hintFor`
 * knows better.
 */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
  hintFor?: (key: string) => string | undefined,
) {
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== "unrecognized_keys") return undefined;
      const [key = ""] = issue.keys;
      return `is not a known key. ${hintFor?.(key) ?? suggest(key, Object.keys(shape))}`;
    },
  });
}

export const positiveInteger = z.number().int().positive();

export const seconds = z.number().positive().max(LIMITS.durationSeconds);

export const variableName = z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable");

/** An argument of a program, or the value of a variable. */
export const plainValue = z
  .preprocess(
    (value) => (typeof value === "boolean" ? String(value) : value),
    z.string().refine((value) => !value.includes("\0"), "cannot hold a zero byte"),
  )
  .meta({ type: ["string", "number", "boolean"] });

export const plainName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be up to 64 letters, digits, dots, dashes or underscores");

/** A key that is known only so that its error can say more than that it is unknown. */
export function refusedKey(problem: string, description: string) {
  return z
    .custom<never>(() => false, problem)
    .optional()
    .meta({ description, not: {} });
}
