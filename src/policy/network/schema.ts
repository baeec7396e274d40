import * as z from "zod";
import { section } from "../../base/config/fields.ts";

export const hostPattern = z.string().trim().min(1);

export const networkSchema = section({
  allow: z.array(hostPattern).optional(),
  ask: z.array(hostPattern).optional(),
  deny: z.array(hostPattern).optional(),
});
