import type { GoogleAuth } from "google-auth-library";
import type { Host } from "../../base/host.ts";
import { Secret } from "../../base/secret.ts";
import { readGoogleCredentials } from "../apis/google-credentials.ts";
import { CLAUDE_PATH, projectSettings } from "../apis/vertex-place.ts";
import { SignInFailed } from "../failures.ts";
import { keyOrPlaceholder, type Provider } from "../provider.ts";
import { cloudBetas } from "./cloud-betas.ts";
import { bodyWith, JSON_HEADERS, type Link, type WireCall } from "./link.ts";

const SCOPES = ["https://www.googleapis.com/auth/cloud-platform"];

/** Claude on Vertex. Someone else's server never gets the user's Google token. */
export function vertexLink(provider: Provider, modelId: string, host: Host): Link {
  const google = provider.vendor ? readGoogleCredentials(provider, host) : undefined;
  const ownKey = google ? undefined : keyOrPlaceholder(provider);
  const { project, location, baseURL } = projectSettings(provider, CLAUDE_PATH, host);
  const base =
    baseURL ?? `https://${hostOf(location)}/v1/projects/${project}/locations/${location}${CLAUDE_PATH}`;

  let auth: Promise<GoogleAuth> | undefined;
  const load = () => {
    // Given both credentials and a project, Google's library has no cause to ask the metadata service.
    const options = { credentials: google?.credentials, projectId: project, scopes: SCOPES };
    auth ??= import("./google-auth.ts").then(({ GoogleAuth }) => new GoogleAuth(options));
    return auth;
  };
  const signIn = async () => {
    try {
      return (await (await load()).getAccessToken()) ?? "";
    } catch (error) {
      throw new SignInFailed(error);
    }
  };

  return {
    credentials: google?.file,
    warmUp: google && load,
    async address(call) {
      const token = new Secret(ownKey ?? (await signIn()));
      provider.redactor.add(token);
      // Vertex takes an effort without its flag, and has been known to refuse the flag.
      const flags = cloudBetas(call.headers["anthropic-beta"]).filter((flag) => !flag.startsWith("effort-"));
      const betas = flags.join(",");
      const headers = {
        ...JSON_HEADERS,
        ...(betas && { "anthropic-beta": betas }),
        authorization: `Bearer ${token.reveal()}`,
      };
      // Here only a count names its model in the body.
      const model = call.operation === "count" ? modelId : undefined;
      const body = bodyWith(call, { model, anthropic_version: "vertex-2023-10-16" });
      return { url: `${base}/${methodOf(call, modelId)}`, headers, body, secrets: [token] };
    },
  };
}

function hostOf(location: string): string {
  if (location === "global") return "aiplatform.googleapis.com";
  const isMultiRegion = location === "us" || location === "eu";
  return isMultiRegion
    ? `aiplatform.${location}.rep.googleapis.com`
    : `${location}-aiplatform.googleapis.com`;
}

function methodOf({ operation, body }: WireCall, modelId: string): string {
  if (operation === "count") return "count-tokens:rawPredict";
  const segment = encodeURIComponent(modelId).replaceAll("%40", "@");
  return `${segment}:${body.stream ? "streamRawPredict" : "rawPredict"}`;
}
