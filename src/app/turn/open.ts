import { PaddockError } from "../../base/errors.ts";
import { type ExternalName, RUNTIMES } from "../../runtimes/catalogue.ts";
import type { App } from "../app.ts";
import type { Opening, RunOptions } from "./plan-run.ts";
import { runAgent } from "./run.ts";
import type { RunReport } from "./run-job.ts";

export interface OpenOptions extends Omit<RunOptions, "prompt"> {
  runtime: ExternalName;
  opening: Opening;
}

/** A turn that a person spends in another agent's own terminal interface. */
export async function openAgent(app: App, options: OpenOptions): Promise<RunReport> {
  const { name, load } = RUNTIMES[options.runtime];
  if ((await load()).driver.open) return runAgent(app, { ...options, prompt: "" });
  throw new PaddockError(
    "usage",
    `The runtime ${name} has no terminal interface to open.`,
    `Use \`paddock run --runtime ${name}\`, or give the program to \`paddock open command\` in an agent file.`,
  );
}
