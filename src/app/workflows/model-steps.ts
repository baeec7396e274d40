import type { Control, Questions } from "../../workflows/embedded/performer.ts";
import type { Effect, Task } from "../../workflows/interpreter/engine.ts";
import type { Outcome } from "../../workflows/interpreter/outcome.ts";
import type { RunContext } from "./context.ts";

export type ModelTask = Task<Extract<Effect, { type: "model" }>>;

export class ModelSteps {
  constructor(readonly context: RunContext) {}

  async perform(task: ModelTask, _control: Control): Promise<Outcome | Questions> {
    throw new Error(`${task.kind} steps are not built.`);
  }
}
