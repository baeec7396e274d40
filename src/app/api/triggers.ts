import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import type { Json } from "../../base/json.ts";
import { TRIGGER_KINDS } from "../../workflows/triggers/event.ts";
import { listSources } from "../triggers/catalogue.ts";
import { fireTrigger, setPaused } from "../triggers/control.ts";
import { showTriggers, triggerResource } from "../triggers/list.ts";
import { pageOf } from "./fields.ts";
import { operation } from "./operation.ts";

const params = z.object({ workflow: z.string() });
const kind = z.enum(TRIGGER_KINDS).optional();
const triggers = pageOf(triggerResource);

function pausing(verb: "pause" | "resume", summary: string) {
  return operation({
    method: "POST",
    path: `/api/triggers/{workflow}/${verb}`,
    summary,
    permission: "schedule",
    params,
    body: section({ kind: kind.describe("By default, all that the workflow has.") }),
    result: triggers,
    async handle({ service, caller, params, body }) {
      return {
        data: await setPaused(service, caller, { ...params, ...body }, verb === "pause"),
        has_more: false,
      };
    },
  });
}

export const TRIGGER_OPERATIONS = {
  listTriggers: operation({
    method: "GET",
    path: "/api/triggers",
    summary: "List all of the project's schedules and webhooks.",
    permission: "review",
    result: triggers,
    async handle({ service, caller }) {
      return {
        data: await showTriggers(service, await listSources(service, caller.tenant)),
        has_more: false,
      };
    },
  }),
  pauseTriggers: pausing("pause", "Have a workflow's triggers start nothing."),
  resumeTriggers: pausing("resume", "Undo a pause. The ticks that passed meanwhile are not run."),
  fireTrigger: operation({
    method: "POST",
    path: "/api/triggers/{workflow}/fire",
    summary: "Start a run as a trigger would, even one that is paused.",
    permission: "run",
    params,
    body: section({
      kind: kind.describe("By default the schedule, if there is one and no body or headers are given."),
      body: z.unknown().optional().describe("A webhook's `event.body`."),
      headers: z.record(z.string(), z.string()).optional().describe("A webhook's `event.headers`."),
    }),
    result: z.object({ run_id: z.string().nullable().describe("Null if the trigger's `if` does not hold.") }),
    async handle({ service, caller, params, body, once }) {
      const firing = { ...params, ...body, body: body.body as Json | undefined };
      const id = await once(async (keep) => (await fireTrigger(service, caller, firing, keep)) ?? "");
      return { run_id: id || null };
    },
  }),
};
