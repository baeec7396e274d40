import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import type { Json } from "../../base/json.ts";
import { DURATION_RULE, durationMs, PAUSE_RULE, pauseMs } from "./duration.ts";
import { hasExpression } from "./walk.ts";

/** The reader makes nothing but JSON, and `excess.ts` has refused what only YAML can hold. */
export const json = z.custom<Json>((value) => value !== undefined, "is required");

export const jsonObject = z.record(z.string(), json);

export const text = z.string().regex(/\S/, "must not be empty");

/** A section that is easily taken for a single value, as in `human: Go on?`, so its error names its keys. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.preprocess((value, context) => {
    if (typeof value === "string" || typeof value === "number") {
      context.addIssue(`must be a mapping. Its keys are: ${Object.keys(shape).join(", ")}`);
    }
    return value;
  }, section(shape));
}

export const MUST_BE_LITERAL = "cannot hold an expression, since it is checked before the run starts";

/** A name that is taken as it is written, and has to be what `schema` says. */
export function literal(schema: z.ZodString): z.ZodString {
  const plain = z.string().refine((value) => !hasExpression(value), { error: MUST_BE_LITERAL, abort: true });
  return plain.check(...((schema.def.checks ?? []) as z.core.$ZodCheck<string>[]));
}

export const RESERVED_NAME = "is a reserved name. Choose another";

/** For a name that becomes the key of a record, where `constructor` would seem to be there already. */
export function keyName(schema: z.ZodString) {
  return schema.refine((name) => !(name in Object.prototype), RESERVED_NAME);
}

export const id = keyName(
  z.string().regex(/^[\w-]{1,64}$/, "must be up to 64 letters (a to z), digits, dashes or underscores"),
);

export const durationOrText = z.union([z.number(), z.string()], `must be ${PAUSE_RULE}`);

export const duration = durationOrText.refine(
  (value) => durationMs(value) !== undefined,
  `must be ${DURATION_RULE}`,
);

export const pause = durationOrText.refine((value) => pauseMs(value) !== undefined, `must be ${PAUSE_RULE}`);
