import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Found, typeOf } from "./scan.ts";
import { hasLossyName } from "./walk.ts";

/** Each mount makes the next one slower. Past this many masks, a start takes visibly longer. */
const MASKS_FROM = 200;
/** A folder is masked whole only when that saves most of its mounts. */
const DENIED_PER_VISIBLE = 8;

export interface MaskPlan {
  masked: Found[];
  /** The visible entries of folders that are masked whole. */
  shownAgain: Found[];
}

/**
 * What an in-place run masks. Where that would be a great deal, a folder of mostly denied files is masked
 * whole and its few visible entries are mounted back. Nothing can then be added to it or removed from it.
 */
export function planMasks(root: string, denied: Found[]): MaskPlan {
  if (denied.length < MASKS_FROM) return { masked: denied, shownAgain: [] };
  const byFolder = new Map<string, Found[]>();
  for (const found of denied) {
    const siblings = byFolder.get(dirname(found.path)) ?? [];
    siblings.push(found);
    byFolder.set(dirname(found.path), siblings);
  }
  const plans = [...byFolder].map(([folder, hidden]): MaskPlan => {
    const hiddenPaths = new Set(hidden.map(({ path }) => path));
    const visible = readdirSync(join(root, folder), { withFileTypes: true })
      .map((entry) => ({ path: `${folder}/${entry.name}`, type: typeOf(entry) ?? "file" }))
      .filter(({ path }) => !hiddenPaths.has(path));
    const canMountBack = folder !== "." && !visible.some(({ path }) => hasLossyName(path));
    const isCrowded = canMountBack && hidden.length >= DENIED_PER_VISIBLE * (visible.length + 1);
    return isCrowded
      ? { masked: [{ path: folder, type: "folder" }], shownAgain: visible }
      : { masked: hidden, shownAgain: [] };
  });
  return {
    masked: plans.flatMap(({ masked }) => masked),
    shownAgain: plans.flatMap(({ shownAgain }) => shownAgain),
  };
}
