import type { Api, ApiName } from "./api.ts";

/** Each provider package is large, so a run loads only the one it uses. */
const LOADERS: Record<ApiName, () => Promise<Api>> = {
  "openai-chat": () => import("./openai-chat.ts"),
  "openai-responses": () => import("./openai-responses.ts"),
  anthropic: () => import("./anthropic.ts"),
  google: () => import("./google.ts"),
  bedrock: () => import("./bedrock.ts"),
  vertex: () => import("./vertex.ts"),
  azure: () => import("./azure.ts"),
};

export function loadApi(name: ApiName): Promise<Api> {
  return LOADERS[name]();
}
