import { join } from "node:path";
import type { Host } from "../../base/host.ts";
import { beneath, isBeneathAny, isWithin, resolveLinks } from "../../base/paths.ts";
import { type Mount, readOnly } from "../backend.ts";
import { buildEnvironment, CERTIFICATE_PLACES } from "./environment.ts";
import { exists, identityMounts, systemMounts } from "./system.ts";
import { Toolchains } from "./toolchains.ts";

/** All that a sandbox sees of the host, apart from the project. */
export interface HostView {
  mounts: Mount[];
  env: Record<string, string>;
}

export interface ViewOptions {
  projectRoot: string;
  /** The project's own cache on the host. */
  cacheFolder: string;
  /** Folders that the policy shows. */
  granted: readonly string[];
}

/** npm's global settings, which may hold a token, live inside the system folders. */
const SYSTEM_CREDENTIALS = ["/usr/etc/npmrc", "/usr/local/etc/npmrc"];
const SPARE_HOME = "/run/home";
const SPARE_CACHE_PLACE = "/var/cache/paddock";

export function hostView(host: Host, options: ViewOptions): HostView & { unvetted: string[] } {
  const system = systemMounts();
  const isSystemPath = (path: string) => system.some(({ target }) => isWithin(target, path));
  const toolchains = new Toolchains(host, options.projectRoot, isSystemPath);
  for (const name of CERTIFICATE_PLACES) toolchains.add(host.env[name] ?? "");

  const granted = options.granted.filter((path) => !isSystemPath(path));
  const shown = outermost([...toolchains.paths, ...granted]);
  const visible = [...shown, options.projectRoot];
  const sees = (path: string) => isSystemPath(path) || visible.some((folder) => isWithin(folder, path));
  const reaches = (path: string) => sees(path) || visible.some((inner) => isWithin(path, inner));

  // No mount point may be made in the project, or in a folder where an agent could have planted links.
  const home =
    isWithin(options.projectRoot, resolveLinks(host.userHome)) || host.userHome === "/"
      ? SPARE_HOME
      : host.userHome;
  const usualCache = join(home, ".cache");
  const cachePlace = reaches(usualCache) ? SPARE_CACHE_PLACE : usualCache;
  const user = /^[\w.-]+$/.test(host.env.USER ?? "") ? (host.env.USER as string) : "user";
  const credentials = SYSTEM_CREDENTIALS.filter(exists);
  const shownFolders = [
    ...shown,
    ...system.filter(({ kind }) => kind === "bind").map(({ target }) => target),
  ];

  return {
    unvetted: outermost([...toolchains.unvetted]),
    mounts: [
      ...system,
      ...identityMounts(user, home),
      ...["/tmp", "/var/tmp", home].map((target): Mount => ({ kind: "scratch", target })),
      { kind: "bind", target: cachePlace, source: options.cacheFolder, writable: true },
      ...shown.map((path) => readOnly(path)),
      ...credentials.map((target): Mount => ({ kind: "mask", target, isFolder: false })),
      ...placesOf(host.home, shownFolders).map((target): Mount => ({ kind: "mask", target, isFolder: true })),
    ],
    env: buildEnvironment(host, { user, home, cacheFolder: cachePlace, reaches }),
  };
}

function outermost(paths: readonly string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !isBeneathAny(all, path));
}

/** Where a real path of the host appears, given the folders that are shown. */
function placesOf(realPath: string, shownFolders: readonly string[]): string[] {
  return shownFolders.flatMap((folder) => {
    const realFolder = resolveLinks(folder);
    return isWithin(realFolder, realPath) ? [join(folder, beneath(realFolder, realPath) ?? "")] : [];
  });
}
