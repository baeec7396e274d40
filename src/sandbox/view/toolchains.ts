import { type Dirent, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Host } from "../../base/host.ts";
import { isWithin, resolveLinks } from "../../base/paths.ts";
import { isExecutable, pathFolders } from "../../base/programs.ts";
import { exists, isOpenToSandbox } from "./system.ts";

/** On macOS the first two are links to the last two. */
const NEVER_WHOLE = ["/tmp", "/etc", "/run", "/private/tmp", "/private/etc"];

/** What an installation keeps beside its `bin`. Listing what to show, not what to hide, leaves credentials out. */
const INSTALLATION_PARTS = new Set([
  ...["bin", "sbin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"],
  // Java and Maven.
  ...["jmods", "release", "boot"],
]);
const VERSION_MANAGER_PARTS = ["shims", "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d"];
/** Further parts, for an installation that holds the marker. */
const PARTS_BY_MARKER: Record<string, string[]> = {
  shims: VERSION_MANAGER_PARTS,
  "pkg/tool": ["pkg", "src", "api", "misc", "go.env", "VERSION"],
  "conda-meta": ["ssl", "x86_64-conda-linux-gnu", "aarch64-conda-linux-gnu"],
  jmods: ["conf"],
  "bin/m2.conf": ["conf/logging"],
  "tools/image": ["tools/image", "tools/user"],
};

/** Signs that an installer made a folder, which therefore holds none of the user's own files. */
const INSTALLATION_SIGNS = [
  ...Object.keys(PARTS_BY_MARKER),
  "pyvenv.cfg",
  "lib/node_modules",
  "lib/rustlib",
  "lib/ruby",
  "lib/modules",
  "bin/python3-config",
  "bin/pydoc3",
];
const VIRTUAL_ENVIRONMENT_NAMES = [".venv", "venv", "env", ".env"];

/** Downloaded packages, and toolchains that only a proxy on the PATH leads to: variable, default, parts. */
const PACKAGE_STORES: Array<[variable: string, fallback: string, parts: string[]]> = [
  ["CARGO_HOME", ".cargo", ["registry", "git/db", "git/checkouts"]],
  ["RUSTUP_HOME", ".rustup", ["toolchains", "settings.toml"]],
  ["GOPATH", "go", ["pkg/mod"]],
  ["GOMODCACHE", "go/pkg/mod", ["."]],
  ["MAVEN_USER_HOME", ".m2", ["repository", "wrapper"]],
  ["HOME", ".", [".tool-versions"]],
];

const LINK_HOPS_MAX = 8;

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Where a link leads. Inside, `..` climbs the path as it is spelt, so that spelling is used if it is the same file. */
function linkTarget(path: string): string | undefined {
  try {
    const pointsTo = readlinkSync(path);
    const asSpelt = resolve(dirname(path), pointsTo);
    const isSameFile = !pointsTo.includes("..") || resolveLinks(asSpelt) === resolveLinks(path);
    return isSameFile ? asSpelt : resolve(resolveLinks(dirname(path)), pointsTo);
  } catch {
    return undefined;
  }
}

/** Collects the host paths that the user's programs need, beyond the system folders. */
export class Toolchains {
  readonly paths = new Set<string>();
  /** Those that the user may have filled by hand, and that must be searched for secrets. */
  readonly unvetted = new Set<string>();
  readonly #programFolders = new Set<string>();
  readonly #realUserHome: string;

