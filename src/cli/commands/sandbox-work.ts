import type * as z from "zod";
import { SANDBOX_FILE_OPERATIONS as FILES } from "../../app/api/sandbox-files.ts";
import { SANDBOX_PROCESS_OPERATIONS as PROCESSES } from "../../app/api/sandbox-processes.ts";
import { Keepers } from "../../app/keeper/keepers.ts";
import type { processRequest } from "../../app/sandboxes/requests.ts";
import { variablesOf } from "../../app/secrets/variables.ts";
import type { CommandContext } from "../context.ts";
import { EXEC_EXIT_CODES } from "../exit-codes.ts";
import { showTable } from "../views/table.ts";
import { keepersOf } from "./sandboxes.ts";

interface ExecFlags {
  cwd?: string;
  env?: string[];
  timeout?: number;
  background?: boolean;
}

type What = Pick<z.input<typeof processRequest>, "command" | "language">;

/** What a shell reports of a program that SIGPIPE ended. */
const READER_GONE = 141;

/** A reader that has had enough, as `head` has, is no fault to tell of. */
function quietIfUnread({ terminal }: CommandContext, error: unknown): number {
  if (terminal.out.isClosed) return READER_GONE;
  throw error;
}

export async function exec(
  context: CommandContext,
  id: string,
  what: What,
  flags: ExecFlags,
): Promise<number> {
  const { host, warn, terminal } = context;
  const { cwd, timeout, background = false } = flags;
  // Ctrl-C must not cut the start short, or the command could not be found and killed.
  const keepers = new Keepers(host, warn);
  const env = variablesOf(host, flags.env ?? []);
  const body = { ...what, cwd, env, background, timeout_seconds: timeout, keep_stdin: !background };
  const { pid } = await keepers.call(id, PROCESSES.startProcess, { body });
  if (background) {
    terminal.out.line(String(pid));
    return 0;
  }
  // The command may end without reading it all.
  forwardInput(keepers, id, pid).catch(() => {});
  try {
    return await follow(context, id, pid, { watch: false });
  } catch (error) {
    await keepers
      .call(id, PROCESSES.signalProcess, { params: { pid }, body: { signal: "SIGKILL" } })
      .catch(() => {});
    return quietIfUnread(context, error);
  } finally {
    process.stdin.destroy();
  }
}

async function forwardInput(keepers: Keepers, id: string, pid: number): Promise<void> {
  const send = (body: object) => keepers.call(id, PROCESSES.writeProcess, { params: { pid }, body });
  for await (const bytes of process.stdin) await send({ base64: bytes.toString("base64") });
  await send({ close: true });
}

async function follow(
  context: CommandContext,
  id: string,
  pid: number,
  { watch = true } = {},
): Promise<number> {
  const keepers = keepersOf(context);
  const outputs = { stdout: context.terminal.out, stderr: context.terminal.err };
  for (let after = 0; ; ) {
    const page = await keepers.call(id, PROCESSES.readProcess, { params: { pid }, query: { after, watch } });
    if (page.dropped) context.warn("Earlier output is no longer kept.");
    for (const { stream, base64 } of page.chunks) {
      outputs[stream].bytes(Buffer.from(base64, "base64"));
      await outputs[stream].drained();
    }
    if (page.exit_code !== null) return page.timed_out ? EXEC_EXIT_CODES.limit : page.exit_code;
    after = page.next;
  }
}

export function connect(context: CommandContext, id: string, pid: number | undefined): Promise<number> {
  if (pid === undefined) return exec(context, id, { command: ["bash"] }, {});
  return follow(context, id, pid).catch((error) => quietIfUnread(context, error));
}

export async function ps(context: CommandContext, id: string, flags: { json?: boolean }): Promise<number> {
  const { out } = context.terminal;
  const { data } = await keepersOf(context).call(id, PROCESSES.listProcesses);
  if (flags.json) out.json(data);
  else {
    showTable(out, data, [
      ["PID", ({ pid }) => String(pid)],
      ["STATUS", ({ exit_code }) => (exit_code === null ? "running" : `exit ${exit_code}`)],
      ["COMMAND", ({ command }) => command],
    ]);
  }
  return 0;
}

export async function signal(
  context: CommandContext,
  id: string,
  pid: number,
  name: string,
): Promise<number> {
  const body = { signal: name.toUpperCase().replace(/^(SIG)?/, "SIG") };
  await keepersOf(context).call(id, PROCESSES.signalProcess, { params: { pid }, body });
  return 0;
}

export async function read(context: CommandContext, id: string, path: string): Promise<number> {
  const { out } = context.terminal;
  try {
    for await (const bytes of keepersOf(context).read(id, FILES.readSandboxFile, { query: { path } })) {
      out.bytes(bytes);
      await out.drained();
    }
  } catch (error) {
    return quietIfUnread(context, error);
  }
  return 0;
}

export async function write(context: CommandContext, id: string, path: string): Promise<number> {
  try {
    await keepersOf(context).call(id, FILES.writeSandboxFile, { query: { path }, content: process.stdin });
  } finally {
    process.stdin.destroy();
  }
  return 0;
}
