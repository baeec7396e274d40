import { isUtf8 } from "node:buffer";
import { Worker } from "node:worker_threads";
import { detectEncoding } from "../../base/encodings.ts";
import { builtFile } from "../../base/installation.ts";
import { LIMITS } from "../../base/limits.ts";
import { Refusal } from "../refusal.ts";
import type { Download } from "./download.ts";
import type { Page } from "./page-text-worker.ts";

const BINARY_TYPE = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/(pdf|zip|gzip|wasm)$)/;
const SNIFFED_BYTES = 2048;
const MIB = 1024 * 1024;

/** A download as text: a page made readable, anything else as it is. Fails with a `Refusal` where it is no text. */
export async function textOf({ url, contentType, body, isCut }: Download, signal: AbortSignal) {
  const type = contentType.split(";", 1)[0]?.trim().toLowerCase() ?? "";
  const start = body.toString("latin1", 0, SNIFFED_BYTES);
  const isPage = /^(text\/html|application\/xhtml\+xml)$/.test(type) || (!type && /<html[\s>]/i.test(start));
  const declared =
    /charset\s*=\s*"?([\w:.-]+)/i.exec(contentType)?.[1] ??
    (isPage ? /<meta[^>]+charset\s*=\s*["']?([\w:.-]+)/i.exec(start)?.[1] : undefined);
  // As a stream, a character that the cut divided is left out.
  const text = decoderFor(body, declared).decode(body, { stream: isCut });
  if (BINARY_TYPE.test(type) || text.slice(0, SNIFFED_BYTES).includes("\0")) {
    throw new Refusal(502, "It is a binary file, not text. To download it, use curl in the shell.");
  }
  return isPage ? pageText({ html: text, url: url.href }, signal) : text;
}

function decoderFor(body: Buffer, declared: string | undefined) {
  const marked = detectEncoding(body);
  if (marked !== "utf-8") return new TextDecoder(marked);
  try {
    if (declared) return new TextDecoder(declared);
  } catch {
    // An unknown name is as good as none.
  }
  // Its last character may have been cut.
  const isUnicode = [0, 1, 2, 3].some((cut) => isUtf8(body.subarray(0, Math.max(body.length - cut, 4))));
  return new TextDecoder(isUnicode ? "utf-8" : "windows-1252");
}

/** In a thread of its own, where a page that is built to be slow or huge can be stopped. */
async function pageText(page: Page, signal: AbortSignal): Promise<string> {
  const worker = new Worker(builtFile("page-text.cjs"), {
    workerData: page,
    env: {},
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: LIMITS.pageTextMemoryBytes / MIB },
  });
  const stop = () => void worker.terminate();
  const timer = setTimeout(stop, LIMITS.pageTextSeconds * 1000);
  signal.addEventListener("abort", stop);
  let text: string | undefined;
  worker.on("error", stop).on("message", (message: string) => {
    text = message;
  });
  await new Promise((resolve) => worker.once("exit", resolve));
  clearTimeout(timer);
  signal.removeEventListener("abort", stop);
  if (text !== undefined) return text;
  throw new Refusal(502, "The page is too intricate to turn into text. For its HTML, use curl in the shell.");
}
