import { STATUS_CODES } from "node:http";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import type { ToolResult } from "../../gate/gate.ts";
import type { Network } from "../network.ts";
import { Refusal } from "../refusal.ts";
import { type Download, download } from "./download.ts";
import { textOf } from "./text.ts";

/** Enough of a refusal's own words to correct the request by. */
export const COMPLAINT_BYTES = 2000;

/** What a model is told of a URL, in about `bytesMax`. */
export async function readUrl(network: Network, url: URL, bytesMax: number): Promise<ToolResult> {
  const { signal, log } = network.parts;
  // Before any cut, since half a secret would no longer be recognised.
  const read = async (got: Download) => log.redactor.text(await textOf(got, signal));
  try {
    const got = await download(await network.dialler(), url);
    const moved = got.url.href === url.href ? [] : [`[Redirected to ${got.url}]`];
    if (got.status < 200 || got.status > 299) return await failure(got, moved, read);
    const { text, isCut } = startOf(await read(got), bytesMax);
    const lines = [...moved, text || "[It holds no text.]"];
    if (isCut) lines.push(`[Cut after ${formatBytes(bytesMax)} of text.]`);
    // The rest was never read. Before a note that ends in this way, the redactor knows a secret by its start.
    else if (got.isCut) lines.push(`[download beyond ${formatBytes(LIMITS.fetchBytes)} cut]`);
    return { outcome: "done", output: lines.join("\n"), summary: formatBytes(got.body.length) };
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof Refusal)) throw error;
    return {
      outcome: error.status === 403 ? "denied" : "failed",
      output: error.message,
      summary: error.message,
    };
  }
}

/** The body of a server's own failure is nothing that the model can act on, and may tell of its insides. */
async function failure(
  got: Download,
  moved: string[],
  read: (got: Download) => Promise<string>,
): Promise<ToolResult> {
  const summary = statusText(got.status);
  const complaint = got.status < 500 ? await read(got).catch(() => "") : "";
  const lines = [...moved, `The server answered ${summary}.`, startOf(complaint, COMPLAINT_BYTES).text];
  return { outcome: "failed", output: lines.join("\n").trimEnd(), summary };
}

export function startOf(text: string, bytesMax: number): { text: string; isCut: boolean } {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytesMax));
  return { text: text.slice(0, read), isCut: read < text.length };
}

/** The reason phrase is the standard's, since the server's own could say anything. */
export function statusText(status: number): string {
  return `${status} ${STATUS_CODES[status] ?? ""}`.trim();
}
