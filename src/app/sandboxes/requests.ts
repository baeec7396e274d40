import * as z from "zod";
import { plainName, section, variableName } from "../../base/config/fields.ts";
import { LIMITS } from "../../base/limits.ts";
import { metadataSchema } from "../../sessions/turn-terms.ts";
import { argument, pathArgument } from "../../tools/tool.ts";

export const lifetime = z.number().positive().max(LIMITS.sandboxSeconds);

const variables = z
  .record(
    variableName,
    z.string().refine((text) => !text.includes("\0"), "must not hold a zero byte"),
  )
  .refine((all) => Buffer.byteLength(JSON.stringify(all)) <= LIMITS.sandboxCommandBytes, "are too long");

export const sandboxRequest = section({
  workspace: z
    .string()
    .optional()
    .describe("Its changes are staged. By default, an empty folder that goes with it."),
  template: plainName.optional(),
  ttl_seconds: lifetime
    .default(LIMITS.defaultSandboxSeconds)
    .describe("How long it lives, unless it is extended."),
  env: variables.default({}),
  ports: z
    .array(z.int().min(1024).max(65_535))
    .max(LIMITS.sandboxPorts)
    .default([])
    .describe("To publish on the host's loopback."),
  metadata: metadataSchema.default({}),
});
export type SandboxRequest = z.output<typeof sandboxRequest>;

export const CODE_LANGUAGES = ["python", "javascript", "shell"] as const;

const script = argument(LIMITS.sandboxCommandBytes).refine(
  (text) => Buffer.byteLength(text) <= LIMITS.sandboxCommandBytes,
  "is too long; write it to a file",
);

export const processRequest = section({
  command: z
    .union([
      script,
      z
        .array(z.union([script, z.literal("")]))
        .min(1)
        .max(1000),
    ])
    .describe("A shell script, or a program and its arguments."),
  language: z.enum(CODE_LANGUAGES).default("shell").describe("What a script is written in."),
  cwd: pathArgument.optional(),
  env: variables.default({}),
  stdin: z.string().optional().describe("All of its input, unless `keep_stdin` is set."),
  keep_stdin: z.boolean().default(false).describe("Leave its input open for more."),
  background: z
    .boolean()
    .default(false)
    .describe("It never waits for a reader, so only its latest output is kept."),
  timeout_seconds: lifetime.optional().describe("By default, it may run for as long as the sandbox lives."),
});
export type ProcessRequest = z.output<typeof processRequest>;

export const SIGNALS = [
  "SIGINT",
  "SIGTERM",
  "SIGKILL",
  "SIGHUP",
  "SIGQUIT",
  "SIGUSR1",
  "SIGUSR2",
  "SIGSTOP",
  "SIGCONT",
] as const;
export type Signal = (typeof SIGNALS)[number];
