import * as z from "zod";
import { tenantPolicySchema } from "../../access/tenant-policy.ts";
import { LOCAL_TENANT, readAllowance, readTenant } from "../../access/tenants.ts";
import { section } from "../../base/config/fields.ts";
import { policySchema } from "../../policy/schema.ts";
import { listSecrets } from "../../vault/entries.ts";
import { setPolicy, showTenant } from "../access/tenants.ts";
import { readChoices } from "../service/choices.ts";
import { pageOf } from "./fields.ts";
import { operation } from "./operation.ts";

const policyResource = z.object({ policy: policySchema });

const named = z.object({ name: z.string(), description: z.string().optional() });

const declaredInput = z.object({
  type: z.enum(["string", "number", "integer", "boolean", "array", "object"]),
  description: z.string().optional(),
  default: z.unknown().optional(),
  required: z.boolean().optional().describe("One with no default is required, unless this is false."),
  enum: z.array(z.unknown()).optional(),
});

export const PROJECT_OPERATIONS = {
  getProject: operation({
    method: "GET",
    path: "/api/project",
    summary: "Read what the operator allows this project, and what it has spent today.",
    permission: "read",
    result: z.object({
      name: z.string(),
      allowance: z.object({
        daily_cost_usd: z.number().nullable(),
        requests_per_minute: z.int().nullable().describe("Null where the server's setting holds."),
        secrets: z.array(z.string()).describe("The vault's secrets that its definitions may name."),
        bucket_read: z
          .array(z.string())
          .optional()
          .describe("The prefixes that its agents' folders may read."),
        bucket_write: z.array(z.string()).optional().describe("Those that they may also write."),
      }),
      today: z.object({ day: z.string().describe("In UTC."), cost_usd: z.number() }),
      created_at: z.string(),
    }),
    handle: async ({ service: { app }, caller }) =>
      showTenant(app, await readTenant(app.store, caller.tenant)),
  }),
  getChoices: operation({
    method: "GET",
    path: "/api/choices",
    summary: "List the agents, workspaces and workflows that a new session or run can name.",
    permission: "prepare",
    result: z.object({
      agents: z.array(named),
      workspaces: z.array(named.pick({ name: true })),
      workflows: z.array(
        named.extend({
          inputs: z.record(z.string(), declaredInput),
          workspace: z.string().optional().describe("Where its runs work, unless one names another."),
          takes_workspace: z.boolean().describe("False for a file, which runs in the project that it is in."),
        }),
      ),
      has_more: z.boolean().describe("There are more agents or workflows than are listed."),
    }),
    handle: ({ service, caller }) => readChoices(service, caller),
  }),
  listSecrets: operation({
    method: "GET",
    path: "/api/secrets",
    summary: "List the names of all the secrets that the project may use. No route gives a value.",
    permission: "review",
    result: pageOf(z.object({ name: z.string(), set: z.boolean().describe("The vault has it.") })),
    async handle({ service, caller: { tenant } }) {
      const { store } = service.app;
      const stored = (await listSecrets(store)).map(({ name }) => name);
      const { secrets = [] } =
        tenant === LOCAL_TENANT ? { secrets: stored } : await readAllowance(store, tenant);
      const data = [...new Set(secrets)].sort().map((name) => ({ name, set: stored.includes(name) }));
      return { data, has_more: false };
    },
  }),
  getPolicy: operation({
    method: "GET",
    path: "/api/policy",
    summary: "Read the project's own policy. The operator's holds as well.",
    permission: "administer",
    result: policyResource,
    handle: async ({ service, caller }) => ({
      policy: (await readTenant(service.app.store, caller.tenant)).policy,
    }),
  }),
  putPolicy: operation({
    method: "PUT",
    path: "/api/policy",
    summary: "Replace the project's policy, from each session's next turn. It cannot name or reach the host.",
    permission: "administer",
    // Wrapped, so that a request with no body cannot clear it.
    body: section({ policy: tenantPolicySchema }),
    result: policyResource,
    async handle({ service, caller, body }) {
      await setPolicy(service.appFor(caller), caller.tenant, body.policy);
      return body;
    },
  }),
};
