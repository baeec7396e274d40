import { join } from "node:path";
import { KINDS } from "../../audit/line.ts";
import type { Recorded } from "../../audit/recorded.ts";
import { printableLine } from "../../base/control-characters.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { type Trailers, trailersOf } from "../../workspace/branch/message.ts";
import { withUserRepository } from "../../workspace/branch/user-repository.ts";
import { parseCommit } from "../../workspace/git/commit-object.ts";
import { findProject } from "../../workspace/project.ts";
import { withScratch } from "../scratch.ts";

/** What a commit's trailers claim, to be held against a trail as that is verified. */
export class CommitClaim {
  #hasTree = false;
  #hasCheckpoint = false;

  private constructor(readonly facts: Trailers & { commit: string; tree: string }) {}

  /** `revision` is looked up in the repository that the user stands in. */
  static async read(host: Host, revision: string): Promise<CommitClaim> {
    const found = await withScratch(host, (scratch) =>
      withUserRepository(host, findProject(host), join(scratch, "git"), async ({ objects }) =>
        /\s/.test(revision) ? undefined : objects.find(`${revision}^{commit}`),
      ),
    );
    if (found?.type !== "commit") {
      const message = `This repository has no commit "${printableLine(revision)}".`;
      throw new PaddockError("usage", message, "Give a branch, a tag or a commit's id.");
    }
    const { tree, message } = parseCommit(found.id, found.content);
    const trailers = trailersOf(message);
    if (trailers) return new CommitClaim({ commit: found.id, tree, ...trailers });
    const remedy = "Only `paddock apply --branch` writes them.";
    throw new PaddockError(
      "failed",
      `Commit ${found.id} has no Paddock-Session and Paddock-Checkpoint trailers.`,
      remedy,
    );
  }

  /** To be told of each sound entry. */
  readonly see = ({ kind, seq, hash, session, details }: Recorded): void => {
    const { checkpoint, tree } = this.facts;
    if (kind === KINDS.checkpoint) this.#hasCheckpoint ||= seq === checkpoint.seq && hash === checkpoint.hash;
    if (session !== this.facts.session) return;
    if (kind === "commit_prepared") this.#hasTree ||= seq < checkpoint.seq && details?.tree === tree;
    // One session's export has no checkpoint but its last, so there the entry that names it stands in.
    if (kind === "branch_made")
      this.#hasCheckpoint ||= details?.checkpoint === `${checkpoint.seq} ${checkpoint.hash}`;
  };

  /** Once the whole trail has been seen: why it does not bear the commit out, if it does not. */
  get fault(): string | undefined {
    const { checkpoint, session } = this.facts;
    if (!this.#hasCheckpoint)
      return `The trail has no checkpoint ${checkpoint.seq} with the hash that it names.`;
    if (!this.#hasTree)
      return `Its files are not those of any commit of session ${session} before that checkpoint.`;
    return undefined;
  }
}
