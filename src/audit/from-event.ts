import { attemptId } from "../base/ids.ts";
import { sha256 } from "../base/sha256.ts";
import type { Answer, Decision, EventBody, EventOf } from "../events/schema.ts";
import { withoutQuotes } from "../events/transcript.ts";
import type { AuditEntry } from "./entry.ts";
import type { Kind } from "./kinds.ts";

export interface Origin {
  session: string;
  project: string;
  transcripts: boolean;
  /** Who holds the session. */
  user(): string;
}

type Fields = Omit<AuditEntry, "kind">;

/** The events that are neither a decision nor an outcome. Any other must be a `Kind`, or this does not compile. */
const PASSED_OVER = [
  "text_delta",
  "reasoning_delta",
  "reply",
  "thread",
  "history",
  "tasks",
  "steered",
  "turn_dequeued",
  "timer_set",
  "timer_ended",
  // A child's calls are entered by its own session.
  "child_call",
  // What is attached is entered as the call that read it.
  "attached",
  "images_refused",
] as const;

function isPassedOver(event: EventBody): event is EventOf<(typeof PASSED_OVER)[number]> {
  return (PASSED_OVER as readonly string[]).includes(event.type);
}

/** The trail is a projection of the log, so nothing that the gate decides can miss it. */
export function entryOf(event: EventBody, origin: Origin): AuditEntry | undefined {
  const { session, project, transcripts, user } = origin;
  if (isPassedOver(event)) return undefined;
  const fields = fieldsOf(event.type === "notice" && !transcripts ? withoutQuotes(event) : event, user);
  if (!fields) return undefined;
  const entry = { kind: event.type, project, session, ...fields };
  // A reason may quote a command or a reply. The rule's place and the input's hash remain.
  const isOwnText = event.type === "turn_started" || event.type === "notice";
  return transcripts || isOwnText ? entry : { ...entry, target: undefined, reason: undefined };
}

