import type { Agent } from "../agents/agent.ts";
import { PaddockError } from "../base/errors.ts";
import { Secret } from "../base/secret.ts";
import { listSome } from "../base/wording.ts";
import type { App } from "./app.ts";
import { secretsInVariable } from "./known-secrets.ts";

/** Stands for the value of an `--env` flag wherever that is kept or printed. */
export const BLANK_VALUE = "=…";

/** The variables that the agent file, its secrets and `--env` add to a sandbox. The redactor learns of them. */
export async function sandboxVariables(app: App, flags: readonly string[], agent?: Agent) {
  const own = agent?.definition.env ?? {};
  const given = Object.fromEntries(flags.map((flag) => variableOf(app, flag)));
  const granted = agent ? grantedSecrets(app, agent) : {};
  const env: Record<string, string> = { ...own, ...granted, ...given };
  if (Object.keys(env).length > 0) {
    const { refuseKeys } = await import("./barred-variables.ts");
    refuseKeys(app, env, Object.keys(granted));
  }

  // A file without standing could otherwise blank whatever it liked out of the log and the audit trail.
  const ownSecrets = agent?.standing ? secretsIn(own) : [];
  const fromVault = Object.values(granted).map((value) => new Secret(value));
  for (const secret of [...ownSecrets, ...fromVault, ...secretsIn({ ...granted, ...given })])
    app.redactor.addGiven(secret);
  const { problem } = app.vault;
  if (problem) {
    app.warn(`${problem.message} This run goes on, but cannot redact what it cannot read. ${problem.remedy}`);
  }
  return env;
}

function secretsIn(env: Record<string, string>) {
  return Object.entries(env).flatMap(([name, value]) => secretsInVariable(name, value));
}

function grantedSecrets({ vault }: App, agent: Agent): Record<string, string> {
  const names = agent.definition.secrets ?? [];
  if (names.length > 0 && !agent.standing) {
    throw new PaddockError(
      "refused",
      `${agent.file} asks for ${listSome(names)} from the vault, and the project is not trusted.`,
      "Run `paddock trust` to see what the project's files would grant, and to allow it.",
    );
  }
  return Object.fromEntries(names.map((name) => [name, vault.require(name).reveal()]));
}

function variableOf({ host }: App, flag: string): [string, string] {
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
