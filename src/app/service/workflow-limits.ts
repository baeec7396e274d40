import type { Caller } from "../../access/roles.ts";
import { PaddockError } from "../../base/errors.ts";
import { asProblem, Problem } from "../../base/problem.ts";
import { isStored } from "../../workflows/definition/revisions.ts";
import { type Body, type Bundle, placeIn, type Workflow } from "../../workflows/definition/types.ts";
import { bodiesOf, hasExpression } from "../../workflows/definition/walk.ts";
import { requireAllowedSecrets, requireNamedModel } from "../access/tenant-rules.ts";
import { requireNoSecretIn } from "./agents.ts";
import type { Service } from "./service.ts";

type Within = Pick<Caller, "tenant">;

/** What a key may not have a stored workflow do. It is judged at each use, since the operator may take it back. */
export async function requireAllowedBundle(service: Service, within: Within, { root, children }: Bundle) {
  for (const workflow of [root, ...Object.values(children)].filter(isStored)) {
    const hook = workflow.definition.on?.webhook;
    await judge(workflow, "on.webhook", () =>
      requireAllowedSecrets(service.app, within, hook && [hook.secret]),
    );
    for (const { body, at } of bodiesOf(workflow)) {
      await judge(workflow, at, () => requireAllowedBody(service, within, body));
    }
  }
}

async function requireAllowedBody(service: Service, within: Within, body: Body): Promise<void> {
  if (service.settings.lock_commands && (body.run !== undefined || body.tool?.name === "shell")) {
    const message = "The step runs a command, and the server has lock_commands.";
    throw new Problem("locked", message, "Leave it out, or ask the operator for the workflow as a file.");
  }
  requireNamedModel(within, body.model?.model);
  const written = Object.entries(body.env ?? {}).filter(([, value]) => !hasExpression(value));
  requireNoSecretIn(Object.fromEntries(written.map(([name, value]) => [name, String(value)])));
  await requireAllowedSecrets(service.app, within, body.secrets);
}

/** Says where the fault is. */
async function judge(workflow: Workflow, at: string, check: () => Promise<void>): Promise<void> {
  try {
    await check();
  } catch (error) {
    if (!(error instanceof PaddockError)) throw error;
    const { code, message, remedy } = asProblem(error);
    throw new Problem(code, `${placeIn(workflow, at)}: ${at}: ${message}`, remedy);
  }
}
