import * as z from "zod";
import { approval } from "../../events/schema.ts";
import { metadataSchema } from "../../sessions/turn-terms.ts";
import { usageResource } from "../openai-fields.ts";

const itemStatus = z.enum(["in_progress", "completed", "incomplete"]);
const call = { id: z.string(), server_label: z.string(), name: z.string(), arguments: z.string() };

const outputText = z.object({
  type: z.literal("output_text"),
  text: z.string(),
  annotations: z.tuple([]),
  logprobs: z.tuple([]),
});

const outputMessage = z.object({
  type: z.literal("message"),
  id: z.string(),
  role: z.literal("assistant"),
  status: itemStatus,
  phase: z.enum(["commentary", "final_answer"]).optional(),
  content: z.array(outputText),
});

const outputItem = z.union([
  outputMessage,
  z.object({
    type: z.literal("reasoning"),
    id: z.string(),
    status: itemStatus,
    summary: z.array(z.object({ type: z.literal("summary_text"), text: z.string() })),
  }),
  z.object({
    type: z.literal("mcp_call"),
    ...call,
    status: z.enum([...itemStatus.options, "failed"]),
    approval_request_id: z.string().nullable(),
    output: z.string().nullable(),
    error: z.object({ type: z.literal("mcp_tool_execution_error"), content: z.string() }).nullable(),
  }),
  z.object({
    type: z.literal("mcp_approval_request"),
    ...call,
    paddock: approval.pick({
      id: true,
      kind: true,
      summary: true,
      effect: true,
      reason: true,
      expires_at: true,
    }),
  }),
]);

export const listedInput = z.union([
  outputMessage,
  z.object({
    type: z.literal("message"),
    id: z.string(),
    role: z.literal("user"),
    status: itemStatus,
    content: z.array(z.object({ type: z.literal("input_text"), text: z.string() })),
  }),
  z.object({
    type: z.literal("mcp_approval_response"),
    id: z.string(),
    approval_request_id: z.string(),
    approve: z.boolean(),
    reason: z.string().nullable(),
  }),
]);

export const responseResource = z
  .object({
    id: z.string(),
    object: z.literal("response"),
    status: z.enum(["queued", ...itemStatus.options, "failed", "cancelled"]),
    created_at: z.int(),
    completed_at: z.int().nullable(),
    model: z.string(),
    instructions: z.string().nullable(),
    previous_response_id: z.string().nullable(),
    metadata: metadataSchema,
    background: z.boolean(),
    store: z.boolean(),
    output: z.array(outputItem),
    error: z.object({ code: z.string(), message: z.string() }).nullable(),
    incomplete_details: z.object({ reason: z.literal("max_output_tokens") }).nullable(),
    usage: usageResource.nullable(),
    paddock: z.object({
      session_id: z.string().describe("For the routes under /api/sessions/{id}/."),
      turn_id: z.string(),
      cost_usd: z.number().nullable().describe("Null until it ends, or if the model has no known price."),
      ignored: z.array(z.string()).describe("The request's parameters that had no effect."),
    }),
    access_programs: z.null(),
    parallel_tool_calls: z.boolean(),
    temperature: z.null(),
    top_p: z.null(),
    tool_choice: z.literal("auto"),
    tools: z.tuple([]),
  })
  .meta({ id: "Response" });

export type OutputItem = z.infer<typeof outputItem>;
export type ListedInput = z.infer<typeof listedInput>;
export type ResponseResource = z.infer<typeof responseResource>;

export function textPart(text: string): z.infer<typeof outputText> {
  return { type: "output_text", text, annotations: [], logprobs: [] };
}
