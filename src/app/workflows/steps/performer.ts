import type { Performer } from "../../../workflows/embedded/performer.ts";
import type { RunContext } from "../context.ts";

export interface RunPerformer extends Performer {
  /** Call when no step is under way. It ends any sandbox, and logs what the run has staged. */
  close(): Promise<void>;
}

/** Each kind's part is loaded when a step first needs it. */
export function performerOf(context: RunContext): RunPerformer {
  let models: Promise<import("./model-steps.ts").ModelSteps> | undefined;
  let sandboxes: Promise<import("./sandbox-steps.ts").SandboxSteps> | undefined;
  const modelSteps = () => {
    models ??= import("./model-steps.ts").then(({ ModelSteps }) => new ModelSteps(context));
    return models;
  };
  const sandboxSteps = () => {
    sandboxes ??= import("./sandbox-steps.ts").then(({ SandboxSteps }) => new SandboxSteps(context));
    return sandboxes;
  };
  return {
    async perform({ work, ...task }, control) {
      if (work.type === "model") return (await modelSteps()).perform({ ...task, work }, control);
      return (await sandboxSteps()).perform({ ...task, work }, control);
    },
    async recover({ work, ...task }) {
      return work.type === "model" ? undefined : (await sandboxSteps()).recover({ ...task, work });
    },
    close: async () => (await sandboxes)?.close(),
  };
}
