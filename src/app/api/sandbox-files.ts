import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import { fileEntry } from "../../sandbox/protocol.ts";
import { pathArgument } from "../../tools/tool.ts";
import { byId, pageOf, wholeNumber } from "./fields.ts";
import { Bytes, operation } from "./operation.ts";
import { sandboxOf } from "./sandboxes.ts";

const BYTES = "application/octet-stream";
const path = pathArgument.describe("As a command in the sandbox would name it.");
const atPath = section({ path });
const common = { permission: "sandbox", params: byId } as const;

export const SANDBOX_FILE_OPERATIONS = {
  readSandboxFile: operation({
    ...common,
    method: "GET",
    path: "/api/sandboxes/{id}/file",
    summary: "Read a file in a sandbox.",
    query: atPath,
    givesBytes: BYTES,
    handle: async (call) => new Bytes(await (await sandboxOf(call)).files.read(call.query.path), BYTES),
  }),
  writeSandboxFile: operation({
    ...common,
    method: "PUT",
    path: "/api/sandboxes/{id}/file",
    summary: "Write a file in a sandbox, making any missing folders.",
    query: atPath,
    takesBytes: BYTES,
    result: fileEntry,
    handle: async (call) => (await sandboxOf(call)).files.write(call.query.path, call.bytes),
  }),
  removeSandboxFile: operation({
    ...common,
    method: "DELETE",
    path: "/api/sandboxes/{id}/file",
    summary: "Remove a file, or a folder with all that is in it.",
    query: atPath,
    async handle(call) {
      await (await sandboxOf(call)).files.remove(call.query.path);
    },
  }),
  statSandboxFile: operation({
    ...common,
    method: "GET",
    path: "/api/sandboxes/{id}/entry",
    summary: "Describe a file, folder or link in a sandbox.",
    query: atPath,
    result: fileEntry,
    handle: async (call) => (await sandboxOf(call)).files.stat(call.query.path),
  }),
  listSandboxFiles: operation({
    ...common,
    method: "GET",
    path: "/api/sandboxes/{id}/files",
    summary: "List all of a folder in a sandbox.",
    query: section({ path: path.default("."), depth: wholeNumber.pipe(z.int().min(1)).default(1) }),
    result: pageOf(fileEntry),
    async handle(call) {
      return {
        data: await (await sandboxOf(call)).files.list(call.query.path, call.query.depth),
        has_more: false,
      };
    },
  }),
  makeSandboxFolder: operation({
    ...common,
    method: "POST",
    path: "/api/sandboxes/{id}/folders",
    summary: "Make a folder in a sandbox, with any above it.",
    body: atPath,
    result: z.object({ created: z.boolean() }),
    handle: async (call) => ({ created: await (await sandboxOf(call)).files.makeFolder(call.body.path) }),
  }),
  moveSandboxFile: operation({
    ...common,
    method: "POST",
    path: "/api/sandboxes/{id}/move",
    summary: "Move or rename a file or folder in a sandbox.",
    body: section({ from: path, to: path }),
    result: fileEntry,
    handle: async (call) => (await sandboxOf(call)).files.move(call.body.from, call.body.to),
  }),
};
