import { basename, join, relative } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { isWithin } from "../../base/paths.ts";
import type { TreeFilter } from "../../templates/files.ts";
import { templateFileIn } from "../../templates/template.ts";
import { findProject, isWorkable, type Project } from "../../workspace/project.ts";
import { rulesFor } from "../../workspace/survey.ts";
import { loadPolicy } from "../policy/load.ts";

/** What may be copied from a folder of the host. A denial is by place, and would not follow a file into a template. */
export async function undeniedIn(host: Host, folder: string): Promise<TreeFilter> {
  const [own, here] = [findProject({ ...host, cwd: folder }), findProject(host)];
  const isCovered = here.root !== own.root && isWithin(here.root, folder) && isWorkable(host, here);
  const projects = isCovered ? [own, here] : [own];
  const filters = await Promise.all(projects.map((project) => filterOf(host, project, folder)));
  return (path, isFolder) => filters.every((filter) => filter(path, isFolder));
}

async function filterOf(host: Host, project: Project, folder: string): Promise<TreeFilter> {
  const rules = rulesFor(project.root, host, project, (await loadPolicy({ host }, project)).policy);
  const inProject = (path: string) => relative(project.root, join(folder, path));
  const file = templateFileIn(folder);
  const protection = file === undefined ? undefined : rules.ofFile(inProject(basename(file)));
  if (protection?.kind === "denied") {
    const message = `${protection.rule.source} denies ${file}.`;
    throw new PaddockError("refused", message, "Change that rule, or name another folder.");
  }
  return (path, isFolder) => {
    const found = isFolder ? rules.ofEntry(inProject(path), true) : rules.ofFile(inProject(path));
    return found?.kind !== "denied";
  };
}
