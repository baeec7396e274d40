import { XMLParser } from "fast-xml-parser";
import * as z from "zod";
import { BucketError } from "../bucket.ts";
import { bucketUrl, type S3Options } from "./options.ts";

const parser = new XMLParser({
  parseTagValue: false,
  trimValues: false,
  htmlEntities: true,
  // A page of keys has more quoted tags than the default allows.
  processEntities: { enabled: true, maxTotalExpansions: 1_000_000, maxExpandedLength: 16_000_000 },
  isArray: (name) => name === "Contents",
});

const listed = z.object({
  Key: z.string(),
  Size: z.coerce.number().int().min(0),
  ETag: z.string().default(""),
  LastModified: z.coerce.date(),
});

export const REPLIES = {
  page: z.object({
    ListBucketResult: z.object({
      Contents: z.array(listed).default([]),
      EncodingType: z.string().optional(),
      IsTruncated: z.string().optional(),
      NextContinuationToken: z.string().optional(),
    }),
  }),
  begun: z.object({ InitiateMultipartUploadResult: z.object({ UploadId: z.string() }) }),
  completed: z.object({ CompleteMultipartUploadResult: z.object({ ETag: z.string() }) }),
  error: z.object({ Error: z.object({ Code: z.string() }) }),
};

export function parseReply<Schema extends z.ZodType>(
  schema: Schema,
  body: Buffer,
): z.output<Schema> | undefined {
  try {
    return schema.parse(parser.parse(body));
  } catch {
    return undefined;
  }
}

/** The error's code alone is shown, since its message may repeat what was signed. */
export function codeIn(body: Buffer): string | undefined {
  return parseReply(REPLIES.error, body)?.Error.Code.replace(/\W/g, "").slice(0, 64);
}

const REGION = "Set s3_region to the bucket's own.";
const TOKEN = "Renew s3_session_token, and start Paddock again.";

const REMEDIES: Record<string, string> = {
  NoSuchBucket: "Create the bucket, or correct s3_bucket.",
  InvalidAccessKeyId: "Correct s3_access_key_id.",
  SignatureDoesNotMatch: "Correct s3_secret_access_key.",
  AccessDenied:
    "Check s3_access_key_id, and that it may list the bucket, and read, write and delete under s3_prefix.",
  ExpiredToken: TOKEN,
  InvalidToken: TOKEN,
  PermanentRedirect: REGION,
  AuthorizationHeaderMalformed: REGION,
  RequestTimeTooSkewed: "Set this machine's clock.",
};

export function nameOf(options: S3Options): string {
  return `The bucket ${options.bucket} at ${new URL(bucketUrl(options)).origin}`;
}

export function refusal(options: S3Options, status: number, code: string | undefined): BucketError {
  if (code === undefined) return notS3(options, status);
  const what = code === "NoSuchBucket" ? "does not exist" : "refused a request";
  const remedy = REMEDIES[code] ?? "Look that code up in the storage's own manual.";
  return new BucketError("refused", `${nameOf(options)} ${what} (${code}).`, remedy);
}

export function notS3(options: S3Options, status: number): BucketError {
  const message = `${nameOf(options)} did not answer as S3 does (HTTP ${status}).`;
  return new BucketError("refused", message, "Set s3_endpoint to the address of the storage's S3 API.");
}

export function cutListing(options: S3Options): BucketError {
  const message = `${nameOf(options)} gave a part of a listing, and no way to the rest.`;
  return new BucketError("refused", message, "Use a storage that has S3's ListObjectsV2.");
}

export function unreachable(options: S3Options, cause: string): BucketError {
  const remedy = /CERT|UNABLE_TO_VERIFY/.test(cause)
    ? "Check the storage's certificate. For an authority of your own, name its file in NODE_EXTRA_CA_CERTS."
    : "Check that the storage is running, and that s3_endpoint is right.";
  return new BucketError("unreachable", `${nameOf(options)} cannot be reached (${cause}).`, remedy);
}
