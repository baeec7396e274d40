import type { Host } from "../base/host.ts";
import { beneath, resolveLinks } from "../base/paths.ts";
import { FileRules } from "../policy/file-rules.ts";
import type { PathRule } from "../policy/path-matcher.ts";
import { BUILT_IN, type Policy, type Rule } from "../policy/policy.ts";
import { findRepository, type Repository } from "./git/repository.ts";
import { type GitSettings, readGitSettings } from "./git/settings.ts";
import { rulesWithin } from "./patterns.ts";
import type { Project } from "./project.ts";
import { type Scan, scanFollowingLinks } from "./scan.ts";

/** The project as it stands, judged by the policy. Each turn, and each apply, takes a new one. */
export interface Survey {
  host: Host;
  project: Project;
  repository: Repository | undefined;
  git: GitSettings;
  scan: Scan;
  /** Milliseconds since the epoch. A file whose ctime is later has changed since. */
  takenAt: number;
}

/** The policy's rules for one real folder: the project, or one that is mounted beside it. */
export function rulesFor(
  folder: string,
  host: Host,
  project: Project,
  policy: Policy,
  governing: PathRule[] = [],
): FileRules {
  const within = (rules: readonly Rule[]) => rulesWithin(folder, rules, project.root, host.userHome);
  const homes = folder === project.root ? [host.home, resolveLinks(host.userHome)] : [host.home];
  return new FileRules({
    denied: [...within(policy.files.deny), ...exactRules(folder, homes, "a home folder")],
    read_only: within(policy.files.read_only),
    reveal: within(policy.files.reveal),
    governing,
  });
}

function exactRules(folder: string, paths: readonly string[], source: string): PathRule[] {
  return paths.flatMap((path) => {
    const value = beneath(folder, path);
    return value === undefined ? [] : [{ value, source, exact: true }];
  });
}

/** `runFiles` are the policy and agent files that this run was given, which govern it if they are in the project. */
export async function surveyProject(
  host: Host,
  project: Project,
  policy: Policy,
  runFiles: readonly string[],
) {
  const { root } = project;
  const repository = findRepository(root);
  const git = await readGitSettings(host, root, repository);
  const controlPaths = [...git.controlPaths, ...runFiles].flatMap((path) => [path, resolveLinks(path)]);
  const governing = exactRules(root, [...new Set(controlPaths)], BUILT_IN);
  const takenAt = Date.now() + 1;
  const scan = scanFollowingLinks(root, rulesFor(root, host, project, policy, governing));
  const survey: Survey = { host, project, repository, git, scan, takenAt };
  return survey;
}
