import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import { problem } from "../../events/run-events.ts";
import { status, usage } from "../../events/schema.ts";
import { termsSchema } from "../../sessions/turn-terms.ts";
import { diffAsJson, diffSchema } from "../../workspace/review/diff-json.ts";
import type { LiveSandbox } from "../sandboxes/live-sandbox.ts";
import { lifetime, sandboxRequest } from "../sandboxes/requests.ts";
import { Sandboxes } from "../sandboxes/sandboxes.ts";
import { byId, pageOf, promptText } from "./fields.ts";
import { type Call, operation, SlowJson } from "./operation.ts";
import { showProblem } from "./resources.ts";

const sandboxResource = z.object({
  id: z.string().describe("Also that of its session, which has its events and its staged changes."),
  workspace: z.string().nullable(),
  template: z.string().nullable(),
  backend: z.string(),
  cwd: z.string().describe("Where its commands start."),
  ports: z.array(z.object({ port: z.int(), host_port: z.int() })),
  metadata: z.record(z.string(), z.string()),
  created_at: z.string(),
  expires_at: z.string(),
});

export function showSandbox({
  id,
  parts,
  createdAt,
  expiresAt,
}: LiveSandbox): z.output<typeof sandboxResource> {
  return {
    id,
    workspace: parts.draft.setup.workspace,
    template: parts.request.template ?? null,
    backend: parts.prepared.backend.name,
    cwd: parts.context.workspace.cwd,
    ports: parts.ports.map(({ port, hostPort }) => ({ port, host_port: hostPort })),
    metadata: parts.app.redactor.value(parts.request.metadata),
    created_at: createdAt.toISOString(),
    expires_at: expiresAt.toISOString(),
  };
}

export function sandboxOf({ service, caller, params }: Call<{ id: string }>): Promise<LiveSandbox> {
  return Sandboxes.of(service).get(caller, params.id);
}

export const SANDBOX_OPERATIONS = {
  createSandbox: operation({
    method: "POST",
    path: "/api/sandboxes",
    summary: "Start a sandbox, under the project's policy. Publishing ports takes an admin's key.",
    permission: "sandbox",
    body: sandboxRequest,
    result: sandboxResource,
    status: 201,
    handle: async ({ service, caller, body }) =>
      showSandbox(await Sandboxes.of(service).create(caller, body)),
  }),
  listSandboxes: operation({
    method: "GET",
    path: "/api/sandboxes",
    summary: "List all of the project's live sandboxes, oldest first.",
    permission: "sandbox",
    result: pageOf(sandboxResource),
    handle: async ({ service, caller }) => ({
      data: Sandboxes.of(service).list(caller).map(showSandbox),
      has_more: false,
    }),
  }),
  getSandbox: operation({
    method: "GET",
    path: "/api/sandboxes/{id}",
    summary: "Read a live sandbox. One that has ended gives 404, which says how it did.",
    permission: "sandbox",
    params: byId,
    result: sandboxResource,
    handle: async (call) => showSandbox(await sandboxOf(call)),
  }),
  extendSandbox: operation({
    method: "POST",
    path: "/api/sandboxes/{id}/extend",
    summary: "Set how long a sandbox lives, from now.",
    permission: "sandbox",
    params: byId,
    body: section({ ttl_seconds: lifetime }),
    result: sandboxResource,
    async handle(call) {
      const live = await sandboxOf(call);
      live.extend(call.body.ttl_seconds);
      return showSandbox(live);
    },
  }),
  killSandbox: operation({
    method: "DELETE",
    path: "/api/sandboxes/{id}",
    summary: "End a sandbox with all its processes. Its changes to a workspace stay staged in its session.",
    permission: "sandbox",
    params: byId,
    handle: ({ service, caller, params }) => Sandboxes.of(service).kill(caller, params.id),
  }),
  getSandboxDiff: operation({
    method: "GET",
    path: "/api/sandboxes/{id}/diff",
    summary: "Read what a live sandbox has changed in its workspace so far.",
    permission: "sandbox",
    params: byId,
    result: z.object({ id: z.string(), ...diffSchema.shape }),
    async handle(call) {
      const { id, parts } = await sandboxOf(call);
      return { id, ...diffAsJson(await parts.staged.glance()) };
    },
  }),
  runSandboxAgent: operation({
    method: "POST",
    path: "/api/sandboxes/{id}/agent",
    summary:
      "Have an agent take one turn in a sandbox, and wait for its result. What would ask is denied. Hanging up cancels it.",
    permission: "sandbox",
    params: byId,
    body: termsSchema
      .omit({ on_ask: true, frames: true, mode: true })
      .extend({ prompt: promptText })
      .strict(),
    result: z.object({
      id: z.string().describe("The agent's session."),
      status,
      text: z.string(),
      usage,
      error: problem.optional(),
    }),
    follows: true,
    async handle(call) {
      const { startAgentIn } = await import("../sandboxes/agents.ts");
      const { service, caller, body, signal } = call;
      const result = await startAgentIn(service, caller, await sandboxOf(call), body, signal);
      async function read() {
        const { id, status, text, usage, error } = await result();
        return { id, status, text, usage, error };
      }
      return new SlowJson(read, showProblem);
    },
  }),
};
