import { writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { printableLine } from "../../base/control-characters.ts";
import { ancestorsOf, expandHome, resolveLinks } from "../../base/paths.ts";
import { Problem } from "../../base/problem.ts";
import { privateFolder, removeTree } from "../../base/state-files.ts";
import { listSome } from "../../base/wording.ts";
import { userGitFolder } from "../git/config-list.ts";
import { isTextWithCrlf, withoutCarriageReturns } from "../git/line-endings.ts";
import { readGitFile } from "../git/refs.ts";
import { readSmallFile } from "../git/repository.ts";
import { isBlob, MODES, type TreeEntry } from "../git/trees.ts";
import type { UserRepository } from "./user-repository.ts";

/** With one of these, what git stores is not the file. A filter is a program, and none is run. */
const REWRITING = ["filter", "working-tree-encoding", "ident"];

type Attributes = Map<string, string>;

/** What `git add` would do to files, by the attributes that the user has: none that the agent wrote is read. */
export class Conversion {
  private constructor(
    private readonly user: UserRepository,
    private readonly attributes: ReadonlyMap<string, Attributes>,
  ) {}

  static async of(user: UserRepository, tree: string | undefined, paths: readonly string[]) {
    await writeAttributeFiles(user, tree, paths);
    const global = `core.attributesFile=${join(user.folder, "global-attributes")}`;
    const args = ["-c", global, "check-attr", "-z", "--stdin", "text", "crlf", "eol", ...REWRITING];
    const fields = (await user.git(args, paths.map((path) => `./${path}\0`).join(""))).split("\0");
    const attributes = new Map<string, Attributes>();
    for (let index = 0; index + 2 < fields.length; index += 3) {
      const [written = "", name = "", value = ""] = fields.slice(index, index + 3);
      const path = written.slice("./".length);
      if (value !== "unspecified") attributes.set(path, (attributes.get(path) ?? new Map()).set(name, value));
    }
    return new Conversion(user, attributes);
  }

  /** The attribute that keeps this file off a branch. */
  obstacleOf(path: string): string | undefined {
    const attributes = this.attributes.get(path);
    const name = REWRITING.find((each) => (attributes?.get(each) ?? "unset") !== "unset");
    const value = name && attributes?.get(name);
    return value === "set" ? name : value && `${name}=${value}`;
  }

  requirePlain(paths: readonly string[]): void {
    const listed = paths.flatMap((path) =>
      this.obstacleOf(path) ? `${path} (${this.obstacleOf(path)})` : [],
    );
    if (listed.length === 0) return;
    throw new Problem(
      "unsupported",
      `Git rewrites these files as it stores them, which Paddock does not do: ${printableLine(listSome(listed))}.`,
      "Leave their hunks out, or apply the changes to the files and commit them yourself.",
    );
  }

  /** A file's content as git would store it over `stored`. */
  async clean(path: string, content: Buffer, stored: TreeEntry | undefined): Promise<Buffer> {
    const treatment = content.includes("\r\n") ? this.#treatmentOf(path) : "binary";
    if (treatment === "binary") return content;
    if (treatment === "auto") {
      if (!isTextWithCrlf(content)) return content;
      // Git leaves alone a file that was committed with CRLF.
      if (stored && isTextWithCrlf(await this.user.objects.read(stored.id, "blob"))) return content;
    }
    return withoutCarriageReturns(content);
  }

  #treatmentOf(path: string): "text" | "auto" | "binary" {
    const attributes = this.attributes.get(path);
    const text = attributes?.get("text") ?? attributes?.get("crlf");
    if (text === "unset") return "binary";
    if (text === "auto") return "auto";
    if (text === "set" || text === "input" || /^(cr)?lf$/.test(attributes?.get("eol") ?? "")) return "text";
    return /^(true|yes|on|1|input)$/i.test(this.user.settings.values.get("core.autocrlf") ?? "")
      ? "auto"
      : "binary";
  }
}

async function writeAttributeFiles(user: UserRepository, tree: string | undefined, paths: readonly string[]) {
  const { host, settings, folder, workTree, repository } = user;
  const write = (file: string, content: Buffer | string = "") => {
    privateFolder(dirname(file));
    writeFileSync(file, content);
  };
  const named = settings.values.get("core.attributesfile") ?? join(userGitFolder(host), "attributes");
  const global = resolveLinks(resolve(repository.commonFolder, "..", expandHome(named, host.userHome)));
  write(join(folder, "global-attributes"), user.isStrangers ? "" : readSmallFile(global));
  write(join(folder, "info/attributes"), readGitFile(repository.commonFolder, "info/attributes"));
  removeTree(workTree);
  for (const above of new Set(["", ...paths.flatMap(ancestorsOf)])) {
    const path = join(above, ".gitattributes");
    const entry = await user.trees.find(tree, path);
    if (!entry || !isBlob(entry) || entry.mode === MODES.link) continue;
    write(join(workTree, path), await user.objects.read(entry.id, "blob"));
  }
}
