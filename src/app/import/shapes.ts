import * as z from "zod";
import type { KeyPath } from "../../base/config/document.ts";
import { problemLine } from "../../base/config/problems.ts";
import { unconvertible } from "./ledger.ts";

export const textList = z.array(z.string()).optional();
export const textMap = z.record(z.string(), z.coerce.string()).optional();

/** Its error quotes no value, since any may be a credential. */
export function shaped<Schema extends z.ZodType>(
  place: string,
  value: unknown,
  schema: Schema,
  within: KeyPath = [],
): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const path = [...within, ...(result.error.issues[0]?.path ?? [])];
  throw unconvertible(problemLine(place, path, "has an unexpected form"));
}
