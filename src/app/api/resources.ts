import * as z from "zod";
import { asProblem, PROBLEM_STATUS, type Problem, type ProblemCode } from "../../base/problem.ts";
import { problem } from "../../events/run-events.ts";
import { answer, approval, eventBody, usage } from "../../events/schema.ts";
import type { SessionRecord } from "../../sessions/records.ts";
import { type Turn, turnStatus } from "../../sessions/turn-records.ts";
import { metadataSchema, termsSchema } from "../../sessions/turn-terms.ts";
import type { App } from "../app.ts";
import { stagedFiles } from "../review/staged-files.ts";

export const lineage = z.object({
  kind: z.enum(["conversation", "child", "step", "run", "sandbox"]),
  parent: z.string().nullable().describe("The session that a child works for, or a step's run."),
});

export function showLineage({
  kind,
  parent,
}: Pick<SessionRecord, "kind" | "parent">): z.infer<typeof lineage> {
  if (kind === "workflow") return { kind: "run", parent };
  if (kind === "child" || kind === "sandbox") return { kind, parent };
  return { kind: parent === null ? "conversation" : "step", parent };
}

export const sessionResource = z
  .object({
    id: z.string(),
    ...lineage.shape,
    title: z.string(),
    status: z.enum(["new", ...turnStatus.options]).describe("That of its latest turn."),
    latest_turn_id: z.string().nullable(),
    workspace: z.string().nullable().describe("Null for an empty one of its own."),
    ...termsSchema.shape,
    metadata: metadataSchema,
    usage,
    staged_files: stagedFiles,
    created_at: z.string(),
    updated_at: z.string(),
  })
  .meta({ id: "Session" });

export const turnResource = z
  .object({
    id: z.string(),
    session_id: z.string(),
    status: turnStatus,
    origin: z
      .string()
      .describe("The turn that had the prompt. It is another where this one follows an approval."),
    next: z.string().nullable().describe("The turn that carried this waiting one on."),
    first_seq: z.int().describe("Its first event."),
    last_seq: z.int().nullable().describe("Its `result` event."),
    text: z.string(),
    usage: usage.nullable(),
    error: problem.nullable(),
    approvals: z.array(approval).describe("What it ended to wait for."),
    created_at: z.string(),
    started_at: z.string().nullable(),
    ended_at: z.string().nullable(),
  })
  .meta({ id: "Turn" });

export const approvalResource = approval
  .extend({
    session_id: z.string(),
    status: z.enum(["pending", "approved", "denied", "expired", "withdrawn"]),
    answer: answer.optional(),
    asked_at: z.string(),
  })
  .meta({ id: "Approval" });

export const eventResource = z
  .intersection(eventBody, z.object({ session_id: z.string(), seq: z.int(), at: z.string() }))
  .meta({ id: "Event" });

export const errorResource = z
  .object({
    error: z.object({
      code: z.enum(Object.keys(PROBLEM_STATUS) as ProblemCode[]),
      message: z.string(),
      remedy: z.string(),
      param: z.string().optional(),
    }),
  })
  .meta({ id: "Error" });

export function showProblem({ code, message, remedy, param }: Problem): z.infer<typeof errorResource> {
  return { error: { code, message, remedy, param } };
}

/** The reply to "would this work?". Only a bug is a failure of the request itself. */
export async function validation<Facts extends object>({ redactor }: App, attempt: () => Promise<Facts>) {
  try {
    return { valid: true, ...(await attempt()) };
  } catch (error) {
    if (asProblem(error).code === "internal") throw error;
    return { valid: false, ...redactor.value(showProblem(asProblem(error))) };
  }
}

export function showTurn(turn: Turn): z.infer<typeof turnResource> {
  const { id, session_id, status, origin, next, first_seq, last_seq, created_at, started_at, ended_at } =
    turn;
  const { text = "", usage = null, error = null, approvals = [] } = turn.result ?? {};
  const times = { created_at, started_at, ended_at };
  return {
    id,
    session_id,
    status,
    origin,
    next,
    first_seq,
    last_seq,
    text,
    usage,
    error,
    approvals,
    ...times,
  };
}
