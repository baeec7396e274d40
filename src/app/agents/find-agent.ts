import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { findProgram, pathFolders } from "../../base/programs.ts";
import type { Runtime } from "../../runtimes/catalogue.ts";
import type { AgentProgram } from "../../runtimes/external/lodging.ts";

export async function findAgent(host: Host, runtime: Runtime, projectRoot: string): Promise<AgentProgram> {
  const path = findProgram(runtime.program ?? "", pathFolders(host.env), projectRoot);
  if (path) return { argv: [path], mounts: [], warnings: [] };
  throw new PaddockError("usage", `${runtime.title} is not installed.`, "Install it.");
}
