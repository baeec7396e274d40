import { join } from "node:path";
import { readBounded } from "../base/config/source-text.ts";
import type { Host } from "../base/host.ts";
import { LIMITS } from "../base/limits.ts";
import type { SandboxSpec } from "../sandbox/backend.ts";

const REGISTRY_VARIABLES = [
  "npm_config_registry",
  "NPM_CONFIG_REGISTRY",
  "PIP_INDEX_URL",
  "PIP_EXTRA_INDEX_URL",
  "GOPROXY",
];
/** As npm's global settings, these yield to the project's own `.npmrc`, just as the user's do. */
const NPM_SETTINGS = "/etc/npmrc";
const NPM_REGISTRY = /^[ \t]*((?:@[\w.-]+:)?registry)[ \t]*=[ \t]*["']?(https?:[^\s"'$]+)["']?[ \t\r]*$/gm;

/** Where the user's package managers download from. Their settings are hidden inside, for the tokens in them. */
export function registrySettings(host: Host): Pick<SandboxSpec, "mounts" | "env"> {
  const env: Record<string, string> = {};
  for (const name of REGISTRY_VARIABLES) {
    const value = host.env[name];
    if (value) env[name] = withoutCredentials(value);
  }
  const lines = [...npmSettings(host).matchAll(NPM_REGISTRY)].map(
    ([, key, url = ""]) => `${key}=${withoutCredentials(url)}\n`,
  );
  if (lines.length === 0) return { mounts: [], env };
  return {
    mounts: [{ kind: "text", target: NPM_SETTINGS, content: lines.join("") }],
    env: { ...env, npm_config_globalconfig: NPM_SETTINGS },
  };
}

function npmSettings({ env, userHome }: Host): string {
  const file = env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(userHome, ".npmrc");
  try {
    return String(readBounded(file, LIMITS.configFileBytes));
  } catch {
    return "";
  }
}

/** Takes the user, the password and the query from each URL of a list. */
function withoutCredentials(urls: string): string {
  return urls.replace(/:\/\/(?:(?!:\/\/)\S)*@/g, "://").replace(/\?[^\s,|]*/g, "");
}
