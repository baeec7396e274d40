import type { Control, Questions } from "../../workflows/embedded/performer.ts";
import type { Effect, Task } from "../../workflows/interpreter/engine.ts";
import type { Outcome } from "../../workflows/interpreter/outcome.ts";
import { CallSteps } from "./call-steps.ts";
import type { RunContext } from "./context.ts";
import { RunWorkspace } from "./run-workspace.ts";

export type SandboxTask = Task<Exclude<Effect, { type: "model" }>>;

/** The steps that work in a sandbox. */
export class SandboxSteps {
  readonly #workspace: RunWorkspace;
  readonly #calls: CallSteps;

  constructor(readonly context: RunContext) {
    this.#workspace = new RunWorkspace(context);
    this.#calls = new CallSteps(context, this.#workspace);
  }

  async perform({ work, ...task }: SandboxTask, control: Control): Promise<Outcome | Questions> {
    if (work.type === "agent") throw new Error("agent steps are not built.");
    return this.#calls.perform({ ...task, work }, control);
  }

  async recover({ work, ...task }: SandboxTask): Promise<Outcome | undefined> {
    const end = work.type === "agent" ? undefined : await this.#calls.recover({ ...task, work });
    return end && "waitingFor" in end ? undefined : end;
  }

  close(): Promise<void> {
    return this.#workspace.close();
  }
}
