import * as z from "zod";
import { authenticate } from "../../access/keys.ts";
import { wholeNumber } from "../../app/api/fields.ts";
import { type Operations, operation, Relayed } from "../../app/api/operation.ts";
import { copiesSchema, deliverySchema, installationName, receiptSchema } from "../../audit/delivery.ts";
import { section } from "../../base/config/fields.ts";
import { Secret } from "../../base/secret.ts";
import { ROUTES } from "../../gateway/models/routes.ts";
import { PROTOCOLS } from "../../models/protocols.ts";
import { problemText } from "../../models/team/problem-text.ts";
import { teamModel, teamStanding } from "../../models/team/wire.ts";
import { showProblem } from "../openai-errors.ts";
import type { Protocol } from "../protocol.ts";

/** A server that no laptop uses loads neither. */
const gateway = () => import("../../app/team/gateway.ts");
const checkpoints = () => import("../../app/team/checkpoints.ts");

/** Both Anthropic's clients and OpenAI's read it. */
const errorSchema = z
  .object({
    type: z.literal("error"),
    error: z.object({
      type: z.string(),
      code: z.string(),
      message: z.string(),
      remedy: z.string(),
      param: z.string().nullable(),
    }),
  })
  .meta({ id: "GatewayError" });

const capitalised = (word: string) => word.replace(/^./, (first) => first.toUpperCase());

const CALLS: Operations = Object.fromEntries(
  [...ROUTES].map(([path, route]) => [
    `gateway${capitalised(route.protocol)}${capitalised(route.operation)}`,
    operation({
      method: "POST",
      path: `/gateway/{provider}${path}`,
      summary: `${route.operation === "count" ? "Count tokens" : "Call a model"} through ${PROTOCOLS[route.protocol]}, with the server's key.`,
      permission: "gateway",
      params: z.object({ provider: z.string() }),
      takesBytes: "application/json",
      givesBytes: "application/json",
      follows: true,
      async handle({ service, caller, params: { provider }, signal }) {
        const { relayCall } = await gateway();
        return new Relayed((request, response) =>
          relayCall(service, caller, { provider, route, request, response, signal }),
        );
      },
    }),
  ]),
);

export const teamGateway: Protocol = {
  name: "Team gateway",
  prefixes: ["/gateway/"],
  errorSchema,
  showProblem(problem): z.infer<typeof errorSchema> {
    const { error } = showProblem(problem);
    return { type: "error", error: { ...error, message: problemText(problem), remedy: problem.remedy } };
  },
  identify(store, headers) {
    const key = headers["x-api-key"];
    return typeof key === "string" ? authenticate(store, new Secret(key)) : undefined;
  },
  operations: {
    ...CALLS,
    gatewayStanding: operation({
      method: "GET",
      path: "/gateway/me",
      summary: "Tell a person their cap, what they have spent today, and the models that they may use.",
      permission: "gateway",
      result: teamStanding,
      handle: async ({ service, caller }) => (await gateway()).readStanding(service, caller),
    }),
    gatewayModel: operation({
      method: "GET",
      path: "/gateway/model",
      summary: "Read how to call a model, and what it costs.",
      permission: "gateway",
      query: section({
        name: z.string().min(1).optional().describe("PROVIDER/MODEL or an alias. By default, the server's."),
      }),
      result: teamModel,
      handle: async ({ service, caller, query }) => (await gateway()).readModel(service, caller, query.name),
    }),
    gatewaySendCheckpoints: operation({
      method: "POST",
      path: "/gateway/checkpoints",
      summary: "Add to the server's copies of an installation's checkpoints. With none, ask where they end.",
      permission: "gateway",
      body: deliverySchema,
      result: receiptSchema,
      handle: async ({ service, caller, body }) =>
        (await checkpoints()).receive(service.appFor(caller), caller, body),
    }),
    gatewayReadCheckpoints: operation({
      method: "GET",
      path: "/gateway/checkpoints",
      summary: "Read the copies of one of the person's own installations, oldest first.",
      permission: "gateway",
      query: section({
        installation: installationName,
        after: wholeNumber.default(0).describe("The `next` of the page before."),
      }),
      result: copiesSchema,
      handle: async ({ service, caller, query }) =>
        (await checkpoints()).readCopies(service.app.store, caller, query),
    }),
  },
};
