import { listSome } from "../base/wording.ts";
import { inPlaceWorkspace } from "../workspace/in-place.ts";
import { type Quarantined, watchProject } from "../workspace/quarantine.ts";
import type { Placement, PlacementParts } from "./placement.ts";

export function quarantineNotice({ paths, folder }: Quarantined): string {
  return `Quarantined ${listSome(paths)}: an in-place run may not create governing or read-only files. To keep one, move it back from ${folder}.`;
}

export function inPlacePlacement({ survey, backend, log }: PlacementParts): Placement {
  let sweep: (() => Quarantined | undefined) | undefined;
  return {
    path: survey.project.root,
    open(start) {
      if (backend.strength !== "none") sweep = watchProject(survey);
      return start(inPlaceWorkspace(survey));
    },
    async close() {
      const quarantined = sweep?.();
      if (quarantined)
        log.append({ type: "notice", level: "warning", message: quarantineNotice(quarantined) });
    },
  };
}
