import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifPresent, PaddockError, withRemedy } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { fingerprint } from "../../base/ids.ts";
import { privateFolder, writeStateFile } from "../../base/state-files.ts";
import type { Bucket } from "../../bucket/bucket.ts";
import { LocalFolder } from "../../bucket/snapshot/local-folder.ts";
import { copyEntries, hashEntries } from "../../templates/files.ts";
import { needsBuild } from "../../templates/layer.ts";
import { readTemplate, requireTemplateName } from "../../templates/template.ts";
import type { App } from "../app.ts";
import { destinationOf, writeTemplate } from "./destination.ts";
import { type FoundTemplate, type LoadedTemplate, layersFolder } from "./find.ts";
import { fitOf } from "./fit.ts";
import { withScratch } from "./scratch.ts";
import { type PartKey, SharedParts } from "./shared-parts.ts";
import { namesOn, swapIn, TEMPLATE_CACHE, userShelf } from "./store.ts";

const FILES = "files";

/** Keeps this home's templates and layers in step with the installation's. A mark says which part a folder came from. */
export class SharedTemplates {
  readonly #parts: SharedParts;
  readonly #host: Host;

  constructor(
    private readonly app: App,
    bucket: Bucket,
  ) {
    this.#parts = new SharedParts(app.store, bucket);
    this.#host = app.host;
  }

  /** One that cannot be fetched hides no other. */
  async updateAll(): Promise<void> {
    const names = [...(await this.#parts.templatesWith(FILES)), ...namesOn(userShelf(this.#host.home))];
    for (const name of new Set(names)) {
      await this.update(name).catch((error) => {
        if (!(error instanceof PaddockError)) throw error;
        this.app.warn(`${name}: ${withRemedy(error)}`);
      });
    }
  }

  /** A template of the user's that was never shared is left alone, and one that it replaces is kept as a backup. */
  async update(name: string): Promise<void> {
    const key = { template: requireTemplateName(name), part: FILES };
    const destination = destinationOf(this.#host, undefined, name);
    const mark = this.#markOf(key);
    const part = await this.#parts.find(key);
    if (!part) {
      if (mark.read()) await this.#discard([layersFolder(this.#host, destination), destination.path]);
      return mark.clear();
    }
    const isCurrent = () => mark.read() === part.prefix && existsSync(destination.path);
    if (isCurrent()) return;
    await withScratch(this.#host, async (scratch) => {
      await this.#parts.fetch(part, scratch);
      // Another turn may have fetched it meanwhile.
      if (isCurrent()) return;
      writeTemplate(destination, (draft) => copyEntries(scratch, readTemplate(scratch).entries, draft));
      mark.write(part.prefix);
    });
  }

  /** Fetches a layer that fits this machine, if there is one, and drops one that was removed elsewhere. */
  async updateLayer(template: LoadedTemplate): Promise<void> {
    const part = await this.#checkLayer(template);
    if (!part) return;
    const mark = this.#markOf(part);
    const isCurrent = () => mark.read() === part.prefix && existsSync(template.layer);
    if (isCurrent()) return;
    await withScratch(this.#host, async (scratch) => {
      const draft = join(scratch, "layer");
      await this.#parts.fetch(part, draft);
      if (isCurrent()) return;
      privateFolder(dirname(template.layer));
      swapIn(draft, template.layer, join(scratch, "replaced"));
      mark.write(part.prefix);
    });
  }

  /** As `updateLayer`, but it only says whether one could be fetched. */
  async hasLayer(template: LoadedTemplate): Promise<boolean> {
    return (await this.#checkLayer(template)) !== undefined;
  }

  async shareFiles({ name, path }: Pick<FoundTemplate, "name" | "path">): Promise<void> {
    const key = { template: name, part: FILES };
    const { entries } = readTemplate(path);
    const digest = hashEntries(path, entries);
    const known = await this.#parts.find(key);
    const paths = new Set(entries.map((entry) => entry.path));
    const folder = new LocalFolder(path, { includes: (each) => paths.has(each) });
    const part = known?.digest === digest ? known : await this.#parts.put({ ...key, digest }, folder);
    this.#markOf(key).write(part.prefix);
  }

  async shareLayer(template: LoadedTemplate, { isNew }: { isNew: boolean }): Promise<void> {
    const key = this.#layerKey(template);
    if (!key || (!isNew && (await this.#parts.find(key)))) return;
    const part = await this.#parts.put({ ...key, digest: template.hash }, new LocalFolder(template.layer));
    this.#markOf(key).write(part.prefix);
  }

  async remove(found: FoundTemplate): Promise<void> {
    await this.#parts.remove(ownerOf(found));
    if (found.scope === "user") this.#markOf({ template: found.name, part: FILES }).clear();
  }

  /** For one whose files cannot be fetched. Gives whether there was such a template. */
  removeByName(name: string): Promise<boolean> {
    return this.#parts.remove(requireTemplateName(name));
  }

  async #checkLayer(template: LoadedTemplate) {
    const key = this.#layerKey(template);
    const part = key && (await this.#parts.find(key));
    if (key && !part && this.#markOf(key).read()) {
      await this.#discard([template.layer]);
      this.#markOf(key).clear();
    }
    return part;
  }

  /** A Dockerfile's image is in one machine's engine, and its layer is nothing without it. */
  #layerKey(template: LoadedTemplate): PartKey | undefined {
    if (template.dockerfile || !needsBuild(template)) return undefined;
    return { template: ownerOf(template), part: `layer ${template.hash} ${fitOf(this.#host, template)}` };
  }

  #markOf({ template, part }: PartKey) {
    const file = join(this.#host.home, TEMPLATE_CACHE, "marks", fingerprint(`${template}\n${part}`));
    return {
      read: () => ifPresent(() => readFileSync(file, "utf8")),
      clear: () => rmSync(file, { force: true }),
      write(prefix: string) {
        privateFolder(dirname(file));
        writeStateFile(file, prefix);
      },
    };
  }

  #discard(folders: readonly string[]): Promise<void> {
    return withScratch(this.#host, async (scratch) => {
      for (const [index, folder] of folders.entries())
        ifPresent(() => renameSync(folder, join(scratch, `${index}`)));
    });
  }
}

/** A project's goes by its place, so that what one project's policy let a build fetch is not another's. */
function ownerOf({ scope, name, path }: FoundTemplate): string {
  if (scope === "user") return name;
  return scope === "project" ? `project:${path}` : `starter:${name}`;
}
