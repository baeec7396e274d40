import { dirname, join } from "node:path";
import { LOCAL_TENANT } from "../../access/tenants.ts";
import { placeOfAgent } from "../../agents/agent.ts";
import { PaddockError } from "../../base/errors.ts";
import { beneath } from "../../base/paths.ts";
import { type TrustPlace, trustPlace } from "../../policy/trust.ts";
import { type Mount, readOnly } from "../../sandbox/backend.ts";
import type { Planning } from "../extensions/plan.ts";
import { type Copy, PinnedFolder } from "./folder.ts";

/** An agent, and where it works. */
export type Owner = Pick<Planning, "agent" | "project"> & { app: Pick<Planning["app"], "host"> };

export function projectHooks(place: TrustPlace): PinnedFolder {
  return new PinnedFolder(place, join(place.projectRoot, ".paddock/hooks"));
}

/** The project whose scripts and plugins an agent means: its own, if it is a project's, wherever it works. */
export function projectOfAgent({ app, agent, project }: Owner): TrustPlace {
  const { home } = app.host;
  const folder = dirname(agent.file ?? "");
  const isOfProject = folder.endsWith("/.paddock/agents") && dirname(folder) !== home;
  return trustPlace(app.host, isOfProject ? dirname(dirname(folder)) : project.root);
}

/** The code on a server's disk is the operator's, and no key may put it to its own uses. */
export function requireOperator({ agent, project }: Owner, what: string): void {
  if (agent.file !== undefined || project.tenant === undefined || project.tenant === LOCAL_TENANT) return;
  throw new PaddockError(
    "refused",
    `Only an agent file may use ${what}, and ${placeOfAgent(agent)} is a stored one.`,
    "Leave that out, or ask the operator for an agent file.",
  );
}

/** Shows a copy at `target`, without the files that the turn's rules hide in the project. */
export function copyMounts({ prepared, project }: Planning, copy: Copy, target: string): Mount[] {
  const folder = beneath(project.root, copy.pin.target);
  const { rules } = prepared.survey.scan;
  const hidden = copy.entries.filter(({ path, kind }) => {
    const isFile = kind === "file" || kind === "program";
    return isFile && folder !== undefined && rules.denies(join(folder, path));
  });
  const masks = hidden.map(
    ({ path }): Mount => ({ kind: "mask", target: join(target, path), isFolder: false }),
  );
  return [readOnly(target, copy.path), ...masks];
}
