// What a model is told by a tool that runs elsewhere.
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { ToolResult } from "../gate/gate.ts";
import { COMPLAINT_BYTES, startOf } from "../gateway/web/read-url.ts";
import { SUMMARY_CHARACTERS } from "./summary.ts";
import type { ToolContext } from "./tool.ts";

/** For the line that shows a call. Its card has the whole input. */
export function inputSummary(input: object, redactor: { text(text: string): string }): string {
  const text = redactor.text(JSON.stringify(input));
  if (text === "{}") return "";
  return text.length > SUMMARY_CHARACTERS ? `${startOf(text, SUMMARY_CHARACTERS).text}…` : text;
}

/** `isCut` says that the rest was never read. */
export function capped(whole: string, { network, outputBytesMax }: ToolContext, isCut = false): string {
  // Before any cut, since half a secret would no longer be recognised.
  const safe = network.parts.log.redactor.text(whole);
  const { text } = startOf(safe, outputBytesMax);
  const rest = Buffer.byteLength(safe) - Buffer.byteLength(text);
  const lines = [text];
  if (rest > 0) lines.push(`[${formatBytes(rest)} of output cut]`);
  if (isCut) lines.push(`[result beyond ${formatBytes(LIMITS.fetchBytes)} cut]`);
  return lines.join("\n");
}

/** `complaint` is for a failure that the model can correct. */
export function failure(summary: string, context: ToolContext, complaint = ""): ToolResult {
  const told = capped(complaint, { ...context, outputBytesMax: COMPLAINT_BYTES });
  return { outcome: "failed", output: `${summary}\n${told}`.trimEnd(), summary };
}
