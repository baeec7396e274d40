import type { EventBody } from "../events/schema.ts";
import { withoutTranscript } from "../events/transcript.ts";
import type { AuditEntry } from "./entry.ts";

/** The trail is a projection of the log, so nothing that the gate decides can miss it. */
export function entryOf(session: string, event: EventBody, transcripts: boolean): AuditEntry | undefined {
  const kept = transcripts ? event : withoutTranscript(event);
  const fields = kept && fieldsOf(kept);
  return fields && { kind: event.type, session, ...fields };
}

function fieldsOf(event: EventBody): Omit<AuditEntry, "kind"> | undefined {
  switch (event.type) {
    case "turn_started": {
      const { model, agent, workspace, sandbox, cwd, policy_files, caps } = event;
      return { name: model, target: cwd, details: { agent, workspace, sandbox, policy_files, ...caps } };
    }
    case "model_call":
      return { call: event.call_id, name: event.model, ...event.decision };
    case "model_result":
      return { call: event.call_id, outcome: event.outcome, details: event.usage };
    case "tool_call":
      return { call: event.call_id, name: event.name, target: event.summary, ...event.decision };
    case "tool_result":
      return { call: event.call_id, name: event.name, outcome: event.outcome };
    case "connection": {
      const { call_id, parent_call_id, host, port, request, decision } = event;
      return { call: call_id, parent: parent_call_id, name: `${host}:${port}`, target: request, ...decision };
    }
    case "result":
      return { outcome: event.status, reason: event.error?.message, details: event.usage };
    default:
      return undefined;
  }
}
