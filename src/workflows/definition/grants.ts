import type { Grant } from "../../policy/grants.ts";
import { PULL_REQUEST_TOOL } from "../../policy/proposal-tools.ts";
import { type Body, placeIn, type Workflow } from "./types.ts";
import { bodiesOf } from "./walk.ts";

/** That takes a token, so it needs standing as any secret does. */
export function opensPullRequest({ tool }: Body): boolean {
  return tool?.name === PULL_REQUEST_TOOL;
}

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
    if (opensPullRequest(body)) add("tool", `the step ${label} opens a pull request with your token`, at);
  }
  return grants;
}
