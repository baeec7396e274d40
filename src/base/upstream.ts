import {
  addressOf,
  canonicalHost,
  type Destination,
  destinationOf,
  isInRange,
  isLoopback,
  rangeOf,
} from "./addresses.ts";
import type { Environment } from "./host.ts";
import { Secret } from "./secret.ts";
import { percentDecoded } from "./urls.ts";

/** The proxy that the environment says to go through, such as a company's. */
export interface Upstream extends Destination {
  variable: string;
  tls: boolean;
  /** `USER:PASSWORD`, in base64. */
  credentials: Secret | undefined;
}

/** Its message never holds credentials. With this code, a model call knows that nothing was sent. */
export class UpstreamError extends Error {
  readonly code = "EHOSTUNREACH";
}

export const PROXY_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];

/** As in curl, the lower-case spelling wins. */
function settingOf(env: Environment, name: string): { variable: string; value: string } | undefined {
  const variable = [name.toLowerCase(), name].find((each) => env[each]?.trim());
  return variable === undefined ? undefined : { variable, value: (env[variable] as string).trim() };
}

export function hasUpstream(env: Environment): boolean {
  return PROXY_VARIABLES.some((name) => settingOf(env, name));
}

/** Nothing where the destination is to be dialled directly. */
export function upstreamFor(env: Environment, destination: Destination, scheme: "http" | "https") {
  const setting = settingOf(env, `${scheme.toUpperCase()}_PROXY`) ?? settingOf(env, "ALL_PROXY");
  if (!setting || isExempt(env, destination)) return undefined;
  const { variable } = setting;
  const url = proxyUrl(setting.value);
  const place = url && /^https?:$/.test(url.protocol) ? destinationOf(url.origin) : undefined;
  if (!url || !place) {
    throw new UpstreamError(`${variable} must be an http:// or https:// URL; correct it or unset it`);
  }
  const upstream: Upstream = {
    ...place,
    variable,
    tls: url.protocol === "https:",
    credentials: credentialsOf(url),
  };
  return upstream;
}

export function upstreamHeaders({ credentials }: Upstream): Record<string, string> {
  return credentials ? { "Proxy-Authorization": `Basic ${credentials.reveal()}` } : {};
}

/** For the redactor. */
export function upstreamSecrets(env: Environment): Secret[] {
  return PROXY_VARIABLES.flatMap((name) => [env[name], env[name.toLowerCase()]]).flatMap((value) => {
    const url = value ? proxyUrl(value.trim()) : undefined;
    const credentials = url && credentialsOf(url);
    if (!credentials) return [];
    // A name with no password is a token.
    const password = url.password || url.username;
    return [credentials, new Secret(password), new Secret(percentDecoded(password))];
  });
}

function proxyUrl(value: string): URL | undefined {
  const spelt = value.includes("://") ? value : `http://${value}`;
  return URL.canParse(spelt) ? new URL(spelt) : undefined;
}

function credentialsOf({ username, password }: URL): Secret | undefined {
  if (username === "" && password === "") return undefined;
  return new Secret(
    Buffer.from(`${percentDecoded(username)}:${percentDecoded(password)}`).toString("base64"),
  );
}

function isExempt(env: Environment, destination: Destination): boolean {
  if (isLoopback(destination.host) || ["0.0.0.0", "[::]"].includes(destination.host)) return true;
  const entries = settingOf(env, "NO_PROXY")?.value.split(/[\s,]+/) ?? [];
  return entries.some((entry) => entry === "*" || exempts(entry, destination));
}

/** An entry is a domain with all beneath it, an address or a range, and may have a port. */
function exempts(entry: string, { host, port }: Destination): boolean {
  const [, spelt = entry, portText] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (portText !== undefined && Number(portText) !== port) return false;
  const address = addressOf(host);
  if (address !== undefined) {
    const range = rangeOf(spelt);
    return range !== undefined && isInRange(range, address);
  }
  const domain = canonicalHost(spelt.replace(/^\*?\./, ""));
  return domain !== undefined && (host === domain || host.endsWith(`.${domain}`));
}
