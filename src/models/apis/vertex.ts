import { createVertex } from "@ai-sdk/google-vertex";
import { createVertexAnthropic } from "@ai-sdk/google-vertex/anthropic";
import type { Host } from "../../base/host.ts";
import { Secret } from "../../base/secret.ts";
import { SignInFailed } from "../failures.ts";
import { httpFetch } from "../http-fetch.ts";
import { keyOrPlaceholder, type Provider } from "../provider.ts";
import type { Connection } from "./api.ts";
import { readGoogleCredentials } from "./google-credentials.ts";
import { MESSAGES_OPTIONS } from "./shared-options.ts";
import { CLAUDE_PATH, modelsUrl, projectSettings } from "./vertex-place.ts";

const GEMINI = {
  path: "/publishers/google",
  options: { errorIn: (chunk) => ("error" in chunk ? chunk.error : undefined) } satisfies Partial<Connection>,
};
const CLAUDE = { path: CLAUDE_PATH, options: MESSAGES_OPTIONS };

type Family = typeof GEMINI | typeof CLAUDE;

export function connect(provider: Provider, modelId: string, host: Host): Connection {
  const family = modelId.startsWith("claude") ? CLAUDE : GEMINI;
  // Google takes an API key for Gemini only. Someone else's server never gets the user's Google token.
  const usesKey = !provider.vendor || (provider.key !== undefined && family === GEMINI);
  const connection = usesKey
    ? connectWithKey(provider, family, modelId, host)
    : connectWithFile(provider, family, modelId, host);
  return { ...connection, ...family.options };
}

function connectWithKey(provider: Provider, family: Family, modelId: string, host: Host): Connection {
  const apiKey = keyOrPlaceholder(provider);
  if (family === GEMINI) {
    const client = createVertex({ baseURL: modelsUrl(provider, family.path), apiKey, fetch: httpFetch });
    return { model: client.languageModel(modelId) };
  }
  const place = projectSettings(provider, family.path, host);
  const client = createVertexAnthropic({ ...place, generateAuthToken: async () => apiKey, fetch: httpFetch });
  return { model: client.languageModel(modelId) };
}

function connectWithFile(provider: Provider, family: Family, modelId: string, host: Host): Connection {
  const { file, credentials } = readGoogleCredentials(provider, host);
  const place = projectSettings(provider, family.path, host);
  let requestsSent = 0;
  const settings = {
    ...place,
    // Given both credentials and a project, Google's library has no cause to ask the metadata service.
    googleAuthOptions: { credentials, projectId: place.project },
    // The empty key stops the SDK from looking for one in the environment.
    apiKey: "",
    fetch: ((input, init) => {
      requestsSent++;
      const token = new Headers(init?.headers).get("authorization")?.replace(/^Bearer /, "");
      if (token) provider.redactor.add(new Secret(token));
      return httpFetch(input, init);
    }) satisfies typeof httpFetch,
  };
  const create = family === CLAUDE ? createVertexAnthropic : createVertex;
  const model = create(settings).languageModel(modelId);
  const doStream: Connection["model"]["doStream"] = async (options) => {
    const sentBefore = requestsSent;
    try {
      return await model.doStream(options);
    } catch (error) {
      // Google's library throws plain errors, which only their timing tells from the model's.
      throw requestsSent === sentBefore ? new SignInFailed(error) : error;
    }
  };
  return { model: { doStream }, credentials: file };
}
