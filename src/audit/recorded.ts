import * as z from "zod";

const text = z.string().optional();

/** Fields that a later version adds are passed over. */
export const recorded = z.object({
  v: z.number(),
  seq: z.number(),
  at: z.string(),
  kind: z.string(),
  project: text,
  tenant: text,
  session: text,
  parent: text,
  call: text,
  user: text,
  name: text,
  target: text,
  verdict: text,
  reason: text,
  source: text,
  outcome: text,
  details: z.record(z.string(), z.unknown()).optional(),
  /** Only in the checkpoint that ends an export. */
  export: z.object({ lines: z.number(), sha256: z.string() }).optional(),
  key: text,
  prev: z.string(),
  sig: text,
  hash: z.string(),
});

/** A line of the trail, read back. */
export type Recorded = z.infer<typeof recorded>;

/** The details of a `pruned` marker: the last entry that went, and a time that all which went are older than. */
export const cutSchema = z.object({ seq: z.number(), hash: z.string(), before: z.string() });
export type Cut = z.infer<typeof cutSchema>;

export function parseLine(line: string): Recorded | undefined {
  try {
    return recorded.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
