import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import type { SessionEvent } from "../../events/schema.ts";
import { metadataSchema, termsSchema } from "../../sessions/turn-terms.ts";
import { graphOf, graphSchema } from "../../workflows/definition/graph.ts";
import { readBundle } from "../../workflows/embedded/records.ts";
import { followRun } from "../service/follow-run.ts";
import { keeping } from "../service/idempotency.ts";
import { listRuns } from "../service/lists.ts";
import { cancelRun, continueRun, signalRun, skipRunStep } from "../service/run-actions.ts";
import { getRun, startRun } from "../service/runs.ts";
import { deleteSession } from "../service/sessions.ts";
import {
  runStatus,
  runStatusSchema,
  runSummary,
  runSummarySchema,
  stepOutput,
  stepOutputSchema,
} from "../workflows/status.ts";
import { stepDetail, stepDetailSchema } from "../workflows/step-output.ts";
import { byId, flag, pageOf, pageQuery } from "./fields.ts";
import { type Call, operation } from "./operation.ts";
import { eventStreamOf, lastEventId, position } from "./turns.ts";

const stepPath = z.string().min(1).describe("A step's path, such as `post`, `label[3]` or `deploy/build`.");

export const newRun = section({
  workflow: z.string().min(1).describe("A workflow's name. Only in process can it be a file's path."),
  inputs: z.record(z.string(), z.unknown()).optional(),
  workspace: z
    .string()
    .min(1)
    .optional()
    .describe("By default the workflow's, and failing that as for a session."),
  max_cost_usd: termsSchema.shape.max_cost_usd.describe("For the whole run. It can only lower a cap."),
  max_tokens: termsSchema.shape.max_tokens,
  on_ask: termsSchema.shape.on_ask,
  metadata: metadataSchema.optional(),
});

async function showRun({ service, caller }: Pick<Call, "service" | "caller">, id: string) {
  return runSummary(service.app, await getRun(service, caller, id));
}

async function* briefly(events: AsyncIterable<SessionEvent>): AsyncGenerator<SessionEvent> {
  for await (const event of events) {
    const { type } = event;
    if (type === "result" || type === "step_waiting" || type.startsWith("approval_")) yield event;
  }
}

