import { readEvents } from "../../events/read-events.ts";
import type { EventOf } from "../../events/schema.ts";
import type { App } from "../app.ts";
import { madeAt } from "../branches/made-branches.ts";
import { type BranchReport, makeBranch } from "../branches/make-branch.ts";
import { settleBranch } from "../branches/settle-branch.ts";
import { type PullRequest, type PullRequests, RateLimited } from "../forges/api.ts";
import { webUrlOf } from "../forges/forge.ts";
import { onGitHub } from "../forges/github.ts";
import { onGitLab } from "../forges/gitlab.ts";
import type { Line } from "../forges/line.ts";
import { push } from "../forges/push.ts";
import type { Checkout, Route } from "../forges/remotes.ts";
import type { StagedWork } from "../review/staged-work.ts";
import { descriptionOf, type Facts } from "./description.ts";
import type { PullRequestRequest } from "./requests.ts";

interface Plan extends Pick<Facts, "summary" | "usage" | "denials" | "closes" | "refs"> {
  request: PullRequestRequest;
  checkout: Checkout;
  route: Route;
  branch: string;
  digest: string;
  title: string;
  draft: boolean;
}

export type PullRequestReport = BranchReport &
  Pick<PullRequest, "url" | "number" | "state"> & {
    base_branch: string;
    /** False if it was there already. */
    opened: boolean;
  };

const CLIENTS = { github: onGitHub, gitlab: onGitLab };

/**
 * Branch, push, pull request, and only then does the work leave the stage. Each step finds what an earlier try has
 * done, so any may be the last before a crash. The session is held throughout, so there are never two tries at once.
 */
export class Opening {
  /** Of this same work. */
  readonly #pushes: Array<EventOf<"pushed">> = [];
  /** For each pull request on record, by its URL, the digest of its work. */
  readonly #recorded = new Map<string, string | undefined>();

  constructor(
    private readonly app: App,
    private readonly work: StagedWork,
    private readonly plan: Plan,
    private readonly line: Line,
  ) {}

  async perform(): Promise<PullRequestReport> {
    const { app, work, plan, line } = this;
    await this.#recall();
    // This comes first, so that a bad token or a server that is away leaves no branch behind.
    const pulls = await CLIENTS[line.forge.settings.api](line, plan.route);
    const earlier = await this.#earlier(pulls);
    const report = await this.#branch(earlier?.pushed);
    const { url, number, state, base } = earlier?.pull ?? (await this.#open(pulls, report));
    if (!this.#recorded.has(url)) {
      work.session.log.append({ type: "pull_request_opened", url, number, branch: report.branch, base });
    }
    await settleBranch(app, work, report);
    return { ...report, url, number, state, base_branch: base, opened: earlier === undefined };
  }

  async #recall(): Promise<void> {
    const { route, digest } = this.plan;
    const repository = webUrlOf(route.head);
    const lastPushed = new Map<string, string>();
    const types = ["pushed", "pull_request_opened"] as const;
    for await (const event of readEvents(this.app.store, this.work.sessionId, types)) {
      if (event.type === "pull_request_opened") this.#recorded.set(event.url, lastPushed.get(event.branch));
      if (event.type !== "pushed" || event.repository !== repository) continue;
      lastPushed.set(event.branch, event.digest);
      if (event.digest === digest) this.#pushes.push(event);
    }
  }

  async #earlier(pulls: PullRequests) {
    for (const pushed of new Map(this.#pushes.map((each) => [each.branch, each])).values()) {
      const pull = await this.#find(pulls, pushed.branch);
      if (pull) return { pushed, pull };
    }
    return undefined;
  }

  /** Once the forge has the pull request, it does not matter what has become of the branch here. */
  async #branch(pushed: EventOf<"pushed"> | undefined): Promise<BranchReport> {
    const { app, work, plan } = this;
    const made = pushed && madeAt(work.stage.read(), pushed.commit);
    if (made) return { ...made.report, created: false };
    return makeBranch(app, work, { ...plan.request, branch: pushed?.branch ?? plan.branch });
  }

  /** A branch of the same name, long gone, may have held another's work, or other work of this session. */
  async #find(pulls: PullRequests, branch: string): Promise<PullRequest | undefined> {
    const all = await pulls.list(branch);
    const recorded = all.find(({ url }) => this.#recorded.get(url) === this.plan.digest);
    const isOurs = ({ state, body }: PullRequest) => state === "open" || body.includes(this.work.sessionId);
    return recorded ?? all.find((pull) => !this.#recorded.has(pull.url) && isOurs(pull));
  }

  async #open(pulls: PullRequests, report: BranchReport): Promise<PullRequest> {
    const { app, work, plan, line } = this;
    const { branch, commit, checkpoint } = report;
    const { route, title, digest } = plan;
    await push(app.host, plan.checkout, line, { to: route.head, branch, commit });
    work.session.log.append({ type: "pushed", repository: webUrlOf(route.head), branch, commit, digest });
    await work.session.log.flush();

    const description = descriptionOf({
      ...plan,
      session: work.sessionId,
      checkpoint: `${checkpoint.seq} ${checkpoint.hash}`,
      commits: report.commits.length,
      files: report.applied.length,
      held: report.held,
    });
    const base = route.base ?? pulls.defaultBranch;
    try {
      return await pulls.open({ branch, base, title, body: description, isDraft: plan.draft });
    } catch (error) {
      // The reply may be all that was lost. To a forge that limits its rate, asking would be one request too many.
      const found =
        error instanceof RateLimited ? undefined : await this.#find(pulls, branch).catch(() => {});
      if (found) return found;
      throw error;
    }
  }
}
