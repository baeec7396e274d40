import { PaddockError } from "../../../base/errors.ts";
import { attemptId } from "../../../base/ids.ts";
import type { Json } from "../../../base/json.ts";
import { errorOf, failureFields } from "../../../events/failure.ts";
import type { EventOf } from "../../../events/schema.ts";
import type { Policy } from "../../../policy/policy.ts";
import type { Placement } from "../../../sessions/placement.ts";
import type { Session } from "../../../sessions/session.ts";
import { patiently } from "../../../sessions/session-files.ts";
import { Stint } from "../../../sessions/stint.ts";
import { runTurn, type TurnContext } from "../../../sessions/turn.ts";
import { withSandbox } from "../../../sessions/with-sandbox.ts";
import type { Control, Questions } from "../../../workflows/embedded/performer.ts";
import type { Effect, Task } from "../../../workflows/interpreter/engine.ts";
import { isFailure, type Outcome } from "../../../workflows/interpreter/outcome.ts";
import { askingOfRun } from "../../turn/asking.ts";
import { announce, placeTurn } from "../../turn/begin-turn.ts";
import { type Preparation, prepare } from "../../turn/preparation.ts";
import type { RunContext } from "../context.ts";
import type { Call } from "./call.ts";
import { Child } from "./child.ts";
import { onceEach } from "./once-each.ts";
import type { Access, RunWorkspace } from "./run-workspace.ts";
import { scriptCall } from "./script-call.ts";
import { toolCall } from "./tool-call.ts";
import { turnOptions } from "./turn-options.ts";
import { outcomeOfTurn } from "./turn-outcome.ts";

type CallTask = Task<Extract<Effect, { type: "run" | "tool" }>>;

interface Step {
  task: CallTask;
  call: Call;
  control: Control;
  prepared: Preparation;
}

/** A run's `run` and `tool` steps. */
export class CallSteps {
  readonly #warn = onceEach((message) => this.context.session.log.warn(message));

  constructor(
    private readonly context: RunContext,
    private readonly workspace: RunWorkspace,
  ) {}

  async perform(task: CallTask, control: Control): Promise<Outcome | Questions> {
    const { context } = this;
    const { app, project } = context;
    const call =
      task.work.type === "run" ? await scriptCall(context, task.work, task.timeoutMs) : toolCall(task.work);
    return this.workspace.visit({
      access: accessOf(task, call),
      signal: control.signal,
      plan: async () => ({ prepared: await prepare(app, project, turnOptions(context)) }),
      work: ({ prepared }, { placement, berth }) => {
        control.takeTurn();
        const step = { task, call, control, prepared };
        return placement ? this.#inRun(step, placement, berth) : this.#inChild(step);
      },
    });
  }

  async recover(task: CallTask): Promise<Outcome | undefined> {
    if (task.work.workspace !== "own") return undefined;
    const result = await (await Child.of(this.context, task)).ending();
    return result && outcomeOf(result);
  }

  async #inRun(step: Step, placement: Placement, berth: TurnContext["berth"]): Promise<Outcome | Questions> {
    const { session } = this.context;
    await session.audit.keepUnder(step.prepared.policy.audit, session.project);
    step.prepared.warnings.forEach(this.#warn);
    const stint = new Stint({ ...this.#setup(step, session), placement, berth });
    const outcome = await stint.work((context) => performCall(context, step));
    stint.dispose();
    if (!stint.error) return outcome as Outcome;
    if (stint.error.kind === "waiting") return { waitingFor: stint.context.gate.questions.open };
    return outcomeOfTurn(failureFields(stint.error), outcome?.output ?? null);
  }

  async #inChild(step: Step): Promise<Outcome | Questions> {
    const { app } = this.context;
    const child = await Child.of(this.context, step.task);
    const { signal } = step.control;
    return child.holding("command", signal, async (session) => {
      session.log.subscribe(child.forward);
      const { placement } = await patiently(session, signal, () =>
        placeTurn(app, session, step.prepared, "staged"),
      );
      const setup = { ...this.#setup(step, session), placement };
      let outcome: Outcome | undefined;
      const { result } = await runTurn(setup, {
        async perform(context) {
          announce(app, setup, { prompt: `step ${step.task.step}` });
          outcome = await performCall(context, step, child.id);
          return { text: "", outputs: { output: outcome?.output } };
        },
        async conclude() {
          if (outcome && isFailure(outcome)) throw errorOf(outcome);
        },
      });
      return result.approvals ? { waitingFor: result.approvals } : outcomeOf(result);
    });
  }

  #setup({ task, call, control, prepared }: Step, session: Session) {
    const { app, project } = this.context;
    const asking = askingOfRun(app, turnOptions(this.context), false);
    return {
      ...prepared,
      session,
      cwd: project.root,
      mode: accessOf(task, call) === "read" ? ("read_only" as const) : ("staged" as const),
      asking: { ...asking, connection: { denyBecause: "a step cannot be held while it runs" } },
      signal: control.signal,
      timeLimit: timeLimitOfStep(prepared.policy),
    };
  }
}

function timeLimitOfStep({ limits }: Policy) {
  const { value, source } = limits.max_seconds;
  const error = new PaddockError(
    "limit",
    `max_seconds of ${value} is reached (${source}).`,
    "Raise that limit.",
  );
  return { seconds: value, error };
}

function accessOf({ work }: CallTask, call: Call): Access {
  if (work.workspace === "own") return "own";
  if (work.workspace === "read_only" || call.onlyReads) return "read";
  // No other step may have been in a sandbox that is given a secret, or come into it afterwards.
  return work.type === "run" && work.secrets.length === 0 ? "warm" : "write";
}

function performCall(context: TurnContext, { task, call, control }: Step, child?: string) {
  return call.perform({
    context,
    // It may have been held before, and a denial of it then stands.
    identity: { callId: attemptId(task), heldIn: "" },
    lend: (use) =>
      withSandbox(context, async (sandbox) => {
        await control.begin(child, call.graceMs);
        return use(sandbox);
      }),
  });
}

function outcomeOf(result: EventOf<"result">): Outcome {
  return outcomeOfTurn(result, (result.outputs.output ?? null) as Json);
}
