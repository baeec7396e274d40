import { LOCAL_TENANT } from "../../access/tenants.ts";
import type { Asking } from "../../approvals/asking.ts";
import { formatDestination } from "../../base/addresses.ts";
import { explain, PaddockError } from "../../base/errors.ts";
import type { Approval } from "../../events/schema.ts";
import type { ToolAction } from "../../gate/action.ts";
import { Gate, type ToolResult } from "../../gate/gate.ts";
import { Network } from "../../gateway/network.ts";
import { decideHost } from "../../policy/network/rules.ts";
import type { Policy } from "../../policy/policy.ts";
import { storedLayer } from "../../policy/stored-layer.ts";
import type { Project } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import type { StagedWork } from "../review/staged-work.ts";
import type { Proposal } from "./proposal.ts";

export interface Admission {
  policy: Policy;
  asking: Asking;
  callId: string;
  signal: AbortSignal;
  /** Called once the gate has admitted it, just before anything is made. */
  begin?(): Promise<void>;
}

export type Admitted<Result> = { made: Result } | { waitingFor: Approval[] };

/** The server's project that a session belongs to. What the SDK does in its own process is the user's. */
export function tenantOf({ tenant }: Project): string | undefined {
  return tenant === LOCAL_TENANT ? undefined : tenant;
}

/** Takes a proposal through the gate as a tool call. A denial or a failure is logged, and thrown. */
export async function admit<Result>(
  app: App,
  work: StagedWork,
  proposal: Proposal<Result>,
  { asking, callId, signal, begin, ...given }: Admission,
): Promise<Admitted<Result>> {
  const { project } = work.stage;
  const { log, audit, store } = work.session;
  const policy = withForge(given.policy, project, proposal);
  const workspace = { path: project.root, cwd: project.root, sandboxed: true, rules: work.rules };
  const gate = new Gate({
    terms: { policy, workspace: { ...workspace, mode: "staged" } },
    spender: { project, agent: "" },
    asking: { ...asking, connection: { denyBecause: "a push cannot be held" } },
    store,
    log,
    audit,
    signal,
    idle: (waiting) => waiting,
  });
  const network = new Network({ host: app.host, policy, gate, log, publish: [], signal });
  let ending: { made: Result } | { error: unknown } | undefined;
  async function make(): Promise<ToolResult> {
    await begin?.();
    try {
      const made = await proposal.make({ dialler: await network.dialler(), policy, signal });
      ending = { made };
      return { outcome: "done", output: proposal.describe(made), summary: proposal.describe(made) };
    } catch (error) {
      ending = { error };
      const { message } = explain(error);
      return { outcome: signal.aborted ? "cancelled" : "failed", output: message, summary: message };
    } finally {
      await network.close();
    }
  }
  const result = await gate.perform(actionOf(proposal, policy, callId), make).finally(async () => {
    await gate.questions.stop();
    await audit.flush();
  });
  if (!result) return { waitingFor: gate.questions.open };
  if (!ending)
    throw new PaddockError("refused", result.output, "Nothing was made. The work is still staged.");
  if ("error" in ending) throw ending.error;
  return ending;
}

/**
 * A forge needs no rule, as a provider needs none. It is allowed for this one call, in which no agent runs. So deny
 * rules and an administrator's list still bind it, and a tenant still reaches only public addresses.
 */
function withForge(policy: Policy, project: Project, { destinations }: Proposal<unknown>): Policy {
  const rules = { network: { allow: destinations.map(formatDestination) } };
  const kind = tenantOf(project) === undefined ? "user" : "tenant";
  return { ...policy, layers: [...policy.layers, storedLayer(kind, "the forge", rules, { standing: true })] };
}

function actionOf(proposal: Proposal<unknown>, policy: Policy, callId: string): ToolAction {
  const { name, input, summary, destinations } = proposal;
  // An action names one host. If the rules are against any, nothing may begin.
  const destination = destinations.find((each) => decideHost(policy, each).verdict !== "allow");
  // It may have been held before, and a denial of it then stands.
  return { kind: "tool", effect: "acts", callId, name, input, summary, destination, heldIn: "" };
}
