import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import { leftOut } from "../../events/left-out.ts";
import { diffSchema } from "../../workspace/review/diff-json.ts";
import { stagedFiles } from "../review/staged-files.ts";
import {
  applyChanges,
  discardChanges,
  readConflicts,
  readDiff,
  readPatch,
  undoApply,
} from "../service/changes.ts";
import { listStaged } from "../service/lists.ts";
import { byId, commaList, pageOf, pageQuery, wholeNumber } from "./fields.ts";
import { Bytes, operation } from "./operation.ts";
import { lineage, showLineage } from "./resources.ts";
import { workspacePath } from "./workspace-path.ts";

const PATCH_TYPE = "text/x-diff";

const paths = z.array(z.string());

const digest = z
  .string()
  .optional()
  .describe("The diff's. If the changes are others by now, the reply is 409.");

export const choice = section({
  hunks: z.array(z.int().min(1)).min(1).optional().describe("Their numbers in the diff. By default, all."),
  merge: z.boolean().optional().describe("Join the changes with edits made in the workspace meanwhile."),
  accept: z.array(workspacePath).optional().describe("The governing files to apply, by name."),
  digest,
});

const applied = z.object({
  id: z.string(),
  applied: paths,
  merged: paths,
  marked: paths.describe("Merged files that now hold conflict markers."),
  held: paths.describe("Governing files that stay staged, since `accept` did not name them."),
  left_out: z.array(leftOut),
  hunks_left: z.int(),
});

const conflict = z.object({
  path: z.string(),
  cause: z
    .enum(["changed", "removed", "added", "obstructed"])
    .describe("What became of it in the workspace. `obstructed` has something else in its way."),
  reason: z.string(),
  mergeable: z.boolean().describe("An apply with `merge` gets past it."),
  clean: z.boolean().describe("And leaves no conflict markers."),
});

const stagedSession = z.object({
  id: z.string(),
  ...lineage.shape,
  workspace: z.string().nullable(),
  staged_files: stagedFiles,
  updated_at: z.string(),
});

export const CHANGE_OPERATIONS = {
  listChanges: operation({
    method: "GET",
    path: "/api/changes",
    summary:
      "List the sessions and runs with staged changes. A page may be short, or empty, with more to come.",
    permission: "review",
    query: pageQuery,
    result: pageOf(stagedSession).extend({ next: z.string().nullable().describe("Send it as `after`.") }),
    async handle({ service, caller, query }) {
      const { found, next } = await listStaged(service, caller, query);
      const data = found.map(({ session, staged_files }) => {
        const { id, setup, updated_at } = session;
        return { id, ...showLineage(session), workspace: setup.workspace, staged_files, updated_at };
      });
      return { data, has_more: next !== null, next };
    },
  }),
  getConflicts: operation({
    method: "GET",
    path: "/api/sessions/{id}/conflicts",
    summary: "Say which staged files conflict with the workspace as it is now, and whether they would merge.",
    permission: "review",
    params: byId,
    query: section({
      hunks: commaList(wholeNumber.pipe(z.int().min(1)))
        .optional()
        .describe("Parted by commas. By default, all."),
    }),
    result: z.object({ id: z.string(), digest: z.string(), conflicts: z.array(conflict) }),
    handle: ({ service, caller, params, query }) => readConflicts(service, caller, params.id, query.hunks),
  }),
  getDiff: operation({
    method: "GET",
    path: "/api/sessions/{id}/diff",
    summary: "Read a session's staged changes, hunk by hunk.",
    permission: "review",
    params: byId,
    result: z.object({
      id: z.string(),
      digest: z.string().describe("Names exactly these changes, for `apply`."),
      ...diffSchema.shape,
    }),
    handle: ({ service, caller, params }) => readDiff(service, caller, params.id),
  }),
  getPatch: operation({
    method: "GET",
    path: "/api/sessions/{id}/patch",
    summary: "Read a session's staged changes as a patch for `git apply`. X-Paddock-Digest has their digest.",
    permission: "review",
    params: byId,
    givesBytes: PATCH_TYPE,
    async handle({ service, caller, params }) {
      const { patch, digest } = await readPatch(service, caller, params.id);
      return new Bytes(patch, PATCH_TYPE, { "x-paddock-digest": digest });
    },
  }),
  applyChanges: operation({
    method: "POST",
    path: "/api/sessions/{id}/apply",
    summary: "Write staged changes to the workspace. A conflict gives 409, and nothing is written.",
    permission: "edit",
    params: byId,
    body: choice,
    result: applied,
    handle: ({ service, caller, params, body }) => applyChanges(service, caller, params.id, body),
  }),
  discardChanges: operation({
    method: "POST",
    path: "/api/sessions/{id}/discard",
    summary: "Drop all of a session's staged changes.",
    permission: "edit",
    params: byId,
    body: section({ digest }),
    result: z.object({
      id: z.string(),
      discarded: paths,
      interrupted: z.boolean().describe("The work of an interrupted turn went too, and is not listed."),
    }),
    handle: ({ service, caller, params, body }) => discardChanges(service, caller, params.id, body.digest),
  }),
  undoApply: operation({
    method: "POST",
    path: "/api/sessions/{id}/undo",
    summary: "Take a session's last apply back out of the workspace, and stage its changes again.",
    permission: "edit",
    params: byId,
    body: section({}),
    result: z.object({ id: z.string(), restored: paths }),
    handle: ({ service, caller, params }) => undoApply(service, caller, params.id),
  }),
};
