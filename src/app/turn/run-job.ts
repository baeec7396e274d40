import { PaddockError } from "../../base/errors.ts";
import type { EventOf, WorkspaceMode } from "../../events/schema.ts";
import { BUILT_IN, type Policy } from "../../policy/policy.ts";
import type { Session } from "../../sessions/session.ts";
import { patiently } from "../../sessions/session-files.ts";
import { runTurn, type TurnEnd, type TurnSetup } from "../../sessions/turn.ts";
import type { ApplyReport } from "../../workspace/apply/apply.ts";
import type { Review } from "../../workspace/review/review.ts";
import type { App } from "../app.ts";
import { inForce } from "../policy/in-force.ts";
import { applyAtEnd } from "../review/apply-at-end.ts";
import { StagedWork } from "../review/staged-work.ts";
import { askingOfOpen, askingOfRun } from "./asking.ts";
import { announce, placeTurn } from "./begin-turn.ts";
import { extendHistory } from "./history.ts";
import type { Job, RunOptions } from "./plan-run.ts";
import { modelNameOf, work } from "./worker.ts";

export interface RunReport extends TurnEnd {
  mode: WorkspaceMode;
  /** All that the session had staged when the turn ended. */
  review?: Review;
  applied?: ApplyReport;
  resumable: boolean;
  /** What must be given again to resume. */
  turn: Pick<EventOf<"turn_started">, "env" | "sandbox" | "trust">;
  /** It was the agent file, not a flag, that made the turn read-only. */
  readOnlyAgent: boolean;
  /** The runtime, if the turn was spent in its own terminal interface. */
  opened?: string;
}

interface JobParts
  extends Partial<
    Pick<TurnSetup, "berth" | "accounts" | "chargedTo" | "asking" | "recorder" | "onChildEvent" | "toolHooks">
  > {
  /** In another session's workspace. The caller has put this one's trail under the policy. */
  placement?: TurnSetup["placement"];
}

/** The caller holds the session. */
export async function runJob(
  app: App,
  session: Session,
  job: Job,
  { placement: lent, berth: kept, asking, ...given }: JobParts,
): Promise<RunReport> {
  const { options, agent, mode, history, prepared } = job;
  session.log.subscribe((event) => extendHistory(history, event));
  session.log.subscribe(options.onEvent);
  const { placement, staged, berth } = await patiently(session, options.signal, async () => {
    await session.files?.take();
    const { album, messages } = history.conversation;
    if (session.files) await album.preload(messages, session.log);
    return placeJob(app, session, job, { placement: lent, berth: kept });
  });
  const setup = {
    ...prepared,
    session,
    mode,
    placement,
    berth,
    ...given,
    agent: { name: agent.name, tools: agent.definition.tools },
    asking: asking ?? askingOf(app, options),
    signal: options.signal,
    timeLimit: timeLimitOf(prepared.policy, options),
  };
  let applied: ApplyReport | undefined;

  const end = await runTurn(setup, {
    async perform(context) {
      announce(app, setup, {
        prompt: options.prompt,
        agent: agent.name,
        agent_file: agent.file,
        runtime: job.runtime,
        interactive: options.opening && true,
        model: modelNameOf(job.worker),
        caps: job.caps,
      });
      return { text: await work(app, context, job), outputs: {} };
    },
    async conclude(signal) {
      if (!options.apply || !staged) return;
      const stagedWork = new StagedWork(app, session, staged.stage, staged.rules);
      await applyAtEnd(stagedWork, { accept: options.accept, signal, log: session.log }, (report) => {
        applied = report;
      });
    },
  });
  return {
    ...end,
    mode,
    review: staged?.review,
    applied,
    turn: {
      env: prepared.envFlags,
      sandbox: prepared.backend.name,
      trust: inForce(app.host, prepared.survey.project.root, prepared.policy).trust,
    },
    readOnlyAgent: agent.definition.mode === "read_only",
    opened: options.opening && job.runtime,
    resumable: app.transcripts && history.conversation.messages.length > 0,
  };
}

async function placeJob(app: App, session: Session, job: Job, { placement: lent, berth }: JobParts) {
  const { prepared, mode, extensions } = job;
  const shares = !lent?.lend && extensions.some(({ sharesWorkspace }) => sharesWorkspace);
  // A kept sandbox would hold its layer mounted beside the shared mounts.
  if (shares) await berth?.vacate();
  const kept = shares ? undefined : berth;
  const placed = lent
    ? { placement: lent, staged: undefined }
    : await placeTurn(app, session, prepared, mode, kept);
  if (!shares) return { ...placed, berth };
  const { SharedPlacement } = await import("../../sessions/shared-placement.ts");
  const stricter = extensions.flatMap(({ lendsUnder = [] }) => lendsUnder);
  return {
    ...placed,
    placement: new SharedPlacement(placed.placement, prepared, stricter),
    berth: undefined,
  };
}

function askingOf(app: App, options: RunOptions): TurnSetup["asking"] {
  const resumed = options.resume !== undefined;
  return options.opening ? askingOfOpen(app, resumed) : askingOfRun(app, options, resumed);
}

function timeLimitOf({ limits, layers }: Policy, options: RunOptions): TurnSetup["timeLimit"] {
  const { value, source } = limits.max_seconds;
  const isAskedFor = source !== BUILT_IN || layers.some(({ rules }) => rules.limits?.max_seconds);
  // The default is for an agent that nobody watches.
  if (options.opening && !isAskedFor) return undefined;
  const message = `The turn stopped: max_seconds of ${value} is reached (${source}).`;
  return {
    seconds: value,
    error: new PaddockError("limit", message, "Resume the session, or raise that limit."),
  };
}
