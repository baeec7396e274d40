import * as z from "zod";

// The parts of `codex app-server`'s protocol that Paddock reads.

export const envelope = z.object({
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});

export const openedThread = z.object({
  thread: z.object({ id: z.string() }),
  approvalPolicy: z.unknown(),
  approvalsReviewer: z.unknown(),
});

export const threadList = z.object({ data: z.array(z.object({ id: z.string() })) });

export const ofThread = z.object({ threadId: z.string() });
export const delta = z.object({ itemId: z.string(), delta: z.string() });
export const warning = z.object({ message: z.string() });

export const plan = z.object({ plan: z.array(z.object({ step: z.string(), status: z.string() })) });

const turnError = z.object({ message: z.string(), additionalDetails: z.string().nullish() });

export const turnCompleted = z.object({ turn: z.object({ status: z.string(), error: turnError.nullish() }) });

export const modelError = z.object({ turnId: z.string(), willRetry: z.boolean(), error: turnError.loose() });
/** What a `modelError` that will be retried holds, if the gateway answered at all. */
export const withStatus = z.object({
  codexErrorInfo: z.object({ responseStreamDisconnected: z.object({ httpStatusCode: z.number() }) }),
});

export const approval = z.object({ threadId: z.string(), itemId: z.string() });
export const commandApproval = approval.extend({
  kind: z.string().default("command"),
  command: z.string(),
  cwd: z.string(),
});

const change = z.object({
  path: z.string(),
  kind: z.object({ type: z.enum(["add", "update", "delete"]), move_path: z.string().nullish() }),
  /** The whole content, for a file that is added or deleted. */
  diff: z.string(),
});
export type Change = z.infer<typeof change>;

const call = z.object({ id: z.string(), status: z.string() });
const item = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agentMessage"), id: z.string(), text: z.string() }),
  call.extend({
    type: z.literal("commandExecution"),
    command: z.string(),
    cwd: z.string(),
    /** Only a command that has started has one. */
    processId: z.string().nullish(),
    aggregatedOutput: z.string().nullish(),
    exitCode: z.number().nullish(),
  }),
  call.extend({ type: z.literal("fileChange"), changes: z.array(change) }),
  // Only `extra_args` can bring the rest about, but for a call to the bridge.
  z.object({ type: z.literal("imageView"), id: z.string(), path: z.string() }),
  call.extend({
    type: z.literal("mcpToolCall"),
    server: z.string(),
    tool: z.string(),
    arguments: z.unknown(),
  }),
  call.extend({ type: z.literal("collabAgentToolCall"), tool: z.string(), prompt: z.string().nullish() }),
  z.object({ type: z.literal("subAgentActivity"), id: z.string(), agentPath: z.string() }),
]);
type Item = z.infer<typeof item>;
export type CallItem = Exclude<Item, { type: "agentMessage" }>;

const ITEM_TYPES = new Set<string>(item.options.map(({ shape }) => shape.type.value));

/** An item of an unknown type counts as none. */
export const ofItem = z.object({
  item: z
    .looseObject({ type: z.string() })
    .transform((found): unknown => (ITEM_TYPES.has(found.type) ? found : undefined))
    .pipe(item.optional()),
});
