import { PaddockError } from "../../base/errors.ts";
import { prefixed } from "../../base/problem.ts";
import type { Credential } from "../../gateway/credentials/keyring.ts";
import { destinationOfRule } from "../../policy/network/requests.ts";
import { decideHost } from "../../policy/network/rules.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Project } from "../../workspace/project.ts";
import { requireAllowedSecrets } from "../access/tenant-rules.ts";
import type { App } from "../app.ts";
import { authHeader } from "./auth-header.ts";

const SENDER = { subject: "It", use: "be sent for a sandbox" };

/** Finds the secret of each credential whose host can be reached. One that cannot be sent refuses the turn. */
export async function planCredentials(app: App, project: Project, policy: Policy): Promise<Credential[]> {
  const rules = policy.credentials.filter(
    (rule) => decideHost(policy, destinationOfRule(rule)).verdict !== "deny",
  );
  // At each turn, since the operator may have taken one back.
  const ofTenant = rules.filter(({ kind }) => kind === "tenant").map(({ fields }) => fields.secret);
  await requireAllowedSecrets(app, project, ofTenant);
  return rules.map((rule) => {
    try {
      return { rule, ...authHeader(app, rule.fields, SENDER) };
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      throw prefixed(`The credential for ${rule.fields.host} (${rule.source})`, error);
    }
  });
}
