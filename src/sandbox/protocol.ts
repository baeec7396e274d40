import * as z from "zod";

/** The host's requests to the guest, one JSON line each. The guest trusts them. */
export interface Requests {
  start: { cwd: string; scratch: string; env: Record<string, string>; isolated: boolean };
  read: { path: string; position: number; length: number };
  write: { path: string; base64: string };
  /** These are for many paths beneath `root`. `list` and `readAll` may answer for only the first of them. */
  list: { root: string; paths: string[] };
  stamp: { root: string; paths: string[] };
  readAll: { root: string; paths: string[]; bytesMax: number };
  run: Requests["background"] & { timeoutMs: number; outputBytesMax: number; stopWhenFull?: boolean };
  /** A command with variables of its own. Its streams are kept apart, and too much stdout ends it. */
  script: { argv: string[]; env: Record<string, string>; stdin?: string; timeoutMs?: number };
  background: { argv: string[]; stdin?: string; owner?: string };
  /** Kills all that the commands of this owner started. */
  evict: { owner: string };
  /** Runs the one program that gets the attached streams, and answers when it ends. `env` is all that it has. */
  attach: { argv: string[]; env: Record<string, string> };
  /** Starts a command whose output is taken by `pull`. `env` adds to the sandbox's. */
  spawn: { argv: string[]; env: Record<string, string>; cwd?: string; keepsInput: boolean; stdin?: string };
  pull: { pid: number };
  feed: { pid: number; base64: string; isLast: boolean };
  stop: { pid: number; signal: NodeJS.Signals };
  stat: { path: string };
  entries: { path: string; depth: number; most: number };
  append: { path: string; base64: string };
  makeFolder: { path: string };
  /** With `asContent`, a file that is there keeps its mode, and a link is followed. */
  move: { from: string; to: string; asContent?: boolean };
  remove: { path: string };
  /** Signals the attached program's process group. */
  signal: { signal: NodeJS.Signals };
}
export type Operation = keyof Requests;
export type Request = { [Op in Operation]: { id: number; op: Op; input: Requests[Op] } }[Operation];

/** The start of a stream, and its end if the middle was cut. */
const printed = z.object({ head: z.string(), tail: z.string(), bytesCut: z.number() });
export type Printed = z.infer<typeof printed>;

export const fileEntry = z.object({
  path: z.string(),
  type: z.enum(["file", "folder", "link"]),
  size: z.number(),
  mode: z.int(),
  modified_ms: z.number(),
  target: z.string().optional().describe("Of a link."),
});
export type FileEntry = z.infer<typeof fileEntry>;

const chunk = z.object({ stream: z.enum(["stdout", "stderr"]), base64: z.string() });

/** The guest's answers. It lives inside the sandbox, so they are untrusted input. */
export const answers = {
  start: z.object({}),
  read: z.object({ base64: z.string(), size: z.number() }),
  write: z.object({ created: z.boolean() }),
  list: z.array(z.object({ names: z.array(z.string()), isWhole: z.boolean() })),
  stamp: z.array(z.string().max(64)),
  readAll: z.array(z.string().nullable()),
  /** Stdout and stderr as they were interleaved. */
  run: printed.extend({ exitCode: z.number().int(), timedOut: z.boolean() }),
  script: z.object({ exitCode: z.number().int(), timedOut: z.boolean(), stdout: printed, stderr: printed }),
  background: z.object({ pid: z.number().int(), logFile: z.string().max(4096) }),
  evict: z.object({}),
  attach: z.object({ exitCode: z.number().int() }),
  spawn: z.object({ pid: z.int() }),
  pull: z.object({ chunks: z.array(chunk), exitCode: z.int().optional() }),
  feed: z.object({}),
  stop: z.object({}),
  stat: fileEntry,
  entries: z.array(fileEntry),
  append: z.object({}),
  makeFolder: z.object({ created: z.boolean() }),
  move: fileEntry,
  remove: z.object({}),
  signal: z.object({}),
};
export type Answer<Op extends Operation> = z.infer<(typeof answers)[Op]>;

export const guestMessage = z.object({
  id: z.number(),
  answer: z.unknown().optional(),
  error: z.object({ code: z.string().max(64), message: z.string().max(8192) }).optional(),
});
