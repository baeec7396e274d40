import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import type { Provider } from "../provider.ts";

export const CLAUDE_PATH = "/publishers/anthropic/models";

export function projectSettings(provider: Provider, path: string, { env }: Host) {
  const { settings, name } = provider;
  const project = settings.project || env.GOOGLE_VERTEX_PROJECT || env.GOOGLE_CLOUD_PROJECT;
  if (!project) {
    const remedy = `Set GOOGLE_CLOUD_PROJECT, or providers.${name}.project in config.yaml.`;
    throw new PaddockError("usage", `The provider "${name}" has no Google Cloud project.`, remedy);
  }
  const location = settings.region || env.GOOGLE_VERTEX_LOCATION || env.GOOGLE_CLOUD_LOCATION || "global";
  const baseURL = modelsUrl(provider, `/projects/${project}/locations/${location}${path}`);
  return { project, location, baseURL };
}

/** `base_url` ends at the version, as for every API, but the SDK wants it to go on to the publisher. */
export function modelsUrl({ baseUrl }: Provider, path: string): string | undefined {
  if (baseUrl === undefined || baseUrl.includes("/publishers/")) return baseUrl;
  return baseUrl + path;
}
