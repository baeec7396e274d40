import { isWithin } from "../../base/paths.ts";
import type { SessionRecord } from "../../sessions/records.ts";
import type { Session } from "../../sessions/session.ts";
import type { SessionMirror } from "../../sessions/session-files.ts";
import { newPointer } from "../../store/pointers.ts";
import { rootOf, workspaceIdOf } from "../../store/project-names.ts";
import type { Store } from "../../store/store.ts";
import { type Project, projectOfSession } from "../../workspace/project.ts";
import type { Acknowledgement } from "../review/recovery.ts";
import { Copy, type Sharing } from "./copy.ts";
import { SessionCopies } from "./session-copies.ts";
import { WorkspaceCopies } from "./workspace-copies.ts";

/** Keeps a home's workspaces, stages and agents' records in step with the bucket. */
export class Mirror implements SessionMirror {
  readonly workspaces: WorkspaceCopies;
  readonly #held = new Map<string, SessionCopies>();

  constructor(readonly sharing: Sharing) {
    this.workspaces = new WorkspaceCopies(sharing);
  }

  /** Those of a session that this process holds. */
  filesOf(sessionId: string): SessionCopies | undefined {
    return this.#held.get(sessionId);
  }

  attach(session: Session, record: SessionRecord): SessionCopies | undefined {
    if (this.isPassing(record)) return undefined;
    const onRelease = () => this.#held.get(record.id) === files && this.#held.delete(record.id);
    const around = { ...this.sharing, workspaces: this.workspaces, onRelease };
    const files: SessionCopies = new SessionCopies(
      around,
      session,
      projectOfSession(this.sharing.host, record),
    );
    this.#held.set(record.id, files);
    return files;
  }

  async create(transaction: Store, record: SessionRecord): Promise<void> {
    const { host } = this.sharing;
    const { id, project, tenant } = record;
    if (workspaceIdOf(host, project) !== id || this.isPassing(record)) return;
    const pointer = newPointer(tenant, id, "workspace");
    await transaction.insertInto("snapshots").values(pointer).execute();
    new Copy(this.sharing, id, "workspace", rootOf(host, project)).settle(pointer);
  }

  /** A write to a project. The caller has that project's lock. */
  writing<T>(project: Project, write: () => T | Promise<T>, by?: Acknowledgement<T>): Promise<T> {
    const files = by && this.filesOf(by.sessionId);
    return this.workspaces.change(project, async (upload) => {
      if (by && files)
        return upload ? files.applying(write, upload, by.log) : files.applyingToHost(write, by.log);
      const outcome = await write();
      const uploaded = await upload?.();
      await uploaded?.write(this.sharing.store);
      uploaded?.confirm();
      by?.log(outcome);
      return outcome;
    });
  }

  /** Its folder goes when it ends: that of a clone, of a template's build, or of a sandbox with no workspace. */
  isPassing({ id, kind, project }: Pick<SessionRecord, "id" | "kind" | "project">): boolean {
    const { host } = this.sharing;
    const workspace = workspaceIdOf(host, project);
    if (workspace === undefined) return isWithin(host.home, project);
    return kind === "sandbox" && workspace === id;
  }
}
