import { actorOf } from "../../base/user-name.ts";
import { clipEnd } from "../../base/wording.ts";
import { findSession } from "../../sessions/records.ts";
import type { Session } from "../../sessions/session.ts";
import { cleanAuthor, cleanMessage, identityOf, withTrailers } from "../../workspace/branch/message.ts";
import type { BranchPlan } from "../../workspace/branch/plan.ts";
import type { UserRepository } from "../../workspace/branch/user-repository.ts";
import { serialiseCommit } from "../../workspace/git/commit-object.ts";
import type { App } from "../app.ts";

const SUBJECT_CHARACTERS_MAX = 72;
const PADDOCK = { name: "Paddock", email: "paddock@localhost" };

interface Landing {
  name: string;
  user: UserRepository;
  /** False for a server's project, which is not lent the operator's name. */
  isOwn: boolean;
}

/** Adds the commits to the plan's objects. Each one's tree is in the trail before the checkpoint that it names. */
export async function writeCommits(app: App, session: Session, plan: BranchPlan, landing: Landing) {
  const committer = committerOf(landing);
  const drafts = [...plan.commits];
  if (drafts.at(-1)?.tree !== plan.tree) {
    const message =
      drafts.length > 0 ? "Add the changes that were left uncommitted" : await subjectOf(app, session);
    drafts.push({ author: committer, message, tree: plan.tree });
  }
  const about = { project: session.project, session: session.id, user: actorOf(app), name: landing.name };
  for (const { tree } of drafts) session.audit.add({ kind: "commit_prepared", ...about, details: { tree } });
  const checkpoint = await session.audit.sign();

  const commits: Array<{ commit: string; subject: string }> = [];
  for (const draft of drafts) {
    const parent = commits.at(-1)?.commit ?? plan.base;
    const message = withTrailers(cleanMessage(draft.message, app.redactor), {
      session: session.id,
      checkpoint,
    });
    const author = cleanAuthor(draft.author, app.redactor) ?? committer;
    const content = serialiseCommit(
      { tree: draft.tree, parents: parent ? [parent] : [], author, message },
      committer,
    );
    commits.push({ commit: plan.objects.add("commit", content), subject: firstLineOf(message) });
  }
  return { commits, checkpoint };
}

function committerOf({ user: { host, settings }, isOwn }: Landing): string {
  const setting = (field: string) =>
    [
      host.env[`GIT_COMMITTER_${field.toUpperCase()}`],
      settings.values.get(`committer.${field}`),
      settings.values.get(`user.${field}`),
    ].find((value) => isOwn && /[^<>\s]/.test(value ?? ""));
  return identityOf(setting("name") ?? PADDOCK.name, setting("email") ?? PADDOCK.email, new Date());
}

/** With transcripts off, a session has no title. */
async function subjectOf({ store }: App, { id }: Session): Promise<string> {
  return firstLineOf((await findSession(store, id)).title) || `Add the changes of session ${id}`;
}

function firstLineOf(text: string): string {
  return clipEnd(text.split("\n", 1)[0] ?? "", SUBJECT_CHARACTERS_MAX);
}
