import { unescape as decodeLeniently } from "node:querystring";
import type * as z from "zod";
import { LIMITS } from "../../base/limits.ts";
import { type Bucket, BucketError, type Chunks, type ListedObject } from "../bucket.ts";
import type { S3Options } from "./options.ts";
import { codeIn, cutListing, nameOf, notS3, parseReply, REPLIES } from "./replies.ts";
import { Requests, replyBody, type S3Reply, type S3Request } from "./requests.ts";

type Upload = Pick<S3Request, "key" | "signal">;

export class S3Bucket implements Bucket {
  readonly #requests: Requests;

  /** A key may be allowed to list only what begins with `checkedPrefix`. */
  constructor(
    private readonly options: S3Options,
    private readonly checkedPrefix = "",
  ) {
    this.#requests = new Requests(options);
  }

  async put(
    key: string,
    content: Buffer | Chunks,
    signal?: AbortSignal,
    expected?: string | null,
  ): Promise<{ etag: string }> {
    const parts = partsOf(Buffer.isBuffer(content) ? [content] : content);
    try {
      const first = (await parts.next()).value ?? Buffer.alloc(0);
      if (first.length === LIMITS.bucketPartBytes)
        return await this.#putInParts({ key, signal }, first, parts, expected);
      return { etag: await this.#putBytes({ key, signal, expected }, first) };
    } finally {
      await parts.return();
    }
  }

  read<T>(key: string, use: (content: Chunks) => Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
    return this.#requests.retried({ method: "GET", key, signal }, ({ content }) => use(content));
  }

  async *list(prefix: string, signal?: AbortSignal): AsyncIterable<ListedObject> {
    const first = { "list-type": "2", "encoding-type": "url", prefix };
    for (let query: S3Request["query"] = first; ; ) {
      const reply: z.output<typeof REPLIES.page> = await this.#ask(
        { method: "GET", query, signal },
        REPLIES.page,
      );
      const page = reply.ListBucketResult;
      for (const { Key, Size, ETag, LastModified } of page.Contents) {
        // Bytes that are not UTF-8 become U+FFFD, which no usable path has.
        const key = page.EncodingType === "url" ? decodeLeniently(Key.replaceAll("+", " ")) : Key;
        if (key.startsWith(prefix)) yield { key, size: Size, etag: unquoted(ETag), modifiedAt: LastModified };
      }
      if (page.IsTruncated !== "true") return;
      // A part that was taken for the whole would read as the removal of the rest.
      if (!page.NextContinuationToken) throw cutListing(this.options);
      query = { ...first, "continuation-token": page.NextContinuationToken };
    }
  }

  async remove(key: string, signal?: AbortSignal, expected?: string): Promise<void> {
    await this.#requests.retried({ method: "DELETE", key, signal, expected }, ({ content }) =>
      replyBody(content),
    );
  }

  async check(signal?: AbortSignal): Promise<void> {
    const query = { "list-type": "2", "max-keys": "1", prefix: this.checkedPrefix };
    const read = (reply: S3Reply) => this.#parsed(reply, REPLIES.page);
    if (!(await this.#requests.once({ method: "GET", query, signal }, read))) throw notS3(this.options, 404);
  }

  async #putInParts(
    upload: Upload,
    first: Buffer,
    rest: AsyncIterable<Buffer>,
    expected: S3Request["expected"],
  ): Promise<{ etag: string }> {
    const begun = await this.#ask({ method: "POST", ...upload, query: { uploads: "" } }, REPLIES.begun);
    const query = { uploadId: begun.InitiateMultipartUploadResult.UploadId };
    const sent: string[] = [];
    const send = async (part: Buffer) => {
      const partNumber = String(sent.length + 1);
      const etag = await this.#putBytes({ ...upload, query: { ...query, partNumber } }, part);
      sent.push(`<Part><PartNumber>${partNumber}</PartNumber><ETag>"${etag}"</ETag></Part>`);
    };
    try {
      await send(first);
      for await (const part of rest) await send(part);
      const body = Buffer.from(`<CompleteMultipartUpload>${sent.join("")}</CompleteMultipartUpload>`);
      const completed = await this.#ask(
        { method: "POST", ...upload, query, body, expected },
        REPLIES.completed,
      );
      return { etag: unquoted(completed.CompleteMultipartUploadResult.ETag) };
    } catch (error) {
      const abort = { method: "DELETE", key: upload.key, query, signal: undefined } as const;
      await this.#requests.once(abort, async () => {}).catch(() => {});
      throw error;
    }
  }

  async #putBytes(request: Omit<S3Request, "method">, body: Buffer): Promise<string> {
    const etag = await this.#requests.retried({ method: "PUT", ...request, body }, async (reply) => {
      await replyBody(reply.content);
      return reply.etag;
    });
    if (etag === undefined) throw this.#uploadLost();
    if (etag === "") throw notS3(this.options, 200);
    return unquoted(etag);
  }

  async #ask<Schema extends z.ZodType>(request: S3Request, schema: Schema): Promise<z.output<Schema>> {
    const parsed = await this.#requests.retried(request, (reply) => this.#parsed(reply, schema));
    if (parsed === undefined) throw this.#uploadLost();
    return parsed;
  }

  /** The end of an upload may fail after its status has been sent. */
  async #parsed<Schema extends z.ZodType>({ content }: S3Reply, schema: Schema): Promise<z.output<Schema>> {
    const body = await replyBody(content);
    const parsed = parseReply(schema, body);
    if (parsed === undefined) throw this.#requests.failure(200, codeIn(body));
    return parsed;
  }

  #uploadLost(): BucketError {
    return new BucketError("missing", `${nameOf(this.options)} lost an upload under way.`, "Try again.");
  }
}

/** All but the last are of one size, which some storages demand. */
async function* partsOf(content: Chunks | Buffer[]): AsyncGenerator<Buffer, void, void> {
  let held: Buffer[] = [];
  let size = 0;
  for await (const chunk of content) {
    held.push(chunk);
    size += chunk.length;
    if (size < LIMITS.bucketPartBytes) continue;
    let rest = Buffer.concat(held);
    for (; rest.length >= LIMITS.bucketPartBytes; rest = rest.subarray(LIMITS.bucketPartBytes)) {
      yield rest.subarray(0, LIMITS.bucketPartBytes);
    }
    held = [rest];
    size = rest.length;
  }
  if (size > 0) yield Buffer.concat(held);
}

function unquoted(etag: string): string {
  return etag.replace(/^W\/|"/g, "");
}
