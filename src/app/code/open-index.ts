import { CodeIndex } from "../../code-index/code-index.ts";
import type { Asker } from "../../code-index/holder.ts";
import { Sources } from "../../code-index/sources/sources.ts";
import { viewTree } from "../../code-index/sources/view-tree.ts";
import { FileView } from "../../workspace/file-view.ts";
import { findProject, type Project, requireWorkable } from "../../workspace/project.ts";
import { surveyProject } from "../../workspace/survey.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "../policy/load.ts";
import type { StagedWork } from "../review/staged-work.ts";

export type Watcher = Omit<Asker, "sources">;

/** The index of the project as an agent would see it, with a session's staged changes if one is given. */
export async function openIndex(
  app: App,
  work: StagedWork | undefined,
  watcher: Watcher,
): Promise<CodeIndex> {
  const { host } = app;
  const project: Project = work?.stage.project ?? findProject(host);
  requireWorkable(host, project);
  const survey = await surveyProject(host, project, (await loadPolicy(app, project)).policy, []);
  const rules = work?.rules ?? survey.scan.rules;
  const tree = viewTree(new FileView(project.root, rules, work?.stage));
  const sources = new Sources(tree, rules, survey);
  return new CodeIndex({ project, sources, from: { root: project.root, cwd: host.cwd }, ...watcher });
}
