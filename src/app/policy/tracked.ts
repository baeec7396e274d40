import { listSome } from "../../base/wording.ts";
import { Indexes } from "../../workspace/git/indexes.ts";
import { findGit } from "../../workspace/git/repository.ts";
import type { Survey } from "../../workspace/survey.ts";
import { withScratch } from "../scratch.ts";

/** All that git tracks in the project. */
export async function trackedPaths(survey: Survey): Promise<string[]> {
  const { host, project, checkouts } = survey;
  if (checkouts.length === 0) return [];
  return withScratch(host, async (folder) => {
    const prefixes = checkouts.map(({ prefix }) => prefix);
    const indexes = new Indexes(folder, project.root, prefixes, findGit(host, project.root));
    await indexes.save("tracked", survey);
    return [...indexes.tracked.keys()];
  });
}

/** The warning of `policy check`, if there is cause for one. */
export async function trackedAndDenied(survey: Survey): Promise<string[]> {
  const paths = (await trackedPaths(survey)).filter((path) => survey.scan.rules.denies(path));
  if (paths.length === 0) return [];
  return [
    `Denied, but tracked by git: ${listSome(paths, 10)}. An agent can still read what git's history holds. Remove each from the history and replace any secret in it.`,
  ];
}
