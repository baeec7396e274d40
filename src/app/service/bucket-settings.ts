import * as z from "zod";
import { seconds } from "../../base/config/fields.ts";
import { urlProblem } from "../../base/urls.ts";
import { setting } from "./setting.ts";

const bucketName = z
  .string()
  .regex(
    /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/,
    "must be a bucket's name, such as paddock-data, with no s3:// or /",
  );

const endpoint = z
  .string()
  .refine(
    (text) => urlProblem(text) === undefined && !/[?#@]/.test(text),
    "must be an http or https URL with no credentials or query, such as https://s3.example.com",
  );

const prefix = z
  .string()
  .regex(/^([\w-][\w.-]*(\/|$))*$/, "must be names of letters, digits, _, - and . with / between them");

/** It goes into a header. */
const credential = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, "must be printable ASCII with no space");

export const BUCKET_SETTINGS = {
  s3_bucket: setting({
    schema: bucketName.optional(),
    fallback: undefined,
    description:
      "The bucket through which servers and workers share files. By default they stay in the home.",
    isNeededByCluster: true,
  }),
  s3_endpoint: setting({
    schema: endpoint.optional(),
    fallback: undefined,
    description: "The URL of the S3-compatible storage. By default Amazon's, for the region.",
  }),
  s3_region: setting({
    schema: z.string().regex(/^[\w-]+$/, "must be a region, such as eu-west-1"),
    fallback: "us-east-1",
    description: "The bucket's region.",
  }),
  s3_prefix: setting({
    schema: prefix,
    fallback: "paddock",
    description: "The folder of the bucket that is this installation's own.",
  }),
  s3_access_key_id: setting({
    schema: credential.optional(),
    fallback: undefined,
    description: "The id of the bucket's access key.",
    isSecret: true,
    isNeededByCluster: true,
  }),
  s3_secret_access_key: setting({
    schema: credential.optional(),
    fallback: undefined,
    description: "That key's secret.",
    isSecret: true,
    isNeededByCluster: true,
  }),
  s3_session_token: setting({
    schema: credential.optional(),
    fallback: undefined,
    description: "The token that goes with a temporary key.",
    isSecret: true,
  }),
  s3_sweep_seconds: setting({
    schema: seconds,
    fallback: 300,
    description: "How often what was removed or replaced is cleared from the bucket and from this home.",
  }),
  s3_idle_seconds: setting({
    schema: seconds,
    fallback: 21_600,
    description:
      "On PostgreSQL, how long a home keeps its copy of a workspace or a session that it does not use.",
  }),
  s3_retry_seconds: setting({
    schema: seconds,
    fallback: 120,
    description: "How long a request to a bucket that cannot be reached is tried again.",
  }),
};
