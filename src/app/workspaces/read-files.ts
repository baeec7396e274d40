import { createReadStream } from "node:fs";
import type { Caller } from "../../access/roles.ts";
import { errorCode } from "../../base/errors.ts";
import { notFound, Problem } from "../../base/problem.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import { FileView, type Seen } from "../../workspace/file-view.ts";
import { type Project, projectOfSession, requireWorkable } from "../../workspace/project.ts";
import { surveyProject } from "../../workspace/survey.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "../policy/load.ts";
import { withWork } from "../service/changes.ts";
import type { Service } from "../service/service.ts";
import { workspaceRoot } from "../service/workspaces.ts";

/** Lends a view of the files of a session or a workspace. */
export type Look = <T>(
  service: Service,
  caller: Caller,
  name: string,
  use: (view: FileView) => T,
) => Promise<T>;

export const lookAtSession: Look = (service, caller, id, use) =>
  withWork(service, caller, id, async ({ stage, rules }) =>
    use(new FileView(stage.project.root, rules, stage)),
  );

export const lookAtWorkspace: Look = async (service, caller, name, use) => {
  const root = await workspaceRoot(service, caller, name);
  const project = projectOfSession(service.app.host, { project: root, tenant: caller.tenant });
  return use(new FileView(root, await rulesOf(service.app, project)));
};

/** As a turn would have them now, with what protected links point to. */
export async function rulesOf(app: App, project: Project): Promise<FileRules> {
  requireWorkable(app.host, project);
  const { policy } = await loadPolicy(app, project);
  return (await surveyProject(app.host, project, policy, [])).scan.rules;
}

/** What is denied is answered as what is absent. */
function findOfType(view: FileView, path: string, type: "file" | "folder"): Seen {
  const seen = view.find(path);
  if (!seen) throw notFound(type, path);
  if (seen.type === type) return seen;
  const remedy = seen.type === "link" ? "Links are not followed: name its target." : "Check the path.";
  throw new Problem("invalid_request", `${path} is a ${seen.type}, not a ${type}.`, remedy, {
    param: "path",
  });
}

/** It is opened at once, so that it can be read when the session has been let go. The signal closes one that never is. */
export function openFile(view: FileView, path: string, signal: AbortSignal): AsyncIterable<Buffer> {
  const fd = openFound(view, findOfType(view, path, "file"));
  return createReadStream("", { fd, signal }).on("error", () => {});
}

/** It may have been removed since it was found, or swapped for a link. */
function openFound(view: FileView, file: Seen): number {
  try {
    return view.open(file);
  } catch (error) {
    throw ["ENOENT", "ENOTDIR", "ELOOP"].includes(errorCode(error) ?? "")
      ? notFound("file", file.path)
      : error;
  }
}

export function listFolder(view: FileView, query: { path?: string; after?: string; limit: number }) {
  const { path: folder = "", after = "", limit } = query;
  findOfType(view, folder, "folder");
  const found: Seen[] = [];
  for (const path of view.pathsIn(folder)) {
    const seen = path > after && view.find(path);
    if (seen) found.push(seen);
    if (found.length > limit) break;
  }
  return found.map(({ path, type, size }) => ({ path, type, size }));
}
