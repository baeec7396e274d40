// What a remote MCP server and an HTTP tool both declare.

import * as z from "zod";
import { plainValue, section } from "../base/config/fields.ts";
import { authFields, HEADER_VALUE, headerName, ONE_LINE } from "../base/config/headers.ts";
import { URL_LENGTH_MAX, urlProblem } from "../base/urls.ts";

export const endpointUrl = z
  .string()
  .max(URL_LENGTH_MAX)
  .superRefine((url, context) => {
    const problem = urlProblem(url);
    if (problem) context.addIssue(problem);
  });

export const endpointFields = {
  headers: z
    .record(
      headerName,
      plainValue.refine((value) => HEADER_VALUE.test(value), ONE_LINE),
    )
    .optional()
    .describe("Sent with each request. A secret belongs in auth."),
  auth: section(authFields)
    .optional()
    .describe("A credential that is added on the host, where no sandbox or model sees it."),
};

export type EndpointFields = z.infer<z.ZodObject<typeof endpointFields>>;
