import type { Agent } from "../agents/agent.ts";
import { PaddockError } from "../base/errors.ts";
import type { App } from "./app.ts";

/** The variables that the agent file and `--env` add to a sandbox. */
export async function sandboxVariables(app: App, flags: readonly string[], agent?: Agent) {
  const env = {
    ...agent?.definition.env,
    ...Object.fromEntries(flags.map((flag) => variableOf(app, flag))),
  };
  for (const [name, value] of Object.entries(env)) {
    if (app.redactor.text(value) === value) continue;
    throw new PaddockError(
      "refused",
      `${name} holds a provider's key, and none may enter a sandbox.`,
      "Leave it out.",
    );
  }
  return env;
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
