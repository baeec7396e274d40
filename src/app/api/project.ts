import * as z from "zod";
import { tenantPolicySchema } from "../../access/tenant-policy.ts";
import { readTenant } from "../../access/tenants.ts";
import { section } from "../../base/config/fields.ts";
import { policySchema } from "../../policy/schema.ts";
import { setPolicy, showTenant } from "../tenants.ts";
import { operation } from "./operation.ts";

const policyResource = z.object({ policy: policySchema });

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
      }),
      today: z.object({ day: z.string().describe("In UTC."), cost_usd: z.number() }),
      created_at: z.string(),
    }),
    handle: async ({ service: { app }, caller }) =>
      showTenant(app, await readTenant(app.store, caller.tenant)),
  }),
  getPolicy: operation({
    method: "GET",
    path: "/api/policy",
    summary: "Read the project's own policy. The operator's holds as well, and is not shown.",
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
