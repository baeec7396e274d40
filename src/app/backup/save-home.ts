import { existsSync, readdirSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { auditFiles } from "../../audit/files.ts";
import { ifReachable, PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { resolveLinks } from "../../base/paths.ts";
import { AgentRecords } from "../../runtimes/external/records.ts";
import { type Store, storeFile } from "../../store/store.ts";
import { SNAPSHOTS } from "../../tools/skills/snapshots.ts";
import { keyFiles, ownKeyFile } from "../../vault/master-key.ts";
import { type Project, projectAt } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import type { App } from "../app.ts";
import { COPIES_FOLDER } from "../pinned/folder.ts";
import { collectKilledTurns } from "../review/choose-work.ts";
import { rollBackApply, writingProject } from "../review/recovery.ts";
import { managedFolder } from "../service/workspaces.ts";
import { TEMPLATE_CACHE } from "../templates/store.ts";
import { incomingFolder } from "../workspaces/incoming.ts";
import type { Archive } from "./archive.ts";
import { CONTENT, LEFT_ALONE, REPLACED_PREFIX } from "./format.ts";
import { saveStage } from "./save-stage.ts";

const REBUILT = [...LEFT_ALONE, "parsed", "caches", "reserve", SNAPSHOTS, COPIES_FOLDER, TEMPLATE_CACHE];
const SAVED_APART = ["audit", "projects", "workspaces"];

/** Puts a home's files in an archive, after its store was copied. So no file is older than what the store says. */
export class HomeSaver {
  constructor(
    private readonly app: App,
    private readonly archive: Archive,
  ) {}

  save(source: string): Promise<boolean> {
    return this.saveFrom(source, source);
  }

  saveFrom(file: string, copy: string): Promise<boolean> {
    return this.archive.add(this.#nameOf(file), copy);
  }

  saveAs(file: string, content: Buffer): void {
    this.archive.addBytes(this.#nameOf(file), content);
  }

  leaveOut(file: string): void {
    this.archive.unreadable.push(this.#nameOf(file));
  }

  /** All but what is named here, since agent files may refer to anything that the user keeps beside them. */
  async saveSettings(): Promise<void> {
    const { host } = this.app;
    const stems = [storeFile(host.home), ownKeyFile(host)].map((file) => basename(file));
    const prefixes = [...stems, REPLACED_PREFIX];
    for (const name of readdirSync(host.home)) {
      if ([...REBUILT, ...SAVED_APART, basename(incomingFolder(host))].includes(name)) continue;
      if (!prefixes.some((prefix) => name.startsWith(prefix))) await this.#saveSetting(join(host.home, name));
    }
    const { privateKey, publicKey, faultNote, losses } = auditFiles(host.home);
    for (const file of [privateKey, publicKey, faultNote, losses]) await this.#saveSetting(file);
  }

  /** The folders of the sessions and workspaces that the copy of the store has. */
  async saveWork(copy: Store): Promise<void> {
    const { host } = this.app;
    const named = await copy.selectFrom("workspaces").select("id").execute();
    const used = await copy.selectFrom("sessions").select("project").distinct().execute();
    const roots = [...named.map(({ id }) => managedFolder(host, id)), ...used.map(({ project }) => project)];
    for (const root of new Set(roots)) {
      const project = projectAt(host, root);
      const sessions = await copy.selectFrom("sessions").select("id").where("project", "=", root).execute();
      for (const { id } of sessions) await this.#saveRecords(project, id);
      await this.save(join(project.stateFolder, "quarantine"));
      const stages = sessions
        .map(({ id }) => new Stage(project, id))
        .filter(({ folder }) => existsSync(folder));
      const isManaged = isManagedFolder(host, root);
      if (!isManaged && stages.length === 0) continue;
      if (existsSync(root) && stages.some(({ hasOpenTurn }) => hasOpenTurn)) {
        await rollBackApply(this.app, project);
        await collectKilledTurns(this.app, project);
      }
      // An apply changes a stage and its workspace together, so none may come between the two.
      await writingProject(this.app, project, async () => {
        for (const stage of stages) await this.#saveStage(stage);
        if (isManaged) await this.save(root);
      });
    }
  }

  /** A link, as into a repository of dotfiles, would lead nowhere on another machine. */
  async #saveSetting(file: string, folders: readonly string[] = []): Promise<void> {
    const real = resolveLinks(file);
    if (keyFiles(this.app.host).some((key) => real.startsWith(key)) || folders.includes(real)) return;
    const names = ifReachable(() => readdirSync(real));
    if (!names) await this.saveFrom(file, real);
    for (const name of names ?? []) await this.#saveSetting(join(file, name), [...folders, real]);
  }

  async #saveRecords({ stateFolder }: Project, sessionId: string): Promise<void> {
    const records = new AgentRecords(stateFolder, sessionId);
    const folder = records.folderOf("");
    // A turn may have written there meanwhile, so the restored home redacts them again.
    if (await this.save(folder)) this.saveAs(records.markFile, Buffer.alloc(0));
  }

  /** One damaged stage must not cost the user the backup of all else. */
  async #saveStage(stage: Stage): Promise<void> {
    try {
      await saveStage(this, stage);
    } catch (error) {
      if (!(error instanceof PaddockError) || error.kind !== "failed") throw error;
      this.leaveOut(stage.folder);
    }
  }

  #nameOf(file: string): string {
    return join(CONTENT, relative(this.app.host.home, file));
  }
}

export function isManagedFolder(host: Host, root: string): boolean {
  return root === managedFolder(host, basename(root));
}
