import type { Agent } from "../../agents/agent.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { Secret } from "../../base/secret.ts";
import { TRUST_REMEDY } from "../../base/trust-remedy.ts";
import { listSome } from "../../base/wording.ts";
import type { App } from "../app.ts";
import { secretsInVariable } from "./known-secrets.ts";

/** Stands for the value of an `--env` flag wherever that is kept or printed. */
export const BLANK_VALUE = "=…";

export function withoutValues(flags: readonly string[]): string[] {
  return flags.map((flag) => flag.replace(/=.*/s, BLANK_VALUE));
}

/** The variables that the agent file, its secrets and `--env` add to a sandbox. The redactor learns of them. */
export async function sandboxVariables(app: App, flags: readonly string[], agent?: Agent) {
  const own = agent?.definition.env ?? {};
  const given = variablesOf(app.host, flags);
  const granted = agent ? grantedSecrets(app, agent) : {};
  const env: Record<string, string> = { ...own, ...granted, ...given };
  await admitVariables(app, env, granted);
  // A file without standing could otherwise blank whatever it liked out of the log and the audit trail.
  for (const secret of [...secretsIn(agent?.standing ? own : {}), ...secretsIn(given)])
    app.redactor.addGiven(secret);
  const { problem } = app.vault;
  if (problem) {
    app.warn(`${problem.message} This run goes on, but cannot redact what it cannot read. ${problem.remedy}`);
  }
  return env;
}

/** A script's variables, with the secrets that it names. Its values may be a stranger's, so only those are learnt. */
export async function scriptVariables(app: App, own: Record<string, string>, secrets: readonly string[]) {
  const granted = revealed(app, secrets);
  const env = { ...own, ...granted };
  await admitVariables(app, env, granted);
  return env;
}

export async function admitVariables(app: App, env: Record<string, string>, granted: Record<string, string>) {
  if (Object.keys(env).length === 0) return;
  const { refuseKeys } = await import("./barred-variables.ts");
  refuseKeys(app, env, Object.keys(granted));
  const fromVault = Object.values(granted).map((value) => new Secret(value));
  for (const secret of [...fromVault, ...secretsIn(granted)]) app.redactor.addGiven(secret);
}

function revealed({ vault }: App, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, vault.require(name).reveal()]));
}

export function secretsIn(env: Record<string, string>) {
  return Object.entries(env).flatMap(([name, value]) => secretsInVariable(name, value));
}

function grantedSecrets(app: App, agent: Agent): Record<string, string> {
  const names = agent.definition.secrets ?? [];
  if (names.length > 0 && !agent.standing) {
    throw new PaddockError(
      "refused",
      `${agent.file} asks for ${listSome(names)} from the vault, and that file is not trusted.`,
      TRUST_REMEDY,
    );
  }
  return revealed(app, names);
}

export function variablesOf(host: Host, flags: readonly string[]): Record<string, string> {
  return Object.fromEntries(flags.map((flag) => variableOf(host, flag)));
}

function variableOf(host: Host, flag: string): [string, string] {
  const [, name, given] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(flag) ?? [];
  if (name === undefined) {
    throw new PaddockError(
      "usage",
      `--env ${flag.split("=")[0]} is not a variable's name.`,
      "Write --env NAME or --env NAME=VALUE.",
    );
  }
  const value = given ?? host.env[name];
  if (typeof value === "string") return [name, value];
  throw new PaddockError(
    "usage",
    `--env ${name} names a variable that is not set.`,
    `Set it, or write --env ${name}=VALUE.`,
  );
}
