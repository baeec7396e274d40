import { join } from "node:path";
import { beneath, isWithin, resolveLinks } from "../../base/paths.ts";
import { mountsIn, readMountTable } from "../mount-table.ts";
import type { Volume } from "./layout.ts";

/** An engine binds a folder with the mounts beneath it, and leaves those writable. So each gets a volume of its own. */
export function withSubmounts(volumes: readonly Volume[], mountPoints = hostMountPoints()): Volume[] {
  const added = volumes.flatMap(({ source, target, writable }) => {
    if (source === undefined || writable) return [];
    const real = resolveLinks(source);
    const isCovered = (place: string) =>
      volumes.some((other) => beneath(target, other.target) && isWithin(other.target, place));
    return mountPoints.flatMap((point): Volume[] => {
      const rest = beneath(real, point);
      if (!rest || isCovered(join(target, rest))) return [];
      return [{ source: point, target: join(target, rest), writable: false }];
    });
  });
  return [...volumes, ...added];
}

export function hostMountPoints(): string[] {
  return [...new Set(mountsIn(readMountTable()).map(({ mountPoint }) => mountPoint))];
}
