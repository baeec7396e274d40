import * as z from "zod";
import { reasonText } from "../../app/api/approvals.ts";
import type { EarlierMessage } from "../../events/schema.ts";

const textPart = z.object({
  type: z.enum(
    ["input_text", "output_text"],
    "can only be text. Put an image or a file in the workspace, and name its path.",
  ),
  text: z.string(),
});

const message = z.object({
  type: z.literal("message").optional(),
  id: z.string().nullish(),
  role: z.enum(["user", "assistant", "system", "developer"]),
  content: z.union([z.string(), z.array(textPart)], "must be text, or a list of text parts."),
});

/** Whatever else it holds is dropped here, so that no echoed argument can count. */
const verdict = z.object({
  type: z.literal("mcp_approval_response"),
  approval_request_id: z.string(),
  approve: z.boolean(),
  reason: reasonText.nullish(),
});

/** An output item that is sent back. Only its id is read. */
const echoed = z.object({
  type: z.enum(["mcp_call", "mcp_approval_request", "reasoning", "item_reference"]),
  id: z.string().nullish(),
});

const inputItem = z.discriminatedUnion(
  "type",
  [message, verdict, echoed],
  "must be a message, an mcp_approval_response, or an item that Paddock gave. An agent runs its own tools.",
);

export const inputSchema = z.union([z.string(), z.array(inputItem)], "must be text, or a list of items.");

export type InputItem = z.infer<typeof inputItem>;
export type Verdict = z.infer<typeof verdict>;

/** A request's `input`, parted at the last thing that the agent said or did. */
export interface Input {
  /** System and developer messages, wherever they stand. */
  instructions: string[];
  earlier: InputItem[];
  prompts: string[];
  verdicts: Verdict[];
}

export function readInput(given: z.infer<typeof inputSchema> = []): Input {
  const all: InputItem[] = typeof given === "string" ? [{ role: "user", content: given }] : given;
  const items = all.filter((item) => !isInstruction(item));
  const rest = items.slice(items.findLastIndex(isWork) + 1);
  // A client may answer each question right after it, so questions part only the prompts.
  const start = items.findLastIndex((item) => isWork(item) || item.type === "mcp_approval_request") + 1;
  return {
    instructions: all.filter(isInstruction).map(textOf),
    earlier: items.slice(0, start),
    prompts: messagesIn(items.slice(start)).map(({ text }) => text),
    verdicts: rest.filter((item) => item.type === "mcp_approval_response"),
  };
}

/** Those that say something. */
export function messagesIn(items: readonly InputItem[]): EarlierMessage[] {
  return items.flatMap((item) => {
    const [role, text] = [roleOf(item), textOf(item)];
    return (role === "user" || role === "assistant") && text.trim() !== "" ? [{ role, text }] : [];
  });
}

export function roleOf(item: InputItem) {
  return "role" in item ? item.role : undefined;
}

export function idOf(item: InputItem): string {
  return (item.type === "mcp_approval_response" ? item.approval_request_id : item.id) ?? "";
}

function textOf(item: InputItem): string {
  if (!("content" in item)) return "";
  return typeof item.content === "string" ? item.content : item.content.map(({ text }) => text).join("\n");
}

function isInstruction(item: InputItem): boolean {
  return roleOf(item) === "system" || roleOf(item) === "developer";
}

function isWork(item: InputItem): boolean {
  if ("role" in item) return item.role === "assistant";
  return item.type !== "mcp_approval_request" && item.type !== "mcp_approval_response";
}
