import { Problem } from "../../base/problem.ts";
import type { App } from "../app.ts";

/** For a name or a rule that is to be stored, which would mean something else with a mask in it. */
export function refuseSecrets({ redactor }: App, param: string, value: unknown): void {
  if (redactor.value(value) === value) return;
  const message = `The ${param} holds a secret, and would be stored and shown as it is.`;
  throw new Problem("invalid_request", message, "Leave the secret out.", { param });
}
