import type { Grant } from "../../policy/grants.ts";
import { placeIn, type Workflow } from "./types.ts";
import { bodiesOf } from "./walk.ts";

/** What a workflow gets only if it has standing. */
export function workflowGrants(workflow: Workflow): Grant[] {
  const grants: Grant[] = [];
  const add = (key: string, value: string, at = key) =>
    grants.push({ key, value, source: placeIn(workflow, at) });
  const { webhook, schedule } = workflow.definition.on ?? {};
  if (webhook) add("on.webhook", `a server runs it for deliveries signed with the secret ${webhook.secret}`);
  if (schedule) add("on.schedule", `a server runs it at ${schedule.cron} (${schedule.timezone ?? "UTC"})`);
  for (const { body, at, label } of bodiesOf(workflow)) {
    for (const name of body.secrets ?? []) add("secrets", `${name}, for the step ${label}`, at);
  }
  return grants;
}