function fieldsOf(event: Extract<EventBody, { type: Kind }>, user: Origin["user"]): Fields | undefined {
  switch (event.type) {
    case "turn_accepted": {
      const { turn_id, origin, agent, revision } = event;
      return { user: user(), name: agent, details: { turn: turn_id, origin, revision } };
    }
    case "turn_started": {
      const { model, cwd, agent, agent_file, runtime, workspace, sandbox, policy_files, env, caps } = event;
      const { interactive, template, shared_policies, trust } = event;
      const details = {
        sandbox,
        template,
        workspace,
        runtime,
        interactive,
        agent,
        agent_file,
        policy_files,
        shared_policies,
        trust,
        env,
        ...caps,
      };
      return { user: user(), name: model, target: cwd, details };
    }
    case "model_call": {
      const { call_id, model, purpose, step, lowered_output_tokens, decision } = event;
      return { call: call_id, name: model, ...decided(decision, { purpose, step, lowered_output_tokens }) };
    }
    case "model_result":
      return { call: event.call_id, outcome: event.outcome, reason: event.error, details: event.usage };
    case "tool_call": {
      const { call_id, name, summary, input, decision } = event;
      return { call: call_id, name, target: summary, ...decided(decision, { input_sha256: hashOf(input) }) };
    }
    case "tool_result": {
      const { call_id, name, outcome, summary, duration_ms } = event;
      return { call: call_id, name, outcome, reason: summary, details: { duration_ms } };
    }
    case "hook_call": {
      const { call_id, parent_call_id, moment, command, decision } = event;
      const about = { call: call_id, parent: parent_call_id, name: moment, target: command };
      return { ...about, ...decided(decision, { input_sha256: hashOf(command) }) };
    }
    case "hook_result": {
      const { call_id, parent_call_id, moment, outcome, summary, duration_ms } = event;
      const about = { call: call_id, parent: parent_call_id, name: moment };
      return { ...about, outcome, reason: summary, details: { duration_ms } };
    }
    case "tool_held":
      return { call: event.call_id, name: event.name };
    case "connection": {
      const { call_id, parent_call_id, host, port, via, request, credential, decision } = event;
      const name = `${host}:${port}`;
      return {
        call: call_id,
        parent: parent_call_id,
        name,
        target: request,
        ...decided(decision, { via, credential }),
      };
    }
    case "connection_result": {
      const { call_id, outcome, error, address, bytes_sent, bytes_received } = event;
      return { call: call_id, outcome, reason: error, details: { address, bytes_sent, bytes_received } };
    }
    case "mcp_server":
      return { name: event.name, outcome: event.state, target: event.target, reason: event.error };
    case "folder_call": {
      const { call_id, name, prefix, purpose, written = [], removed = [], decision } = event;
      const changes = purpose === "store" && {
        removed: removed.length,
        ...pathDetails([...removed, ...written]),
      };
      return { call: call_id, name, ...decided(decision, { prefix, purpose, ...changes }) };
    }
    case "folder_result": {
      const { call_id, name, outcome, error, purpose, files, bytes, conflicts } = event;
      const details = { purpose, files, bytes, conflicts: conflicts?.length };
      return { call: call_id, name, outcome, reason: error, details };
    }
    case "published":
      return { details: { port: event.port, host_port: event.host_port } };
    case "approval_requested": {
      const { id, call_id, name, summary, reason, source, effect, input, expires_at, drawn_by } =
        event.approval;
      const details = {
        approval: id,
        effect,
        drawn_by: drawn_by?.name,
        input_sha256: hashOf(input),
        expires_at,
      };
      return { call: call_id, name, target: summary, verdict: "ask", reason, source, details };
    }
    case "approval_answered":
      return answered(event);
    case "approval_withdrawn":
      return { call: event.call_id, details: { approval: event.id } };
    case "run_created": {
      const { workflow, file, sha256, trigger } = event;
      return { user: user(), name: workflow, target: file, details: { sha256, trigger } };
    }
    case "run_retried":
      return { user: user() };
    case "step_started":
      return { details: { items: event.items, child: event.child }, ...ofStep(event) };
    case "step_waiting":
      return { outcome: event.reason, details: { until: event.until }, ...ofStep(event) };
    case "step_finished":
      return { outcome: event.status, reason: event.error?.message, ...ofStep(event) };
    case "run_cancelled":
      return { details: { compensate: event.compensate } };
    case "child_started": {
      const { call_id, agent, child, runtime, model, workspace } = event;
      return { call: call_id, name: agent, details: { child, runtime, model, workspace } };
    }
    case "child_finished":
      return { call: event.call_id, outcome: event.status, details: { child: event.child, ...event.usage } };
    case "compaction":
      return {};
    case "notice":
      return event.level === "warning" ? { reason: event.message } : undefined;
    case "staged": {
      const governing = event.files.filter((file) => file.governing).map(({ path }) => path);
      const paths = pathDetails(event.files.map(({ path }) => path));
      return { details: { layer: event.layer, left_out: event.left_out.length, governing, ...paths } };
    }
    case "applied": {
      const { paths, accepted, hunks_left } = event;
      return { user: user(), details: { hunks_left, accepted, ...pathDetails(paths) } };
    }
    case "branched": {
      const { branch, commit, paths, hunks_left } = event;
      return { user: user(), name: branch, details: { commit, hunks_left, ...pathDetails(paths) } };
    }
    case "pushed": {
      const { repository, branch, commit } = event;
      return { user: user(), name: branch, details: { repository, commit } };
    }
    case "pull_request_opened":
      return { user: user(), name: event.branch, details: { url: event.url, base: event.base } };
    case "undone":
    case "discarded":
    case "reverted":
      return { user: user(), details: pathDetails(event.paths) };
    case "result": {
      const { status, error, usage, outputs, approvals } = event;
      const details = { exit_code: outputs.exit_code, ...usage, approvals: approvals?.map(({ id }) => id) };
      return { outcome: status, reason: error?.message, details };
    }
  }
}

function ofStep({ step, attempt, kind }: { step: string; attempt: number; kind: string }): Fields {
  return { call: attemptId({ step, attempt }), name: kind };
}

function decided({ approval, ...ruling }: Decision, details: Record<string, unknown>): Fields {
  return { ...ruling, details: { ...details, approval } };
}

function answered({ id, call_id, answer, frame }: EventOf<"approval_answered">): Fields {
  const { verdict: outcome, reason, by } = answer;
  if (frame) return { call: call_id, user: by, reason, ...frameAnswered(id, answer) };
  const verdict = outcome === "once" || outcome === "session" ? "allow" : "deny";
  return { call: call_id, user: by, verdict, outcome, reason, details: { approval: id } };
}

/** It has no verdict, since it permits nothing. What was typed is conversation, so only its hash is kept. */
export function frameAnswered(approval: string, { verdict, action, values }: Answer): Fields {
  if (action === undefined)
    return { outcome: verdict === "expired" ? verdict : "dismissed", details: { approval } };
  return { outcome: "answered", details: { approval, action, values_sha256: hashOf(values) } };
}

/** Only the first paths are kept, so the count and the hash stand for all of them. */
export function pathDetails(paths: readonly string[]) {
  return { files: paths.length, paths_sha256: hashOf(paths), paths };
}

function hashOf(value: unknown): string {
  return sha256(JSON.stringify(value ?? null));
}
