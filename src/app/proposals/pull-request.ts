import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { clipEnd } from "../../base/wording.ts";
import { PULL_REQUEST_TOOL } from "../../policy/proposal-tools.ts";
import { requireRepository } from "../../workspace/branch/user-repository.ts";
import type { App } from "../app.ts";
import { webUrlOf } from "../forges/forge.ts";
import { destinationsOf } from "../forges/line.ts";
import { findRoute } from "../forges/remotes.ts";
import { tokenFor } from "../forges/token.ts";
import type { StagedWork } from "../review/staged-work.ts";
import { accountOf } from "./account.ts";
import { tenantOf } from "./admit.ts";
import { contentsOf } from "./branch.ts";
import { defaultTitle } from "./description.ts";
import { Opening, type PullRequestReport } from "./opening.ts";
import type { Proposal } from "./proposal.ts";
import type { PullRequestRequest } from "./requests.ts";

/** Settles all that can be without the network, the token included. */
export async function planPullRequest(
  app: App,
  work: StagedWork,
  request: PullRequestRequest,
): Promise<Proposal<PullRequestReport>> {
  const { project } = work.stage;
  const contents = contentsOf(work, request);
  const { program: git, repository } = requireRepository(app.host, project);
  const checkout = { git, root: project.root, repository };
  const route = await findRoute(app, checkout, request);
  const { forge } = route.head;
  const token = tokenFor(app, forge, tenantOf(project));
  app.redactor.add(token);
  if (route.base === contents.branch && route.head.path === route.target.path) {
    const message = `The branch ${route.base} would be its own base.`;
    throw new Problem("invalid_request", message, "Choose another name.", { param: "branch" });
  }

  const { task, answer, ...account } = await accountOf(app.store, work.sessionId);
  const { draft = false, closes = [], refs = [] } = request;
  const title = app.redactor.text(request.title ?? defaultTitle(work.sessionId, task));
  const summary = clipEnd(app.redactor.text(request.summary ?? answer), LIMITS.pullRequestSummaryCharacters);
  const plan = { ...contents, ...account, checkout, route, title, summary, draft, closes, refs, request };
  const [pushTo, into] = [webUrlOf(route.head), webUrlOf(route.target)];
  const base = route.base ?? "the default branch";
  const { branch, files, digest } = contents;
  return {
    name: PULL_REQUEST_TOOL,
    input: { push_to: pushTo, branch, into, base, title, summary, draft, closes, refs, files, digest },
    summary: `${branch} into ${base} of ${into}`,
    destinations: destinationsOf(forge),
    make: (means) => new Opening(app, work, plan, { ...means, forge, token }).perform(),
    describe: ({ url }) => url,
  };
}
