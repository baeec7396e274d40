import type { Environment } from "../../base/host.ts";
import { Problem } from "../../base/problem.ts";
import type { Config } from "../config-schema.ts";
import { KNOWN_FORGES } from "./known.ts";
import type { ForgeSettings } from "./settings.ts";

/** A site that keeps repositories and their pull requests. */
export interface Forge {
  /** Its key under `forges`. */
  host: string;
  settings: ForgeSettings;
  baseUrl: string;
  apiUrl: string;
  /** Where its token is looked for, if the settings do not say. */
  usual: { secrets: readonly string[]; variables: readonly string[] };
}

export interface Hosted {
  forge: Forge;
  /** `OWNER/NAME`, or with GitLab's subgroups longer. */
  path: string;
}

const API_PATHS = { github: "/api/v3", gitlab: "/api/v4" };
const SCHEMES = ["https:", "http:", "ssh:", "git+ssh:", "git:"];
const SCP_LIKE = /^(?:[^@/:]+@)?(\[[\da-f:]+\]|[^@/:]+):(?!\/\/)(.*)$/i;
const PATH_PART = /^(?!\.+$)[\w.-]+$/;

export function webUrlOf({ forge, path }: Hosted): string {
  return `${forge.baseUrl}/${path}`;
}

/** The repository that a remote's URL names. A URL may hold a password, so no error quotes it. */
export function hostedAt(config: Config, env: Environment, remote: string, url: string): Hosted {
  const place = placeOf(url);
  if (!place) {
    const remedy = "Name a remote that is on GitHub or GitLab, or make only a branch.";
    throw new Problem("invalid_request", `The remote ${remote} is not at an HTTP or SSH address.`, remedy);
  }
  const forge = forgeAt(config, env, place.host);
  if (!forge) {
    throw new Problem(
      "invalid_request",
      `The remote ${remote} is on ${place.host}, which is not a known forge.`,
      `Add it to config.yaml, as in forges: { "${place.host}": { api: github, token_secret: NAME } }.`,
    );
  }
  // A site in a subfolder has that in its web addresses, and not in those for SSH.
  const folder = place.isWeb ? partsOf(new URL(forge.baseUrl).pathname) : [];
  const all = partsOf(place.path.replace(/\.git\/*$/, ""));
  const parts = all.slice(folder.length);
  const isWithin = folder.every((part, index) => all[index] === part);
  const isDeepEnough = forge.settings.api === "github" ? parts.length === 2 : parts.length >= 2;
  if (isWithin && isDeepEnough && parts.every((part) => PATH_PART.test(part))) {
    return { forge, path: parts.join("/") };
  }
  const message = `The remote ${remote} names no repository of ${forge.baseUrl}.`;
  throw new Problem("invalid_request", message, "Check it with `git remote -v`.");
}

function partsOf(path: string): string[] {
  return path.split("/").filter((part) => part !== "");
}

/** Only a web address's port tells one site from another. */
function placeOf(text: string) {
  const [, scpHost, scpPath = ""] = SCP_LIKE.exec(text) ?? [];
  if (scpHost) return { host: scpHost.toLowerCase(), path: scpPath, isWeb: false };
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !SCHEMES.includes(url.protocol)) return undefined;
  const isWeb = url.protocol.startsWith("http");
  return { host: (isWeb ? url.host : url.hostname).toLowerCase(), path: url.pathname, isWeb };
}

function forgeAt({ forges = {} }: Config, env: Environment, spelt: string): Forge | undefined {
  const host = KNOWN_FORGES.find(({ sshHost }) => sshHost === spelt)?.host ?? spelt;
  const written = Object.hasOwn(forges, host) ? forges[host] : undefined;
  const baseUrl = (written?.base_url ?? `https://${host}`).replace(/\/+$/, "");
  const known = KNOWN_FORGES.find((each) => baseUrl === `https://${each.host}`);
  const settings = written ?? (known && { api: known.api });
  if (!settings) return undefined;
  const apiUrl = settings.api_url?.replace(/\/+$/, "") ?? known?.apiUrl ?? baseUrl + API_PATHS[settings.api];
  const usual = known && apiUrl === known.apiUrl ? usualNames(known, forges, env) : NO_NAMES;
  return { host, settings, baseUrl, apiUrl, usual };
}

const NO_NAMES = { secrets: [], variables: [] };

/** A name that is known to hold another site's token is not read for this one. */
function usualNames(
  { host, tokenNames, hostVariables }: (typeof KNOWN_FORGES)[number],
  forges: Record<string, ForgeSettings>,
  env: Environment,
): Forge["usual"] {
  const others = Object.entries(forges).flatMap(([name, settings]) =>
    (settings.base_url ?? `https://${name}`) === `https://${host}` ? [] : [settings],
  );
  const ofProjects = Object.values(forges).flatMap((each) => Object.values(each.project_secrets ?? {}));
  const taken = [...others.flatMap((each) => [each.token_secret, each.token_env]), ...ofProjects];
  const free = tokenNames.filter((name) => !taken.includes(name));
  const isElsewhere = hostVariables.some(
    (name) => env[name] && env[name].replace(/^https?:\/\/|\/+$/g, "") !== host,
  );
  return { secrets: free, variables: isElsewhere ? [] : free };
}
