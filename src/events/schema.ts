import * as z from "zod";
import { chatEvents } from "./chat-events.ts";
import { folderTransfer } from "./folder-events.ts";
import { hookRun } from "./hook-events.ts";
import { LAYER_KINDS } from "./layer-kind.ts";
import { leftOut } from "./left-out.ts";
import { proposalEvents } from "./proposal-events.ts";
import { problem, runEvents } from "./run-events.ts";

export const usage = z.object({
  /** All input, cached or not. */
  input_tokens: z.number(),
  /** All output, reasoning included. */
  output_tokens: z.number(),
  cache_read_tokens: z.number(),
  cache_write_tokens: z.number(),
  /** Null when the model has no known price. */
  cost_usd: z.number().nullable(),
  /** The provider did not report these counts. */
  estimated: z.boolean(),
});

/** What a provider wants sent back with a part, such as the signature of its reasoning. */
const providerData = z.record(z.string(), z.record(z.string(), z.json())).optional();

const replyPart = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string(), provider: providerData }),
  z.object({ type: z.literal("reasoning"), text: z.string(), provider: providerData }),
  z.object({
    type: z.literal("tool_call"),
    call_id: z.string(),
    name: z.string(),
    /** As the model wrote it, which need not be valid JSON. */
    arguments: z.string(),
    provider: providerData,
  }),
]);

const workspaceMode = z.enum(["staged", "in_place", "read_only"]);

/** `source` is the deciding rule's `file:line`. `approval` is the question whose answer decided it. */
const decision = z.discriminatedUnion("verdict", [
  z.object({ verdict: z.literal("allow"), source: z.string().optional(), approval: z.string().optional() }),
  z.object({
    verdict: z.literal("deny"),
    reason: z.string(),
    source: z.string(),
    approval: z.string().optional(),
  }),
]);

/** What a person is shown of the action that they are asked about. */
export const card = z.object({
  call_id: z.string(),
  /** A workflow asks in its `human` step, and whether to `repeat` one that a crash caught. A `frame` permits nothing. */
  kind: z.enum(["tool", "connection", "human", "repeat", "frame"]),
  /** The tool's name, `HOST:PORT`, or the step's path. */
  name: z.string(),
  /** The call's whole input. For a connection, the call that was running when it was tried. For a frame, the frame. */
  input: z.unknown(),
  summary: z.string(),
  effect: z.enum(["reads", "edits", "runs", "connects", "acts", "decides"]),
  /** Where the call starts, from the project's root. */
  folder: z.string(),
  workspace: workspaceMode,
  sandboxed: z.boolean(),
  reason: z.string(),
  source: z.string(),
  /** The call cannot be held, so an answer binds to the agent's next call with this very input. */
  by_retry: z.boolean().optional(),
  /** The child agent that asks, if one does. */
  agent: z.string().optional(),
  /** A frame's author: an agent by its name, or a workflow's step by its path. */
  drawn_by: z.object({ kind: z.enum(["agent", "step"]), name: z.string() }).optional(),
});

export const approval = card.extend({ id: z.string(), expires_at: z.string() });

export const frameValues = z.record(
  z.string(),
  z.union([z.string(), z.boolean()], "must be text, true or false"),
);

export const answer = z.object({
  /** A frame is answered `once`, or `denied` by a dismissal. */
  verdict: z.enum(["once", "session", "denied", "expired"]),
  reason: z.string().optional(),
  by: z.string().optional(),
  /** The name of the key whose id that is. */
  by_name: z.string().optional(),
  /** For a frame: the button that was pressed, and the value of every field. */
  action: z.string().optional(),
  values: frameValues.optional(),
  /** With the denial of a `repeat`: the run goes on without that step. */
  skip: z.boolean().optional(),
});

const outcome = z.enum(["done", "denied", "failed", "cancelled"]);
export const status = z.enum(["completed", "failed", "refused", "limit", "waiting", "cancelled"]);

export const changedFile = z.object({
  path: z.string(),
  kind: z.enum(["added", "modified", "deleted", "renamed"]),
  from: z.string().optional(),
  governing: z.boolean(),
});

const earlierMessage = z.object({ role: z.enum(["user", "assistant"]), text: z.string() });

