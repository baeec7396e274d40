import * as z from "zod";
import { positiveInteger, section } from "../../base/config/fields.ts";
import type { Json } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { dollars } from "../../policy/schema.ts";
import { bodyShape } from "./body-schema.ts";
import { id, json, jsonObject, literal, mapping } from "./fields.ts";
import { triggersSchema } from "./trigger-schema.ts";
import type { Definition } from "./types.ts";

const title = z
  .string()
  .refine((text) => /^(?!\s)\P{Cc}{1,64}$/u.test(text), "must be one line of up to 64 characters");

const input = mapping({
  type: z.enum(["string", "number", "integer", "boolean", "array", "object"]).describe("Its JSON type."),
  default: json.optional().describe("An input without one is required."),
  required: z.boolean().optional().describe("With false and no default, it is null unless it is given."),
  enum: z.array(json).min(1).optional().describe("The only values that it may have."),
  description: z.string().optional().describe("For people."),
});

const needs = z
  .union([id, z.int(), z.array(id)], "must be a step's id, or a list of them")
  .transform((value) => (Array.isArray(value) ? [...new Set(value)] : [String(value)]));

const step = section({
  id: id.describe("Its name, in `needs` and in `steps.ID`."),
  needs: needs.optional().describe("The steps that must be done before it starts."),
  ...bodyShape,
  on_error: z
    .enum(["stop", "continue"])
    .optional()
    .describe("Whether the run goes on if it fails. On a for_each, it holds for each item too."),
});

export const workflowSchema = section({
  name: literal(title).optional().describe("It defaults to the file's name."),
  description: z.string().optional().describe("For people."),
  inputs: z.record(id, input).optional().describe("What a run is given, by name."),
  limits: section({
    max_cost_usd: dollars.optional().describe("What a run may cost."),
    max_tokens: positiveInteger.optional().describe("The tokens that a run may use."),
  })
    .optional()
    .describe("Ceilings for a whole run."),
  on: triggersSchema.optional().describe("A grant: what starts a run by itself, under `paddock serve`."),
  steps: z
    .array(step)
    .min(1)
    .max(LIMITS.workflowSteps)
    .describe("Each starts when all that it needs are done. The rest run side by side."),
  outputs: jsonObject.optional().describe("What a run gives back, by name."),
}) satisfies z.ZodType<Definition>;

/** The dotted path of each key that can have a value, a few levels down. */
type Keys<T, Levels = [1, 1, 1]> =
  T extends Array<infer Item>
    ? Json extends Item
      ? never
      : Keys<Item, Levels>
    : [T, Levels] extends [object, [1, ...infer Left]]
      ? {
          [Key in keyof T & string]: T[Key] extends undefined ? never : Key | `${Key}.${Keys<T[Key], Left>}`;
        }[keyof T & string]
      : never;

type Parsed = Keys<z.output<typeof workflowSchema>>;
type Unmatched = Exclude<Parsed, Keys<Definition>> | Exclude<Keys<Definition>, Parsed>;

// `satisfies` above misses an optional key that only one side has. This fails to compile, and names it.
({}) satisfies Record<Unmatched, never>;
