import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import type { Process } from "../sandboxes/processes.ts";
import { processRequest, SIGNALS } from "../sandboxes/requests.ts";
import { byId, flag, pageOf, wholeNumber } from "./fields.ts";
import { operation } from "./operation.ts";
import { sandboxOf } from "./sandboxes.ts";

/** Shorter than any client or proxy waits for a reply. */
const POLL_MS = 10_000;
/** Most commands are over by then, and so take one request. */
const FIRST_POLL_MS = 50;

const byProcess = byId.extend({ pid: wholeNumber });

const processResource = z.object({
  pid: z.int(),
  command: z.string(),
  background: z.boolean(),
  exit_code: z.int().nullable().describe("Null while it runs."),
  timed_out: z.boolean(),
});

const outputResource = processResource.extend({
  chunks: z.array(z.object({ stream: z.enum(["stdout", "stderr"]), base64: z.string() })),
  next: z.int().describe("The `after` for what follows. With an `exit_code`, nothing does."),
  dropped: z.boolean().describe("Earlier output is no longer kept."),
});

function showProcess({ pid, command, request, exitCode, timedOut }: Process) {
  return { pid, command, background: request.background, exit_code: exitCode ?? null, timed_out: timedOut };
}

async function outputOf(process: Process, after: number, milliseconds: number, signal: AbortSignal) {
  const { chunks, ...page } = await process.output.read(after, milliseconds, signal);
  const encoded = chunks.map(({ stream, bytes }) => ({ stream, base64: bytes.toString("base64") }));
  return { ...showProcess(process), chunks: encoded, ...page };
}

export const SANDBOX_PROCESS_OPERATIONS = {
  startProcess: operation({
    method: "POST",
    path: "/api/sandboxes/{id}/processes",
    summary:
      "Start a command or some code, and give its first output. Unless in the background, it waits to be read.",
    permission: "sandbox",
    params: byId,
    body: processRequest,
    result: outputResource,
    status: 201,
    async handle(call) {
      const process = await (await sandboxOf(call)).processes.start(call.body);
      if (!call.body.background) await process.output.untilEnd(FIRST_POLL_MS);
      return outputOf(process, 0, 0, call.signal);
    },
  }),
  listProcesses: operation({
    method: "GET",
    path: "/api/sandboxes/{id}/processes",
    summary: "List the commands that run in a sandbox, and the latest to have ended.",
    permission: "sandbox",
    params: byId,
    result: pageOf(processResource),
    async handle(call) {
      const { processes, parts } = await sandboxOf(call);
      return { data: parts.app.redactor.value(processes.all.map(showProcess)), has_more: false };
    },
  }),
  readProcess: operation({
    method: "GET",
    path: "/api/sandboxes/{id}/processes/{pid}",
    summary: "Read a command's output. It waits up to ten seconds for more.",
    permission: "sandbox",
    params: byProcess,
    query: section({
      after: wholeNumber.default(0).describe("The `next` of the reply before."),
      watch: flag
        .default(false)
        .describe("For any reader but the one that started it, so as to take nothing from that one."),
    }),
    result: outputResource,
    follows: true,
    async handle(call) {
      const process = (await sandboxOf(call)).processes.get(call.params.pid);
      if (!call.query.watch) process.output.acknowledge(call.query.after);
      return outputOf(process, call.query.after, POLL_MS, call.signal);
    },
  }),
  writeProcess: operation({
    method: "POST",
    path: "/api/sandboxes/{id}/processes/{pid}/stdin",
    summary: "Send input to a command that was started with `keep_stdin`.",
    permission: "sandbox",
    params: byProcess,
    body: section({ base64: z.base64().default(""), close: z.boolean().default(false) }),
    async handle(call) {
      const { processes } = await sandboxOf(call);
      await processes.write(call.params.pid, Buffer.from(call.body.base64, "base64"), call.body.close);
    },
  }),
  signalProcess: operation({
    method: "POST",
    path: "/api/sandboxes/{id}/processes/{pid}/signal",
    summary: "Signal a command's process group. SIGKILL ends all that it started.",
    permission: "sandbox",
    params: byProcess,
    body: section({ signal: z.enum(SIGNALS) }),
    async handle(call) {
      await (await sandboxOf(call)).processes.signal(call.params.pid, call.body.signal);
    },
  }),
};
