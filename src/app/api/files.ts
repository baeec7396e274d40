import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import { LIMITS } from "../../base/limits.ts";
import { type Look, listFolder, lookAtSession, lookAtWorkspace, openFile } from "../workspaces/read-files.ts";
import { editFile } from "../workspaces/write-files.ts";
import { byId, flag, page, pageOf, wholeNumber } from "./fields.ts";
import { Bytes, operation } from "./operation.ts";
import { workspacePath } from "./workspace-path.ts";
import { byWorkspace } from "./workspaces.ts";

const FILE_TYPE = "application/octet-stream";
const ARCHIVE_TYPE = "application/gzip";

/** An agent wrote these bytes, so no browser may show or run them on the server's origin. */
const INERT = {
  "content-disposition": "attachment",
};

const folderQuery = section({
  path: workspacePath.optional().describe("The folder. By default, the root."),
  after: z.string().optional().describe("The path of the last item of the page before."),
  limit: wholeNumber.pipe(z.int().min(1).max(LIMITS.folderPageItems)).default(LIMITS.folderPageItems),
});

const entry = z.object({ path: z.string(), type: z.enum(["file", "folder", "link"]), size: z.int() });

/** The three ways to read files, which sessions and workspaces share. */
function readers<Params>(about: {
  prefix: string;
  whose: string;
  params: z.ZodType<Params, Params>;
  nameIn(params: Params): string;
  look: Look;
}) {
  const { prefix, whose, nameIn, look } = about;
  const common = { method: "GET", permission: "review", params: about.params } as const;
  return {
    list: operation({
      ...common,
      path: `${prefix}/files`,
      summary: `List a folder of ${whose}.`,
      query: folderQuery,
      result: pageOf(entry),
      handle: ({ service, caller, params, query }) =>
        look(service, caller, nameIn(params), (view) => page(listFolder(view, query), query)),
    }),
    read: operation({
      ...common,
      path: `${prefix}/file`,
      summary: `Read a file of ${whose}.`,
      query: section({ path: workspacePath }),
      givesBytes: FILE_TYPE,
      handle: ({ service, caller, params, query, signal }) =>
        look(
          service,
          caller,
          nameIn(params),
          (view) => new Bytes(openFile(view, query.path, signal), FILE_TYPE, INERT),
        ),
    }),
    download: operation({
      ...common,
      path: `${prefix}/archive`,
      summary: `Download the files of ${whose}, as a tar.gz.`,
      givesBytes: ARCHIVE_TYPE,
      async handle({ service, caller, params, signal }) {
        const { packArchive } = await import("../../workspace/archive/pack.ts");
        const view = await look(service, caller, nameIn(params), (lent) => lent);
        return new Bytes(packArchive(view, signal), ARCHIVE_TYPE, INERT);
      },
    }),
  };
}

const ofSession = readers({
  prefix: "/api/sessions/{id}",
  whose: "a session, with its staged changes",
  params: byId,
  nameIn: ({ id }) => id,
  look: lookAtSession,
});

const ofWorkspace = readers({
  prefix: "/api/workspaces/{name}",
  whose: "a workspace",
  params: byWorkspace,
  nameIn: ({ name }) => name,
  look: lookAtWorkspace,
});

const editQuery = {
  path: workspacePath,
  accept: workspacePath.optional().describe("For a governing file, the same path again."),
};

export const FILE_OPERATIONS = {
  listSessionFiles: ofSession.list,
  readSessionFile: ofSession.read,
  downloadSession: ofSession.download,
  listWorkspaceFiles: ofWorkspace.list,
  readWorkspaceFile: ofWorkspace.read,
  downloadWorkspace: ofWorkspace.download,
  writeWorkspaceFile: operation({
    method: "PUT",
    path: "/api/workspaces/{name}/file",
    summary: "Write a file in a workspace that is not a host folder. The body is its content.",
    permission: "edit",
    params: byWorkspace,
    query: section({
      ...editQuery,
      executable: flag.optional().describe("By default a file keeps its mode, and a new one is not."),
    }),
    takesBytes: FILE_TYPE,
    handle: ({ service, caller, params, query, bytes }) =>
      editFile(service, caller, { ...query, workspace: params.name, content: bytes }),
  }),
  deleteWorkspaceFile: operation({
    method: "DELETE",
    path: "/api/workspaces/{name}/file",
    summary: "Delete a file or a link in a workspace that is not a host folder.",
    permission: "edit",
    params: byWorkspace,
    query: section(editQuery),
    handle: ({ service, caller, params, query }) =>
      editFile(service, caller, { ...query, workspace: params.name }),
  }),
};
