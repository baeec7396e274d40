import { unescape as decode } from "node:querystring";
import * as z from "zod";
import { byId, pageQuery } from "../../app/api/fields.ts";
import { Bytes, operation } from "../../app/api/operation.ts";
import { checked } from "../../app/api/perform.ts";
import { sandboxOf, showSandbox } from "../../app/api/sandboxes.ts";
import type { LiveSandbox } from "../../app/sandboxes/live-sandbox.ts";
import { lifetime, sandboxRequest } from "../../app/sandboxes/requests.ts";
import { Sandboxes } from "../../app/sandboxes/sandboxes.ts";
import { section } from "../../base/config/fields.ts";
import { LIMITS } from "../../base/limits.ts";
import { accessToken } from "./access.ts";
import { unsupported } from "./unsupported.ts";

/** The client picks its features by this. It is the first with streamed uploads, and has no file metadata. */
const ENVD_VERSION = "0.5.7";
/** What the client asks for when it is given no template. */
const NO_TEMPLATE = "base";

const { env, metadata, template, ttl_seconds } = sandboxRequest.shape;
const NOT_OFFERED = ["network", "mcp", "iam", "volumeMounts", "autoPause", "autoResume"] as const;

const creation = section({
  templateID: template,
  timeout: ttl_seconds,
  envVars: env,
  metadata,
  secure: z.boolean().optional().describe("A sandbox always needs its token."),
  allow_internet_access: z.boolean().optional().describe("The policy decides, so `false` is refused."),
  network: z.unknown().optional(),
  mcp: z.unknown().optional(),
  iam: z.unknown().optional(),
  volumeMounts: z.unknown().optional(),
  autoPause: z.unknown().optional(),
  autoPauseMemory: z.unknown().optional(),
  autoResume: z.object({ enabled: z.boolean() }).optional(),
});

const info = z.object({
  sandboxID: z.string(),
  templateID: z.string(),
  metadata: z.record(z.string(), z.string()),
  state: z.literal("running"),
  startedAt: z.string(),
  endAt: z.string(),
  envdVersion: z.string(),
});
const connection = info.extend({ envdAccessToken: z.string() });

const listQuery = section({
  ...pageQuery.pick({ limit: true, order: true }).shape,
  nextToken: z.string().optional(),
  metadata: z.string().optional().describe("Pairs, as in a query, that a sandbox must all have."),
  state: z.string().optional(),
  template: z.string().optional(),
  startedAfter: z.iso.datetime().optional(),
});

function infoOf(live: LiveSandbox): z.output<typeof info> {
  const shown = showSandbox(live);
  return {
    sandboxID: shown.id,
    templateID: shown.template ?? NO_TEMPLATE,
    metadata: shown.metadata,
    state: "running",
    startedAt: shown.created_at,
    endAt: shown.expires_at,
    envdVersion: ENVD_VERSION,
  };
}

function connectionTo(live: LiveSandbox, keyId: string): z.output<typeof connection> {
  return { ...infoOf(live), envdAccessToken: accessToken(keyId, live.id) };
}

function fits(sandbox: z.output<typeof info>, query: z.output<typeof listQuery>): boolean {
  const { state = "running", template = sandbox.templateID, startedAfter } = query;
  // The client encodes each part twice.
  const has = ([key, value]: [string, string]) => sandbox.metadata[decode(key)] === decode(value);
  return (
    state.split(",").includes(sandbox.state) &&
    template === sandbox.templateID &&
    (startedAfter === undefined || new Date(sandbox.startedAt) >= new Date(startedAfter)) &&
    [...new URLSearchParams(query.metadata)].every(has)
  );
}

/** A place in the list that holds when the sandbox at it has gone. */
function cursorOf({ startedAt, sandboxID }: z.output<typeof info>): string {
  return `${startedAt}_${sandboxID}`;
}

export const LIFECYCLE_OPERATIONS = {
  e2bCreate: operation({
    method: "POST",
    path: "/v2/sandboxes",
    summary: "Start a sandbox with an empty workspace.",
    permission: "sandbox",
    body: creation,
    result: connection,
    status: 201,
    async handle({ service, caller, body }) {
      const asked = { ...body, autoResume: body.autoResume?.enabled };
      const option = NOT_OFFERED.find((name) => asked[name]);
      if (option) throw unsupported(`The option ${option}`);
      if (body.allow_internet_access === false) {
        throw unsupported(
          "Turning the network off for one sandbox",
          "The policy decides; by default it is off.",
        );
      }
      const request = checked(sandboxRequest, {
        template: body.templateID === NO_TEMPLATE ? undefined : body.templateID,
        ttl_seconds: body.timeout,
        env: body.envVars,
        metadata: body.metadata,
      });
      return connectionTo(await Sandboxes.of(service).create(caller, request), caller.actor);
    },
  }),
  e2bList: operation({
    method: "GET",
    path: "/v2/sandboxes",
    summary: "List the live sandboxes. The header x-next-token leads to the next page.",
    permission: "sandbox",
    query: listQuery,
    result: z.array(info),
    async handle({ service, caller, query }) {
      const { order, nextToken, limit } = query;
      const precedes = (a: string, b: string) => (order === "asc" ? a < b : a > b);
      const rest = Sandboxes.of(service)
        .list(caller)
        .map(infoOf)
        .filter((each) => fits(each, query) && (!nextToken || precedes(nextToken, cursorOf(each))))
        .sort((a, b) => (precedes(cursorOf(a), cursorOf(b)) ? -1 : 1));
      const last = rest.length > limit ? rest[limit - 1] : undefined;
      const page = Buffer.from(JSON.stringify(rest.slice(0, limit)));
      return new Bytes(page, "application/json", last && { "x-next-token": cursorOf(last) });
    },
  }),
  e2bGet: operation({
    method: "GET",
    path: "/sandboxes/{id}",
    summary: "Read a live sandbox.",
    permission: "sandbox",
    params: byId,
    result: info,
    handle: async (call) => infoOf(await sandboxOf(call)),
  }),
  e2bConnect: operation({
    method: "POST",
    path: "/v2/sandboxes/{id}/connect",
    summary: "Get a sandbox's token. It then lives for at least the timeout.",
    permission: "sandbox",
    params: byId,
    body: section({ timeout: lifetime.default(LIMITS.defaultSandboxSeconds) }),
    result: connection,
    async handle(call) {
      const live = await sandboxOf(call);
      const { timeout } = call.body;
      if (live.expiresAt.getTime() < Date.now() + timeout * 1000) live.extend(timeout);
      return connectionTo(live, call.caller.actor);
    },
  }),
  e2bSetTimeout: operation({
    method: "POST",
    path: "/sandboxes/{id}/timeout",
    summary: "Set how many seconds a sandbox lives, from now.",
    permission: "sandbox",
    params: byId,
    body: section({ timeout: lifetime }),
    async handle(call) {
      (await sandboxOf(call)).extend(call.body.timeout);
    },
  }),
  e2bKill: operation({
    method: "DELETE",
    path: "/sandboxes/{id}",
    summary: "End a sandbox.",
    permission: "sandbox",
    params: byId,
    handle: ({ service, caller, params }) => Sandboxes.of(service).kill(caller, params.id),
  }),
};
