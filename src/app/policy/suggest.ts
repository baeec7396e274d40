import { existsSync } from "node:fs";
import { PaddockError } from "../../base/errors.ts";
import { readEvents } from "../../events/read-events.ts";
import type { EventOf, SessionEvent } from "../../events/schema.ts";
import { isModelRefusal } from "../../policy/model-rules.ts";
import { destinationOf, formatDestination } from "../../policy/network/rules.ts";
import { policySchema } from "../../policy/schema.ts";
import { findSession, type SessionRecord } from "../../sessions/records.ts";
import { findProject, projectAt, requirePresent } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { type Addition, forCall, forHost, forModel, type Obstacle, type Remedy } from "./remedies.ts";
import { callOf, type Situation, type SituationOptions, situationOf } from "./situation.ts";

/** Rules to merge into one file. */
export interface FileAdditions {
  file: string;
  /** They go under an agent file's `policy`. */
  in_agent: boolean;
  /** The edit will leave the file without standing. */
  needs_trust: boolean;
  rules: Record<string, Record<string, string[]>>;
}

export interface Suggestion {
  session: string;
  /** How many actions were denied or asked about. */
  denials: number;
  additions: FileAdditions[];
  obstacles: Array<Obstacle & { action: string }>;
}

/** Judges a session's denials again under today's files, so what has since been allowed is left out. */
export async function suggestRules(
  app: App,
  id: string | undefined,
  options: SituationOptions,
): Promise<Suggestion> {
  const record = id === undefined ? await latestSession(app) : await findSession(app.store, id);
  const project = projectAt(app.host, record.project);
  requirePresent(project);
  const found = new Gathering(record.id);
  let situation: Situation | undefined;
  for await (const event of readEvents(app.store, record.id)) {
    if (event.type === "turn_started")
      situation = await situationOf(app.host, project, asInTurn(event, options));
    const denial = situation && denialOf(event, situation);
    if (denial) found.add(denial);
  }
  return found.suggestion;
}

async function latestSession({ store, host }: App): Promise<SessionRecord> {
  const ofProject = store.selectFrom("sessions").selectAll().where("project", "=", findProject(host).root);
  const record = await ofProject.orderBy("updated_at", "desc").executeTakeFirst();
  if (record) return record;
  throw new PaddockError("usage", "This project has no sessions.", "Run an agent first, or name a session.");
}

function asInTurn(turn: EventOf<"turn_started">, options: SituationOptions): SituationOptions {
  const [agent] = [turn.agent_file ?? []].flat().filter(existsSync);
  return {
    policyFiles: [...turn.policy_files.filter(existsSync), ...options.policyFiles],
    agent: options.agent ?? agent ?? null,
    mode: turn.workspace,
    cwd: turn.cwd,
  };
}

interface Denial {
  /** The call's id. A question and its denial are one denial. */
  id: string;
  action: string;
  remedies: Remedy[];
}

function denialOf(event: SessionEvent, situation: Situation): Denial | undefined {
  const ofCall = ({ call_id, name, input, summary }: Omit<EventOf<"tool_call">, "type" | "decision">) => ({
    id: call_id,
    action: summary ? `${name}(${summary})` : name,
    remedies: forCall(situation, callOf(name, input)),
  });
  if (event.type === "approval_requested") {
    const { approval } = event;
    if (approval.kind === "tool") return ofCall(approval);
    const destination = destinationOf(approval.name);
    return (
      destination && {
        id: approval.call_id,
        action: approval.name,
        remedies: forHost(situation, destination),
      }
    );
  }
  if (!("decision" in event) || event.decision.verdict !== "deny") return undefined;
  const { reason, source } = event.decision;
  if (event.type === "connection") {
    const destination = { host: event.host, port: event.port };
    return {
      id: event.call_id,
      action: formatDestination(destination),
      remedies: forHost(situation, destination, reason),
    };
  }
  if (event.type === "tool_call") {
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

/** Gathers remedies, each once. */
class Gathering {
  readonly suggestion: Suggestion;
  readonly #seen = new Set<string>();

  constructor(session: string) {
    this.suggestion = { session, denials: 0, additions: [], obstacles: [] };
  }

  add({ id, action, remedies }: Denial): void {
    if (this.#isNew(id)) this.suggestion.denials++;
    for (const remedy of remedies) {
      if ("advice" in remedy) this.#addObstacle(action, remedy);
      else if (isNarrowAndValid(remedy)) this.#addRule(remedy);
      else
        this.#addObstacle(action, {
          reason: "it is not allowed",
          source: remedy.layer.file,
          advice: "No rule can name it exactly.",
        });
    }
  }

  #addObstacle(action: string, obstacle: Obstacle): void {
    if (this.#isNew(action, obstacle.source, obstacle.advice))
      this.suggestion.obstacles.push({ action, ...obstacle });
  }

  #addRule({ layer, section, list, value }: Addition): void {
    const { file, kind } = layer;
    if (!this.#isNew(file, section, value)) return;
    const { additions } = this.suggestion;
    const target = additions.find((each) => each.file === file) ?? {
      file,
      in_agent: kind === "agent",
      needs_trust: false,
      rules: {},
    };
    if (!additions.includes(target)) additions.push(target);
    const isGrant = section === "network" || section === "files";
    target.needs_trust ||= layer.pinned === true || (isGrant && !layer.standing);
    const values = target.rules[section]?.[list] ?? [];
    values.push(value);
    target.rules[section] = { [list]: values };
  }

  #isNew(...key: string[]): boolean {
    const { size } = this.#seen;
    return this.#seen.add(JSON.stringify(key)).size > size;
  }
}

/** The names come from an agent, which could pick one with a star in the hope of a wide rule. */
function isNarrowAndValid({ section, list, value }: Addition): boolean {
  const isEscaped = section === "files" || value.startsWith("shell(");
  return (
    (isEscaped || !value.includes("*")) && policySchema.safeParse({ [section]: { [list]: [value] } }).success
  );
}
