import { keepReserve } from "../../../base/disk-reserve.ts";
import { LIMITS } from "../../../base/limits.ts";
import { Serial } from "../../../base/serial.ts";
import { Turnstile } from "../../../base/turnstile.ts";
import { isOutage } from "../../../bucket/bucket.ts";
import { inLine, whileReachable } from "../../../bucket/patience.ts";
import { Berth } from "../../../sessions/berth.ts";
import type { Placement } from "../../../sessions/placement.ts";
import { patiently, storePatiently } from "../../../sessions/session-files.ts";
import { SharedView, viewKeyOf } from "../../../sessions/shared-view.ts";
import { StagedPlacement, type StagingChoice, stagedEvent } from "../../../sessions/staged-placement.ts";
import { listStage } from "../../../workspace/review/review.ts";
import { Stage } from "../../../workspace/staging/stage.ts";
import { rulesFor } from "../../../workspace/survey.ts";
import { recoverStage } from "../../review/staged-work.ts";
import type { Preparation } from "../../turn/preparation.ts";
import { policyOfRun, type RunContext } from "../context.ts";

/** A `warm` writer may share a sandbox with those before and after it. */
export type Access = "warm" | "write" | "read" | "own";

export interface Planned {
  prepared: Preparation;
}

/** With a workspace of its own, a step is lent nothing. */
interface Loan {
  placement?: Placement;
  berth?: Berth;
}

/** It is planned only once its turn has come, so that it is under the rules and the masks of that moment. */
export interface Visit<Plan extends Planned, Result> {
  access: Access;
  signal: AbortSignal;
  plan(): Promise<Plan>;
  work(plan: Plan, loan: Loan): Promise<Result>;
}

/** A run's stage, lent to one writer or to many readers at a time. */
export class RunWorkspace {
  readonly #stage: Stage;
  readonly #berth = new Berth({ keepsScratch: false });
  readonly #door = new Turnstile();
  readonly #sandboxes = new Turnstile(LIMITS.runSandboxes);
  #view: SharedView | undefined;
  #readers = 0;
  #clearedFor: SharedView | undefined;
  readonly #changes = new Serial();

  constructor(private readonly context: RunContext) {
    this.#stage = new Stage(context.project, context.session.id);
  }

  visit<Plan extends Planned, Result>(visit: Visit<Plan, Result>): Promise<Result> {
    const { files } = this.context.session;
    if (!files) return this.#visit(visit);
    const plan = () => files.patiently(visit.signal, visit.plan);
    return files.patiently(visit.signal, () => files.take()).then(() => this.#visit({ ...visit, plan }));
  }

  #visit<Plan extends Planned, Result>(visit: Visit<Plan, Result>): Promise<Result> {
    const { access, signal, plan, work } = visit;
    if (access === "read") return this.#read(visit, "readers");
    if (access === "own") return this.#withSlot(signal, async () => work(await plan(), {}));
    return this.#door.pass(visit, signal, () => this.#withSlot(signal, () => this.#write(visit)));
  }

  /** Call when no step is under way. */
  async close(): Promise<void> {
    const { app, project, session } = this.context;
    // Each step that finished has been stored. The rest must not keep a cancelled run from ending.
    await whileReachable(app.bucket, () => this.#clear()).catch((error) => {
      if (!isOutage(error)) throw error;
    });
    const { keptFrom, runRules } = this.#stage.read();
    if (!keptFrom) return;
    // A policy that has become unreadable must not keep a run from ending.
    const policy = await policyOfRun(this.context).catch(() => undefined);
    if (!policy) return;
    const rules = rulesFor(project.root, app.host, project, policy).with(runRules);
    session.log.append(stagedEvent(keptFrom.layer, listStage(this.#stage, rules)));
  }

  #withSlot<T>(signal: AbortSignal, use: () => Promise<T>): Promise<T> {
    return this.#sandboxes.pass("all", signal, use);
  }

  async #write<Plan extends Planned, Result>(visit: Visit<Plan, Result>): Promise<Result> {
    const { access, signal, plan, work } = visit;
    const { session } = this.context;
    // Only a sandbox can be frozen.
    const berth = access === "warm" && this.context.sandbox ? this.#berth : undefined;
    if (!berth || this.#stage.hasOpenTurn) await patiently(session, signal, () => this.#clear());
    const planned = await plan();
    const onCollected = () => storePatiently(session, signal);
    const placement = this.#placement(planned.prepared, { berth, readOnly: false, onCollected });
    return work(planned, { berth, placement });
  }

  /** A reader that may not see what the others do lines up again, with those that are like it. */
  async #read<Plan extends Planned, Result>(visit: Visit<Plan, Result>, group: string): Promise<Result> {
    const attempt = async () => {
      const planned = await visit.plan();
      const key = viewKeyOf(planned.prepared.survey, planned.prepared.backend);
      if (this.#view && this.#view.key !== key) return { key };
      const work = (placement: Placement) => visit.work(planned, { placement });
      return { result: await this.#inView(planned, key, visit.signal, work) };
    };
    const end = await this.#door.pass(group, visit.signal, () => this.#withSlot(visit.signal, attempt));
    return end.key === undefined ? end.result : this.#read(visit, end.key);
  }

  async #inView<T>(
    { prepared }: Planned,
    key: string,
    signal: AbortSignal,
    use: (placement: Placement) => Promise<T>,
  ): Promise<T> {
    this.#view ??= new SharedView(this.#placement(prepared, { readOnly: true }), key);
    const view = this.#view;
    this.#readers++;
    try {
      // Each reader waits with its own patience, and the first to get through has cleared up for all.
      await patiently(this.context.session, signal, () => this.#clearFor(view));
      return await use(view.placement);
    } finally {
      if (--this.#readers === 0) {
        this.#view = undefined;
        await this.#change(() => view.close());
      }
    }
  }

  #clearFor(view: SharedView): Promise<void> {
    return this.#change(async () => {
      if (this.#clearedFor !== view) await this.#clear();
      this.#clearedFor = view;
    });
  }

  /** The making ready for a view, or the removal of one. */
  #change(step: () => Promise<void>): Promise<void> {
    return inLine(this.#changes, "", step);
  }

  /** Leaves no sandbox and no layer, and the work of one that was killed collected. */
  async #clear(): Promise<void> {
    const { app, project, session } = this.context;
    await this.#berth.vacate();
    this.#berth.removeLayer();
    await recoverStage(app, project, session.id);
  }

  #placement(
    prepared: Preparation,
    { berth, ...use }: Pick<StagingChoice, "readOnly" | "onCollected"> & { berth?: Berth },
  ) {
    const { app, session } = this.context;
    keepReserve(app.host.home);
    const choice = { layer: app.config.staging, ...use, shows: "nothing" } as const;
    return new StagedPlacement({ ...prepared, log: session.log, berth }, this.#stage, choice);
  }
}