export const RUN_OPERATIONS = {
  startRun: operation({
    method: "POST",
    path: "/api/runs",
    summary:
      "Start a run of a workflow. Whatever policy would refuse in it refuses this, and then nothing is made.",
    permission: "run",
    body: newRun,
    result: runSummarySchema,
    status: 202,
    async handle(call) {
      const { service, caller, body, once } = call;
      const request = { ...body, inputs: (body.inputs ?? {}) as JsonObject };
      const id = await once(
        async (alongside) => (await startRun(service, caller, { ...request, alongside })).id,
      );
      return showRun(call, id);
    },
  }),
  listRuns: operation({
    method: "GET",
    path: "/api/runs",
    summary: "List the project's runs.",
    permission: "read",
    query: pageQuery.extend({
      workflow: z.string().optional(),
      status: runSummarySchema.shape.status
        .exclude(["interrupted"])
        .optional()
        .describe("`running` also gives those that are interrupted."),
    }),
    result: pageOf(runSummarySchema),
    async handle({ service, caller, query }) {
      const { data, has_more } = await listRuns(service, caller, query);
      return { data: await Promise.all(data.map((run) => runSummary(service.app, run))), has_more };
    },
  }),
  getRun: operation({
    method: "GET",
    path: "/api/runs/{id}",
    summary: "Read a run, with its steps, its spending and what it waits for.",
    permission: "follow",
    params: byId,
    result: runStatusSchema,
    handle: async ({ service, caller, params }) =>
      runStatus(service.app, await getRun(service, caller, params.id)),
  }),
  getRunGraph: operation({
    method: "GET",
    path: "/api/runs/{id}/graph",
    summary: "Give the graph of the definition that a run keeps.",
    permission: "follow",
    params: byId,
    result: graphSchema,
    async handle({ service, caller, params }) {
      const { store, redactor } = service.app;
      const { id } = await getRun(service, caller, params.id);
      return graphOf(redactor.value(await readBundle(store, id)));
    },
  }),
  getStep: operation({
    method: "GET",
    path: "/api/runs/{id}/step",
    summary: "Read the input of a step that has begun, and its output once it has ended.",
    permission: "follow",
    params: byId,
    query: z.object({ step: stepPath }),
    result: stepDetailSchema,
    handle: async ({ service, caller, params, query }) =>
      stepDetail(service.app, await getRun(service, caller, params.id), query.step),
  }),
  getStepOutput: operation({
    method: "GET",
    path: "/api/runs/{id}/output",
    summary: "Read how a finished step ended, with its output.",
    permission: "follow",
    params: byId,
    query: z.object({ step: stepPath }),
    result: stepOutputSchema,
    handle: async ({ service, caller, params, query }) =>
      stepOutput(service.app, await getRun(service, caller, params.id), query.step),
  }),
  streamRun: operation({
    method: "GET",
    path: "/api/runs/{id}/stream",
    summary: "Stream a run's events. Its one `result` comes last.",
    permission: "follow",
    params: byId,
    query: position.extend({
      until: z
        .enum(["wait", "end"])
        .default("wait")
        .describe("`wait` also stops where the run is paused, or needs an answer or a signal."),
      brief: flag.default(false).describe("Only waits, questions and the result."),
    }),
    follows: true,
    async handle(call) {
      const { service, caller, params, query, signal } = call;
      const { id } = await getRun(service, caller, params.id);
      const afterSeq = lastEventId(call) ?? query.after ?? 0;
      const events = followRun(service, id, { afterSeq, until: query.until, signal });
      return eventStreamOf(query.brief ? briefly(events) : events);
    },
  }),
  signalRun: operation({
    method: "POST",
    path: "/api/runs/{id}/signal",
    summary: "Send a signal. It is kept until a step waits for it, and answers no question.",
    permission: "run",
    params: byId,
    body: section({
      name: z.string().min(1),
      payload: z.unknown().optional().describe("The waiting step's output."),
    }),
    result: z.object({ number: z.int().describe("It counts from 1 in each run.") }),
    status: 202,
    async handle({ service, caller, params, body: { name, payload = null }, once }) {
      const number = await once(async (keep) =>
        String(await signalRun(service, caller, params.id, name, payload as Json, keeping(keep, String))),
      );
      return { number: Number(number) };
    },
  }),
  skipStep: operation({
    method: "POST",
    path: "/api/runs/{id}/skip",
    summary: "Go on without a step that was interrupted, in place of repeating it.",
    permission: "approve",
    params: byId,
    body: section({ step: stepPath }),
    result: runSummarySchema,
    async handle(call) {
      const { service, caller, params, body, once } = call;
      const id = await once(async () => {
        await skipRunStep(service, caller, params.id, body.step);
        return params.id;
      });
      return showRun(call, id);
    },
  }),
  cancelRun: operation({
    method: "POST",
    path: "/api/runs/{id}/cancel",
    summary: "Have a run stop its steps and compensate. Its stream says when it has.",
    permission: "run",
    params: byId,
    body: section({
      compensate: z
        .boolean()
        .optional()
        .describe("False undoes nothing, and stops any compensation under way."),
    }),
    result: runSummarySchema,
    status: 202,
    async handle(call) {
      await cancelRun(call.service, call.caller, call.params.id, call.body.compensate);
      return showRun(call, call.params.id);
    },
  }),
  resumeRun: operation({
    method: "POST",
    path: "/api/runs/{id}/resume",
    summary: "Carry on a run that is paused or stalled, or retry one that has failed.",
    permission: "run",
    params: byId,
    body: section({ retry: z.boolean().optional().describe("Tries again the steps that had not finished.") }),
    result: runSummarySchema,
    status: 202,
    async handle(call) {
      const { service, caller, params, body, once } = call;
      const id = await once(async (keep) => {
        await continueRun(service, caller, params.id, body.retry ?? false, keep);
        return params.id;
      });
      return showRun(call, id);
    },
  }),
  deleteRun: operation({
    method: "DELETE",
    path: "/api/runs/{id}",
    summary: "Remove a run that has ended, with its steps' sessions and staged work.",
    permission: "remove",
    params: byId,
    async handle({ service, caller, params }) {
      await deleteSession(service, caller, (await getRun(service, caller, params.id)).id);
    },
  }),
};
