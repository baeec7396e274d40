import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import { parsePattern } from "./patterns.ts";

export const hostPattern = z
  .string()
  .trim()
  .min(1)
  .max(1024)
  .superRefine((text, context) => {
    const parsed = parsePattern(text);
    if (typeof parsed === "string") context.addIssue(parsed);
  });

export const networkSchema = section({
  allow: z.array(hostPattern).optional(),
  ask: z.array(hostPattern).optional(),
  deny: z.array(hostPattern).optional(),
});
