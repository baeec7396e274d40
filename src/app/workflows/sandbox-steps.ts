import type { Control, Questions } from "../../workflows/embedded/performer.ts";
import type { Effect, Task } from "../../workflows/interpreter/engine.ts";
import type { Outcome } from "../../workflows/interpreter/outcome.ts";
import type { RunContext } from "./context.ts";

export type SandboxTask = Task<Exclude<Effect, { type: "model" }>>;

export class SandboxSteps {
  constructor(readonly context: RunContext) {}

  async perform(task: SandboxTask, _control: Control): Promise<Outcome | Questions> {
    throw new Error(`${task.kind} steps are not built.`);
  }

  async recover(_task: SandboxTask): Promise<Outcome | undefined> {
    return undefined;
  }

  async close(): Promise<void> {}
}
