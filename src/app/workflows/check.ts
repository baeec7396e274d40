import { explain, PaddockError } from "../../base/errors.ts";
import { requireSandbox } from "../../policy/policy.ts";
import { requireWorkable } from "../../workspace/project.ts";
import { policyOfRun, type RunSetting } from "./context.ts";

/** Throws whatever would refuse a step that the definition can reach, before any has run. */
export async function checkRun(setting: RunSetting): Promise<void> {
  const { app, project, sandbox } = setting;
  if (!app.transcripts) {
    const message = "A workflow keeps its inputs and each step's output, and transcripts are off.";
    throw new PaddockError("refused", message, "Set transcripts: true in config.yaml.");
  }
  requireWorkable(app.host, project);
  requireSandbox(await policyOfRun(setting), sandbox ? "os" : "none");
}

export interface Findings {
  problems: Array<{ place: string; error: PaddockError }>;
  notes: Array<{ place: string; message: string }>;
}

export async function problemsOf(setting: RunSetting): Promise<Findings> {
  const place = setting.bundle.root.file;
  const problems = await checkRun(setting).then(
    () => [],
    (error) => [{ place, error: explain(error) }],
  );
  return { problems, notes: [] };
}
