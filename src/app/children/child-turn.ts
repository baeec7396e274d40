import type { OnAsk } from "../../approvals/asking.ts";
import { lineageOf } from "../../audit/lineage.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Account } from "../../budget/account.ts";
import type { EventListener } from "../../events/event-log.ts";
import type { SessionEvent } from "../../events/schema.ts";
import type { ExtensionContext } from "../../sessions/extension.ts";
import type { Placement } from "../../sessions/placement.ts";
import { findSession } from "../../sessions/records.ts";
import { Session } from "../../sessions/session.ts";
import type { TurnEnd, TurnSetup } from "../../sessions/turn.ts";
import type { Planning } from "../extensions/plan.ts";
import { governTurn } from "../turn/begin-turn.ts";
import { readHistory } from "../turn/history.ts";
import { runJob } from "../turn/run-job.ts";
import type { Child } from "./plan.ts";

/** What metrics and spans are made of. */
const OBSERVED = new Set<SessionEvent["type"]>([
  "model_call",
  "model_result",
  "tool_call",
  "tool_result",
  "approval_requested",
  "approval_answered",
  "approval_withdrawn",
]);

export interface Task {
  /** Of the child's session. */
  id: string;
  callId: string;
  prompt: string;
  /** The session exists, and stopped to wait for an answer. */
  isCarriedOn: boolean;
  accounts: readonly Account[];
  signal: AbortSignal;
  onEvent: EventListener;
}

/** Runs a child's turn in a session of its own, and in its parent's workspace. */
export async function runChild(
  { app }: Planning,
  parent: ExtensionContext,
  child: Child,
  task: Task,
): Promise<TurnEnd> {
  const { id, isCarriedOn, accounts, signal } = task;
  const { cwd, session: above, recorder, onChildEvent } = parent.setup;
  const history = await readHistory(app, isCarriedOn ? await findSession(app.store, id) : undefined);
  if (isCarriedOn && history.lastTurn?.runtime !== child.job.runtime) {
    const message = `It stopped to wait under ${history.lastTurn?.runtime}, and now names ${child.job.runtime}.`;
    throw new PaddockError("failed", message, "Give it its task again.");
  }
  const onEvent: EventListener = (event) => {
    task.onEvent(event);
    if (OBSERVED.has(event.type)) onChildEvent?.(event);
  };
  const job = {
    ...child.job,
    worker: await child.openWorker(),
    history,
    prepared: { ...child.job.prepared, cwd, publish: [] },
    options: { ...child.job.options, prompt: isCarriedOn ? "" : task.prompt, signal, onEvent },
    sandbox: child.borrowsSandbox ? parent.sandbox : undefined,
  };
  const { project, tenant, setup } = await findSession(app.store, above.id);
  const about = { id, parent: above.id, project, tenant, setup, title: `${child.name}: ${task.prompt}` };
  const session = await (isCarriedOn
    ? Session.hold(app, id)
    : Session.create(app, { ...about, kind: "child" }));
  try {
    session.audit.parent = lineageOf(above.audit.parent, above.id, task.callId);
    if (isCarriedOn) await session.setStatus("running");
    await governTurn(session, job.prepared.policy);
    const asking = askingOf(parent, child, isCarriedOn);
    return await runJob(app, session, job, {
      accounts,
      asking,
      recorder,
      onChildEvent,
      toolHooks: parent.gate.toolHooks,
      placement: loanTo(child, parent),
    });
  } finally {
    await session.release();
  }
}

/** A child asks as its parent would. */
function askingOf(
  { setup: { asking }, gate }: ExtensionContext,
  child: Child,
  resumed: boolean,
): TurnSetup["asking"] {
  const through = (onAsk: OnAsk): OnAsk =>
    typeof onAsk === "function" ? (approval, signal) => gate.questions.show(approval, signal) : onAsk;
  return {
    ...asking,
    tool: through(asking.tool),
    connection: through(asking.connection),
    frame: through(asking.frame),
    resumed,
    child: child.name,
  };
}

function loanTo(
  { effect, ownRules, borrowsSandbox }: Child,
  { setup: { placement } }: ExtensionContext,
): Placement {
  if (!borrowsSandbox && placement.lend)
    return placement.lend(effect === "reads" ? "read_only" : "write", ownRules);
  return {
    path: placement.path,
    open: () => Promise.reject(new Error("The workspace of this turn is not shared.")),
    close: async () => {},
  };
}
