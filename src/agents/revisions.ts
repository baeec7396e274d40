import * as z from "zod";
import { Revisions } from "../store/revisions.ts";
import { agentSchema } from "./schema.ts";

const contentSchema = z.object({
  definition: agentSchema,
  /** Another agent, to which this one only adds instructions. */
  base: z.string().optional(),
  /** What the protocol that wrote it must show again. */
  labels: z.record(z.string(), z.unknown()).optional(),
});

/** Only what its author set. */
export type DefinitionContent = z.infer<typeof contentSchema>;

export const agentRevisions = new Revisions("definitions", (stored) => contentSchema.parse(stored));
