import { PaddockError } from "../../../base/errors.ts";
import { failureFields } from "../../../events/failure.ts";
import type { EventOf } from "../../../events/schema.ts";
import type { Placement } from "../../../sessions/placement.ts";
import { patiently } from "../../../sessions/session-files.ts";
import type { TurnEnd } from "../../../sessions/turn.ts";
import type { Control, Questions } from "../../../workflows/embedded/performer.ts";
import type { Effect, Task } from "../../../workflows/interpreter/engine.ts";
import { completed, failed, type Outcome } from "../../../workflows/interpreter/outcome.ts";
import { governTurn } from "../../turn/begin-turn.ts";
import { type History, needsPrompt, readHistory } from "../../turn/history.ts";
import type { Job } from "../../turn/plan-run.ts";
import { runJob } from "../../turn/run-job.ts";
import { policyOfRun, type RunContext } from "../context.ts";
import { accountsOfChild, asStepError, isFinal } from "./accounts.ts";
import { Child } from "./child.ts";
import { planAgent } from "./plan-agent.ts";
import type { RunWorkspace } from "./run-workspace.ts";
import { outcomeOfTurn } from "./turn-outcome.ts";

type AgentTask = Task<Extract<Effect, { type: "agent" }>>;

interface Step {
  task: AgentTask;
  child: Child;
  control: Control;
}

/** The answer does not fit the schema, and the agent is to be told so. */
interface Misfit {
  correction: string;
}

const AFTER_INTERRUPTION =
  "You were interrupted. Finish the task if you have not, and give your final answer.";

/** A run's `agent` steps. What comes next is read from the child's log, so a crash at any point loses nothing. */
export class AgentSteps {
  constructor(
    private readonly context: RunContext,
    private readonly workspace: RunWorkspace,
  ) {}

  async perform(task: AgentTask, given: Control): Promise<Outcome | Questions> {
    if (task.work.prompt.trim() === "") return failed("The prompt is empty.", "Give the agent a task.");
    const child = await Child.of(this.context, task);
    let beginning: Promise<void> | undefined;
    const control = { ...given, begin: () => (beginning ??= given.begin(child.id)) };
    const step = { task, child, control };
    const { session: run } = this.context;
    const earlier = await patiently(run, given.signal, () => child.ending());
    let verdict = earlier && (await judge(step, earlier));
    while (!verdict || "correction" in verdict) {
      const { result, error } = await this.#takeTurn(step, verdict).catch((thrown) => {
        throw asStepError(thrown, run.id);
      });
      if (result.approvals) return { waitingFor: result.approvals };
      if (error) return outcomeOfTurn(failureFields(asStepError(error, run.id)), null, isFinal(error));
      verdict = await judge(step, result);
    }
    return verdict;
  }

  async recover(task: AgentTask): Promise<Outcome | undefined> {
    const child = await Child.of(this.context, task);
    const ending = await child.ending();
    const verdict = ending && (await judge({ task, child }, ending));
    return verdict && "correction" in verdict ? undefined : verdict;
  }

  async #takeTurn(step: Step, misfit: Misfit | undefined): Promise<TurnEnd> {
    const { work, ceilings } = step.task;
    const agent = await this.context.findAgent(work.name);
    const isReadOnly = work.workspace === "read_only" || agent.definition.mode === "read_only";
    const inShared = isReadOnly ? "read" : "write";
    return this.workspace.visit({
      access: work.workspace === "own" ? "own" : inShared,
      signal: step.control.signal,
      plan: () => planAgent(this.context, { agent, isReadOnly, ceilings }),
      work: (job, { placement }) => this.#runTurn(step, job, placement, misfit),
    });
  }

  async #runTurn({ task, child, control }: Step, job: Job, placement?: Placement, misfit?: Misfit) {
    const { app, session: run } = this.context;
    const accounts = accountsOfChild(run.id, task.ceilings, await policyOfRun(this.context));
    const history = await patiently(run, control.signal, async () => readHistory(app, await child.record()));
    requireSameRuntime(history, job);
    const prompt = misfit?.correction ?? (await promptOf(task, history));
    const resume = history.lastTurn && child.id;
    const options = {
      ...job.options,
      prompt,
      resume,
      signal: control.signal,
      onEvent: child.forward,
    };
    await control.begin();
    return child.holding("agent", control.signal, async (session) => {
      if (placement) await governTurn(session, job.prepared.policy);
      return runJob(
        app,
        session,
        { ...job, options, history },
        { accounts, placement, onChildEvent: child.forward },
      );
    });
  }
}

/** Its questions, and their answers, mean nothing to another agent. */
function requireSameRuntime({ conversation, lastTurn }: History, { runtime, agent }: Job): void {
  if (!conversation.isWaiting || lastTurn?.runtime === runtime) return;
  const message = `The agent ${agent.name} stopped to wait under ${lastTurn?.runtime}, and now names ${runtime}.`;
  throw new PaddockError("failed", message, "Resume with --retry, which starts the step afresh.");
}

async function promptOf({ work: { prompt, schema } }: AgentTask, history: History): Promise<string> {
  if (history.lastTurn) return needsPrompt(history) ? AFTER_INTERRUPTION : "";
  if (!schema) return prompt;
  const { schemaInstruction } = await import("./structured.ts");
  return `${prompt}\n\n${schemaInstruction(schema)}`;
}

async function judge(
  { task, child }: Omit<Step, "control">,
  result: EventOf<"result">,
): Promise<Outcome | Misfit> {
  const { schema } = task.work;
  if (result.error) return outcomeOfTurn(result, null);
  if (!schema) return completed(result.text);
  const { correction, parseReply } = await import("./structured.ts");
  const parsed = parseReply(schema, result.text);
  if ("value" in parsed) return completed(parsed.value);
  if ((await child.answersGiven()) === 1) return { correction: correction(parsed.problem) };
  const message = `The agent's answer did not fit the schema, even after a correction. ${parsed.problem}`;
  return { ...failed(message, "Make the prompt clearer, or give the step retry."), output: result.text };
}
