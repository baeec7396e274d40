import { existsSync } from "node:fs";
import { join } from "node:path";
import { createVertex } from "@ai-sdk/google-vertex";
import { createVertexAnthropic } from "@ai-sdk/google-vertex/anthropic";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { httpFetch } from "../http-fetch.ts";
import { missingKey, type Provider } from "../provider.ts";
import type { Connection } from "./api.ts";
import { MESSAGES_OPTIONS } from "./shared-options.ts";

export function connect(provider: Provider, modelId: string, host: Host): Connection {
  const isClaude = modelId.startsWith("claude");
  const common = { baseURL: provider.baseUrl, fetch: httpFetch };
  if (provider.key && !isClaude) {
    return { model: createVertex({ ...common, apiKey: provider.key.reveal() }).languageModel(modelId) };
  }
  const { env } = host;
  const project = provider.settings.project || env.GOOGLE_VERTEX_PROJECT || env.GOOGLE_CLOUD_PROJECT;
  const location =
    provider.settings.region || env.GOOGLE_VERTEX_LOCATION || env.GOOGLE_CLOUD_LOCATION || "global";
  const keyFilename = credentialsFile(provider, host);
  if (!project) {
    const remedy = `Set GOOGLE_CLOUD_PROJECT, or providers.${provider.name}.project in config.yaml.`;
    throw new PaddockError("usage", `The provider "${provider.name}" has no Google Cloud project.`, remedy);
  }
  // Given both a file and a project, Google's library has no cause to ask the metadata service.
  const settings = { ...common, project, location, googleAuthOptions: { keyFilename, projectId: project } };
  if (isClaude) return { model: createVertexAnthropic(settings).languageModel(modelId), ...MESSAGES_OPTIONS };
  return { model: createVertex({ ...settings, apiKey: "" }).languageModel(modelId) };
}

function credentialsFile(provider: Provider, { env, userHome }: Host): string {
  const ofGcloud = join(
    env.CLOUDSDK_CONFIG || join(userHome, ".config/gcloud"),
    "application_default_credentials.json",
  );
  const file = env.GOOGLE_APPLICATION_CREDENTIALS || ofGcloud;
  if (existsSync(file)) return file;
  throw missingKey(
    provider,
    " (Gemini only), point GOOGLE_APPLICATION_CREDENTIALS at a file, or run `gcloud auth application-default login`",
  );
}
