import { lstatSync } from "node:fs";
import { join } from "node:path";
import { type Destination, destinationOf } from "../base/addresses.ts";
import { readBounded } from "../base/config/source-text.ts";
import { decodeText } from "../base/encodings.ts";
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
export function registrySettings(
  host: Host,
  ofProject: readonly string[] = [],
): Pick<SandboxSpec, "mounts" | "env"> {
  const env: Record<string, string> = {};
  for (const name of REGISTRY_VARIABLES) {
    const value = host.env[name];
    if (value) env[name] = withoutCredentials(value);
  }
  // Of two lines with one key, the last holds.
  const lines = [...registriesIn(userSettings(host)).map(({ line }) => line), ...ofProject];
  if (lines.length === 0) return { mounts: [], env };
  return {
    mounts: [{ kind: "text", target: NPM_SETTINGS, content: lines.join("") }],
    env: { ...env, npm_config_globalconfig: NPM_SETTINGS },
  };
}

/** The lines of a project's hidden settings that lead to a wanted host. A link could lead to another's. */
export function projectRegistries(file: string | undefined, isWanted: (destination: Destination) => boolean) {
  if (!file || !lstatSync(file, { throwIfNoEntry: false })?.isFile()) return [];
  return registriesIn(file).flatMap(({ line, destination }) =>
    destination && isWanted(destination) ? [line] : [],
  );
}

function userSettings({ env, userHome }: Host): string {
  return env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(userHome, ".npmrc");
}

function registriesIn(file: string) {
  let text: string;
  try {
    text = decodeText(readBounded(file, LIMITS.configFileBytes));
  } catch {
    return [];
  }
  return [...text.matchAll(NPM_REGISTRY)].map(([, key, written = ""]) => {
    const url = withoutCredentials(written);
    return { line: `${key}=${url}\n`, destination: destinationOf(url) };
  });
}

/** Takes the user, the password and the query from each URL of a list. */
function withoutCredentials(urls: string): string {
  return urls.replace(/:\/\/(?:(?!:\/\/)\S)*@/g, "://").replace(/\?[^\s,|]*/g, "");
}
