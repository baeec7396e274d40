import { readlinkSync } from "node:fs";
import { join } from "node:path";
import { ancestorsOf, isBeneathAny } from "../base/paths.ts";
import type { Mount } from "../sandbox/backend.ts";
import { planMasks } from "./crowded-folders.ts";
import { credentialMounts, gitSettingMounts, outsideRepositoryMounts } from "./git/inside.ts";
import type { Found } from "./scan.ts";
import type { Survey } from "./survey.ts";
import { maskMounts, type Workspace } from "./workspace.ts";

/** The project itself, with denied paths masked and read-only and governing paths bound read-only. */
export function inPlaceWorkspace(survey: Survey): Workspace {
  const { root } = survey.project;
  const { denied, read_only, governing } = survey.scan;
  const { masked, shownAgain } = planMasks(root, denied);
  const { mounts, bind } = guardsOf(root, masked, [...read_only, ...governing]);
  const show = ({ path, type }: Found): Mount => {
    const target = join(root, path);
    return type === "link" ? { kind: "link", target, pointsTo: readlinkSync(target) } : bind(path);
  };

  // Git would find a masked file and fail on it. It finds nothing in a masked folder.
  const unseen = masked.filter(({ type }) => type !== "folder").map(({ path }) => path);
  return {
    mounts: [
      ...mounts,
      ...shownAgain.map(show),
      // After the binds, since at one target the last mount wins.
      ...maskMounts(root, masked),
      ...credentialMounts(survey),
      ...outsideRepositoryMounts(survey),
      ...gitSettingMounts(survey, unseen),
    ],
  };
}

/** Binds `guarded` paths read-only, and holds the folders above them and the `masked` ones in place. */
export function guardsOf(root: string, masked: readonly Found[], guarded: readonly Found[]) {
  const locked = new Set(guarded.filter(({ type }) => type !== "link").map(({ path }) => path));
  const isUnderLock = (path: string) => isBeneathAny(locked, path);
  const bind = (path: string): Mount => {
    const target = join(root, path);
    return { kind: "bind", target, source: target, writable: !locked.has(path) && !isUnderLock(path) };
  };
  // A folder that is a mount point cannot be renamed, which would carry a protected path out of its rule.
  const pinned = new Set([...masked, ...guarded].flatMap(({ path }) => ancestorsOf(path)));
  const ownMounts = ["", ...new Set([...pinned, ...locked])].filter((path) => !isUnderLock(path));
  return { mounts: ownMounts.map(bind), bind };
}
