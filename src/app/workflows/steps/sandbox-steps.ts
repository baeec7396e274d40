import { isProposalTool } from "../../../policy/proposal-tools.ts";
import type { Control, Questions } from "../../../workflows/embedded/performer.ts";
import type { Effect, Task } from "../../../workflows/interpreter/engine.ts";
import type { Outcome } from "../../../workflows/interpreter/outcome.ts";
import type { RunContext } from "../context.ts";
import { AgentSteps } from "./agent-steps.ts";
import { CallSteps } from "./call-steps.ts";
import { onceEach } from "./once-each.ts";
import { RunWorkspace } from "./run-workspace.ts";

export type SandboxTask = Task<Exclude<Effect, { type: "model" }>>;

/** The steps that work in a sandbox. */
export class SandboxSteps {
  readonly #context: RunContext;
  readonly #workspace: RunWorkspace;
  readonly #calls: CallSteps;
  readonly #agents: AgentSteps;

  constructor(given: RunContext) {
    // Each step is prepared like a turn, and would repeat a turn's warnings.
    const context = { ...given, app: { ...given.app, warn: onceEach(given.app.warn) } };
    this.#context = context;
    this.#workspace = new RunWorkspace(context);
    this.#calls = new CallSteps(context, this.#workspace);
    this.#agents = new AgentSteps(context, this.#workspace);
  }

  async perform({ work, ...task }: SandboxTask, control: Control): Promise<Outcome | Questions> {
    if (work.type === "tool" && isProposalTool(work.name)) {
      const { performProposal } = await import("./proposal-steps.ts");
      return performProposal(this.#context, this.#workspace, { ...task, work }, control);
    }
    if (work.type === "agent") return this.#agents.perform({ ...task, work }, control);
    return this.#calls.perform({ ...task, work }, control);
  }

  recover({ work, ...task }: SandboxTask): Promise<Outcome | undefined> {
    if (work.type === "agent") return this.#agents.recover({ ...task, work });
    return this.#calls.recover({ ...task, work });
  }

  close(): Promise<void> {
    return this.#workspace.close();
  }
}
