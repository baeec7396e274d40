import * as z from "zod";
import { formatBytes } from "../../base/limits.ts";
import type { ToolResult } from "../../gate/gate.ts";
import { capped, failure } from "../remote-results.ts";
import { firstLineOf } from "../summary.ts";
import type { ToolContext } from "../tool.ts";
import type { Fault } from "./link.ts";

const text = z.string().optional().catch(undefined);
const contents = z.object({ uri: text, mimeType: text, text, blob: text });
const block = contents
  .extend({ type: text, data: text, name: text, description: text, resource: contents.optional() })
  .catch({});

export const callResult = z.object({
  content: z.array(block).nullish(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});

export function resultOf(
  { content, structuredContent, isError }: z.infer<typeof callResult>,
  context: ToolContext,
): ToolResult {
  const parts = (content ?? []).map(describe);
  const structured = JSON.stringify(structuredContent ?? undefined);
  if (structured !== undefined && !isRepeatedIn(parts, structuredContent)) parts.push(structured);
  const whole = parts.join("\n");
  const output = capped(whole, context) || "[The tool gave no content.]";
  if (isError) return { outcome: "failed", output, summary: firstLineOf(output, context.turn.log.redactor) };
  return { outcome: "done", output, summary: formatBytes(Buffer.byteLength(whole)) };
}

/** Most servers give the same twice: as its JSON, or as the one field that wraps the text. */
function isRepeatedIn(parts: readonly string[], structured: unknown): boolean {
  const values = Object.values(Object(structured));
  if (values.length === 1 && parts.some((part) => part === values[0])) return true;
  const squeezed = (json: string) => json.replace(/\s/g, "");
  const json = squeezed(JSON.stringify(structured));
  return parts.some((part) => squeezed(part) === json);
}

function describe(item: z.infer<typeof block>): string {
  const { type = "unknown", resource } = item;
  if (type === "text") return item.text ?? "";
  if (type === "resource_link") return note("Link to a resource", item.uri, item.name, item.description);
  if (resource?.text !== undefined) return `${note("Resource", resource.uri)}\n${resource.text}`;
  const base64 = resource?.blob ?? item.data;
  const size = base64 === undefined ? undefined : formatBytes(Buffer.byteLength(base64, "base64"));
  return note("Not shown", type, resource?.uri, (resource ?? item).mimeType, size);
}

function note(label: string, ...facts: Array<string | undefined>): string {
  return `[${label}: ${facts.filter(Boolean).join(", ")}]`;
}

export function faultResult(server: string, { message, more }: Fault, context: ToolContext): ToolResult {
  const summary = `The MCP server ${server} ${message}.`;
  if (more.head !== undefined) {
    const start = capped(firstTextIn(more.head), context, true);
    return {
      outcome: "failed",
      output: `${summary} The call ran; ask for less. It began:\n${start}`,
      summary,
    };
  }
  const result = failure(summary, context, more.complaint);
  if (!more.isTimeout) return result;
  return { ...result, output: `${result.output} The call was cancelled, but may have had its effect.` };
}

/** As much as can be had from JSON that was cut. */
function firstTextIn(head: string): string {
  const start = /"text"\s*:\s*"/.exec(head);
  if (!start) return "";
  const rest = head.slice(start.index + start[0].length);
  // Each escape is passed over whole, and one that the cut divided ends the text.
  const end = [...rest.matchAll(/\\(?:u[\da-fA-F]{4}|["\\/bfnrt])|["\\]/g)].find(
    ([mark]) => mark.length === 1,
  );
  try {
    return JSON.parse(`"${rest.slice(0, end?.index)}"`);
  } catch {
    return "";
  }
}
