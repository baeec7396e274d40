import * as z from "zod";
import { printableLine } from "../../base/control-characters.ts";
import { Api, type PullRequest, type PullRequests } from "./api.ts";
import { type Hosted, webUrlOf } from "./forge.ts";
import { forgeFailure, type Line } from "./line.ts";
import type { Route } from "./remotes.ts";

const project = z.object({ id: z.int(), default_branch: z.string().nullish() });

const namedBranch = z.object({ name: z.string() });

const mergeRequest = z.object({
  iid: z.int(),
  web_url: z.url({ protocol: /^https?$/ }),
  state: z.string(),
  description: z.string().nullable(),
  target_branch: z.string(),
  source_project_id: z.int().nullable(),
});

function asPullRequest(found: z.infer<typeof mergeRequest>): PullRequest {
  const { iid, web_url, state, description, target_branch } = found;
  return {
    number: iid,
    url: web_url,
    // One that is `locked` is being merged.
    state: state === "closed" || state === "merged" ? state : "open",
    base: target_branch,
    body: description ?? "",
  };
}

export async function onGitLab(line: Line, route: Route): Promise<PullRequests> {
  const api = new Api(line, [["Accept", "application/json"]]);
  const read = ({ path }: Hosted) => api.call(`/projects/${encodeURIComponent(path)}`, project);
  const target = await read(route.target);
  const source = route.head.path === route.target.path ? target : await read(route.head);
  return {
    defaultBranch: target.default_branch ?? "main",
    async list(branch) {
      const query = new URLSearchParams({ source_branch: branch, state: "all" });
      const found = await api.call(`/projects/${target.id}/merge_requests?${query}`, z.array(mergeRequest));
      return found.filter(({ source_project_id }) => source_project_id === source.id).map(asPullRequest);
    },
    async open({ branch, base, title, body, isDraft }) {
      // GitLab would open one into a branch that is not there, and nobody could merge it.
      const path = `/projects/${target.id}/repository/branches/${encodeURIComponent(base)}`;
      if (!(await api.find(path, namedBranch))) {
        const message = `${webUrlOf(route.target)} has no branch ${printableLine(base)} to merge into.`;
        throw forgeFailure(message, "Name another base. The work is still staged.");
      }
      const fields = {
        source_branch: branch,
        target_branch: base,
        target_project_id: target.id,
        title: isDraft ? `Draft: ${title}` : title,
        description: body,
      };
      return asPullRequest(await api.call(`/projects/${source.id}/merge_requests`, mergeRequest, fields));
    },
  };
}
