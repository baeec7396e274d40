import * as z from "zod";
import type { Caller } from "../../access/roles.ts";
import { agentRevisions, type DefinitionContent } from "../../agents/revisions.ts";
import type { Definition } from "../../app/service/definitions.ts";
import type { Service } from "../../app/service/service.ts";
import { metadataSchema } from "../../sessions/turn-terms.ts";
import { unixSeconds } from "../openai-fields.ts";
import { type AgentResource, FIXED_SETTINGS } from "./resources.ts";

/** What this API keeps with a definition. An agent that it did not make has neither. */
const labelsSchema = z.object({ name: z.string().nullish(), metadata: metadataSchema.default({}) });

function identityOf(id: string, content: DefinitionContent | undefined) {
  const { name = id } = labelsSchema.parse(content?.labels ?? {});
  return { id, name, model: content?.base ?? id };
}

/** For a session, which may outlive its agent. */
export async function readIdentity({ app }: Service, { tenant }: Pick<Caller, "tenant">, name: string) {
  return identityOf(name, (await agentRevisions.latest(app.store, { tenant, name }))?.content);
}

export function showAgent(agent: Definition): AgentResource {
  const { name, definition, labels = {}, created_at, updated_at } = agent;
  return {
    ...identityOf(name, agent),
    object: "agent",
    instructions: definition.instructions ?? null,
    metadata: labelsSchema.parse(labels).metadata,
    created_at: created_at === null ? 0 : unixSeconds(created_at),
    updated_at: updated_at === null ? 0 : unixSeconds(updated_at),
    ...FIXED_SETTINGS,
  };
}
