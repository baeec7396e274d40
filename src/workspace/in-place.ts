import { join } from "node:path";
import { ancestorsOf } from "../base/paths.ts";
import { type Mount, readOnly } from "../sandbox/backend.ts";
import { credentialMounts, gitSettingMounts, outsideRepositoryMounts } from "./git/inside.ts";
import type { Survey } from "./survey.ts";
import { maskMounts, type Workspace } from "./workspace.ts";

/** The project itself, with denied paths masked and read-only and governing paths bound read-only. */
export function inPlaceWorkspace(survey: Survey): Workspace {
  const { root } = survey.project;
  const { denied, read_only, governing } = survey.scan;
  const locked = new Set(
    [...read_only, ...governing].filter(({ type }) => type !== "link").map(({ path }) => path),
  );
  const isUnderLock = (path: string) => ancestorsOf(path).some((folder) => locked.has(folder));

  // A folder that is a mount point cannot be renamed, which would carry a protected path out of its rule.
  const pinned = new Set([...denied, ...read_only, ...governing].flatMap(({ path }) => ancestorsOf(path)));
  const writable = ["", ...[...pinned].filter((path) => !locked.has(path) && !isUnderLock(path))];
  return {
    mounts: [
      ...writable.map(
        (path): Mount => ({
          kind: "bind",
          target: join(root, path),
          source: join(root, path),
          writable: true,
        }),
      ),
      ...[...locked].filter((path) => !isUnderLock(path)).map((path) => readOnly(join(root, path))),
      ...maskMounts(root, denied),
      ...credentialMounts(survey),
      ...outsideRepositoryMounts(survey, false),
      ...gitSettingMounts(
        survey,
        denied.map(({ path }) => path),
      ),
    ],
  };
}
