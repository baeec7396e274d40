import { builtFile } from "../base/installation.ts";
import { PROXY_VARIABLES } from "../base/upstream.ts";
import { grantsNetwork } from "../policy/network/lists.ts";
import { GUEST_FOLDER, readOnly, type SandboxSpec } from "../sandbox/backend.ts";
import type { EntranceParts } from "./network.ts";
import { registrySettings } from "./registries.ts";

const OWN_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0,paddock,127.0.0.0/8";
const PRELOAD = `${GUEST_FOLDER}/fetch-preload.cjs`;

/** Java ignores the usual variables. JAVA_TOOL_OPTIONS would reach every JVM, but makes each print a line. */
function javaOptions(port: number): string {
  const proxies = ["http", "https"].map(
    (scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`,
  );
  return `${proxies.join(" ")} -Daether.connector.http.useSystemProperties=true`;
}

/** Tells the programs of a sandbox about the proxy. What the user set is kept, but for another proxy's address. */
export function withProxy(
  spec: SandboxSpec,
  port: number,
  { host, policy, keyring }: EntranceParts,
  credentials?: string,
): SandboxSpec {
  const isOpen = grantsNetwork(policy);
  const registries = isOpen ? registrySettings(host, keyring?.registries) : { mounts: [], env: {} };
  const env: Record<string, string> = { ...registries.env, ...spec.env };
  // This covers `node:http` too, where Node knows it, but slows each start.
  if (isOpen) env.NODE_USE_ENV_PROXY ??= "1";
  const setBothSpellings = (name: string, value: string) => {
    env[name] = value;
    env[name.toLowerCase()] = value;
  };
  const prepend = (name: string, options: string) => {
    env[name] = env[name] ? `${options} ${env[name]}` : options;
  };
  const proxy = `http://${credentials ? `${credentials}@` : ""}127.0.0.1:${port}`;
  for (const name of PROXY_VARIABLES) setBothSpellings(name, proxy);
  setBothSpellings("NO_PROXY", env.no_proxy ?? env.NO_PROXY ?? OWN_LOOPBACK);
  prepend("NODE_OPTIONS", `--require ${PRELOAD}`);
  for (const name of ["MAVEN_OPTS", "GRADLE_OPTS"]) prepend(name, javaOptions(port));
  const preload = readOnly(PRELOAD, builtFile("fetch-preload.cjs"));
  const proxied = { ...spec, env, mounts: [...spec.mounts, ...registries.mounts, preload] };
  return keyring?.equip(proxied) ?? proxied;
}
