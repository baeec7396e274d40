import * as z from "zod";
import { Api, type PullRequest, type PullRequests } from "./api.ts";
import type { Line } from "./line.ts";
import type { Route } from "./remotes.ts";

const repository = z.object({ default_branch: z.string() });

const pullRequest = z
  .object({
    number: z.int(),
    html_url: z.url({ protocol: /^https?$/ }),
    state: z.enum(["open", "closed"]),
    merged_at: z.string().nullable(),
    body: z.string().nullable(),
    base: z.object({ ref: z.string() }),
  })
  .transform(
    ({ number, html_url, state, merged_at, body, base }): PullRequest => ({
      number,
      url: html_url,
      state: merged_at ? "merged" : state,
      base: base.ref,
      body: body ?? "",
    }),
  );

export async function onGitHub(line: Line, { head, target }: Route): Promise<PullRequests> {
  const api = new Api(line, [
    ["Accept", "application/vnd.github+json"],
    ["X-GitHub-Api-Version", "2022-11-28"],
  ]);
  const { default_branch } = await api.call(`/repos/${target.path}`, repository);
  const pulls = `/repos/${target.path}/pulls`;
  const [owner] = head.path.split("/");
  // The owner alone cannot tell a fork from a repository of the same organisation.
  const fork = head.path === target.path ? {} : { head_repo: head.path };
  return {
    defaultBranch: default_branch,
    list(branch) {
      const query = new URLSearchParams({ head: `${owner}:${branch}`, state: "all" });
      return api.call(`${pulls}?${query}`, z.array(pullRequest));
    },
    open: ({ branch, base, title, body, isDraft }) =>
      api.call(pulls, pullRequest, {
        head: `${owner}:${branch}`,
        ...fork,
        base,
        title,
        body,
        draft: isDraft,
      }),
  };
}
