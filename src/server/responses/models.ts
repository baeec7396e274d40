import * as z from "zod";
import { byId } from "../../app/api/fields.ts";
import { operation } from "../../app/api/operation.ts";
import { agentNames } from "../../app/service/agents.ts";
import { requireModel } from "../openai-models.ts";

const modelResource = z
  .object({ id: z.string(), object: z.literal("model"), created: z.int(), owned_by: z.string() })
  .meta({ id: "Model" });

function showModel(id: string): z.infer<typeof modelResource> {
  return { id, object: "model", created: 0, owned_by: "paddock" };
}

export const MODEL_OPERATIONS = {
  listModels: operation({
    method: "GET",
    path: "/v1/models",
    summary: "List the project's agents, as models.",
    permission: "follow",
    result: z.object({ object: z.literal("list"), data: z.array(modelResource) }),
    async handle({ service, caller }) {
      return { object: "list" as const, data: (await agentNames(service, caller)).map(showModel) };
    },
  }),
  getModel: operation({
    method: "GET",
    path: "/v1/models/{id}",
    summary: "Read an agent, as a model.",
    permission: "follow",
    params: byId,
    result: modelResource,
    async handle(call) {
      await requireModel(call, call.params.id);
      return showModel(call.params.id);
    },
  }),
};
