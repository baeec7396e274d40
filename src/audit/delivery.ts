// What an installation and the server that anchors it say to each other.
import * as z from "zod";
import { section } from "../base/config/fields.ts";
import { LIMITS } from "../base/limits.ts";

/** A checkpoint's line has about 400 characters, and a public key 113. */
const text = z.string().max(1024);

export const installationName = z.string().regex(/^[0-9a-f]{16}$/, "must be 16 hexadecimal digits");

export const deliverySchema = section({
  installation: installationName,
  public_key: text.describe("As `paddock audit key` prints it."),
  checkpoints: z
    .array(text)
    .max(LIMITS.anchorPageCheckpoints)
    .describe("Their lines, in order and with none left out, beginning with the last that the server has."),
});

export const receiptSchema = z.object({
  last_seq: z.int().nonnegative().describe("Of the last checkpoint that the server has, or 0."),
});

export const copiesSchema = z.object({
  key: z.string().nullable().describe("The id of the key that the installation is pinned to."),
  checkpoints: z.array(text),
  next: z.int().nullable().describe("Send it as `after`."),
});

export type Delivery = z.infer<typeof deliverySchema>;
export type Receipt = z.infer<typeof receiptSchema>;
export type Copies = z.infer<typeof copiesSchema>;
