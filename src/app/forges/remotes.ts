import { Problem } from "../../base/problem.ts";
import { suggest } from "../../base/wording.ts";
import { workspaceIdOf } from "../../store/project-names.ts";
import { type ConfigEntry, listConfig } from "../../workspace/git/config-list.ts";
import { type Repository, readSmallFile } from "../../workspace/git/repository.ts";
import type { App } from "../app.ts";
import { sourceSchema } from "../workspaces/source.ts";
import { type Hosted, hostedAt } from "./forge.ts";

export interface Checkout {
  git: string;
  root: string;
  repository: Repository;
}

export interface Choice {
  remote?: string;
  base_remote?: string;
  base?: string;
}

/** Where a branch is pushed, and where it is offered. They differ for a fork. */
export interface Route {
  head: Hosted;
  target: Hosted;
  /** With none, the target's default branch. */
  base: string | undefined;
}

type Setting = Pick<ConfigEntry, "key" | "value">;

export async function findRoute(app: App, checkout: Checkout, choice: Choice): Promise<Route> {
  const { git, root, repository } = checkout;
  const settings = await listConfig(app.host, git, root, repository);
  const branch = /^ref: refs\/heads\/(.+)$/m.exec(readSmallFile(`${repository.gitFolder}/HEAD`) ?? "")?.[1];
  const id = workspaceIdOf(app.host, root);
  if (id === undefined) return routeIn(app, settings, branch, choice);
  // Of a workspace that Paddock made, only the source on record is believed.
  const origin = { key: "remote.origin.url", value: await clonedFrom(app, id) };
  const ofBranches = settings.filter(({ key }) => key.startsWith("branch."));
  return routeIn(app, [origin, ...ofBranches], branch, choice);
}

async function clonedFrom({ store }: App, id: string): Promise<string> {
  const row = await store.selectFrom("workspaces").select("source").where("id", "=", id).executeTakeFirst();
  const source = row && sourceSchema.parse(JSON.parse(row.source));
  if (source?.type === "git") return source.url;
  const message = "The workspace was not cloned, so there is nowhere to push it.";
  throw new Problem("invalid_request", message, "Work in one whose source is git, or download a patch.");
}

/** Chooses as `git push` would, from git's settings and the branch that is checked out. */
export function routeIn(
  { config, host }: Pick<App, "config"> & { host: Pick<App["host"], "env"> },
  settings: readonly Setting[],
  branch: string | undefined,
  choice: Choice,
): Route {
  const last = (key: string) => settings.findLast((setting) => setting.key === key)?.value;
  const names = [...new Set(settings.flatMap(({ key }) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []))];
  const ofBranch = (key: string) => branch && last(`branch.${branch}.${key}`);
  const tracked = names.find((name) => name === ofBranch("remote"));

  function hosted(name: string, ...keys: string[]): Hosted {
    const urls = keys.map((key) => settings.find((setting) => setting.key === `remote.${name}.${key}`));
    const url = urls.find(Boolean)?.value;
    if (url !== undefined) return hostedAt(config, host.env, name, rewritten(url, settings));
    const remedy = names.length > 0 ? suggest(name, names) : "Add one with `git remote add`.";
    throw new Problem("invalid_request", `The repository has no remote named "${name}".`, remedy);
  }

  const usual = names.includes("origin") ? "origin" : (tracked ?? names[0] ?? "origin");
  const remote = choice.remote ?? ofBranch("pushremote") ?? last("remote.pushdefault") ?? usual;
  const head = hosted(remote, "pushurl", "url");
  const baseRemote = choice.base_remote ?? tracked ?? remote;
  const target = hosted(baseRemote, "url");
  if (target.forge.baseUrl !== head.forge.baseUrl) {
    const message = `The branch would go to ${head.forge.host}, and its pull request to ${target.forge.host}.`;
    throw new Problem("invalid_request", message, "Name a remote and a base remote on the same forge.");
  }
  const upstream = baseRemote === tracked ? ofBranch("merge")?.replace(/^refs\/heads\//, "") : undefined;
  return { head, target, base: choice.base ?? upstream };
}

/** By the longest `url.BASE.insteadOf` that fits. */
function rewritten(url: string, settings: readonly Setting[]): string {
  const rules = settings.filter(
    ({ key, value }) => /^url\..+\.insteadof$/.test(key) && url.startsWith(value),
  );
  const [rule] = rules.toSorted((a, b) => b.value.length - a.value.length);
  return rule ? rule.key.slice("url.".length, -".insteadof".length) + url.slice(rule.value.length) : url;
}
