import { attemptId } from "../../../base/ids.ts";
import { sha256 } from "../../../base/sha256.ts";
import type { EventListener } from "../../../events/event-log.ts";
import { readEvents, readLast } from "../../../events/read-events.ts";
import type { EventOf } from "../../../events/schema.ts";
import { findSession, type SessionRecord, sessionExists } from "../../../sessions/records.ts";
import { Session } from "../../../sessions/session.ts";
import { patiently } from "../../../sessions/session-files.ts";
import type { Attempt } from "../../../workflows/interpreter/engine.ts";
import { holdSoon } from "../../review/choose-work.ts";
import { recoverStage } from "../../review/staged-work.ts";
import type { RunContext } from "../context.ts";

const ID_LENGTH = 16;

/** The session of one attempt at a step, which need not exist yet. */
export class Child {
  readonly id: string;

  private constructor(
    private readonly context: RunContext,
    private readonly run: SessionRecord,
    private readonly attempt: Attempt,
  ) {
    // A run's id may be used again once that run has been removed.
    this.id = sha256(`${run.id} ${run.created_at} ${attemptId(attempt)}`).slice(0, ID_LENGTH);
  }

  static async of(context: RunContext, attempt: Attempt): Promise<Child> {
    return new Child(context, await findSession(context.app.store, context.session.id), attempt);
  }

  async record(): Promise<SessionRecord | undefined> {
    const { store } = this.context.app;
    return (await sessionExists(store, this.id)) ? findSession(store, this.id) : undefined;
  }

  /** How its last turn ended, if that came to an end of its own. */
  async ending(): Promise<EventOf<"result"> | undefined> {
    const { store } = this.context.app;
    const result = await readLast(store, this.id, "result");
    if (!result || result.status === "waiting" || result.status === "cancelled") return undefined;
    const started = await readLast(store, this.id, "turn_started");
    return started && started.seq > result.seq ? undefined : result;
  }

  async answersGiven(): Promise<number> {
    let count = 0;
    for await (const event of readEvents(this.context.app.store, this.id, "result")) {
      if (event.type === "result" && event.status === "completed") count++;
    }
    return count;
  }

  /** The run's own result must be the only one that its listener hears. */
  readonly forward: EventListener = (event) => {
    if (event.type !== "result") this.context.onEvent(event);
  };

  /** Holds it for a turn, with the work of any that was killed collected. */
  async holding<T>(
    kind: "agent" | "command",
    signal: AbortSignal,
    use: (session: Session) => Promise<T>,
  ): Promise<T> {
    const { app } = this.context;
    const { id: parent, project, tenant, setup, title } = this.run;
    const about = {
      id: this.id,
      parent,
      project,
      tenant,
      setup,
      kind,
      title: `${this.attempt.step} of ${title}`,
    };
    const isNew = !(await sessionExists(app.store, this.id));
    const session = await (isNew ? Session.create(app, about) : holdSoon(app, this.id));
    try {
      session.audit.parent = `${parent}/${attemptId(this.attempt)}`;
      if (!isNew) await session.setStatus("running");
      await patiently(session, signal, () => recoverStage(app, this.context.project, this.id));
      return await use(session);
    } finally {
      await session.release();
    }
  }
}
