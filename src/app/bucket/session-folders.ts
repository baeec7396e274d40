// What of a session goes into the bucket. A layer never does.
import { existsSync } from "node:fs";
import { LIMITS } from "../../base/limits.ts";
import { ancestorsOf, isBeneathAny } from "../../base/paths.ts";
import type { LocalFolder } from "../../bucket/snapshot/local-folder.ts";
import { FileRules } from "../../policy/file-rules.ts";
import type { AgentRecords } from "../../runtimes/external/records.ts";
import type { Stage } from "../../workspace/staging/stage.ts";
import { StagedTurn } from "../../workspace/staging/staged-turn.ts";
import { entriesOf } from "../../workspace/staging/state.ts";
import type { Copy } from "./copy.ts";

/** The state and the blobs that it names. Another blob may be of a denied file. */
export function stageToStore(copy: Copy, stage: Stage): LocalFolder | undefined {
  if (!existsSync(stage.stateFile)) return undefined;
  const blobs = entriesOf(stage.read()).map(({ blob }) => `blobs/${blob}`);
  const paths = new Set(["stage.json", "blobs", ...blobs]);
  return copy.folder(stage.folder, (path) => paths.has(path));
}

/** The kept paths, wherever they are now, without what the turn that left them was denied. */
export function keptToStore(copy: Copy, stage: Stage): LocalFolder | undefined {
  const { kept, keptUnder } = stage.read();
  const [place] = StagedTurn.keptPlaces(stage);
  if (kept.length === 0 || !keptUnder || !place) return undefined;
  const rules = new FileRules(keptUnder);
  const [roots, above] = [new Set(kept), new Set(kept.flatMap(ancestorsOf))];
  const isKept = (path: string) => roots.has(path) || isBeneathAny(roots, path);
  return copy.folder(
    place,
    (path) => above.has(path) || (isKept(path) && !rules.denies(path)),
    LIMITS.snapshotOutputBytes,
  );
}

/** Each runtime's conversations, and not the settings of a turn. */
export function recordsToStore(copy: Copy, records: AgentRecords): LocalFolder | undefined {
  const folder = records.folderOf("");
  return existsSync(folder)
    ? copy.folder(folder, (path) => (path.split("/")[1] ?? "kept") === "kept", LIMITS.snapshotOutputBytes)
    : undefined;
}
