import { existsSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import * as z from "zod";
import {
  adoptionDrift,
  changedManifests,
  hashManifests,
  hashOfFolder,
  type Manifests,
  recordAdoption,
} from "../../adopt/drift.ts";
import { adoptPrompt, describePrompt } from "../../adopt/prompts.ts";
import { copyForStudy, type StudyCopy } from "../../adopt/study-copy.ts";
import { plainName } from "../../base/config/fields.ts";
import { readConfigFile } from "../../base/config/read.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { isWithin } from "../../base/paths.ts";
import { privateFolder } from "../../base/state-files.ts";
import { listSome } from "../../base/wording.ts";
import { findProjectPolicy } from "../../policy/load.ts";
import { trustPlace } from "../../policy/trust.ts";
import { copyEntries, readText } from "../../templates/files.ts";
import { type Template, templateFileIn } from "../../templates/template.ts";
import { findProject, type Project, requireWorkable } from "../../workspace/project.ts";
import { surveyProject } from "../../workspace/survey.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "../policy/load.ts";
import { type AuthorOptions, authorTemplate, loadAuthor } from "./author.ts";
import {
  type Destination,
  destinationOf,
  requireFree,
  sourceFolder,
  type Written,
  writeTemplate,
} from "./destination.ts";
import { withScratch } from "./scratch.ts";

/** A valid template that has not been written yet. */
export interface Proposal extends Destination {
  text: string;
  files: string[];
}

export interface AdoptOptions extends AuthorOptions {
  name?: string;
  user?: boolean;
  force?: boolean;
  onCopy(copy: StudyCopy): void;
  accepts(proposal: Proposal): Promise<boolean>;
}

export type Adoption =
  | ({ status: "written" } & Written)
  | ({ status: "proposed" } & Proposal)
  | ({ status: "current" } & Destination);

/** An agent studies a secret-free copy of a folder, and writes its template. */
export async function adoptProject(app: App, typed: string, options: AdoptOptions): Promise<Adoption> {
  const { host } = app;
  const folder = sourceFolder(host, typed);
  const project = projectOf(host, folder);
  requireWorkable(host, project);
  const name = options.name ?? nameAfter(folder);
  const destination = destinationOf(host, options.user ? undefined : project, name);
  const agent = await loadAuthor(app, project, options.agent);
  const { policy } = await loadPolicy(app, project, options, agent);
  const survey = await surveyProject(host, project, policy, []);
  return withWorkspace(app, project, async (workspace) => {
    const copy = copyForStudy(survey, folder, workspace.root, app.redactor);
    const paths = copy.shown.map((path) => relative(project.root, join(folder, path)));
    const manifests = hashManifests(project.root, paths);
    if (!options.force && isCurrent(destination, project, manifests))
      return { status: "current", ...destination };
    options.onCopy(copy);
    const requireUnchanged = watch(destination);
    const draft = await authorTemplate(
      app,
      { workspace, original: project, agent, task: adoptPrompt(copy) },
      options,
    );
    return propose(draft, destination, options, (written) => {
      requireUnchanged();
      const changed = changedManifests(manifests, hashManifests(project.root, paths));
      if (changed.length > 0) throw changedMeanwhile(listSome(changed));
      recordAdoption(written, manifests);
    });
  });
}

/** With no repository to say where a project begins, the policy of the one that the user is in still covers it. */
function projectOf(host: Host, folder: string): Project {
  const [own, here] = [findProject({ ...host, cwd: folder }), findProject(host)];
  const isCovered = !existsSync(join(own.root, ".git")) && isWithin(here.root, folder);
  return isCovered && policyFileOf(host, here) ? here : own;
}

function policyFileOf(host: Host, { root }: Project): string | undefined {
  return findProjectPolicy(trustPlace(host, root));
}

function nameAfter(folder: string): string {
  const name = basename(folder)
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[_.-]+/, "");
  return plainName.safeParse(name).success ? name : "project";
}

/** An agent writes a template from a description, and may ask what is unclear. */
export function describeTemplate(
  app: App,
  name: string,
  text: string,
  options: AdoptOptions,
): Promise<Adoption> {
  if (text.trim() === "")
    throw new PaddockError("usage", "--describe is empty.", "Say what the sandbox is for.");
  const original = options.user ? undefined : findProject(app.host);
  const destination = destinationOf(app.host, original, name);
  requireFree(destination, options.force);
  const requireUnchanged = watch(destination);
  return withWorkspace(app, original, async (workspace) => {
    const agent = await loadAuthor(app, original ?? workspace, options.agent);
    const draft = await authorTemplate(
      app,
      { workspace, original, agent, task: describePrompt(text) },
      options,
    );
    return propose(draft, destination, options, requireUnchanged);
  });
}

function withWorkspace<T>(app: App, original: Project | undefined, use: (workspace: Project) => Promise<T>) {
  return withScratch(app.host, (scratch) => {
    const root = privateFolder(join(scratch, "project"));
    // Its restrictions, as on models, hold in the copy. Its grants do not, since nobody has trusted that.
    const policyFile = original && policyFileOf(app.host, original);
    if (policyFile) {
      // Without its comments, which may hold anything.
      const rules = JSON.stringify(readConfigFile(policyFile, z.unknown()).value ?? {});
      writeFileSync(join(privateFolder(join(root, ".paddock")), "policy.json"), rules);
    }
    return use({ root, name: root, stateFolder: join(scratch, "state") });
  });
}

/** Throws if what is there is a person's work, and not merely out of date. */
function isCurrent(destination: Destination, project: Project, manifests: Manifests): boolean {
  const drift = adoptionDrift(destination.path, project.root, manifests);
  if (!drift) requireFree(destination);
  if (!drift?.isEdited) return drift?.manifests.length === 0;
  const message = `${destination.path} has been edited since it was adopted.`;
  throw new PaddockError("usage", message, "Pass --force to replace it and keep a backup.");
}

/** Gives a check that the destination is still as it is now. */
function watch({ path }: Destination): () => void {
  const state = () => (existsSync(path) ? hashOfFolder(path) : undefined);
  const before = state();
  return () => {
    if (state() !== before) throw changedMeanwhile(path);
  };
}

function changedMeanwhile(what: string): PaddockError {
  return new PaddockError(
    "failed",
    `${what} changed while the agent worked.`,
    "Nothing was written. Run it again.",
  );
}

async function propose(
  draft: Template,
  destination: Destination,
  options: AdoptOptions,
  finish: (written: string) => void,
): Promise<Adoption> {
  const file = templateFileIn(draft.folder) ?? draft.folder;
  const proposal = {
    ...destination,
    text: readText(file),
    files: draft.entries.filter(({ kind }) => kind !== "folder").map(({ path }) => path),
  };
  if (!(await options.accepts(proposal))) return { status: "proposed", ...proposal };
  const written = writeTemplate(destination, (folder) => {
    copyEntries(draft.folder, draft.entries, folder);
    finish(folder);
  });
  return { status: "written", ...written };
}
