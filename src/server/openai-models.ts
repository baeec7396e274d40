import type { Call } from "../app/api/operation.ts";
import { agentNames } from "../app/service/agents.ts";
import { notFound, Problem } from "../base/problem.ts";

export async function requireModel(
  { service, caller }: Pick<Call, "service" | "caller">,
  name: string,
): Promise<void> {
  if ((await agentNames(service, caller)).includes(name)) return;
  const remedy = 'A model here is the name of an agent, such as "default". GET /v1/models lists them.';
  throw new Problem("model_not_found", notFound("agent", name).message, remedy, { param: "model" });
}
