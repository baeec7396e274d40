import { statSync } from "node:fs";
import { listSome } from "../base/wording.ts";
import { markMasked, unmarkMasked } from "../workspace/git/skipped.ts";
import { inPlaceWorkspace } from "../workspace/in-place.ts";
import { type Quarantined, watchProject } from "../workspace/quarantine.ts";
import type { Placement, PlacementParts } from "./placement.ts";

const OTHER_OWNER_WARNING =
  "The project is another user's, and root has no power over it inside the sandbox. To change it, stage the run, or run as its owner.";

export function quarantineNotice({ paths, folder, later }: Quarantined): string {
  const moved = `Quarantined ${listSome(paths)}: an in-place run may not create governing or read-only files. To keep one, move it back from ${folder}.`;
  const left = `${listSome(later)} appeared after the last sign of life from an in-place run that was killed. Check that you made it.`;
  return [...(paths.length > 0 ? [moved] : []), ...(later.length > 0 ? [left] : [])].join(" ");
}

export function inPlacePlacement({ survey, backend, log }: PlacementParts): Placement {
  let sweep: (() => Quarantined | undefined) | undefined;
  return {
    path: survey.project.root,
    async open(start) {
      if (backend.strength !== "none") {
        if (process.getuid?.() === 0 && statSync(survey.project.root).uid !== 0) {
          log.warn(OTHER_OWNER_WARNING);
        }
        await markMasked(survey);
        sweep = watchProject(survey);
      }
      return start(inPlaceWorkspace(survey));
    },
    async close() {
      await unmarkMasked(survey.host, survey.project, "own");
      const quarantined = sweep?.();
      if (quarantined) {
        log.warn(quarantineNotice(quarantined));
      }
    },
  };
}