  constructor(
    private readonly host: Host,
    private readonly projectRoot: string,
    private readonly isSystemPath: (path: string) => boolean,
  ) {
    this.#realUserHome = resolveLinks(host.userHome);
    for (const folder of pathFolders(host.env)) this.#addProgramFolder(folder);
    this.#addProgram(process.execPath);
    for (const [variable, fallback, parts] of PACKAGE_STORES) {
      const store = host.env[variable]?.split(":")[0] || join(host.userHome, fallback);
      for (const part of parts) this.add(join(store, part));
    }
    // A server's client filled such a project, and must not choose what it sees of the host.
    if (!this.#isInHome(projectRoot)) this.#addVirtualEnvironments();
    if (host.env.VIRTUAL_ENV) this.#addBasePython(host.env.VIRTUAL_ENV);
    if (host.env.JAVA_HOME) this.#addProgram(join(host.env.JAVA_HOME, "bin/java"));
  }

  /** Shows a path, unless it is the project's to show or would bring the user's home or any of Paddock's with it. */
  add(path: string): boolean {
    if (!isAbsolute(path) || this.isSystemPath(path) || !exists(path)) return false;
    const real = resolveLinks(path);
    if (isWithin(this.projectRoot, path) || isWithin(this.projectRoot, real)) return false;
    const guarded = [this.#realUserHome, this.projectRoot, ...NEVER_WHOLE];
    if (guarded.some((folder) => isWithin(real, folder)) || this.#isInHome(real)) return false;
    if (!isOpenToSandbox(real)) return false;
    this.paths.add(path);
    return true;
  }

  /** Paddock's home holds other projects' workspaces, and caches that sandboxes write. */
  #isInHome(realPath: string): boolean {
    return isWithin(this.host.home, realPath);
  }

  #addProgramFolder(folder: string): void {
    if (this.#programFolders.has(folder)) return;
    // Of the system's folders, only /usr/local holds links that lead out of them.
    if (!this.add(folder) && !isWithin("/usr/local", folder)) return;
    this.#programFolders.add(folder);
    if (this.paths.has(folder)) this.unvetted.add(folder);
    if (/^(s?bin|shims)$/.test(basename(folder))) this.#addInstallation(dirname(folder));
    for (const entry of entriesOf(folder)) {
      if (entry.isSymbolicLink()) this.#followLink(join(folder, entry.name));
    }
  }

  #addInstallation(prefix: string): void {
    if (this.isSystemPath(prefix) || resolveLinks(prefix) === this.#realUserHome) return;
    // `~/.local/share` is where keyrings live.
    if (basename(prefix) === ".local" || this.#holdsUserData(prefix)) {
      this.add(join(prefix, "lib"));
      return;
    }
    const names = entriesOf(prefix).map(({ name }) => name);
    const parts = names.filter((name) => INSTALLATION_PARTS.has(name));
    for (const [marker, more] of Object.entries(PARTS_BY_MARKER)) {
      if (exists(join(prefix, marker))) parts.push(...more);
    }
    const isInstalled = INSTALLATION_SIGNS.some((sign) => exists(join(prefix, sign)));
    for (const part of parts.map((name) => join(prefix, name))) {
      if (this.add(part) && !isInstalled) this.unvetted.add(part);
    }
    if (names.includes("pyvenv.cfg")) this.#addBasePython(prefix);
  }

  #holdsUserData(prefix: string): boolean {
    const dataFolders = [join(this.host.userHome, ".local/share"), this.host.env.XDG_DATA_HOME ?? ""];
    return dataFolders.some(
      (folder) => isAbsolute(folder) && resolveLinks(folder) === resolveLinks(join(prefix, "share")),
    );
  }

  /** Those at the project's root, one folder down, and where the user stands. One may be a link to elsewhere. */
  #addVirtualEnvironments(): void {
    const inner = entriesOf(this.projectRoot).filter((entry) => entry.isDirectory() && entry.name !== ".git");
    const folders = [
      this.projectRoot,
      this.host.cwd,
      ...inner.slice(0, 100).map(({ name }) => join(this.projectRoot, name)),
    ];
    const environments = [...new Set(folders)].flatMap((folder) =>
      VIRTUAL_ENVIRONMENT_NAMES.map((name) => join(folder, name)),
    );
    for (const environment of environments.filter((path) => exists(join(path, "pyvenv.cfg")))) {
      this.#addBasePython(environment);
      const elsewhere = linkTarget(environment);
      if (elsewhere) this.#addProgramFolder(join(elsewhere, "bin"));
    }
  }

  /** A link on the PATH, as pipx and npm make, needs the installation that it leads to. */
  #followLink(link: string): void {
    let target = linkTarget(link);
    for (let hop = 0; target !== undefined && hop < LINK_HOPS_MAX; hop++) {
      if (this.isSystemPath(target) || this.#programFolders.has(dirname(target))) return;
      this.#addProgram(target);
      target = linkTarget(target);
    }
  }

  #addProgram(program: string): void {
    if (this.isSystemPath(program) || !isExecutable(program)) return;
    const packages = /^.*?\/node_modules(?=\/)/.exec(program)?.[0];
    if (packages) this.add(packages);
    else if (basename(dirname(program)) === "bin") this.#addProgramFolder(dirname(program));
    else this.add(program);
  }

  /** The project can write `pyvenv.cfg`, so it is believed only as far as a `bin` that holds a Python. */
  #addBasePython(environment: string): void {
    const settings = join(environment, "pyvenv.cfg");
    if (!entriesOf(environment).some((entry) => entry.name === "pyvenv.cfg" && entry.isFile())) return;
    const folder = /^home *= *(\/.*\/bin)\/?\s*$/m.exec(readFileSync(settings, "utf8"))?.[1];
    if (!folder) return;
    const hasPython = ["python3", "python"].some((name) => isExecutable(join(folder, name)));
    if (hasPython) this.#addProgramFolder(resolve(folder));
  }
}
