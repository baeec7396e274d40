import * as z from "zod";
import { seconds, section } from "../base/config/fields.ts";
import { LIMITS } from "../base/limits.ts";
import { HOOK_MOMENTS } from "../events/hook-events.ts";
import { toolName } from "../policy/schema.ts";
import { workspaceAccess } from "./extension-fields.ts";

const command = {
  run: z
    .string()
    .trim()
    .min(1)
    .max(LIMITS.hookCommandCharacters)
    .refine((text) => !text.includes("\0"), "cannot hold a zero byte")
    .describe("A bash script. What it is about arrives as JSON on stdin."),
  workspace: workspaceAccess.optional().describe("By default, read_only."),
  timeout_seconds: seconds.optional().describe(`By default, ${LIMITS.defaultHookSeconds}.`),
};

const toolHook = section({
  ...command,
  tools: z.array(toolName).min(1).optional().describe("By name. * is a wildcard. By default, all."),
});

function list<Item extends z.ZodType>(item: Item, description: string) {
  return z.array(item).max(LIMITS.hooks).optional().describe(description);
}

export const hooksSchema = section({
  before_tool: list(toolHook, "Run before a tool call. One that fails blocks the call."),
  after_tool: list(toolHook, "Run after a tool call. One that fails withholds the result."),
  end_of_turn: list(
    section(command),
    "Run when the agent has answered. One that fails sends it back to work.",
  ),
});

export type HooksDefinition = z.infer<typeof hooksSchema>;
export type HookDefinition = z.infer<typeof toolHook>;

/** Each with its moment, and its key in the file. */
export function listHooks(hooks: HooksDefinition = {}) {
  return HOOK_MOMENTS.flatMap((moment) =>
    (hooks[moment] ?? []).map((hook: HookDefinition, index) => ({
      ...hook,
      moment,
      key: `hooks.${moment}.${index}`,
    })),
  );
}

/** Whether any of them runs around a tool call. */
export function bindsCalls(hooks: Parameters<typeof listHooks>[0]): boolean {
  return listHooks(hooks).some(({ moment }) => moment !== "end_of_turn");
}
