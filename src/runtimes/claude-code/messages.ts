import * as z from "zod";

// What Claude Code prints under `--output-format stream-json`, as far as Paddock needs it.

const fields = z.record(z.string(), z.unknown());

/** An object of some other kind than these reads as nothing. One of these kinds must be well formed. */
function oneOf<const Options extends readonly [z.ZodObject, ...z.ZodObject[]]>(
  key: string,
  options: Options,
) {
  const kinds = options.map(({ shape }) => (shape[key] as z.ZodLiteral).value);
  return fields
    .transform((value): unknown => (kinds.includes(value[key] as string) ? value : undefined))
    .pipe(z.discriminatedUnion(key, options).optional());
}

const text = z.object({ type: z.literal("text"), text: z.string() });
const toolUse = z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: fields });
const toolResult = z.object({
  type: z.literal("tool_result"),
  tool_use_id: z.string(),
  is_error: z.boolean().default(false),
  content: z.union([z.string(), z.array(oneOf("type", [text]))]).default(""),
});

const streamEvent = oneOf("type", [
  z.object({ type: z.literal("message_start"), message: z.object({ id: z.string() }) }),
  z.object({
    type: z.literal("content_block_delta"),
    delta: oneOf("type", [
      z.object({ type: z.literal("text_delta"), text: z.string() }),
      z.object({ type: z.literal("thinking_delta"), thinking: z.string() }),
    ]),
  }),
]);

const request = oneOf("subtype", [
  z.object({
    subtype: z.literal("hook_callback"),
    input: z.object({ tool_use_id: z.string(), tool_name: z.string(), tool_input: fields, cwd: z.string() }),
  }),
  z.object({
    subtype: z.literal("can_use_tool"),
    tool_use_id: z.string(),
    tool_name: z.string(),
    input: fields,
  }),
]);

/** It is set on what a subagent says. */
const parent_tool_use_id = z.string().nullish();

export const messageSchema = oneOf("type", [
  z.object({ type: z.literal("stream_event"), event: streamEvent, parent_tool_use_id }),
  z.object({
    type: z.literal("assistant"),
    message: z.object({
      id: z.string(),
      model: z.string().optional(),
      content: z.array(oneOf("type", [text, toolUse])),
    }),
    parent_tool_use_id,
  }),
  z.object({
    type: z.literal("user"),
    message: z.object({ content: z.union([z.string(), z.array(oneOf("type", [toolResult]))]) }),
  }),
  z.object({ type: z.literal("system"), subtype: z.string() }),
  z.object({ type: z.literal("control_request"), request_id: z.string(), request }),
  z.object({
    type: z.literal("control_response"),
    response: z.object({ request_id: z.string(), subtype: z.string(), error: z.string().optional() }),
  }),
  z.object({
    type: z.literal("result"),
    subtype: z.string(),
    is_error: z.boolean(),
    result: z.string().optional(),
    errors: z.array(z.string()).optional(),
  }),
]);

export type Message = NonNullable<z.infer<typeof messageSchema>>;
export type MessageOf<Type extends Message["type"]> = Extract<Message, { type: Type }>;
export type Request = NonNullable<z.infer<typeof request>>;
export type ToolUse = Omit<z.infer<typeof toolUse>, "type">;
export type ToolResult = z.infer<typeof toolResult>;
