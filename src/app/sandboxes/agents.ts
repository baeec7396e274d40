import type { Caller } from "../../access/roles.ts";
import { DEFAULT_AGENT } from "../../agents/agent.ts";
import { lineageOf } from "../../audit/lineage.ts";
import { PaddockError } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { Problem } from "../../base/problem.ts";
import type { EventOf } from "../../events/schema.ts";
import type { Placement } from "../../sessions/placement.ts";
import { Session } from "../../sessions/session.ts";
import type { TurnTerms } from "../../sessions/turn-terms.ts";
import { requireNamedModel } from "../access/tenant-rules.ts";
import { findAgent, withInstructions } from "../service/agents.ts";
import { NO_HOST_CHOICES } from "../service/host-choices.ts";
import type { Service } from "../service/service.ts";
import { governTurn } from "../turn/begin-turn.ts";
import { type Job, planRun } from "../turn/plan-run.ts";
import { recordingRefusal } from "../turn/refusals.ts";
import { runJob } from "../turn/run-job.ts";
import type { LiveSandbox } from "./live-sandbox.ts";

const ENDED = new PaddockError("cancelled", "Its sandbox has ended.", "Give the sandbox a longer life.");

export type AgentTask = Omit<TurnTerms, "on_ask" | "frames" | "mode"> & { prompt: string };

/** Starts an agent's turn in a sandbox, unless it is refused, and gives the function that awaits it. One works at a time. */
export async function startAgentIn(
  service: Service,
  caller: Caller,
  live: LiveSandbox,
  task: AgentTask,
  signal: AbortSignal,
) {
  const { draft, prepared, context } = live.parts;
  const { agent = DEFAULT_AGENT, instructions, ...terms } = task;
  requireNamedModel(caller, terms.model);
  const app = await service.appForTurn(caller, draft.project);
  // The agent sees whatever the sandbox was given.
  app.redactor.learnFrom(live.parts.app.redactor);
  const ended = new AbortController();
  live.ending.then(() => ended.abort(ENDED));
  const { project } = prepared.survey;
  const options = {
    ...terms,
    agent: withInstructions(await findAgent(service, caller, agent), instructions),
    askedBy: "request",
    onAsk: "deny",
    signal: AbortSignal.any([ended.signal, context.signal, signal]),
    onEvent: () => {},
    template: live.parts.request.template,
    ...NO_HOST_CHOICES,
  } as const;
  const about = { project: project.root, tenant: draft.tenant, session: draft.id };
  const planned = await recordingRefusal(app, about, () => planRun(app, project, undefined, options));
  requireSameFiles(planned, live);
  if (live.agents.size > 0)
    throw new Problem("busy", `An agent is at work in sandbox ${live.id}.`, "Wait for it.");
  const job = { ...planned, sandbox: mayBorrow(planned, live) ? live.parts.sandbox : undefined };
  const placement = loanTo(job, live);

  async function run(): Promise<EventOf<"result">> {
    const { tenant, project: root, setup } = draft;
    const record = {
      kind: "child",
      parent: live.id,
      project: root,
      tenant,
      setup: JSON.stringify(setup),
      title: task.prompt,
    } as const;
    const session = await Session.create(app, record);
    try {
      session.audit.parent = lineageOf(undefined, live.id, `call_${newId()}`);
      await governTurn(session, job.prepared.policy);
      return (await runJob(app, session, job, { placement })).result;
    } finally {
      await session.release();
    }
  }
  const work = run().finally(() => live.agents.delete(work));
  live.agents.add(work);
  work.catch(() => {});
  return () => work;
}

/** Paddock's own loop works in the very sandbox, unless it needs a template, mounts, variables or doors of its own. */
function mayBorrow({ runtime, mode, agent, extensions, prepared }: Job, { parts }: LiveSandbox): boolean {
  if (prepared.template?.name !== parts.prepared.template?.name) return false;
  const { env, secrets, policy } = agent.definition;
  const needsOwn =
    env || secrets || policy || extensions.some(({ mounts, around }) => mounts?.length || around);
  return runtime === "native" && mode === "staged" && !needsOwn;
}

/** The sandbox's masks were made for the rules as they were then. */
function requireSameFiles({ prepared, extensions }: Job, { parts }: LiveSandbox): void {
  const rulesOf = ({ survey }: Job["prepared"]) => {
    const { denied, read_only, reveal } = survey.scan.rules.patterns;
    return JSON.stringify([denied, read_only, reveal].map((rules) => rules.map(({ value }) => value)));
  };
  const hasStricterChild = extensions.some(({ lendsUnder }) => lendsUnder?.length);
  if (rulesOf(prepared) === rulesOf(parts.prepared) && !hasStricterChild) return;
  throw new PaddockError(
    "refused",
    "The file rules of that agent are not those that the sandbox was built under.",
    "Put its rules in the policy, and create another sandbox.",
  );
}

function loanTo({ mode }: Job, { parts }: LiveSandbox): Placement {
  const { placement } = parts.context.setup;
  if (!placement.lend) throw new Error("The workspace of a sandbox is shared.");
  return placement.lend(mode === "read_only" ? "read_only" : "write");
}
