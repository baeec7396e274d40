import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { builtFile } from "../../base/installation.ts";
import { findProject, requireWorkable } from "../../workspace/project.ts";
import { createFile, ownFolder } from "../policy/new-files.ts";

/** Writes the workflow that takes an issue to a pull request, and gives its path. */
export function writeGitHubWorkflow(host: Host, { force = false }): string {
  const project = findProject(host);
  requireWorkable(host, project);
  const folder = ownFolder(join(ownFolder(join(project.root, ".github")), "workflows"));
  const file = join(folder, "paddock.yml");
  if (!force && lstatSync(file, { throwIfNoEntry: false })) {
    throw new PaddockError("usage", `${file} already exists.`, "Edit it, or pass --force to replace it.");
  }
  createFile(file, readFileSync(builtFile("github-workflow.yml"), "utf8"), 0o666, force);
  return file;
}
