import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import { authFields } from "../../base/config/headers.ts";
import { LIMITS } from "../../base/limits.ts";
import { parsePattern } from "./patterns.ts";
import { pathPatternProblem } from "./request-paths.ts";

export const hostPattern = z
  .string()
  .trim()
  .min(1)
  .max(1024)
  .superRefine((text, context) => {
    const parsed = parsePattern(text);
    if (typeof parsed === "string") context.addIssue(parsed);
  });

const METHODS = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"] as const;

function isOneHost(text: string): boolean {
  const pattern = parsePattern(text);
  // What is no pattern at all has been given its own problem.
  return typeof pattern === "string" || !/[*/]/.test(text);
}

const requestPath = z
  .string()
  .trim()
  .max(1024)
  .superRefine((text, context) => {
    const problem = pathPatternProblem(text);
    if (problem) context.addIssue(problem);
  });

/** A list whose lines are all commented out is otherwise as if it were not there, which would lift the limit. */
function onlyThese<Item extends z.ZodType>(list: z.ZodArray<Item>) {
  const filled = list.min(1);
  return z.preprocess((value) => (value === null ? [] : value), filled);
}

const credential = section({
  host: hostPattern
    .refine(
      isOneHost,
      'must be one host, with no wildcard or range. Write "example.com" or "example.com:8443"',
    )
    .describe("One host, reached by HTTPS. Its port is 443 unless one is given."),
  ...authFields,
  user: z
    .string()
    .regex(/^[ -9;-~]{0,256}$/, "must be one line of ASCII, with no colon")
    .optional()
    .describe("Sends the secret as this user's password, by Basic authentication, which git wants."),
  methods: onlyThese(z.array(z.enum(METHODS)))
    .optional()
    .describe("The only methods that get it."),
  read_only: z.boolean().optional().describe("Only GET, HEAD, OPTIONS and git's fetch get it."),
  paths: onlyThese(z.array(requestPath).max(LIMITS.credentialPaths))
    .optional()
    .describe("The only paths that get it. * is within a segment, and a last ** is all beneath."),
})
  .refine(({ user, header, prefix }) => user === undefined || (header ?? prefix) === undefined, {
    path: ["user"],
    message: "cannot go with header or prefix, since it sets both",
  })
  .refine(({ read_only, methods }) => !(read_only && methods), {
    path: ["read_only"],
    message: "cannot go with methods. Keep one of them",
  });

export type CredentialFields = z.infer<typeof credential>;

export const networkSchema = section({
  allow: z.array(hostPattern).optional(),
  ask: z.array(hostPattern).optional(),
  deny: z.array(hostPattern).optional(),
  credentials: z
    .array(credential)
    .max(LIMITS.networkCredentials)
    .optional()
    .describe("A grant: secrets of the vault that the proxy adds to requests, where no sandbox sees them."),
});
