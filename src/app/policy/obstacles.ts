import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { safeAnchorFolder } from "../../audit/anchors.ts";
import { errorMessage, PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { anchorPlaces } from "../../policy/anchor-places.ts";
import type { Policy } from "../../policy/policy.ts";
import { confine } from "../../sandbox/resources/confine.ts";
import { Sandbox } from "../../sandbox/sandbox.ts";
import { guardedRoot, type Project } from "../../workspace/project.ts";
import { surroundings } from "../../workspace/surroundings.ts";
import { withApp } from "../app.ts";
import { loadConfig } from "../config.ts";
import { trialView, withScratch } from "../scratch.ts";
import { planCredentials } from "../secrets/credentials.ts";
import { anchorProviderName } from "../team/anchor-provider.ts";
import { chooseBackend, needsEngine } from "../turn/choose-backend.ts";

export interface Obstacle {
  message: string;
  remedy: string;
  /** Otherwise a run only warns of it. */
  stopsRuns: boolean;
}

/** What is valid as a file, and would still trouble a run on this machine. It asks the code that a run asks. */
export async function obstaclesTo(policy: Policy, host: Host, project: Project): Promise<Obstacle[]> {
  const root = guardedRoot(host, project);
  const obstacles: Obstacle[] = [];
  const attempt = async (stopsRuns: boolean, trial: () => unknown) => {
    try {
      await trial();
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      obstacles.push({ message: error.message, remedy: error.remedy, stopsRuns });
    }
  };
  const { files, resources, audit } = policy;
  if (root && files.mount.length > 0) await attempt(true, () => surroundings({ host, project, policy }));
  if (needsEngine(policy) || resources.memory_mb || resources.processes)
    await attempt(true, () => startConfined(policy, host, root));
  if (policy.credentials.length > 0) await attempt(true, () => findSecrets(policy, host, project));
  const { folders, servers } = anchorPlaces(audit.anchors);
  for (const rule of servers) {
    await attempt(audit.required !== undefined, async () => anchorProviderName(rule, await loadConfig(host)));
  }
  for (const rule of folders) {
    await attempt(audit.required !== undefined, () => requireWritable(safeAnchorFolder(rule, host, root)));
  }
  return obstacles;
}

function findSecrets(policy: Policy, host: Host, project: Project) {
  const ignoreWarning = () => {};
  return withApp(host, ignoreWarning, (app) => planCredentials(app, project, policy));
}

async function startConfined(policy: Policy, host: Host, root: string | undefined): Promise<void> {
  const bare = await chooseBackend(host, policy, { projectRoot: root });
  const { backend } = await confine(bare, policy.resources, host);
  return withScratch(host, async (scratch) => {
    const view = trialView(host, scratch);
    const sandbox = await Sandbox.start(backend, { ...view, cwd: "/" });
    await sandbox.close();
  });
}

/** A run makes the folder. A check makes nothing, so it asks whether it could. */
function requireWritable(folder: string): void {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    accessSync(`${nearest}/`, constants.W_OK);
  } catch (error) {
    const message = `The audit anchor in ${folder} cannot be written (${errorMessage(error)}).`;
    throw new PaddockError("failed", message, "Make that folder writable.");
  }
}
