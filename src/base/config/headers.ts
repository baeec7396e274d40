import * as z from "zod";
import { variableName } from "./fields.ts";

/** These say where a request goes and where it ends, which is not for a file to decide. */
const OWN_HEADERS = /^(host|connection|content-length|transfer-encoding|upgrade|te|expect|proxy-.*)$/i;

export const HEADER_VALUE = /^[\t\x20-\x7e]*$/;
export const ONE_LINE = "must be one line of ASCII";

export const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,128}$/, "must be the name of a header")
  .refine((name) => !OWN_HEADERS.test(name), "is a header that Paddock sets itself");

/** How a secret of the vault is sent. */
export const authFields = {
  secret: variableName.describe("The name of a vault secret."),
  header: headerName.optional().describe("Authorization by default."),
  prefix: z
    .string()
    .regex(HEADER_VALUE, ONE_LINE)
    .optional()
    .describe('Goes before the secret: by default "Bearer " in Authorization, and otherwise nothing.'),
};
