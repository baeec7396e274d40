import * as z from "zod";
import { plainName, section } from "../../base/config/fields.ts";
import { LIMITS } from "../../base/limits.ts";
import { createWorkspace, type Fill, rationed } from "../workspaces/create.ts";
import { deleteWorkspace, getWorkspace, listWorkspaces } from "../workspaces/records.ts";
import { requestedSource, sourceSchema } from "../workspaces/source.ts";
import { pageOf, wholeNumber } from "./fields.ts";
import { operation } from "./operation.ts";

export const byWorkspace = z.object({ name: z.string() });

const workspaceResource = z.object({
  name: z.string(),
  source: sourceSchema,
  created_at: z.string().nullable().describe("Null for a host folder."),
});

export const WORKSPACE_OPERATIONS = {
  listWorkspaces: operation({
    method: "GET",
    path: "/api/workspaces",
    summary: "List all of the project's workspaces by name, with the host folders that are listed for it.",
    permission: "review",
    result: pageOf(workspaceResource),
    handle: async ({ service, caller }) => ({ data: await listWorkspaces(service, caller), has_more: false }),
  }),
  createWorkspace: operation({
    method: "POST",
    path: "/api/workspaces",
    summary: "Make a workspace: an empty one, or a clone from a host that the project's policy allows.",
    permission: "edit",
    body: section({ name: plainName, source: requestedSource.optional().describe("By default, empty.") }),
    result: workspaceResource,
    status: 201,
    handle({ service, caller, body: { name, source }, signal }) {
      if (source?.type !== "git")
        return createWorkspace(service, caller, name, async () => ({ type: "empty" }));
      const clone: Fill = async (folder) => {
        const { cloneInto } = await import("../workspaces/clone.ts");
        return cloneInto(service, caller, { source, folder, signal });
      };
      return createWorkspace(service, caller, name, rationed(service, caller, clone));
    },
  }),
  uploadWorkspace: operation({
    method: "POST",
    path: "/api/workspaces/{name}/archive",
    summary: "Make a workspace from a tar or tar.gz. Any `.git` in it is left out.",
    permission: "edit",
    params: z.object({ name: plainName }),
    query: section({ strip: wholeNumber.default(0).describe("Folders to take off the start of each name.") }),
    takesBytes: "application/octet-stream",
    result: workspaceResource,
    status: 201,
    handle({ service, caller, params, query, bytes }) {
      const unpack: Fill = async (folder) => {
        const { unpackArchive } = await import("../../workspace/archive/unpack.ts");
        const { leftOut } = await unpackArchive(bytes, folder, { strip: query.strip });
        return { type: "upload", left_out: leftOut.slice(0, LIMITS.auditListItems) };
      };
      return createWorkspace(service, caller, params.name, rationed(service, caller, unpack));
    },
  }),
  getWorkspace: operation({
    method: "GET",
    path: "/api/workspaces/{name}",
    summary: "Read a workspace's name and source.",
    permission: "review",
    params: byWorkspace,
    result: workspaceResource,
    handle: ({ service, caller, params }) => getWorkspace(service, caller, params.name),
  }),
  deleteWorkspace: operation({
    method: "DELETE",
    path: "/api/workspaces/{name}",
    summary: "Remove a workspace with its files. One that has sessions gives 409.",
    permission: "edit",
    params: byWorkspace,
    handle: ({ service, caller, params }) => deleteWorkspace(service, caller, params.name),
  }),
};
