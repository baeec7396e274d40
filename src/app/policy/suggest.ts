import { existsSync } from "node:fs";
import { PaddockError } from "../../base/errors.ts";
import { readEvents } from "../../events/read-events.ts";
import type { EventOf, SessionEvent } from "../../events/schema.ts";
import { INVALID_CALL } from "../../gate/tool-calls.ts";
import { isModelRefusal } from "../../policy/model-rules.ts";
import { destinationOf, formatDestination } from "../../policy/network/rules.ts";
import { findSession, type SessionRecord } from "../../sessions/records.ts";
import { familyOf } from "../../store/family.ts";
import { findProject, projectOfSession, requirePresent } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { asDeclared } from "../extensions/remote-grants.ts";
import { type Denial, Gathering, type Suggestion } from "./gathering.ts";
import { forCall, forHost, forModel } from "./remedies.ts";
import { callOf, type Situation, type SituationOptions, situationOf } from "./situation.ts";

/** Judges a session's denials again under today's files, so what has since been allowed is left out. */
export async function suggestRules(
  app: App,
  id: string | undefined,
  options: SituationOptions,
): Promise<Suggestion> {
  const record = id === undefined ? await latestSession(app) : await findSession(app.store, id);
  const project = projectOfSession(app.host, record);
  requirePresent(project);
  const found = new Gathering(record.id);
  const family = app.store.selectFrom("sessions").select("id").where("id", "in", familyOf(record.id));
  for (const { id } of await family.orderBy("created_at").execute()) {
    let situation: Situation | undefined;
    for await (const event of readEvents(app.store, id)) {
      if (event.type === "turn_started")
        situation = await situationOf(app, project, asInTurn(event, options));
      const denial = situation && denialOf(event, situation);
      if (denial) found.add(denial);
    }
  }
  return found.suggestion;
}

async function latestSession({ store, host }: App): Promise<SessionRecord> {
  const ofProject = store.selectFrom("sessions").selectAll().where("project", "=", findProject(host).root);
  const record = await ofProject.where("parent", "is", null).orderBy("updated_at", "desc").executeTakeFirst();
  if (record) return record;
  throw new PaddockError("usage", "This project has no sessions.", "Run an agent first, or name a session.");
}

function asInTurn(turn: EventOf<"turn_started">, options: SituationOptions): SituationOptions {
  const agent = turn.agent_file !== undefined && existsSync(turn.agent_file) ? turn.agent_file : null;
  return {
    policyFiles: [...turn.policy_files.filter(existsSync), ...options.policyFiles],
    agent: options.agent ?? agent,
    mode: turn.workspace,
    cwd: turn.cwd,
  };
}

function denialOf(event: SessionEvent, situation: Situation): Denial | undefined {
  const ofCall = ({ call_id, name, input, summary }: Omit<EventOf<"tool_call">, "type" | "decision">) => ({
    id: call_id,
    action: summary ? `${name}(${summary})` : name,
    remedies: forCall(
      situation,
      asDeclared(callOf(name, input), situation.policy, situation.agent?.definition),
    ),
  });
  if (event.type === "approval_requested") {
    const { approval } = event;
    if (approval.kind === "tool") return ofCall(approval);
    if (approval.kind !== "connection") return undefined;
    const destination = destinationOf(approval.name);
    return (
      destination && {
        id: approval.call_id,
        action: approval.name,
        remedies: forHost(situation, destination),
      }
    );
  }
  if (!("decision" in event) || event.decision.verdict !== "deny" || event.type === "folder_call")
    return undefined;
  const { reason, source } = event.decision;
  if (event.type === "connection") {
    const destination = { host: event.host, port: event.port };
    return {
      id: event.call_id,
      action: formatDestination(destination),
      remedies: forHost(situation, destination, reason),
    };
  }
  if (event.type === "hook_call") {
    const { call_id, command } = event;
    return ofCall({ call_id, name: "shell", input: { command }, summary: command });
  }
  if (event.type === "tool_call") {
    if (source === INVALID_CALL) return undefined;
    const denial = ofCall(event);
    const advice = "Transcripts were off, so its arguments were not kept.";
    return event.input === null && denial.remedies.length === 0
      ? { ...denial, remedies: [{ reason, source, advice }] }
      : denial;
  }
  const remedies = forModel(situation, event.model);
  if (remedies.length === 0 && !isModelRefusal(reason))
    remedies.push({ reason, source, advice: "Raise that limit." });
  return { id: event.call_id, action: `model(${event.model})`, remedies };
}
