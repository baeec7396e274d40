import type { Host } from "../../base/host.ts";
import { isWithin } from "../../base/paths.ts";
import type { Runtime } from "../../runtimes/catalogue.ts";
import type { Backend } from "../../sandbox/backend.ts";
import { copyFolder, copyIn, howToGet, searchAgent } from "../agents/find-agent.ts";
import { trialView } from "../scratch.ts";
import type { Finding } from "./doctor.ts";

/** Finds an agent as a run would. */
export async function examineAgent(
  host: Host,
  runtime: Runtime,
  backend: Backend,
  projectRoot: string | undefined,
  scratch: string,
): Promise<Finding> {
  const view = trialView(host, scratch);
  const found = await searchAgent(host, runtime, { projectRoot, backend, view });
  if (!found) return { status: "absent", detail: `Not installed. ${howToGet(runtime)}` };
  const { file, version, warnings } = found;
  const [warning] = warnings;
  if (!warning) return { status: "ok", detail: `${version ?? "experimental,"} at ${file}`, program: file };
  const copy = copyFolder(host, runtime);
  const remedy =
    copyIn(copy, runtime) && !isWithin(copy, file)
      ? "Paddock's home has it, but the one on the PATH comes first. Update that one, or take it off the PATH."
      : "If it misbehaves, install that version in its place.";
  return { status: "warning", detail: warning, remedy, program: file };
}