export const eventBody = z.discriminatedUnion("type", [
  /** The first event of a turn that came through the API. The turn may wait in the queue before it starts. */
  z.object({
    type: z.literal("turn_accepted"),
    turn_id: z.string(),
    /** For a turn that carries on after an approval, the one that had the prompt. Otherwise its own id. */
    origin: z.string(),
    prompt: z.string(),
    agent: z.string(),
    /** Of a stored definition. */
    revision: z.number().optional(),
  }),
  /** A turn that had to wait in the queue has its slot. */
  z.object({ type: z.literal("turn_dequeued") }),
  /** A conversation that a client had elsewhere, with which the session begins. */
  z.object({ type: z.literal("history"), messages: z.array(earlierMessage) }),
  z.object({
    type: z.literal("turn_started"),
    prompt: z.string(),
    agent: z.string().optional(),
    agent_file: z.string().optional(),
    /** A lone command has none. */
    runtime: z.string().optional(),
    /** A person worked in the runtime's own terminal interface. Such a turn has no prompt. */
    interactive: z.boolean().optional(),
    /** Those given by flag. A resumed turn keeps them, and the folder. */
    policy_files: z.array(z.string()),
    /** The signed policies that were in force. `sha256` is of the rules. */
    shared_policies: z
      .array(z.object({ name: z.string(), version: z.number(), sha256: z.string() }))
      .optional(),
    /** The hash by which `--trust` gave the project's files standing. */
    trust: z.string().optional(),
    /** The session's caps that were given by flag. */
    caps: z.object({ max_cost_usd: z.number().optional(), max_tokens: z.number().optional() }).optional(),
    /** Those given by flag, as `NAME` or `NAME=…`. Their values are not kept. */
    env: z.array(z.string()).optional(),
    cwd: z.string(),
    model: z.string().optional(),
    workspace: workspaceMode,
    sandbox: z.string(),
    /** A resumed turn keeps it. */
    template: z.string().optional(),
    transcript: z.boolean(),
  }),
  /** Another agent is being given the turn's prompt. `id` is its own name for the conversation, if it can resume one. */
  z.object({ type: z.literal("thread"), id: z.string().optional() }),
  z.object({
    type: z.literal("model_call"),
    call_id: z.string(),
    model: z.string(),
    purpose: z.enum(["step", "compaction", "count"]),
    /** In a workflow's run, the path of the step that makes it. */
    step: z.string().optional(),
    decision,
    /** Set where a budget lowered the reply's cap. */
    lowered_output_tokens: z.number().optional(),
  }),
  z.object({ type: z.literal("text_delta"), text: z.string() }),
  z.object({ type: z.literal("reasoning_delta"), text: z.string() }),
  z.object({
    type: z.literal("model_result"),
    call_id: z.string(),
    outcome,
    usage: usage.optional(),
    error: z.string().optional(),
    /** Hashes of what that usage counted, by which the gateway knows the same conversation in a later turn. */
    counted: z.object({ keys: z.array(z.string()), preamble: z.array(z.string()) }).optional(),
  }),
  z.object({
    type: z.literal("reply"),
    model: z.string(),
    parts: z.array(replyPart),
    /** A hash of the system prompt and the tools that the model was given. */
    preamble: z.string().optional(),
  }),
  z.object({
    type: z.literal("tool_call"),
    call_id: z.string(),
    name: z.string(),
    input: z.unknown(),
    /** The call in a few words, such as its path or command. */
    summary: z.string(),
    decision,
  }),
  z.object({
    type: z.literal("tool_result"),
    call_id: z.string(),
    name: z.string(),
    outcome,
    output: z.string(),
    summary: z.string(),
    duration_ms: z.number(),
  }),
  hookRun.extend({ type: z.literal("hook_call"), decision }),
  /** `summary` ends a sentence about the hook, and quotes nothing that it printed. */
  hookRun.extend({
    type: z.literal("hook_result"),
    outcome,
    output: z.string(),
    summary: z.string(),
    duration_ms: z.number(),
  }),
  z.object({
    type: z.literal("connection"),
    call_id: z.string(),
    /** The tool call that was running, if only one was. */
    parent_call_id: z.string().optional(),
    host: z.string(),
    port: z.number(),
    via: z.enum(["proxy", "forward", "web_fetch", "mcp", "http_tool", "forge"]),
    /** The method and URL, where Paddock can read them. */
    request: z.string().optional(),
    /** The name of the secret that `network.credentials` adds to that request, or which forge's token it has. */
    credential: z.string().optional(),
    decision,
  }),
  z.object({
    type: z.literal("connection_result"),
    call_id: z.string(),
    outcome,
    /** The address that was dialled. */
    address: z.string().optional(),
    bytes_sent: z.number().optional(),
    bytes_received: z.number().optional(),
    error: z.string().optional(),
  }),
  folderTransfer.extend({
    type: z.literal("folder_call"),
    /** For a `store`: the paths that it will write and remove. */
    written: z.array(z.string()).optional(),
    removed: z.array(z.string()).optional(),
    decision,
  }),
  folderTransfer.extend({
    type: z.literal("folder_result"),
    outcome,
    files: z.number().optional(),
    bytes: z.number().optional(),
    /** Objects that had changed meanwhile, and were left as they are. `kept_at` has the agent's version. */
    conflicts: z.array(z.object({ path: z.string(), kept_at: z.string().optional() })).optional(),
    error: z.string().optional(),
  }),
  z.object({ type: z.literal("published"), port: z.number(), host_port: z.number() }),
  z.object({ type: z.literal("approval_requested"), approval }),
  z.object({
    type: z.literal("approval_answered"),
    id: z.string(),
    call_id: z.string(),
    answer,
    /** The question was a frame, so its answer permits nothing. */
    frame: z.literal(true).optional(),
    /** Set where the connection was denied while the question waited, so that the agent must try it again. */
    destination: z.string().optional(),
    /** The same for a tool call: its name and summary. */
    call: z.string().optional(),
  }),
  /** Nothing waits for the answer any longer. With `destination` or `call`, that is because the rule for it has changed. */
  z.object({
    type: z.literal("approval_withdrawn"),
    id: z.string(),
    call_id: z.string(),
    destination: z.string().optional(),
    call: z.string().optional(),
  }),
  /** A call that did not run, because it or one before it waits for an answer. A resumed turn takes it up. */
  z.object({ type: z.literal("tool_held"), call_id: z.string(), name: z.string(), folder: z.string() }),
  z.object({
    type: z.literal("compaction"),
    text: z.string(),
    /** The last message, which has had no reply, follows the summary as it is. */
    keeps_last: z.boolean().optional(),
  }),
  z.object({ type: z.literal("notice"), level: z.enum(["info", "warning"]), message: z.string() }),
  z.object({
    type: z.literal("staged"),
    layer: z.enum(LAYER_KINDS),
    files: z.array(changedFile),
    left_out: z.array(leftOut),
  }),
  z.object({
    type: z.literal("applied"),
    paths: z.array(z.string()),
    accepted: z.array(z.string()),
    hunks_left: z.number(),
  }),
  /** The changes went to a branch, and so left the stage. `commit` is the branch's tip. */
  z.object({
    type: z.literal("branched"),
    branch: z.string(),
    commit: z.string(),
    paths: z.array(z.string()),
    hunks_left: z.number(),
  }),
  z.object({ type: z.literal("undone"), paths: z.array(z.string()) }),
  z.object({ type: z.literal("discarded"), paths: z.array(z.string()) }),
  /** `call_id` is the `delegate` call's, and `child` the id of the child's own session, which has all its events. */
  z.object({
    type: z.literal("child_started"),
    call_id: z.string(),
    child: z.string(),
    agent: z.string(),
    runtime: z.string(),
    model: z.string().optional(),
    workspace: workspaceMode,
  }),
  /** A tool call of that child, or of one beneath it, has been decided. */
  z.object({
    type: z.literal("child_call"),
    call_id: z.string(),
    child: z.string(),
    name: z.string(),
    summary: z.string(),
    verdict: z.enum(["allow", "deny"]),
  }),
  /** `usage` takes in the children beneath it. */
  z.object({ type: z.literal("child_finished"), call_id: z.string(), child: z.string(), status, usage }),
  ...proposalEvents,
  ...chatEvents,
  ...runEvents,
  z.object({
    type: z.literal("result"),
    id: z.string(),
    status,
    text: z.string(),
    outputs: z.record(z.string(), z.unknown()),
    usage,
    error: problem.optional(),
    /** With the status `waiting`: the questions to answer. */
    approvals: z.array(approval).optional(),
    /** For a run that is waiting: when it next has something to do, if nothing else comes first. */
    wake_at: z.string().optional(),
    /** For a run that is waiting: the signals that its steps wait for. */
    signals: z.array(z.string()).optional(),
  }),
]);

export type Usage = z.infer<typeof usage>;
export type ReplyPart = z.infer<typeof replyPart>;
export type ToolCallPart = Extract<ReplyPart, { type: "tool_call" }>;
export type Decision = z.infer<typeof decision>;
export type Card = z.infer<typeof card>;
export type Approval = z.infer<typeof approval>;
export type Answer = z.infer<typeof answer>;
export type Outcome = z.infer<typeof outcome>;
export type Status = z.infer<typeof status>;
export type WorkspaceMode = z.infer<typeof workspaceMode>;
export type ChangedFile = z.infer<typeof changedFile>;
export type LeftOut = z.infer<typeof leftOut>;
export type EarlierMessage = z.infer<typeof earlierMessage>;
export type EventBody = z.infer<typeof eventBody>;
export type EventOf<Type extends EventBody["type"]> = Extract<EventBody, { type: Type }>;
export type SessionEvent = EventBody & { session_id: string; seq: number; at: string };
