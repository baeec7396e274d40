import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Caller } from "../../access/roles.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { notFound, Problem } from "../../base/problem.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import { obstaclesTo, planTransition } from "../../workspace/apply/plan.ts";
import { writeProject } from "../../workspace/apply/write-project.ts";
import { statWithoutLinks } from "../../workspace/no-follow.ts";
import { projectOfSession } from "../../workspace/project.ts";
import { barredChange } from "../../workspace/staging/barred.ts";
import { Blobs } from "../../workspace/staging/blobs.ts";
import type { Entry } from "../../workspace/staging/state.ts";
import { recordBefore } from "../audit/record.ts";
import { writingProject } from "../review/recovery.ts";
import type { Service } from "../service/service.ts";
import { present } from "../service/workspaces.ts";
import { withIncoming } from "./incoming.ts";
import { rulesOf } from "./read-files.ts";
import { managedRoot } from "./records.ts";

export interface Edit {
  workspace: string;
  path: string;
  /** The same path again, for a governing file. */
  accept?: string;
  executable?: boolean;
  /** With none, the file is deleted. */
  content?: AsyncIterable<Uint8Array>;
}

const BARS: Record<string, string> = { git: "is git's own", denied: "is denied", read_only: "is read-only" };

/** Writes or deletes one file, by the rules and the means of an apply. */
export async function editFile(service: Service, caller: Caller, edit: Edit): Promise<void> {
  const { workspace, path, content } = edit;
  const { tenant } = caller;
  const app = service.appFor(caller);
  const root = await present(service, await managedRoot(service, caller, workspace));
  const project = projectOfSession(app.host, { project: root, tenant });
  await withIncoming(app.host, async (folder) => {
    // The rules are read after the body, which its sender can hold back for as long as it likes.
    if (content) await writeFile(join(folder, "content"), bounded(content));
    requireAllowed(await rulesOf(app, project), edit);
    const blobs = new Blobs(join(folder, "blobs"));
    const received = blobs.capture(folder, "content");
    const step = { path, from: null, to: received && { ...received, mode: modeOf(root, edit) } };
    requirePossible(root, step);
    const kind = content ? "file_written" : "file_deleted";
    const details = { sha256: received?.blob, accepted: edit.accept === path };
    await recordBefore(app, { kind, tenant, project: root, name: workspace, target: path, details });
    await writingProject(app, project, () => {
      requirePossible(root, step);
      writeProject(root, planTransition(root, [step]), blobs);
    });
  });
}

function requireAllowed(rules: FileRules, { path, accept }: Edit): void {
  const barred = barredChange(path, rules);
  if (barred) {
    throw new Problem("refused", `${path} ${BARS[barred.reason]}.`, "No request can change it.");
  }
  if (accept !== undefined && accept !== path) {
    throw new Problem("invalid_request", "accept names another file.", "Give the same path.", {
      param: "accept",
    });
  }
  if (accept === undefined && rules.ofFile(path)?.kind === "governing") {
    throw new Problem("refused", `${path} is a governing file.`, "To change it, name it in `accept` too.");
  }
}

function requirePossible(root: string, step: { path: string; from: null; to: Entry | null }): void {
  const { path, to } = step;
  if (!to && (statWithoutLinks(root, path)?.isDirectory() ?? true)) throw notFound("file", path);
  const [obstacle] = obstaclesTo(root, [step]);
  if (obstacle)
    throw new Problem("conflict", `${path} cannot be written: ${obstacle.reason}.`, "Delete that.");
}

function modeOf(root: string, { path, executable }: Edit): number {
  const present = statWithoutLinks(root, path);
  if (executable === undefined && present?.isFile()) return present.mode & 0o777;
  return executable ? 0o755 : 0o644;
}

async function* bounded(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > LIMITS.writtenFileBytes) {
      const message = `The file is over ${formatBytes(LIMITS.writtenFileBytes)}.`;
      throw new Problem("too_large", message, "Upload it in the archive of a new workspace.");
    }
    yield chunk;
  }
}
